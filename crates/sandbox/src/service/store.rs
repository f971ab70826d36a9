//! Where saved files are kept: in the state folder, or else in files with no name, which end with the service.
//!
//! ```text
//! format                      the version of this layout
//! lock                        held by the one service that uses the folder
//! sandboxes/ID/record.json    a `Record`
//! sandboxes/ID/files.tar      the agent's archive, once there is one
//! snapshots/KEY/…             the same two, for a snapshot
//! ```
//!
//! A file is written under another name, flushed to the disk and then renamed, so it is always whole.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io::{self, ErrorKind, Write},
    os::{fd::AsRawFd, unix::fs::DirBuilderExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;
use tokio::io::{AsyncRead, AsyncWriteExt, BufReader};

use crate::Error;

const FORMAT: &str = "naftiko-rs sandbox state 1\n";
const FORMAT_FILE: &str = "format";
const RECORD: &str = "record.json";
const FILES: &str = "files.tar";
/// Begins the name of whatever was being written or removed. One that is found at start is rubbish.
const UNFINISHED: &str = ".unfinished-";
const CHUNK: usize = 256 << 10;

pub const SANDBOXES: &str = "sandboxes";
pub const SNAPSHOTS: &str = "snapshots";

pub struct Store {
    /// With its lock.
    folder: Option<(PathBuf, File)>,
}

/// The place of one sandbox or snapshot.
pub struct Entry(Option<PathBuf>);

/// Saved files. They never change, and stay readable when their entry is replaced or removed.
#[derive(Clone)]
pub struct Archive(Arc<File>);

impl Store {
    pub fn open(folder: Option<&Path>) -> Result<Self, Error> {
        let Some(folder) = folder else { return Ok(Self { folder: None }) };
        let unusable = |error: io::Error| Error::State { folder: folder.into(), cause: error.to_string() };
        Ok(Self { folder: Some(claim(folder).map_err(unusable)?) })
    }

    pub fn create(&self, kind: &str, name: &str) -> Result<Entry, Error> {
        let path = self.folder.as_ref().map(|(folder, _)| folder.join(kind).join(name));
        path.iter().try_for_each(|path| private_folder(path)).map_err(not_saved)?;
        Ok(Entry(path))
    }

    /// An entry that cannot be read is reported, and left where it is.
    pub fn load<T: DeserializeOwned>(&self, kind: &str) -> Vec<(T, Entry, Option<Archive>)> {
        let paths = self.folder.iter().flat_map(|(folder, _)| fs::read_dir(folder.join(kind))).flatten().flatten();
        let load = |path: PathBuf| match read(&path) {
            Ok(found) => found.map(|(record, files)| (record, Entry(Some(path)), files)),
            Err(error) => {
                tracing::warn!("{} cannot be read, and is left alone: {error}. Mend or delete it", path.display());
                None
            }
        };
        paths.map(|entry| entry.path()).filter(|path| path.is_dir()).filter_map(load).collect()
    }
}

fn claim(folder: &Path) -> io::Result<(PathBuf, File)> {
    private_folder(folder)?;
    let folder = folder.canonicalize()?;
    // A mounted volume starts with `lost+found`.
    let is_ours = |entry: io::Result<fs::DirEntry>| {
        let name = entry.map(|entry| entry.file_name().to_string_lossy().into_owned()).unwrap_or_default();
        name.starts_with('.') || name == "lock" || name == "lost+found"
    };
    let is_new = match fs::read_to_string(folder.join(FORMAT_FILE)) {
        Ok(format) if format.trim() == FORMAT.trim() => false,
        Ok(format) => {
            let format = format.lines().next().unwrap_or_default();
            return Err(io::Error::other(format!(
                "its format is `{format}`. Use the naftiko-rs that wrote it, or a newer one"
            )));
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        Err(_) if fs::read_dir(&folder)?.all(is_ours) => true,
        Err(_) => return Err(io::Error::other("it holds other files. Name an empty folder, or a new one")),
    };
    let lock = File::options().append(true).create(true).open(folder.join("lock"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            io::Error::other("another naftiko-rs is using it. Stop that, or name another folder")
        }
        TryLockError::Error(error) => error,
    })?;
    if is_new {
        write_whole(&folder, FORMAT_FILE, FORMAT.as_bytes())?;
    }
    Ok((folder, lock))
}

/// Gives `None` for an entry that was never finished, or that was being removed, and removes it.
fn read<T: DeserializeOwned>(folder: &Path) -> io::Result<Option<(T, Option<Archive>)>> {
    let is_unfinished = |path: &Path| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(UNFINISHED));
    if is_unfinished(folder) || !folder.join(RECORD).try_exists()? {
        return fs::remove_dir_all(folder).map(|()| None);
    }
    for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(|path| is_unfinished(path)) {
        fs::remove_file(path)?;
    }
    let files = folder.join(FILES).try_exists()?.then(|| File::open(folder.join(FILES))).transpose()?;
    Ok(Some((serde_json::from_slice(&fs::read(folder.join(RECORD))?)?, files.map(|file| Archive(Arc::new(file))))))
}

