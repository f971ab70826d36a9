//! `tokenFile`: where replaced refresh tokens outlive the process. Several processes may share one.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use naftiko_template::Secret;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

const VERSION: u32 = 1;

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    version: u32,
    /// By the SHA-256 of the token that each descends from, so that a newly set `refreshToken` starts afresh.
    refresh_tokens: BTreeMap<String, String>,
}

/// It is locked for as long as this lives.
pub struct TokenFile {
    path: PathBuf,
    content: Content,
    /// Made at once, so that no token is spent whose successor could not be written.
    next: NamedTempFile,
    _lock: File,
}

impl TokenFile {
    pub async fn open(path: &Path) -> Result<TokenFile, String> {
        loop {
            let own = path.to_owned();
            match blocking(path, move || Self::try_open(own)).await? {
                Some(file) => return Ok(file),
                None => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }

    /// None while another holds the lock. That is a file of its own, since each save replaces this one.
    fn try_open(path: PathBuf) -> io::Result<Option<TokenFile>> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder)?;
        let lock = File::options().create(true).write(true).truncate(false).open(path.with_added_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => {
                Ok(Some(TokenFile { content: read(&path)?, next: NamedTempFile::new_in(folder)?, path, _lock: lock }))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub fn get(&self, key: &str) -> Option<Secret> {
        self.content.refresh_tokens.get(key).map(Secret::new)
    }

    pub async fn save(mut self, key: String, token: &Secret) -> Result<(), String> {
        self.content.version = VERSION;
        self.content.refresh_tokens.insert(key, token.reveal().to_owned());
        blocking(&self.path.clone(), move || self.write()).await
    }

    fn write(mut self) -> io::Result<()> {
        writeln!(self.next, "{}", serde_json::to_string_pretty(&self.content)?)?;
        self.next.as_file().sync_all()?;
        self.next.persist(&self.path)?;
        Ok(())
    }
}

/// A file that is not ours is never overwritten. The parser's own message could quote a token.
fn read(path: &Path) -> io::Result<Content> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        bytes => naftiko_spec::decode_text(bytes?).map_err(io::Error::other)?,
    };
    if text.trim().is_empty() {
        return Ok(Content::default());
    }
    let content = serde_json::from_str(&text).ok().filter(|content: &Content| content.version == VERSION);
    content.ok_or_else(|| io::Error::other(format!("it is no token file of version {VERSION}; name another file")))
}

/// Callers see the error, so it names no folder.
async fn blocking<T: Send + 'static>(
    path: &Path,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, String> {
    let result = tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| Err(error.into()));
    result.map_err(|error| {
        format!("cannot use the `tokenFile` {}: {error}", path.file_name().unwrap_or_default().display())
    })
}
