//! `GET` and `POST /files`, streamed both ways.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read, Write},
    os::{
        fd::AsRawFd,
        unix::fs::{OpenOptionsExt, fchown},
    },
    path::{Path, PathBuf},
    pin::pin,
    sync::Arc,
};

use axum::{
    Json,
    body::Body,
    extract::{FromRequest, Multipart, Query, Request},
    http::{HeaderMap, header::CONTENT_TYPE},
    response::IntoResponse,
};
use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use futures_util::{Stream, StreamExt, stream};
use naftiko_e2b_wire::{StringMap, filesystem::WrittenFile};
use nix::sys::statfs::{PROC_SUPER_MAGIC, fstatfs};
use serde::Deserialize;

use super::{check_user, entry, filesystem::create_parents, resolve, rpc::Fault};
use crate::{
    jail::USER_ID,
    reply::{Refusal, header},
};

const CHUNK: u64 = 256 << 10;
const METADATA_HEADER_PREFIX: &str = "x-metadata-";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Target {
    path: String,
    username: String,
}

pub async fn download(Query(target): Query<Target>) -> Result<impl IntoResponse, Refusal> {
    check_user(&target.username)?;
    let path = resolve(&target.path);
    let file = open_regular(&path, File::options().read(true))?;
    let chunks = std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        (&file).take(CHUNK).read_to_end(&mut chunk).map(|length| (length > 0).then_some(chunk)).transpose()
    });
    Ok(([(CONTENT_TYPE, "application/octet-stream")], Body::from_stream(stream::iter(chunks))))
}

pub async fn upload(Query(target): Query<Target>, request: Request) -> Result<Json<Vec<WrittenFile>>, Refusal> {
    let (head, body) = request.into_parts();
    // Shared, so that the rest can be read after a failure: a caller that is still sending would miss the reply.
    let body = Arc::new(tokio::sync::Mutex::new(body.into_data_stream().fuse()));
    let chunks = stream::unfold(body.clone(), async |body| {
        let chunk = body.lock().await.next().await?;
        Some((chunk, body))
    });
    let written = write_files(target, Request::from_parts(head, Body::from_stream(chunks))).await;
    while let Some(Ok(_)) = body.lock().await.next().await {}
    Ok(Json(written?))
}

async fn write_files(target: Target, request: Request) -> Result<Vec<WrittenFile>, Fault> {
    check_user(&target.username)?;
    let metadata = metadata(request.headers());
    let gzip = header(request.headers(), "content-encoding") == Some("gzip");
    if !header(request.headers(), "content-type").is_some_and(|kind| kind.starts_with("multipart/")) {
        return Ok(vec![write_file(&target.path, request.into_body().into_data_stream(), gzip, &metadata).await?]);
    }
    let mut parts = Multipart::from_request(request, &()).await.map_err(Fault::invalid)?;
    let mut written = Vec::new();
    while let Some(part) = parts.next_field().await.map_err(Fault::invalid)? {
        if part.name() == Some("file") {
            let path = if target.path.is_empty() { part.file_name().unwrap_or_default() } else { &target.path };
            written.push(write_file(&String::from(path), part, false, &metadata).await?);
        }
    }
    Ok(written)
}

fn metadata(headers: &HeaderMap) -> StringMap {
    let pairs = headers.iter().filter_map(|(name, value)| {
        Some((name.as_str().strip_prefix(METADATA_HEADER_PREFIX)?.to_owned(), value.to_str().ok()?.to_owned()))
    });
    pairs.collect()
}

async fn write_file(
    path: &str,
    chunks: impl Stream<Item = Result<Bytes, impl ToString>>,
    gzip: bool,
    metadata: &StringMap,
) -> Result<WrittenFile, Fault> {
    if path.is_empty() {
        return Err(Fault::invalid("`path` is required"));
    }
    let path = resolve(path);
    create_parents(&path)?;
    let is_new = fs::symlink_metadata(&path).is_err();
    let mut file = open_regular(&path, File::options().write(true).create(true).truncate(true))?;
    // The owner stays the same, but watchers see the event that envd's change of owner gives them.
    let _ = fchown(&file, Some(USER_ID), None);
    let copied = if gzip {
        let mut decoder = MultiGzDecoder::new(file);
        copy(chunks, &mut decoder).await.and_then(|()| decoder.try_finish())
    } else {
        copy(chunks, &mut file).await
    };
    if copied.is_err() && is_new {
        let _ = fs::remove_file(&path);
    }
    copied.and_then(|()| entry::replace_metadata(&path, metadata)).map_err(Fault::at(&path))?;
    Ok(WrittenFile {
        name: entry::file_name(&path),
        path: path.to_string_lossy().into_owned(),
        kind: "file".into(),
        metadata: metadata.clone(),
    })
}

async fn copy(chunks: impl Stream<Item = Result<Bytes, impl ToString>>, file: &mut impl Write) -> io::Result<()> {
    let mut chunks = pin!(chunks);
    while let Some(chunk) = chunks.next().await {
        file.write_all(&chunk.map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error.to_string()))?)?;
    }
    Ok(())
}

/// A pipe or a device would block the agent, or never end.
fn open_regular(path: &Path, options: &mut OpenOptions) -> Result<File, Fault> {
    let file = options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).map_err(Fault::at(path))?;
    let kind = file.metadata().map_err(Fault::at(path))?.file_type();
    if describes_a_process(&file) {
        return Err(Fault::invalid(format!("path '{}' belongs to a process: read it with a command", path.display())));
    }
    if kind.is_file() {
        return Ok(file);
    }
    let what = if kind.is_dir() { "is a directory" } else { "is not a regular file" };
    Err(Fault::invalid(format!("path '{}' {what}", path.display())))
}

/// The agent can open its own memory under `/proc`, by its id or by any of its threads', and sandboxed code must not.
fn describes_a_process(file: &File) -> bool {
    let is_general = |real: PathBuf| {
        real.to_str().and_then(|real| real.strip_prefix("/proc/")).is_some_and(|it| it.starts_with(char::is_alphabetic))
    };
    fstatfs(file).is_ok_and(|disk| disk.filesystem_type() == PROC_SUPER_MAGIC)
        && !fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).is_ok_and(is_general)
}
