//! Reading the archive into a jail that has run no one's code.

use std::{
    fs::{self, File, Permissions},
    io::{self, Read},
    os::unix::fs::PermissionsExt,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use tar::{Archive, Entry};

use super::{ATTRIBUTE_PREFIX, CONTEXTS, with_rights};

/// Returns the contexts that were saved with the files.
pub fn restore(input: impl Read) -> io::Result<Vec<u8>> {
    let mut archive = Archive::new(input);
    archive.set_preserve_permissions(true);
    let (mut contexts, mut folders) = (Vec::new(), Vec::new());
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = Path::new("/").join(entry.path()?);
        if entry.path()? == Path::new(CONTEXTS) {
            entry.read_to_end(&mut contexts)?;
        } else if entry.header().entry_type().is_dir() {
            fs::create_dir_all(&path)?;
            folders.push((path, entry.header().mode()?, entry.header().mtime()?));
        } else {
            unpack(entry, &path).map_err(|error| {
                // The crate's own message names the file again, and not what went wrong.
                let cause = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source()).last();
                io::Error::other(format!("{}: {}", path.display(), cause.unwrap_or(&error)))
            })?;
        }
    }
    // Last, since a folder may be closed to writing. One that is the host's in this jail stays as it is.
    for (path, mode, modified) in folders.into_iter().rev() {
        if let Some(time) = UNIX_EPOCH.checked_add(Duration::from_secs(modified)) {
            let _ = File::open(&path).and_then(|folder| folder.set_modified(time));
        }
        let _ = fs::set_permissions(&path, Permissions::from_mode(mode));
    }
    Ok(contexts)
}

fn unpack(mut entry: Entry<'_, impl Read>, path: &Path) -> io::Result<()> {
    let attribute = |extension: tar::PaxExtension<'_>| {
        Some((extension.key().ok()?.strip_prefix(ATTRIBUTE_PREFIX)?.to_owned(), extension.value_bytes().to_vec()))
    };
    let attributes: Vec<_> = entry.pax_extensions()?.into_iter().flatten().flatten().filter_map(attribute).collect();
    entry.unpack_in("/")?;
    // The kernel's own, such as a security label, are not ours to set.
    for (key, value) in attributes.iter().filter(|(key, _)| key.starts_with("user.")) {
        with_rights(path, &path.metadata()?, 0o200, || xattr::set(path, key, value))?;
    }
    Ok(())
}
