//! From the `PATH` arguments to the files that they stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::builtin;
use crate::error::Result;

#[derive(Clone, Debug)]
pub struct Candidate {
    pub path: PathBuf,
    /// Found in a folder rather than named, so it may be something else than a capability.
    pub searched: bool,
}

/// Folders that hold other people's files.
const VENDORED: [&str; 2] = ["node_modules", "__pycache__"];

/// Each file once, in an order that the order of the arguments does not change.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<Candidate>> {
    let mut found = Vec::new();
    for path in paths {
        if let Some(name) = path.to_str().and_then(|path| path.strip_prefix(builtin::PREFIX)) {
            builtin::text(name)?;
        }
        if path.is_dir() {
            let files = search(path)?.into_iter().filter(|file| is_document(file) && !is_test_cases(file));
            found.extend(files.map(|path| Candidate { path, searched: true }));
        // `serve folder/*.yaml` takes in the test cases beside each capability, through no wish of the user.
        } else if !(is_test_cases(path) && paths.iter().any(|other| !is_test_cases(other))) {
            found.push(Candidate { path: path.clone(), searched: false });
        }
    }
    found.sort_by(|a, b| (a.searched, &a.path).cmp(&(b.searched, &b.path)));
    let mut seen = HashSet::new();
    found.retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

/// Every file under a folder, bar hidden and vendored ones. Links are followed, as Kubernetes mounts need.
pub fn search(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_cache = || entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(name.starts_with('.') || VENDORED.contains(&&*name) || is_cache())
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) if error.depth() == 0 => return Err(format!("cannot search a folder: {error}").into()),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path() {
                // Reading it reports the cause, as for any file.
                Some(path) if is_document(path) => files.push(path.to_owned()),
                Some(path) if !path.is_dir() => {}
                _ => crate::logs::warning(&format!("part of {} was not searched: {error}", folder.display())),
            },
        }
    }
    Ok(files)
}

pub fn is_document(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["yaml", "yml", "json"].iter().any(|known| end.eq_ignore_ascii_case(known)))
}

/// Whether the file is named `NAME.test.yaml`.
pub fn is_test_cases(path: &Path) -> bool {
    is_document(path) && path.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with(".test"))
}
