//! The servers of one folder, and how a case is run and judged on them.

use std::path::Path;

use super::adapters::{Adapter, Observed};
use super::file::Case;
use super::upstreams::Upstreams;
use crate::support::Folder;

/// Dropping this ends the processes.
pub struct Servers {
    adapters: Vec<Adapter>,
    upstreams: Upstreams,
    folder: Folder,
    /// The folder's cases, with the addresses of these upstreams filled in.
    cases: Vec<Case>,
}

impl Servers {
    pub fn start(source: &Path) -> Servers {
        let upstreams = Upstreams::start();
        let folder = Folder::with(&[]);
        for entry in std::fs::read_dir(source).unwrap().map(Result::unwrap) {
            let text = std::fs::read_to_string(entry.path()).unwrap();
            folder.write(entry.file_name().to_str().unwrap(), upstreams.fill(&text));
        }
        let cases = serde_yaml::from_str(&folder.read("calls.yaml")).unwrap();
        Servers { adapters: Adapter::all(&folder), upstreams, folder, cases }
    }

    /// Runs the case at this position in `calls.yaml` through each adapter that exposes it, and returns its faults.
    pub fn run(&mut self, position: usize) -> Vec<String> {
        let case = &self.cases[position];
        assert!(self.adapters.iter().any(|adapter| adapter.exposes(case)), "no adapter exposes this case");
        let mut faults = Vec::new();
        for adapter in self.adapters.iter_mut().filter(|adapter| adapter.exposes(case)) {
            self.upstreams.expect(&case.upstream);
            let observed = adapter.run(&self.folder, case);
            let found = self.upstreams.faults().into_iter().chain(judge(case, &observed));
            faults.extend(found.map(|fault| format!("through {}: {fault}", adapter.name())));
        }
        faults
    }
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
