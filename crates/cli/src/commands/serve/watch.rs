//! Notices that the served files have changed.
//!
//! It polls. Change events do not cross Docker's and network mounts, and miss the swap of links with which Kubernetes
//! updates a ConfigMap; a `stat` of each file sees all of these.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::load::paths;

const INTERVAL: Duration = Duration::from_millis(250);

/// Each file's time and length, or None where it is absent.
type Snapshot = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

pub struct Watch {
    /// The `PATH` arguments. A folder among them may gain files.
    roots: Vec<PathBuf>,
    loaded: Snapshot,
}

impl Watch {
    /// Make it before the load, so that an edit during the load counts as a change.
    pub fn new(roots: &[PathBuf]) -> Self {
        Watch { roots: roots.to_vec(), loaded: snapshot(roots, Vec::new()) }
    }

    /// Adds what a load went on to read: imports, overlays, scripts and files of values.
    pub fn include(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            self.loaded.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    /// Waits until something has changed and then stayed the same for a moment, so that no file is read half written.
    pub async fn changed(&mut self) {
        let mut previous = self.loaded.clone();
        loop {
            tokio::time::sleep(INTERVAL).await;
            let (roots, known) = (self.roots.clone(), self.loaded.keys().cloned().collect());
            let Ok(current) = tokio::task::spawn_blocking(move || snapshot(&roots, known)).await else { continue };
            if current == previous && current != self.loaded {
                self.loaded = current;
                return;
            }
            previous = current;
        }
    }
}

fn snapshot(roots: &[PathBuf], known: Vec<PathBuf>) -> Snapshot {
    let found = paths::expand(roots).unwrap_or_default().into_iter().map(|candidate| candidate.path);
    found.chain(known).map(|path| (path.clone(), stamp(&path))).collect()
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
