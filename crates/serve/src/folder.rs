//! The files of a `location` folder. Nothing outside it, and nothing hidden, is ever offered.

use bytes::Bytes;
use naftiko_spec::{Expected, to_text};
use std::io;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// A file that a skill or a resource offers.
#[derive(Clone, Debug)]
pub struct OfferedFile {
    /// Relative, with `/` between segments.
    pub path: String,
    pub size: u64,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Memory(Bytes),
    Disk(PathBuf),
}

impl OfferedFile {
    pub(crate) fn in_memory(path: &str, text: String) -> Self {
        Self { path: path.to_owned(), size: text.len() as u64, content: Content::Memory(text.into()) }
    }

    pub fn read(&self) -> io::Result<Bytes> {
        match &self.content {
            Content::Memory(bytes) => Ok(bytes.clone()),
            Content::Disk(path) => std::fs::read(path).map(Bytes::from),
        }
    }
}

/// Hidden names are refused along with `.` and `..`, since folders hold things such as `.env` and `.git`.
pub(crate) fn is_safe(relative: &str) -> bool {
    relative.split('/').all(|segment| {
        !segment.is_empty()
            && !segment.starts_with('.')
            && !segment.contains(|letter: char| letter.is_control() || matches!(letter, '\\' | ':'))
    })
}

/// The file at `relative`, if it is still a visible file under `root` once links are followed.
pub(crate) fn find(root: &Path, relative: &str) -> Option<OfferedFile> {
    if !is_safe(relative) {
        return None;
    }
    let root = root.canonicalize().ok()?;
    let real = root.join(relative).canonicalize().ok()?;
    let metadata = real.metadata().ok()?;
    (metadata.is_file() && is_safe(&relative_to(&root, &real)?)).then(|| OfferedFile {
        path: relative.to_owned(),
        size: metadata.len(),
        content: Content::Disk(real),
    })
}

/// Sorted by path.
pub(crate) fn list(root: &Path) -> io::Result<Vec<OfferedFile>> {
    let visible = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(visible) {
        // walkdir's own message holds the path, which callers should not learn.
        let entry = entry.map_err(|error| error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into()))?;
        files.extend(relative_to(root, entry.path()).and_then(|relative| find(root, &relative)));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn relative_to(root: &Path, path: &Path) -> Option<String> {
    let segments: Option<Vec<&str>> = path.strip_prefix(root).ok()?.iter().map(|segment| segment.to_str()).collect();
    Some(segments?.join("/"))
}

pub(crate) fn media_type(path: impl AsRef<Path>) -> &'static str {
    let path = path.as_ref();
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("yaml" | "yml") => "application/yaml",
        Some("py") => "text/x-python",
        _ => mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream"),
    }
}

/// The text of a file without its byte order mark, or `None` if it is not text.
pub(crate) fn text_of(bytes: &[u8]) -> Option<String> {
    let text = to_text(bytes, Expected::TextOrBinary).ok()?;
    (!text.contains('\0')).then(|| text.into_owned())
}

/// Runs file work off the threads that serve requests.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other)?
}
