//! Reads many files at once into models.

use std::collections::HashSet;
use std::path::PathBuf;

use naftiko_spec::model::Capability;
use naftiko_spec::{Code, Diagnostic, Diagnostics, Files, Loader, Overlays, Sources};
use rayon::prelude::*;

use super::paths::{self, Candidate};
use super::{CheckFlags, Disk};
use crate::error::Result;

pub struct Reading {
    pub capabilities: Vec<Capability>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether an overlay or `--base-uri` is wrong. Nothing may then run, since one may be there to guard a file.
    pub bad_overlay: bool,
    pub files: usize,
    pub passed_over: usize,
}

struct FileReading {
    capability: Option<Capability>,
    diagnostics: Vec<Diagnostic>,
    /// The file itself, and then those that it imports.
    asked: Vec<PathBuf>,
}

pub fn read(paths: &[PathBuf], flags: &CheckFlags, strict: bool, sources: &Sources, disk: &Disk) -> Result<Reading> {
    let candidates = paths::expand(paths)?;
    let mut about_overlays = Diagnostics::default();
    let overlays = read_overlays(flags, sources, disk, &mut about_overlays);
    let read_file = |candidate: &Candidate| {
        let (files, mut out) = (Disk::new(flags), Diagnostics::default());
        let capability = Loader { files: &files, sources, overlays: &overlays, strict }.load(&candidate.path, &mut out);
        FileReading { capability, diagnostics: out.0, asked: files.asked_paths() }
    };
    // One file is the common case, and needs no pool of threads.
    let files: Vec<FileReading> = match candidates.as_slice() {
        [only] => vec![read_file(only)],
        many => many.par_iter().map(read_file).collect(),
    };
    // A file that failed to load may be the very one that a glob is for.
    if files.iter().any(|file| file.capability.is_some()) {
        overlays.report_unmatched(&mut about_overlays);
    }

    let imports = files.iter().flat_map(|file| file.asked.iter().skip(1));
    let imported: HashSet<PathBuf> = imports.filter_map(|path| disk.real_path(path)).collect();
    let mut reading = Reading {
        capabilities: Vec::with_capacity(files.len()),
        bad_overlay: about_overlays.0.iter().any(Diagnostic::is_error),
        diagnostics: about_overlays.0,
        files: 0,
        passed_over: 0,
    };
    for (Candidate { path, searched }, file) in candidates.into_iter().zip(files) {
        disk.note(file.asked);
        if searched && file.capability.is_none() && is_foreign(&file.diagnostics, sources) {
            tracing::debug!("passed over {}, which is not a capability", path.display());
            reading.passed_over += 1;
            continue;
        }
        reading.files += 1;
        reading.diagnostics.extend(file.diagnostics);
        // A library's entries lean on the file that imports them, and are checked and served there.
        let is_imported_library = |capability: &Capability| {
            capability.document.capability.is_none() && disk.real_path(&path).is_some_and(|at| imported.contains(&at))
        };
        reading.capabilities.extend(file.capability.filter(|capability| !is_imported_library(capability)));
    }
    if reading.files == 0 {
        let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(
            format!("found no capability file in {}: `naftiko-rs new NAME` writes one", paths.join(", ")).into()
        );
    }
    Ok(reading)
}

fn read_overlays(flags: &CheckFlags, sources: &Sources, disk: &Disk, out: &mut Diagnostics) -> Overlays {
    let mut overlays = Overlays::default();
    let loader = Loader { files: disk, sources, overlays: &Overlays::default(), strict: false };
    for path in &flags.overlays {
        if let Some(root) = loader.read_tree(path, None, out) {
            overlays.add_file(&root, out);
        }
    }
    overlays.add_base_uris(&flags.base_uris, sources, out);
    overlays
}

/// Whether a file that did not load makes no claim to be a capability, as a Helm template or a `package.json`.
fn is_foreign(diagnostics: &[Diagnostic], sources: &Sources) -> bool {
    diagnostics.first().is_some_and(|first| {
        let source = sources.get(first.span);
        let is_unread = source.text.is_empty() && matches!(first.code, Code::UnreadableFile | Code::TooLarge);
        let is_json = source.text.trim_start().starts_with('{');
        let claims = |key: &str| {
            source.text.lines().any(|line| line.strip_prefix(key).is_some_and(|rest| rest.starts_with(':')))
                || (is_json && first.code != Code::NotACapability && source.text.contains(&format!("\"{key}\"")))
        };
        // Files in the style of Kubernetes name Naftiko in `apiVersion`. Their authors should hear that we cannot run them.
        let is_other_format =
            source.text.lines().any(|line| line.starts_with("apiVersion:") && line.contains("naftiko"));
        !is_unread && !is_other_format && !["naftiko", "ikanos", "capability"].into_iter().any(claims)
    })
}
