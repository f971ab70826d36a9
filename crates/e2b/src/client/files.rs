//! Files in a sandbox.

use std::path::PathBuf;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::{
    Method,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
};
use naftiko_e2b_wire::{
    ENVD_PORT,
    filesystem::{Entry, ListDirRequest, ListDirResponse, PathRequest, WrittenFile},
};
use reqwest::{Body, RequestBuilder, Response};
use serde::de::IgnoredAny;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

use super::{
    Sandbox, random_name, reply,
    sandbox::{Route, with_query},
};
use crate::Error;

/// What to write.
#[derive(Clone)]
pub enum Content {
    Bytes(Bytes),
    /// A file of this machine, which is streamed.
    File {
        path: PathBuf,
        size: u64,
    },
}

impl Content {
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File { size, .. } => *size,
        }
    }

    fn into_stream(self) -> stream::BoxStream<'static, std::io::Result<Bytes>> {
        match self {
            Self::Bytes(bytes) => stream::iter([Ok(bytes)]).boxed(),
            Self::File { path, size } => stream::once(tokio::fs::File::open(path))
                .map_ok(move |file| ReaderStream::with_capacity(file.take(size), 256 << 10))
                .try_flatten()
                .boxed(),
        }
    }
}

impl Sandbox {
    /// The reply's body is the file.
    pub async fn read_file(&self, path: &str) -> Result<Response, Error> {
        let path = &self.files_path(path);
        let route = Route { method: Method::GET, port: ENVD_PORT, path, failure: "cannot read the file" };
        self.send(route, |request| request).await
    }

    /// Makes missing folders, replaces what is there, and returns the full path.
    pub async fn write_file(&self, path: &str, content: Content) -> Result<String, Error> {
        // Multipart is the one form that every version of envd takes. The query, not the part, names the file.
        let boundary = random_name()?;
        let head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"file\"; filename=\"file\"\r\n\r\n");
        let tail = format!("\r\n--{boundary}--\r\n");
        let parts = [Content::Bytes(head.into()), content, Content::Bytes(tail.into())];
        let finish = |request: RequestBuilder| {
            request
                .header(CONTENT_TYPE, format!("multipart/form-data; boundary={boundary}"))
                .header(CONTENT_LENGTH, parts.iter().map(Content::size).sum::<u64>())
                .body(Body::wrap_stream(stream::iter(parts.clone()).flat_map(Content::into_stream)))
        };
        let target = &self.files_path(path);
        let route = Route { method: Method::POST, port: ENVD_PORT, path: target, failure: "cannot write the file" };
        let mut written: Vec<WrittenFile> = reply::json(self.send(route, finish).await?).await?;
        Ok(written.pop().map_or_else(|| path.into(), |file| file.path))
    }

    pub async fn list_folder(&self, path: &str, depth: u32) -> Result<Vec<Entry>, Error> {
        let route = Route::rpc("/filesystem.Filesystem/ListDir", "cannot list the folder");
        let reply: ListDirResponse = self.exchange(route, Some(&ListDirRequest { path: path.into(), depth })).await?;
        Ok(reply.entries)
    }

    pub async fn is_folder(&self, path: &str) -> bool {
        self.list_folder(path, 1).await.is_ok()
    }

    pub async fn remove_path(&self, path: &str) -> Result<(), Error> {
        let route = Route::rpc("/filesystem.Filesystem/Remove", "cannot remove the file");
        self.exchange::<IgnoredAny>(route, Some(&PathRequest { path: path.into() })).await.map(drop)
    }

    fn files_path(&self, path: &str) -> String {
        let query = [("path", path), ("username", "user")];
        with_query("/files".into(), if self.needs_user() { &query } else { &query[..1] })
    }
}
