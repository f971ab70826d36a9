//! How files are found and decoded.

use std::io;
use std::path::{Path, PathBuf};

pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// The file system, as far as loading needs it.
pub trait Files: Sync {
    /// Reads at most one byte more than [`MAX_FILE_BYTES`].
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The absolute path with links resolved, if there is something there.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Finds what a `location` names: beside the file that names it, then in the working folder.
    /// A path that exists in neither comes back as the first.
    fn locate(&self, folder: &Path, location: &str) -> Result<PathBuf, String> {
        locate_beside(self, folder, location)
    }
}

/// The default of [`Files::locate`], for an implementation that adds to it.
pub fn locate_beside(files: &(impl Files + ?Sized), folder: &Path, location: &str) -> Result<PathBuf, String> {
    let path = location_path(location)?;
    let beside = folder.join(&path);
    let in_working_folder = files.real_path(&beside).is_none() && files.real_path(&path).is_some();
    Ok(if in_working_folder { path } else { beside }.components().collect())
}

fn location_path(location: &str) -> Result<PathBuf, String> {
    let Some((scheme, rest)) = location.split_once("://") else {
        return Ok(PathBuf::from(location));
    };
    if !scheme.eq_ignore_ascii_case("file") {
        return Err(format!("`{scheme}://` locations cannot be read"));
    }
    let rest = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
    // `file:///./x` is the official way to write a relative path, and `file:///C:/x` a Windows one.
    let relative =
        rest.starts_with("/./") || rest.starts_with("/../") || (cfg!(windows) && rest.get(2..3) == Some(":"));
    Ok(PathBuf::from(if relative { rest.trim_start_matches('/') } else { &rest }))
}

/// Text as editors save it: UTF-8 or UTF-16, with or without a mark, with any line ending.
pub fn decode_text(bytes: Vec<u8>) -> Result<String, String> {
    let wide = match bytes.as_slice() {
        [0xFF, 0xFE, ..] | [1..=255, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 1..=255, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    let mut text = match wide {
        Some(encoding) => match encoding.decode(&bytes) {
            (text, _, false) => text.into_owned(),
            _ => return Err("it is not valid UTF-16".to_owned()),
        },
        None => String::from_utf8(bytes).map_err(|error| {
            let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
            format!("line {} is not UTF-8", valid.filter(|byte| **byte == b'\n').count() + 1)
        })?,
    };
    if text.starts_with('\u{feff}') {
        text = text.trim_start_matches('\u{feff}').to_owned();
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}
