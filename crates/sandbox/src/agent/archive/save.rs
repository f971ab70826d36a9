//! Writing the archive.

use std::{
    collections::{HashMap, hash_map::Entry},
    fs::{self, File, Metadata},
    io::{self, Read, Write},
    os::unix::fs::{MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use tar::{Builder, EntryType, Header};
use xattr::FileExt;

use super::{ATTRIBUTE_PREFIX, CONTEXTS, walk, with_rights};

/// The unit of [`MetadataExt::blocks`].
const BLOCK: u64 = 512;

struct Saver<W: Write> {
    archive: Builder<W>,
    /// The first name of each file that has several.
    linked: HashMap<u64, PathBuf>,
}

/// Sockets and pipes are left out: they mean nothing without their processes.
pub fn save(contexts: &[u8], output: impl Write) -> io::Result<()> {
    let mut saver = Saver { archive: Builder::new(output), linked: HashMap::new() };
    let mut header = Header::new_gnu();
    header.set_size(contexts.len() as u64);
    saver.archive.append_data(&mut header, CONTEXTS, contexts)?;
    walk(&mut |path, file| {
        saver.add(path, file).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    })?;
    saver.archive.into_inner()?.flush()
}

impl<W: Write> Saver<W> {
    fn add(&mut self, path: &Path, file: &Metadata) -> io::Result<()> {
        let name = path.strip_prefix("/").unwrap_or(path);
        let mut header = Header::new_gnu();
        header.set_metadata(file);
        if file.is_dir() {
            self.archive.append_data(&mut header, name, io::empty())
        } else if file.is_symlink() {
            self.archive.append_link(&mut header, name, fs::read_link(path)?)
        } else if file.is_file() {
            with_rights(path, file, 0o400, || self.add_file(path, name, header))
        } else {
            Ok(())
        }
    }

    fn add_file(&mut self, path: &Path, name: &Path, mut header: Header) -> io::Result<()> {
        // It may have been replaced since it was listed.
        let mut content = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path)?;
        let file = content.metadata()?;
        if !file.is_file() {
            return Ok(());
        }
        if file.nlink() > 1 {
            match self.linked.entry(file.ino()) {
                Entry::Vacant(first) => drop(first.insert(name.to_owned())),
                Entry::Occupied(first) => {
                    header.set_entry_type(EntryType::Link);
                    header.set_size(0);
                    return self.archive.append_link(&mut header, name, first.get());
                }
            }
        }
        let attribute = |key: std::ffi::OsString| {
            Some((format!("{ATTRIBUTE_PREFIX}{}", key.to_str()?), content.get_xattr(&key).ok()??))
        };
        let attributes: Vec<_> = content.list_xattr().into_iter().flatten().filter_map(attribute).collect();
        self.archive.append_pax_extensions(attributes.iter().map(|(key, value)| (key.as_str(), value.as_slice())))?;

        // A file with holes can be far larger than the disk, so they must stay holes.
        if file.blocks() * BLOCK < file.len() {
            self.archive.append_file(name, &mut content)?;
            let is_whole = content.metadata()?.len() == file.len();
            return if is_whole { Ok(()) } else { Err(io::Error::other("it changed size while it was read")) };
        }
        // Exactly the size in the header, whatever a running process does to the file meanwhile.
        header.set_size(file.len());
        self.archive.append_data(&mut header, name, content.chain(io::repeat(0)).take(file.len()))
    }
}
