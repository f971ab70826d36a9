//! Jupyter kernels that are installed on the host, for languages other than ours.

use std::{env, fs, path::PathBuf};

use super::Bundle;
use crate::language::{self, KernelSpec};

/// Searches where Jupyter does, with `prefixes` as the Python environments. The first kernel of a language wins.
pub fn find(prefixes: &[PathBuf]) -> Vec<KernelSpec> {
    let mut roots: Vec<PathBuf> = env::var_os("JUPYTER_PATH").iter().flat_map(env::split_paths).collect();
    roots.extend(env::home_dir().map(|home| home.join(".local/share/jupyter")));
    roots.extend(prefixes.iter().map(|prefix| prefix.join("share/jupyter")));
    roots.extend(["/usr/local/share/jupyter".into(), "/usr/share/jupyter".into()]);

    let mut found: Vec<KernelSpec> = Vec::new();
    for root in roots.iter().filter(|root| root.is_absolute()) {
        let entries = fs::read_dir(root.join("kernels")).into_iter().flatten().flatten();
        let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
        folders.sort();
        for spec in folders.into_iter().filter_map(read) {
            if Bundle::of(&spec.language).is_none() && !found.iter().any(|other| other.language == spec.language) {
                found.push(spec);
            }
        }
    }
    found
}

fn read(folder: PathBuf) -> Option<KernelSpec> {
    let spec: KernelSpec = serde_json::from_slice(&fs::read(folder.join("kernel.json")).ok()?).ok()?;
    Some(KernelSpec { language: language::canonical(&spec.language), folder, ..spec })
}
