//! Runs each folder of `tests/cases/` through every adapter: MCP over HTTP and stdio, REST, and `call`.
//! `tests/cases/README.md` gives the format.

mod adapters;
mod file;
mod upstreams;

use std::path::Path;

use adapters::{Adapter, Observed};
use file::Case;
use upstreams::Upstreams;

use crate::support::{Folder, repository};

#[test]
fn every_case_holds_through_every_adapter() {
    let entries = std::fs::read_dir(repository("tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    let faults: Vec<String> = folders.iter().flat_map(|folder| run_folder(folder)).collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

fn run_folder(source: &Path) -> Vec<String> {
    let upstreams = Upstreams::start();
    let folder = Folder::with(&[]);
    for entry in std::fs::read_dir(source).unwrap().map(Result::unwrap) {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        folder.write(entry.file_name().to_str().unwrap(), upstreams.fill(&text));
    }
    let cases: Vec<Case> = serde_yaml::from_str(&folder.read("calls.yaml")).unwrap();
    let mut adapters = Adapter::all(&folder);
    let mut faults = Vec::new();
    for case in &cases {
        let mut runs = 0;
        for adapter in adapters.iter_mut().filter(|adapter| adapter.exposes(case)) {
            upstreams.expect(&case.upstream);
            let observed = adapter.run(case);
            let found = upstreams.faults().into_iter().chain(judge(case, &observed));
            let place = format!("{}: {}, through {}", source.file_name().unwrap().display(), case.name, adapter.name());
            faults.extend(found.map(|fault| format!("{place}: {fault}")));
            runs += 1;
        }
        assert!(runs > 0, "no adapter exposes `{}`", case.name);
    }
    faults
}

fn judge(case: &Case, observed: &Observed) -> Vec<String> {
    let Observed { failed, body, status, notice, .. } = observed;
    let shown = format!("{status:?} {:.400}", String::from_utf8_lossy(body));
    let text = String::from_utf8_lossy(body);
    let mut faults = Vec::new();
    let mut demand = |holds: bool, what: String| faults.extend((!holds).then(|| format!("{what}; got {shown}")));

    demand(*failed != case.error.is_empty(), format!("expected {}", if *failed { "a result" } else { "an error" }));
    for part in &case.error {
        demand(text.contains(part), format!("the error lacks `{part}`"));
    }
    for part in &case.never {
        demand(!text.contains(part), format!("`{part}` shows"));
    }
    if let Some(result) = case.result() {
        demand(*body == result, format!("expected {}", String::from_utf8_lossy(&result)));
    }
    if let Some(status) = status {
        let expected = case.status.unwrap_or(if case.error.is_empty() { 200 } else { 400 });
        demand(*status == expected, format!("expected status {expected}"));
    }
    match &case.notice {
        Some(part) => demand(notice.contains(part), format!("the notice `{notice}` lacks `{part}`")),
        None => demand(!notice.contains("there may be more"), format!("unexpected notice `{notice}`")),
    }
    faults
}