impl Entry {
    /// Whether it outlives the service.
    pub fn is_lasting(&self) -> bool {
        self.0.is_some()
    }

    pub fn write_record(&self, record: &impl Serialize) -> Result<(), Error> {
        let write = |folder: &PathBuf| write_whole(folder, RECORD, &serde_json::to_vec_pretty(record)?);
        self.0.iter().try_for_each(write).map_err(not_saved)
    }

    /// Replaces its files, unless reading `content` fails or this is cancelled.
    pub async fn write_files(&self, content: impl AsyncRead + Unpin) -> io::Result<Archive> {
        let Some(folder) = &self.0 else {
            let file = tempfile::tempfile()?;
            fill(&file, content).await?;
            return Ok(Archive(Arc::new(file)));
        };
        let file = NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
        fill(file.as_file(), content).await?.sync_all().await?;
        Ok(Archive(Arc::new(put_in_place(file, folder, FILES)?)))
    }

    /// Takes another entry's files as its own.
    pub async fn adopt(&self, files: Option<Archive>) -> Result<Option<Archive>, Error> {
        let Some(original) = files.as_ref().filter(|_| self.is_lasting()) else { return Ok(files) };
        let copy = self.write_files(original.open().await.map_err(not_saved)?).await;
        copy.map(Some).inspect_err(|_| self.remove()).map_err(not_saved)
    }

    /// Renamed first, so that a write which is under way cannot bring it back.
    pub fn remove(&self) {
        let Some(folder) = &self.0 else { return };
        let name = format!("{UNFINISHED}{}", folder.file_name().unwrap_or_default().to_string_lossy());
        let removed = folder.with_file_name(name);
        if let Err(error) = fs::rename(folder, &removed).and_then(|()| fs::remove_dir_all(removed))
            && error.kind() != ErrorKind::NotFound
        {
            tracing::warn!("cannot remove {}: {error}", folder.display());
        }
    }
}

impl Archive {
    /// Each reader has a position of its own.
    pub async fn open(&self) -> io::Result<tokio::fs::File> {
        tokio::fs::File::open(format!("/proc/self/fd/{}", self.0.as_raw_fd())).await
    }
}

async fn fill(file: &File, content: impl AsyncRead + Unpin) -> io::Result<tokio::fs::File> {
    let mut file = tokio::fs::File::from_std(file.try_clone()?);
    tokio::io::copy_buf(&mut BufReader::with_capacity(CHUNK, content), &mut file).await?;
    file.flush().await.map(|()| file)
}

fn write_whole(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    let mut file = NamedTempFile::with_prefix_in(UNFINISHED, folder)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    put_in_place(file, folder, name).map(drop)
}

fn put_in_place(file: NamedTempFile, folder: &Path, name: &str) -> io::Result<File> {
    let file = file.persist(folder.join(name))?;
    File::open(folder)?.sync_all().map(|()| file)
}

/// Records hold tokens and variables.
fn private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn not_saved(cause: impl ToString) -> Error {
    Error::Save(cause.to_string())
}
