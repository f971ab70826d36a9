//! `call --record`: the call becomes a test case.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use naftiko_cases::{Recorder, Subject, Suite};
use naftiko_engine::{Arguments, Call, Journal, Settings};
use naftiko_plan::{Operation, Secrets};
use serde_json::json;

use crate::builtin;
use crate::commands::test::{capability_of, cases_beside, load_for_cases};
use crate::error::{Error, Result};
use crate::load::paths::is_test_cases;
use crate::load::{CheckFlags, Disk, LoadFlags};

pub struct Recording {
    recorder: Recorder,
    file: PathBuf,
    capability: PathBuf,
    tool: String,
    arguments: Arguments,
}

impl Recording {
    /// Fails before the call is made if its case would have nowhere to go.
    pub fn start(
        file: Option<&Path>,
        operation: &Operation,
        (arguments, call): (&Arguments, &Call),
        secrets: &Secrets,
        settings: &mut Settings,
    ) -> Result<Self> {
        let recorder = Recorder::new(secrets.redactor().clone(), call);
        settings.subscribers.push(Arc::new(recorder.clone()));
        Recording::of(recorder, file, operation, arguments.clone())
    }

    pub fn of(recorder: Recorder, file: Option<&Path>, operation: &Operation, arguments: Arguments) -> Result<Self> {
        let own = &*operation.about.file;
        let file =
            file.map_or_else(|| cases_beside(Path::new(own.trim_start_matches(builtin::PREFIX))), Path::to_owned);
        if !is_test_cases(&file) {
            return Err(Error::Usage(format!("`test` would not find {}: end its name in .test.yaml", file.display())));
        }
        let recording =
            Recording { recorder, file, capability: own.into(), tool: operation.name.to_string(), arguments };
        recording.text_so_far()?;
        Ok(recording)
    }

    /// Gives the file that has the case.
    pub async fn finish(
        self,
        flags: &LoadFlags,
        settings: &Settings,
        failed: bool,
        journal: Option<&Journal>,
    ) -> Result<PathBuf> {
        let not_recorded = |cause: String| format!("the call was made, and not recorded: {cause}");
        // `test` sends nothing, so it will be run without --base-uri.
        let check = CheckFlags { overlays: flags.check.overlays.clone(), ..CheckFlags::default() };
        let loaded = load_for_cases(self.capability.clone(), check)?;
        let subject = Subject {
            catalogue: loaded.catalogue,
            secrets: loaded.secrets,
            python: settings.python.clone(),
            connectors: crate::connectors::for_cases,
        };
        let case =
            self.recorder.case(&subject, &self.tool, &self.arguments, failed, journal).await.map_err(not_recorded)?;
        let text = Suite::append(&self.text_so_far()?, &case).map_err(not_recorded)?;
        replace(&self.file, &text)
            .map_err(|error| not_recorded(format!("cannot write {}: {error}", self.file.display())))?;
        Ok(self.file)
    }

    /// The file, or the start of a new one.
    fn text_so_far(&self) -> Result<String> {
        let tests_it = |suite: &Suite| real(&capability_of(&self.file, suite)) == real(&self.capability);
        if !self.file.exists() {
            let named = json!({"capability": relative(&real(&self.capability), &self.file).to_string_lossy()});
            return Ok(if tests_it(&Suite::default()) { String::new() } else { naftiko_spec::to_yaml(&named)? });
        }
        let text = Disk::default().read_text(&self.file)?;
        let suite = Suite::parse(&text).map_err(|cause| format!("{}: {cause}", self.file.display()))?;
        if !tests_it(&suite) {
            return Err(
                format!("{} tests another capability: name a file with --record=FILE", self.file.display()).into()
            );
        }
        Ok(text)
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// `target` as `file` would name it, so that the two can be moved together.
fn relative(target: &Path, file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_default();
    let mut upwards = PathBuf::new();
    for folder in file.ancestors().skip(1) {
        if let Ok(rest) = target.strip_prefix(real(folder)) {
            return upwards.join(rest);
        }
        upwards.push("..");
    }
    target.to_owned()
}

/// A write that fails half-way must not cost the cases that were there.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = std::path::absolute(real(path))?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let Ok(existing) = path.metadata() else { return std::fs::write(&path, text) };
    let mut next = tempfile::NamedTempFile::new_in(folder)?;
    next.write_all(text.as_bytes())?;
    next.as_file().set_permissions(existing.permissions())?;
    next.persist(&path).map(drop).map_err(|failure| failure.error)
}
