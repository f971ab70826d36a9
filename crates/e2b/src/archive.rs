//! Folders as tar archives. What a sandbox sends is not trusted: only its plain files and folders are unpacked.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek},
    path::{Component, Path},
};

use globset::{Glob, GlobSet};
use tar::{Archive, Builder, EntryType, Header};
use tempfile::TempPath;
use walkdir::WalkDir;

use crate::{Error, Folder, folder::Draft};

pub const MAX_SIZE: u64 = 1 << 30;
const MAX_ENTRIES: usize = 50_000;

/// Names to leave out, at any depth.
pub struct Exclusions {
    pub patterns: Vec<String>,
    names: GlobSet,
}

impl Exclusions {
    pub fn new(given: Vec<&str>) -> Result<Self, Error> {
        let patterns: Vec<String> =
            given.iter().map(|it| it.trim_start_matches("**/").trim_end_matches('/').into()).collect();
        let refuse = |pattern: &str| {
            Error::argument(
                "exclude",
                format!("has {pattern:?}. Give names such as node_modules, or patterns such as *.pyc"),
            )
        };
        let mut names = GlobSet::builder();
        for pattern in &patterns {
            // tar, which matches them in the sandbox, knows no braces.
            let is_name = !pattern.is_empty() && !pattern.contains(['/', '{', '\0']);
            names.add(Glob::new(pattern).ok().filter(|_| is_name).ok_or_else(|| refuse(pattern))?);
        }
        Ok(Self { names: names.build().map_err(|_| refuse(&patterns.join(" ")))?, patterns })
    }
}

#[derive(Default)]
pub struct Tally {
    pub files: usize,
    pub size: u64,
    pub skipped: Vec<String>,
}

pub fn too_large(argument: &'static str) -> Error {
    let limits = format!("{} GiB or {MAX_ENTRIES} entries", MAX_SIZE >> 30);
    Error::argument(
        argument,
        format!("is a folder of more than {limits}. Leave some out with `exclude`, or move it in parts"),
    )
}

/// Returns a temporary archive of `root` and its size. No link is followed.
pub fn pack(root: &Path, exclusions: &Exclusions) -> Result<(TempPath, u64, Tally), Error> {
    let unkept = |error| Error::Host(format!("cannot keep the folder's archive in a temporary file: {error}"));
    let (file, path) = tempfile::NamedTempFile::new().map_err(unkept)?.into_parts();
    let (mut builder, mut tally) = (Builder::new(BufWriter::new(file)), Tally::default());
    builder.follow_symlinks(false);
    let walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    for (index, entry) in walk.filter_entry(|entry| !exclusions.names.is_match(entry.file_name())).enumerate() {
        let within = |path: &Path| path.strip_prefix(root).unwrap_or(path).to_owned();
        let unreadable = |path: &Path, error: &dyn std::fmt::Display| {
            Error::argument("localPath", format!("holds {:?}, which cannot be read ({error})", within(path)))
        };
        let facts = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
        let (facts, path) = facts.map_err(|error| {
            unreadable(
                error.path().unwrap_or(root),
                &error.io_error().map(io::Error::kind).unwrap_or(io::ErrorKind::Other),
            )
        })?;
        // A relative link means the same in the sandbox, and shows nothing of this machine.
        let is_relative_link = path.read_link().is_ok_and(|target| target.is_relative());
        if facts.is_file() {
            tally.files += 1;
            tally.size += facts.len();
        }
        if index >= MAX_ENTRIES || tally.size > MAX_SIZE {
            return Err(too_large("localPath"));
        } else if facts.is_file() {
            let mut header = Header::new_gnu();
            header.set_metadata(&facts);
            // A file that grows meanwhile, as a log does, must not outrun its header.
            let append = |file: File| builder.append_data(&mut header, within(&path), file.take(facts.len()));
            File::open(&path).and_then(append).map_err(|error| unreadable(&path, &error))?;
        } else if facts.is_dir() || is_relative_link {
            builder.append_path_with_name(&path, within(&path)).map_err(|error| unreadable(&path, &error))?;
        } else {
            tally.skipped.push(within(&path).display().to_string());
        }
    }
    let size = builder.into_inner().and_then(|mut file| file.stream_position()).map_err(unkept)?;
    Ok((path, size, tally))
}

/// Unpacks `archive` at the path `into` of the shared folder. If any entry is refused, nothing is written.
pub fn unpack(archive: &File, folder: &Folder, into: &str, overwrite: bool) -> Result<Tally, Error> {
    folder.check_place(into, true, overwrite)?;
    each_entry(archive, into, |path, content| folder.check_place(path, content.is_none(), overwrite))?;
    folder.make_folder(into)?;
    each_entry(archive, into, |path, content| {
        let Some(Content { bytes, is_program }) = content else { return folder.make_folder(path).map(drop) };
        let (draft, mut file) = Draft::new(folder, path, overwrite)?;
        io::copy(bytes, &mut file).map_err(|error| draft.unwritable(error))?;
        if is_program {
            let_run(&file).map_err(|error| draft.unwritable(error))?;
        }
        drop(file);
        draft.place()
    })
}

struct Content<'a> {
    bytes: &'a mut dyn Read,
    is_program: bool,
}

/// Gives `visit` each file's path in the shared folder with its content, and each folder's with none.
fn each_entry(
    mut file: &File,
    into: &str,
    mut visit: impl FnMut(&str, Option<Content<'_>>) -> Result<(), Error>,
) -> Result<Tally, Error> {
    let damaged =
        |error: io::Error| Error::Broken(format!("the sandbox sent a damaged archive of the folder: {error}"));
    let length = file.metadata().and_then(|facts| file.rewind().map(|()| facts.len())).map_err(damaged)?;
    let (mut archive, mut tally) = (Archive::new(file), Tally::default());
    for (index, entry) in archive.entries_with_seek().map_err(damaged)?.enumerate() {
        let mut entry = entry.map_err(damaged)?;
        if index >= MAX_ENTRIES {
            return Err(too_large("path"));
        }
        let name = entry.path().map_err(damaged)?.into_owned();
        if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(damaged(io::Error::other(format!("{name:?} is outside it"))));
        }
        let name = name.strip_prefix(".").unwrap_or(&name);
        match (entry.header().entry_type(), Path::new(into).join(name).to_str()) {
            (EntryType::Directory, Some(path)) => visit(path, None)?,
            (EntryType::Regular, Some(path)) => {
                if entry.raw_file_position().saturating_add(entry.size()) > length {
                    return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
                }
                tally.files += 1;
                tally.size += entry.size();
                let is_program = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
                visit(path, Some(Content { bytes: &mut entry, is_program }))?;
            }
            _ => tally.skipped.push(name.display().to_string()),
        }
    }
    Ok(tally)
}

/// Whoever may read the file may run it.
#[cfg(unix)]
fn let_run(file: &File) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mode = file.metadata()?.permissions().mode();
    file.set_permissions(PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
}

#[cfg(not(unix))]
fn let_run(_: &File) -> io::Result<()> {
    Ok(())
}
