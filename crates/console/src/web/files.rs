//! The texts and diagnostics of one load, as the page shows them.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use naftiko_engine::start_of;
use naftiko_plan::Secrets;
use naftiko_spec::{Diagnostic, Source, Sources, Span};
use serde_json::{Value, json};

use crate::trace::Place;

const MAX_DIAGNOSTICS: usize = 300;
const MAX_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 400;

pub struct Files {
    /// By a span's `file`, less one.
    sources: Vec<Arc<Source>>,
    diagnostics: Vec<Diagnostic>,
    /// Each file and line that has a credential written in it.
    private: HashSet<(u32, usize)>,
    pub(super) secrets: Arc<Secrets>,
}

impl Files {
    /// `shown` are those of `all` that `--allow` has not silenced.
    pub fn new(sources: &Sources, all: &[Diagnostic], mut shown: Vec<Diagnostic>, secrets: Arc<Secrets>) -> Files {
        let written = all.iter().filter(|found| found.code.may_be_at_a_secret());
        let private = written.map(|found| (found.span.file, sources.locate(found.span).line)).collect();
        let each = (1..).map(|file| sources.get(Span { file, ..Span::default() }));
        let sources = each.take_while(|source| !source.path.as_os_str().is_empty()).collect();
        shown.sort_by_key(|found| !found.is_error());
        Files { sources, diagnostics: shown, private, secrets }
    }

    pub(super) fn diagnostics(&self) -> Value {
        let describe = |found: &Diagnostic| {
            let redactor = self.secrets.redactor();
            let lines =
                self.line_of(found.span).map(|line| self.lines(found.span.file, line.max(2) - 1..line + 2, line));
            json!({
                "severity": found.code.severity().name(),
                "code": found.code.name(),
                "message": redactor.mask(&found.message),
                "help": redactor.mask(&found.help),
                "source": lines,
            })
        };
        let errors = self.diagnostics.iter().filter(|found| found.is_error()).count();
        let first: Vec<Value> = self.diagnostics.iter().take(MAX_DIAGNOSTICS).map(describe).collect();
        json!({"errors": errors, "warnings": self.diagnostics.len() - errors, "first": first})
    }

    pub(super) fn block_at(&self, span: Span) -> Option<Value> {
        self.block(span.file, self.line_of(span)?)
    }

    /// A place has only its file's name. Of several files with that name, the nearest to `from` is taken.
    pub(super) fn block_of(&self, Place { file, line }: &Place, from: &Path) -> Option<Value> {
        let named =
            self.sources.iter().zip(1..).filter(|(source, _)| source.path.file_name().is_some_and(|it| it == &**file));
        let shared = |path: &Path| path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
        self.block(named.max_by_key(|(source, _)| shared(&source.path))?.1, *line)
    }

    fn source(&self, file: u32) -> Option<&Source> {
        self.sources.get((file as usize).checked_sub(1)?).map(|source| &**source)
    }

    fn line_of(&self, span: Span) -> Option<usize> {
        Some(self.source(span.file)?.line_at(span.start as usize).0)
    }

    /// The entry of YAML that the line is in, which is found by indentation.
    fn block(&self, file: u32, line: usize) -> Option<Value> {
        let lines: Vec<&str> = self.source(file)?.text.lines().take(line + MAX_LINES).collect();
        let (at, indent) = (line.checked_sub(1)?, |text: &str| text.len() - text.trim_start().len());
        let own = lines.get(at)?;
        let is_whole = own.trim_start().starts_with("- ") || own.contains(": {") || own.trim_end().ends_with(':');
        let opens_it = |above: &usize| !lines[*above].trim().is_empty() && indent(lines[*above]) < indent(own);
        let first = (at.saturating_sub(MAX_LINES / 2)..at).rev().find(opens_it).filter(|_| !is_whole).unwrap_or(at);
        let is_inside = |text: &&&str| text.trim().is_empty() || indent(text) > indent(lines[first]);
        let inner = &lines[first + 1..][..lines[first + 1..].iter().take_while(is_inside).count()];
        let length = inner.iter().rposition(|text| !text.trim().is_empty()).map_or(0, |last| last + 1);
        Some(self.lines(file, first + 1..first + 2 + length.min(MAX_LINES), line))
    }

    fn lines(&self, file: u32, numbers: std::ops::Range<usize>, marked: usize) -> Value {
        let Some(source) = self.source(file) else { return Value::Null };
        let show = |(text, number): (&str, usize)| match self.private.contains(&(file, number)) {
            true => format!("{}# hidden, since it holds a secret", &text[..text.len() - text.trim_start().len()]),
            false => start_of(self.secrets.redactor().mask(text).into_owned(), MAX_LINE_BYTES),
        };
        let lines: Vec<String> = source.text.lines().skip(numbers.start - 1).zip(numbers.clone()).map(show).collect();
        json!({"file": source.path.display().to_string(), "first": numbers.start, "marked": marked, "lines": lines})
    }
}
