//! The one folder of this machine that uploads and downloads may touch.

use std::{
    fs::File,
    io,
    path::{Component, Path, PathBuf},
};

use tempfile::TempPath;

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
    pub fn open(path: &Path) -> io::Result<Self> {
        let root = path.canonicalize()?;
        root.read_dir()?;
        Ok(Self { root, alias: std::path::absolute(path)? })
    }

    /// A regular file to upload with its size, or a folder.
    pub(crate) fn source(&self, given: &str) -> Result<(PathBuf, Option<u64>), Error> {
        let missing =
            |error| self.refuse(given, &format!("cannot be read ({error}). The folder holds: {}", self.names()));
        let path = self.root.join(self.relative(given)?).canonicalize().map_err(missing)?;
        self.confine(given, &path)?;
        let facts = path.metadata().map_err(missing)?;
        if facts.is_dir() {
            return Ok((path, None));
        }
        if !facts.is_file() {
            return Err(self.refuse(given, "is neither a regular file nor a folder"));
        }
        File::open(&path).map_err(missing)?;
        Ok((path, Some(facts.len())))
    }

    /// Refuses a place where a file or a folder could not be put. It changes nothing.
    pub(crate) fn check_place(&self, given: &str, for_folder: bool, overwrite: bool) -> Result<(), Error> {
        let path = self.root.join(self.relative(given)?);
        let mut folders = path.ancestors().skip(usize::from(!for_folder));
        if let Some(nearest) = folders.find(|folder| folder.symlink_metadata().is_ok()) {
            let resolved = nearest.canonicalize().map_err(|error| self.unwritable(given, error))?;
            self.confine(given, &resolved)?;
            if !resolved.is_dir() {
                return Err(self.refuse(given, "needs a folder where there is a file. Choose another name"));
            }
        }
        match path.symlink_metadata() {
            _ if for_folder => Ok(()),
            Ok(facts) if !facts.is_file() => Err(self.refuse(given, "is a folder or a link. Choose another name")),
            Ok(_) if !overwrite => Err(self.refuse(given, "exists. Choose another name, or pass `overwrite: true`")),
            _ => Ok(()),
        }
    }

    pub(crate) fn make_folder(&self, given: &str) -> Result<PathBuf, Error> {
        self.make_folders(given, self.relative(given)?)
    }

    /// One level at a time, so that nothing is made on the far side of a link.
    fn make_folders(&self, given: &str, relative: &Path) -> Result<PathBuf, Error> {
        let mut path = self.root.clone();
        for part in relative.components() {
            path.push(part);
            let made = if path.exists() { Ok(()) } else { std::fs::create_dir_all(&path) };
            path = made.and_then(|()| path.canonicalize()).map_err(|error| self.unwritable(given, error))?;
            self.confine(given, &path)?;
        }
        Ok(path)
    }

    fn unwritable(&self, given: &str, error: io::Error) -> Error {
        self.refuse(given, &format!("cannot be written ({error})"))
    }

    pub(crate) fn relative<'a>(&self, given: &'a str) -> Result<&'a Path, Error> {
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
        Error::argument(ARGUMENT, format!("leads to {given:?}, which {problem}"))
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

/// A download. It is written aside and then renamed, so that a failure leaves nothing and loses nothing.
pub struct Draft<'a> {
    aside: TempPath,
    destination: PathBuf,
    given: &'a str,
    overwrite: bool,
}

impl<'a> Draft<'a> {
    /// Makes the folders that it needs. Close the file before it is placed.
    pub fn new(folder: &Folder, given: &'a str, overwrite: bool) -> Result<(Self, File), Error> {
        let relative = folder.relative(given)?;
        let name = relative.file_name().ok_or_else(|| folder.refuse(given, "names no file"))?;
        folder.check_place(given, false, overwrite)?;
        let parent = folder.make_folders(given, relative.parent().unwrap_or(Path::new("")))?;
        let made = tempfile::Builder::new().make_in(&parent, |path: &Path| File::create_new(path));
        let (file, aside) = made.map_err(|error| folder.unwritable(given, error.kind().into()))?.into_parts();
        Ok((Self { aside, destination: parent.join(name), given, overwrite }, file))
    }

    pub fn unwritable(&self, error: io::Error) -> Error {
        cannot_write(self.given, error)
    }

    pub fn place(self) -> Result<(), Error> {
        let Self { aside, destination, given, overwrite } = self;
        let placed = if overwrite { aside.persist(destination) } else { aside.persist_noclobber(destination) };
        placed.map_err(|failure| cannot_write(given, failure.error))
    }
}

fn cannot_write(given: &str, error: io::Error) -> Error {
    Error::Host(format!("cannot write {given:?}: {error}"))
}
