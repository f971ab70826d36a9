//! Moving a sandbox's files between a jail and the store.

use std::{io, sync::Arc};

use axum::body::Body;
use futures_util::StreamExt;
use tokio_util::io::{ReaderStream, StreamReader};

use super::store::{Archive, Entry, not_saved};
use crate::{
    ByteSize, Error,
    agent::{self, PRIVATE_PORT},
    jail::Jail,
};

const CHUNK: usize = 256 << 10;
/// Names, and the padding of small files, make an archive larger than its files. This bounds the host's disk.
const ARCHIVE_TO_DISK: u64 = 3;

pub async fn save(jail: &Jail, entry: &Entry, disk: ByteSize) -> Result<Archive, Error> {
    let body = jail.post(PRIVATE_PORT, agent::SAVE, "application/json", "").await?;
    let mut room = disk.0.saturating_mul(ARCHIVE_TO_DISK);
    let chunks = body.into_data_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::new(io::ErrorKind::ConnectionAborted, error))?;
        let too_large = || io::Error::other("they are too many for --sandbox-disk. Delete some, or raise it");
        room = room.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
        io::Result::Ok(chunk)
    });
    match entry.write_files(StreamReader::new(chunks)).await {
        Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {
            Err(not_saved(String::from_utf8_lossy(&jail.ask(agent::SAVE_FAILURE, &()).await?)))
        }
        outcome => outcome.map_err(not_saved),
    }
}

pub async fn restore(jail: &Jail, files: &Archive) -> Result<(), Error> {
    let archive = Body::from_stream(ReaderStream::with_capacity(files.open().await.map_err(Error::jail)?, CHUNK));
    jail.post(PRIVATE_PORT, agent::RESTORE, "application/x-tar", archive).await.map(drop).map_err(|error| match error {
        Error::Jail(cause) => Error::Restore(cause),
        other => other,
    })
}

/// A jail whose processes stand still. They go on when this is dropped, as it is if a caller hangs up.
pub struct Frozen(Option<Arc<Jail>>);

impl Frozen {
    pub async fn new(jail: &Arc<Jail>) -> Result<Self, Error> {
        let frozen = Self(Some(jail.clone()));
        jail.ask(agent::PAUSE, &()).await.map(|_| frozen)
    }

    pub fn keep(mut self) {
        self.0 = None;
    }

    pub async fn thaw(self) -> Result<(), Error> {
        if let Some(jail) = &self.0 {
            jail.ask(agent::RESUME, &()).await?;
        }
        self.keep();
        Ok(())
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        if let Some(jail) = self.0.take() {
            tokio::spawn(async move { jail.ask(agent::RESUME, &()).await });
        }
    }
}
