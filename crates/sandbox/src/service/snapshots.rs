//! Snapshots and forks: copies of a sandbox's files, without its memory.

use std::{
    sync::{Arc, Mutex},
    time::SystemTime,
};

use axum::{
    Json,
    extract::{Path, Query, State, rejection::QueryRejection},
    http::StatusCode,
    response::{AppendHeaders, IntoResponse},
};
use bytes::Bytes;
use naftiko_e2b_wire::{StringMap, header::NEXT_TOKEN};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    control::{Named, OLD_DEFAULT_LIFE, Shared, life, parse},
    describe::credentials,
    listing::MAX_PAGE,
    record::Record,
    store::{Archive, Entry, SNAPSHOTS, Store},
};
use crate::{lock, reply::Refusal, token};

/// They never expire, and each may be as large as a sandbox's disk.
const MAX_SNAPSHOTS: usize = 100;
const MAX_FORKS: usize = 100;
const MAX_NAME: usize = 128;
const DEFAULT_TAG: &str = "default";

/// What the state folder holds of one, as JSON.
#[derive(Serialize, Deserialize)]
pub struct Facts {
    /// `name:tag`. One that was given no name has a random one.
    id: String,
    is_named: bool,
    sandbox_id: String,
    taken_at: SystemTime,
    pub variables: StringMap,
}

pub struct Snapshot {
    pub facts: Facts,
    pub files: Option<Archive>,
    entry: Entry,
}

/// Oldest first.
pub struct Snapshots(Mutex<Vec<Arc<Snapshot>>>);

impl Snapshots {
    pub fn load(store: &Store) -> Self {
        let mut stored = store.load::<Facts>(SNAPSHOTS);
        stored.sort_by_key(|(facts, ..)| facts.taken_at);
        let snapshots = Self(Mutex::default());
        stored.into_iter().for_each(|(facts, entry, files)| snapshots.add(Snapshot { facts, files, entry }));
        snapshots
    }

    pub fn find(&self, name: &str) -> Option<Arc<Snapshot>> {
        lock(&self.0).iter().find(|snapshot| snapshot.facts.id == with_tag(name)).cloned()
    }

    /// It takes the place of one with the same name.
    fn add(&self, snapshot: Snapshot) {
        let mut all = lock(&self.0);
        all.extract_if(.., |other| other.facts.id == snapshot.facts.id).for_each(|other| other.entry.remove());
        all.push(Arc::new(snapshot));
    }
}

impl Snapshot {
    /// A name with no tag means every tag.
    fn answers_to(&self, name: &str) -> bool {
        self.facts.id == name || self.facts.id.split(':').next() == Some(name)
    }

    fn describe(&self) -> Value {
        json!({"snapshotID": self.facts.id, "names": self.facts.is_named.then_some(&self.facts.id).as_slice()})
    }
}

fn with_tag(name: &str) -> String {
    if name.contains(':') { name.into() } else { format!("{name}:{DEFAULT_TAG}") }
}

pub async fn take(State(fleet): Shared, Named(sandbox): Named, body: Bytes) -> Result<impl IntoResponse, Refusal> {
    #[derive(Deserialize)]
    struct Request {
        name: Option<String>,
    }
    let (name, key) = (parse::<Request>(&body)?.name.filter(|name| !name.is_empty()), token::random::<12>()?);
    let id = with_tag(name.as_ref().unwrap_or(&key));
    let is_word =
        |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
    if id.len() > MAX_NAME || !id.splitn(2, ':').all(is_word) {
        let rule = format!("up to {MAX_NAME} letters, digits, `-`, `_` and `.`, and perhaps `:tag`");
        return Err(Refusal::bad_request(format!("a snapshot's name is {rule}")));
    }
    if fleet.snapshots.find(&id).is_none() && lock(&fleet.snapshots.0).len() >= MAX_SNAPSHOTS {
        let message = format!("the local service already has {MAX_SNAPSHOTS} snapshots. Delete one");
        return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, message));
    }
    let files = sandbox.copy_files().await?;
    let entry = fleet.store.create(SNAPSHOTS, &key)?;
    let files = entry.adopt(files).await?;
    let (sandbox_id, variables) = (sandbox.identity.id.clone(), sandbox.identity.variables.clone());
    let facts = Facts { id, is_named: name.is_some(), sandbox_id, taken_at: SystemTime::now(), variables };
    entry.write_record(&facts)?;
    let snapshot = Snapshot { facts, files, entry };
    let reply = snapshot.describe();
    fleet.snapshots.add(snapshot);
    Ok((StatusCode::CREATED, Json(reply)))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    #[serde(rename = "sandboxID")]
    sandbox_id: Option<String>,
    name: Option<String>,
    limit: Option<usize>,
    /// When the last one of the page before was taken.
    next_token: Option<String>,
}

