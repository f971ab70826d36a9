//! How files are found and decoded.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Expected, to_text};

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

/// Reads a file as editors save it: in UTF-8 or UTF-16, and with any line ending, which becomes `\n`.
pub fn decode_text(bytes: Vec<u8>) -> Result<String, String> {
    let text = to_text(&bytes, Expected::Unicode)?;
    // A tool that adds a byte order mark may not notice that there is one already.
    let text = text.trim_start_matches('\u{feff}');
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() })
}
