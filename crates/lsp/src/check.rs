//! The diagnostics of one capability, and of the files that it imports.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use naftiko_spec::{Code, Diagnostic, Diagnostics};
use serde_json::{Value, json};

use crate::buffer::Buffer;
use crate::fixes::{self, Fix};
use crate::position::Range;
use crate::workspace::Workspace;

/// A library's entries may name the upstreams, functions and binds of whichever file imports them.
const LEFT_TO_THE_IMPORTER: [Code; 3] = [Code::UnknownOperation, Code::UnknownBind, Code::UndeclaredVariable];
/// What is reported when a key is absent, as it is when its line was left out.
const ABOUT_ABSENCE: [Code; 4] = [Code::MissingKey, Code::NoEffect, Code::NotACapability, Code::UnknownVersion];

#[derive(Default)]
pub struct Checked {
    /// By file.
    pub findings: BTreeMap<PathBuf, Vec<Finding>>,
    /// A change to any of these calls for a new check.
    pub read: HashSet<PathBuf>,
    /// Of those, itself and its imports.
    pub loaded: HashSet<PathBuf>,
    /// Whether it has no `capability`, and is there to be imported.
    pub is_library: bool,
}

#[derive(Clone, PartialEq)]
pub struct Finding {
    pub range: Range,
    pub code: Code,
    pub message: String,
    pub fix: Option<Fix>,
}

impl Finding {
    fn new(range: Range, found: &Diagnostic, fix: Option<Fix>) -> Finding {
        Finding { range, code: found.code, message: format!("{}\nhelp: {}", found.message, found.help), fix }
    }

    pub fn to_json(&self) -> Value {
        let severity = if self.is_error() { 1 } else { 2 };
        let Finding { range, code, message, .. } = self;
        json!({"range": range, "severity": severity, "code": code.name(), "source": "naftiko-rs", "message": message})
    }

    fn is_error(&self) -> bool {
        self.code.severity() == naftiko_spec::Severity::Error
    }
}

pub fn check(workspace: &Workspace<'_>, file: &Path, root: &Buffer) -> Checked {
    let (view, mut out) = (workspace.view(None), Diagnostics::default());
    let capability = view.load(root, &mut out);
    capability.iter().for_each(|capability| view.compile(capability, &mut out));
    let is_library = capability.is_some_and(|it| it.document.capability.is_none());
    let mut checked = Checked { read: view.asked(), loaded: view.loaded(), is_library, ..Checked::default() };

    let is_wanted = |code: Code| !workspace.settings.allowed.contains(&code);
    out.0.retain(|found| is_wanted(found.code) && !(is_library && LEFT_TO_THE_IMPORTER.contains(&found.code)));
    for found in &out.0 {
        let (at, range) = view.place(found.span);
        // What belongs to no file is shown at the top of this one.
        let at = if at.as_os_str().is_empty() { file.to_owned() } else { at };
        if workspace.buffers.get(&at).is_none_or(|buffer| !comes_of_mending(buffer, found, range)) {
            checked.findings.entry(at).or_default().push(Finding::new(range, found, fixes::for_slip(&view, found)));
        }
    }
    for (at, buffer) in workspace.buffers.iter().filter(|(at, _)| checked.loaded.contains(*at)) {
        for (range, found) in buffer.mended().mistakes.iter().filter(|(_, found)| is_wanted(found.code)) {
            let range = Range { start: buffer.to_editor(range.start), end: buffer.to_editor(range.end) };
            let fix = fixes::for_unquoted_template(buffer, found, range);
            checked.findings.entry(at.clone()).or_default().push(Finding::new(range, found, fix));
        }
    }
    let pointers: Vec<Finding> = (checked.findings.iter().filter(|(at, _)| *at != file))
        .filter_map(|(at, findings)| point_to_import(root, at, findings))
        .collect();
    checked.findings.entry(file.to_owned()).or_default().extend(pointers);
    checked
}

/// Whether it is about what we made of a half-written line, and not about what the author wrote.
fn comes_of_mending(buffer: &Buffer, found: &Diagnostic, range: Range) -> bool {
    let mended = buffer.mended();
    !mended.parses
        || mended.lines.contains(&range.start.line)
        || (mended.lost_a_line && ABOUT_ABSENCE.contains(&found.code))
}

/// An editor shows nothing of a file that is not open, so an error in one is also marked where it is imported.
fn point_to_import(root: &Buffer, imported: &Path, findings: &[Finding]) -> Option<Finding> {
    let (first, name) = (findings.iter().find(|it| it.is_error())?, imported.file_name()?.to_str()?);
    let mut lines = root.text.split('\n').enumerate().filter(|(_, line)| !line.trim_start().starts_with('#'));
    let range = lines.find_map(|(number, line)| {
        let at = line.find(name)?;
        Some(Range { start: root.position(number, &line[..at]), end: root.position(number, &line[..at + name.len()]) })
    });
    let message = format!("{name}:{}: {}", first.range.start.line + 1, first.message);
    Some(Finding { range: range.unwrap_or_default(), code: first.code, message, fix: None })
}
