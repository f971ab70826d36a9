//! The one folder of this machine that uploads and downloads may touch.

use std::path::{Component, Path, PathBuf};

use crate::Error;

const ARGUMENT: &str = "localPath";

#[derive(Clone, Debug)]
pub struct Folder {
    /// With every link resolved.
    root: PathBuf,
    /// As the operator spelt it, which is how a caller will.
    alias: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> std::io::Result<Self> {
        let root = path.canonicalize()?;
        root.read_dir()?;
        Ok(Self { root, alias: std::path::absolute(path)? })
    }

    /// A regular file to upload, and its size.
    pub(crate) fn source(&self, given: &str) -> Result<(PathBuf, u64), Error> {
        let missing =
            |error| self.refuse(given, &format!("cannot be read ({error}). The folder holds: {}", self.names()));
        let path = self.root.join(self.relative(given)?).canonicalize().map_err(missing)?;
        self.confine(given, &path)?;
        let facts = path.metadata().map_err(missing)?;
        if !facts.is_file() {
            return Err(self.refuse(given, "is not a regular file. Upload one file at a time"));
        }
        std::fs::File::open(&path).map_err(missing)?;
        Ok((path, facts.len()))
    }

    /// Where to put a download. Its folders are made.
    pub(crate) fn destination(&self, given: &str, overwrite: bool) -> Result<PathBuf, Error> {
        let relative = self.relative(given)?;
        let name = relative.file_name().ok_or_else(|| self.refuse(given, "names no file"))?;
        let mut path = self.root.clone();
        // One level at a time, so that nothing is made on the far side of a link.
        for part in relative.parent().into_iter().flat_map(Path::components) {
            path.push(part);
            let made = if path.exists() { Ok(()) } else { std::fs::create_dir_all(&path) };
            let resolved = made.and_then(|()| path.canonicalize());
            path = resolved.map_err(|error| self.refuse(given, &format!("cannot be written ({error})")))?;
            self.confine(given, &path)?;
        }
        path.push(name);
        match path.symlink_metadata() {
            Ok(facts) if !facts.is_file() => Err(self.refuse(given, "is a folder or a link. Choose another name")),
            Ok(_) if !overwrite => Err(self.refuse(given, "exists. Choose another name, or pass `overwrite: true`")),
            _ => Ok(path),
        }
    }

    fn relative<'a>(&self, given: &'a str) -> Result<&'a Path, Error> {
        let path = Path::new(given);
        let path = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.alias)).unwrap_or(path);
        let stays = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if stays { Ok(path) } else { Err(self.outside(given)) }
    }

    fn confine(&self, given: &str, resolved: &Path) -> Result<(), Error> {
        if resolved.starts_with(&self.root) { Ok(()) } else { Err(self.outside(given)) }
    }

    fn outside(&self, given: &str) -> Error {
        self.refuse(given, "is outside the folder that `--files` shares. Give a path relative to it, without `..`")
    }

    fn refuse(&self, given: &str, problem: &str) -> Error {
        Error::argument(ARGUMENT, format!("is {given:?}, which {problem}"))
    }

    fn names(&self) -> String {
        const SHOWN: usize = 30;
        let entries = self.root.read_dir().into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).take(SHOWN).collect();
        names.sort();
        if names.is_empty() { "nothing".into() } else { names.join(", ") }
    }
}