/// Newest first.
pub async fn list(
    State(fleet): Shared,
    selection: Result<Query<Selection>, QueryRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Query(selection) = selection.map_err(Refusal::bad_request)?;
    let before = selection.next_token.as_deref().map(humantime::parse_rfc3339).transpose();
    let before = before.map_err(|_| Refusal::bad_request("`nextToken` must be the X-Next-Token of an earlier page"))?;
    let mut found: Vec<_> = lock(&fleet.snapshots.0).iter().rev().cloned().collect();
    found.retain(|snapshot| {
        selection.sandbox_id.as_ref().is_none_or(|id| *id == snapshot.facts.sandbox_id)
            && selection.name.as_ref().is_none_or(|name| snapshot.answers_to(name))
            && before.is_none_or(|time| snapshot.facts.taken_at < time)
    });
    let (page, rest) = found.split_at(selection.limit.unwrap_or(MAX_PAGE).clamp(1, MAX_PAGE).min(found.len()));
    let last = page.last().filter(|_| !rest.is_empty());
    let next = last.map(|last| (NEXT_TOKEN, humantime::format_rfc3339_nanos(last.facts.taken_at).to_string()));
    Ok((AppendHeaders(next), Json(page.iter().map(|snapshot| snapshot.describe()).collect::<Vec<_>>())))
}

pub async fn delete(State(fleet): Shared, Path(name): Path<String>) -> Result<StatusCode, Refusal> {
    let removed: Vec<_> = lock(&fleet.snapshots.0).extract_if(.., |snapshot| snapshot.answers_to(&name)).collect();
    if removed.is_empty() {
        return Err(Refusal::new(StatusCode::NOT_FOUND, format!("snapshot '{name}' was not found")));
    }
    removed.iter().for_each(|snapshot| snapshot.entry.remove());
    Ok(StatusCode::NO_CONTENT)
}

/// Each fork succeeds or fails by itself.
pub async fn fork(State(fleet): Shared, Named(sandbox): Named, body: Bytes) -> Result<impl IntoResponse, Refusal> {
    #[derive(Deserialize)]
    struct Request {
        timeout: Option<u64>,
        count: Option<usize>,
    }
    let request: Request = parse(&body)?;
    let (life, count) = (life(request.timeout.unwrap_or(OLD_DEFAULT_LIFE))?, request.count.unwrap_or(1));
    if !(1..=MAX_FORKS).contains(&count) {
        return Err(Refusal::bad_request(format!("`count` must be from 1 to {MAX_FORKS}")));
    }
    let (files, mut results) = (sandbox.copy_files().await?, Vec::new());
    for _ in 0..count {
        let record = Record::new(sandbox.identity.forked(life)?, sandbox.gate.narrowing());
        results.push(match fleet.create(record, files.clone()).await {
            Ok(fork) => json!({"sandbox": credentials(&fork, &fleet)}),
            Err(Refusal(error)) => json!({ "error": error }),
        });
    }
    Ok((StatusCode::CREATED, Json(results)))
}
