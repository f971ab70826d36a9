//! Describing a file, with the metadata that callers attach to it.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use naftiko_e2b_wire::{
    StringMap,
    filesystem::{Entry, FileType},
};

use crate::jail::{USER, USER_ID};

/// Metadata is kept where envd keeps it, so that it follows a file that is moved.
const ATTRIBUTE_PREFIX: &str = "user.e2b.";

/// The last second of the year 9999, after which RFC 3339 has no way to write a time.
const LATEST: Duration = Duration::from_secs(253_402_300_799);

/// A link has its own size and its target's type.
pub fn describe(path: &Path) -> io::Result<Entry> {
    let own = fs::symlink_metadata(path)?;
    let followed = fs::metadata(path).ok();
    let target = own.is_symlink().then(|| fs::canonicalize(path).or_else(|_| fs::read_link(path))).transpose()?;
    // Whatever the sandbox's user does not own is the system's.
    let name_of = |id| if id == USER_ID { USER } else { "root" }.to_owned();
    Ok(Entry {
        name: file_name(path),
        kind: match &followed {
            Some(followed) if followed.is_dir() => FileType::Directory,
            Some(_) => FileType::File,
            None => FileType::Symlink,
        },
        path: path.to_string_lossy().into_owned(),
        size: own.len(),
        mode: followed.as_ref().unwrap_or(&own).mode() & 0o777,
        permissions: permissions(&own),
        owner: name_of(own.uid()),
        group: name_of(own.gid()),
        modified_time: own
            .modified()
            .ok()
            .map(|time| humantime::format_rfc3339_micros(time.clamp(UNIX_EPOCH, UNIX_EPOCH + LATEST)).to_string()),
        symlink_target: target.map(|target| target.to_string_lossy().into_owned()),
        metadata: metadata(path),
    })
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn permissions(file: &fs::Metadata) -> String {
    let kind = match (file.is_symlink(), file.is_dir()) {
        (true, _) => 'L',
        (_, true) => 'd',
        _ => '-',
    };
    let granted = |(index, letter)| if file.mode() & (0o400_u32 >> index) == 0 { '-' } else { letter };
    [kind].into_iter().chain("rwxrwxrwx".chars().enumerate().map(granted)).collect()
}

fn metadata(path: &Path) -> StringMap {
    let pair = |name: std::ffi::OsString| {
        let key = name.to_str()?.strip_prefix(ATTRIBUTE_PREFIX)?.to_owned();
        Some((key, String::from_utf8_lossy(&xattr::get_deref(path, &name).ok()??).into_owned()))
    };
    xattr::list_deref(path).into_iter().flatten().filter_map(pair).collect()
}

pub fn replace_metadata(path: &Path, wanted: &StringMap) -> io::Result<()> {
    for key in metadata(path).keys() {
        xattr::remove_deref(path, format!("{ATTRIBUTE_PREFIX}{key}"))?;
    }
    wanted
        .iter()
        .try_for_each(|(key, value)| xattr::set_deref(path, format!("{ATTRIBUTE_PREFIX}{key}"), value.as_bytes()))
}
