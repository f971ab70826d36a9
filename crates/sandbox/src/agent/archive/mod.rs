//! A sandbox's files as one tar archive, which only the agent ever opens: to the host it is just bytes.

mod restore;
mod save;

use std::{
    fs::{self, Metadata, Permissions},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, ErrorKind},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::Path,
};

pub use self::{restore::restore, save::save};
use super::{environment::CACHE, packages};
use crate::jail::is_system;

/// The archive's first entry, which is no file: the contexts, as JSON.
const CONTEXTS: &str = "run/contexts.json";
/// How tar names an extended attribute.
const ATTRIBUTE_PREFIX: &str = "SCHILY.xattr.";

/// A number that changes when a file does. It reads no content, so it misses writes through a memory map.
pub fn fingerprint(contexts: &[u8]) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    contexts.hash(&mut hasher);
    walk(&mut |path, file| {
        (path, file.ino(), file.len(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
        Ok(())
    })?;
    Ok(hasher.finish())
}

type Visit<'a> = dyn FnMut(&Path, &Metadata) -> io::Result<()> + 'a;

/// Visits all that the sandbox's code could have made, each folder before its content. Code may be running meanwhile.
fn walk(visit: &mut Visit<'_>) -> io::Result<()> {
    let root = Path::new("/");
    walk_folder(root, root.metadata()?.dev(), visit)
}

fn walk_folder(folder: &Path, disk: u64, visit: &mut Visit<'_>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // Each jail is given these afresh.
        if is_system(&path) || path == Path::new(CACHE) || packages::is_generated(&path) {
            continue;
        }
        let mut enter = || {
            let file = path.symlink_metadata()?;
            if file.dev() != disk {
                return Ok(());
            }
            visit(&path, &file)?;
            if file.is_dir() { with_rights(&path, &file, 0o500, || walk_folder(&path, disk, visit)) } else { Ok(()) }
        };
        match enter() {
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// The agent is no more than the files' owner, so it lends itself the rights that code has taken away.
fn with_rights<T>(path: &Path, file: &Metadata, rights: u32, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    if file.mode() & rights == rights {
        return work();
    }
    fs::set_permissions(path, Permissions::from_mode(file.mode() | rights))?;
    let outcome = work();
    fs::set_permissions(path, file.permissions()).and(outcome)
}
