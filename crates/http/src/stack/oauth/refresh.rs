//! The refresh-token grant. A server may replace the token at each use, and revoke the grant if it sees an old one
//! again. So only one request uses a token at a time, and its successor is never dropped.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use naftiko_template::Secret;
use sha2::{Digest, Sha256};

use super::endpoint::{Issued, TokenEndpoint, TokenError};
use super::token_file::TokenFile;

/// It bounds how long the locks are held once the call has gone.
const TIMEOUT: Duration = Duration::from_secs(60);

/// By the digest of the token that the file names. They belong to the process, since a reload, or another upstream
/// that names the same token, must go on from the latest one.
static SUCCESSORS: Mutex<BTreeMap<String, Arc<tokio::sync::Mutex<Successor>>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
struct Successor {
    token: Option<Secret>,
    /// No file has it yet, so it is newer than a file's.
    is_unsaved: bool,
}

/// The work is a task of its own, so that a caller who hangs up cannot make us lose the reply.
pub async fn refresh(
    endpoint: TokenEndpoint,
    first: Secret,
    file: Option<PathBuf>,
    namespace: Arc<str>,
) -> Result<Issued, TokenError> {
    let work =
        async move { tokio::time::timeout(TIMEOUT, rotate(&endpoint, &first, file.as_deref(), &namespace)).await };
    match tokio::spawn(work).await {
        Ok(Ok(result)) => result,
        _ => Err("the refresh did not end within a minute".to_owned().into()),
    }
}

async fn rotate(
    endpoint: &TokenEndpoint,
    first: &Secret,
    path: Option<&Path>,
    namespace: &str,
) -> Result<Issued, TokenError> {
    let key = hex::encode(Sha256::digest(first.reveal()));
    let successor = SUCCESSORS.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default().clone();
    let mut successor = successor.lock().await;
    let file = match path {
        Some(path) => Some(TokenFile::open(path).await?),
        None => None,
    };
    let saved = file.as_ref().and_then(|file| file.get(&key));
    let current =
        saved.as_ref().filter(|_| !successor.is_unsaved).or(successor.token.as_ref()).unwrap_or(first).clone();
    let mut issued = endpoint.ask(&[("grant_type", "refresh_token"), ("refresh_token", current.reveal())]).await?;
    let next = issued.refresh_token.take().unwrap_or(current);
    if next == *saved.as_ref().unwrap_or(first) {
        return Ok(issued);
    }
    let was_unsaved = successor.is_unsaved;
    *successor = Successor { token: Some(next.clone()), is_unsaved: true };
    let fault = match file {
        Some(file) => file.save(key, &next).await.err(),
        None => Some("name a file for it with `tokenFile`".to_owned()),
    };
    successor.is_unsaved = fault.is_some();
    if let Some(fault) = fault.filter(|_| !was_unsaved) {
        tracing::warn!(
            "the refresh token of `{namespace}` was replaced, and the new one ends with this process: {fault}"
        );
    }
    Ok(issued)
}
