//! Makes a test of each call in `tests/cases/*/calls.yaml`. `tests/cases/README.md` gives the format.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

mod adapters;
mod file;
mod servers;
mod upstreams;

#[path = "../e2e"]
pub mod e2e {
    pub mod support;
}

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use e2e::support;
use file::Case;
use libtest_mimic::{Arguments, Failed, Trial};
use servers::Servers;

fn main() -> ExitCode {
    let entries = std::fs::read_dir(support::repository("tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty(), "tests/cases has no folders");
    folders.sort();
    let tests = folders.iter().flat_map(|folder| tests_of(folder)).collect();
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}

fn tests_of(folder: &Path) -> Vec<Trial> {
    let prefix = folder.file_name().unwrap().display();
    let cases = match read_cases(folder) {
        Ok(cases) => cases,
        Err(error) => return vec![Trial::test(format!("{prefix}::calls.yaml"), || Err(error))],
    };
    // Only the folder's tests hold this, so its servers end with the last of them.
    let shared = Arc::new(Mutex::new(None));
    let test = |(position, case): (usize, &Case)| {
        let (shared, folder) = (shared.clone(), folder.to_owned());
        Trial::test(format!("{prefix}::{}", case.name), move || run_case(&shared, &folder, position))
    };
    cases.iter().enumerate().map(test).collect()
}

fn read_cases(folder: &Path) -> Result<Vec<Case>, Failed> {
    let cases: Vec<Case> = serde_yaml::from_str(&std::fs::read_to_string(folder.join("calls.yaml"))?)?;
    let mut names = HashSet::new();
    match cases.iter().find(|case| !names.insert(&case.name)) {
        Some(case) => Err(format!("two calls are named `{}`", case.name).into()),
        None if cases.is_empty() => Err("the file has no calls".into()),
        None => Ok(cases),
    }
}

fn run_case(shared: &Mutex<Option<Servers>>, folder: &Path, position: usize) -> Result<(), Failed> {
    let mut slot = shared.lock().unwrap_or_else(PoisonError::into_inner);
    let mut servers = slot.take().unwrap_or_else(|| Servers::start(folder));
    let faults = servers.run(position);
    if !faults.is_empty() {
        return Err(faults.join("\n").into());
    }
    // Only a case that passes hands the servers on, so that one failure cannot cause another.
    *slot = Some(servers);
    Ok(())
}
