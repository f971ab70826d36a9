//! The real file system, with the bundled capabilities in it.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use naftiko_spec::{Files, MAX_FILE_BYTES, decode_text};

use super::CheckFlags;
use crate::builtin;

#[derive(Debug, Default)]
pub struct Disk {
    /// Every path that was asked for, found or not, for `--watch`.
    asked: Mutex<Vec<PathBuf>>,
    /// Whether a `location` must stay in the folder of the file that names it.
    fenced: bool,
}

impl Disk {
    pub fn new(flags: &CheckFlags) -> Self {
        Disk { fenced: flags.is_fenced(), ..Disk::default() }
    }

    pub fn asked_paths(&self) -> Vec<PathBuf> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn note(&self, paths: impl IntoIterator<Item = PathBuf>) {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).extend(paths);
    }

    /// Reads a file however an editor saved it. The error is a whole message.
    pub fn read_text(&self, path: &Path) -> Result<String, String> {
        let failed = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", path.display());
        let bytes = self.read(path).map_err(|error| failed(&error))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(failed(&"it is over 16 MiB"));
        }
        decode_text(bytes).map_err(|cause| failed(&format!("{cause}; save it as UTF-8")))
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(name) = path.to_str().and_then(|path| path.strip_prefix(builtin::PREFIX)) {
            return builtin::text(name).map(Vec::from).map_err(io::Error::other);
        }
        self.note([path.to_owned()]);
        let metadata = path.metadata()?;
        let read = || {
            let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize + 1);
            File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
        };
        if metadata.is_file() {
            return read();
        }
        // A pipe, as in `--env-file <(vault …)`, gives its text once, and a command may load more than once.
        static PIPED: Mutex<BTreeMap<PathBuf, Vec<u8>>> = Mutex::new(BTreeMap::new());
        match PIPED.lock().unwrap_or_else(PoisonError::into_inner).entry(path.to_owned()) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(new) => Ok(new.insert(read()?).clone()),
        }
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn locate(&self, folder: &Path, location: &str) -> Result<PathBuf, String> {
        let path = naftiko_spec::locate_beside(self, folder, location)?;
        if !self.fenced {
            return Ok(path);
        }
        match (self.real_path(&path), self.real_path(&Path::new(".").join(folder))) {
            (Some(real), Some(folder)) if real.starts_with(&folder) => Ok(path),
            _ => Err(format!("{location} is not in the file's own folder, as --allow-env and --allow-host demand")),
        }
    }
}
