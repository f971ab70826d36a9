//! Watching a folder, as a stream or by polling.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use axum::{Json, Router, extract::State, http::HeaderMap, response::Response, routing::post};
use futures_util::{StreamExt, stream};
use naftiko_e2b_wire::filesystem::Entry;
use notify::{
    EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{ModifyKind, RenameMode},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    entry,
    filesystem::require_directory,
    resolve,
    rpc::{Call, Code, Fault, done, stream_reply},
};
use crate::{lock, token};

/// Changes beyond this many that no one has fetched are dropped.
const MAX_WAITING: usize = 100_000;

type Polled = State<Arc<Mutex<HashMap<String, Watch>>>>;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct WatchRequest {
    path: String,
    recursive: bool,
    include_entry: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WatcherId {
    watcher_id: String,
}

#[derive(Serialize)]
struct Change {
    /// Relative to the watched folder.
    name: String,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry: Option<Entry>,
}

struct Watch {
    _watcher: RecommendedWatcher,
    changes: mpsc::Receiver<Change>,
}

pub fn routes() -> Router {
    Router::new()
        .route("/WatchDir", post(watch_dir))
        .route("/CreateWatcher", post(create_watcher))
        .route("/GetWatcherEvents", post(watcher_events))
        .route("/RemoveWatcher", post(remove_watcher))
        .with_state(Arc::default())
}

impl Watch {
    fn start(request: &WatchRequest) -> Result<Self, Fault> {
        let folder = resolve(&request.path);
        require_directory(&folder)?;
        let (sender, changes) = mpsc::channel(MAX_WAITING);
        let (root, include_entry) = (folder.clone(), request.include_entry);
        let report = move |event: notify::Result<notify::Event>| {
            if let Some(change) = event.ok().and_then(|event| change(event.kind, &event.paths, &root, include_entry)) {
                let _ = sender.try_send(change);
            }
        };
        let failed = |error| Fault::new(Code::Internal, error);
        let mut watcher = notify::recommended_watcher(report).map_err(failed)?;
        let mode = if request.recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        watcher.watch(&folder, mode).map_err(failed)?;
        Ok(Self { _watcher: watcher, changes })
    }
}

fn change(kind: EventKind, paths: &[PathBuf], root: &Path, include_entry: bool) -> Option<Change> {
    let kind = match kind {
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => "EVENT_TYPE_CREATE",
        EventKind::Modify(ModifyKind::Data(_)) => "EVENT_TYPE_WRITE",
        EventKind::Modify(ModifyKind::Metadata(_)) => "EVENT_TYPE_CHMOD",
        EventKind::Modify(ModifyKind::Name(RenameMode::From)) => "EVENT_TYPE_RENAME",
        EventKind::Remove(_) => "EVENT_TYPE_REMOVE",
        _ => return None,
    };
    let path = paths.first()?;
    let name = path.strip_prefix(root).ok()?.to_string_lossy().into_owned();
    Some(Change { name, kind, entry: include_entry.then(|| entry::describe(path).ok()).flatten() })
}

async fn watch_dir(headers: HeaderMap, Call(request): Call<WatchRequest>) -> Response {
    let messages = Watch::start(&request).map(|watch| {
        let changes = stream::unfold(watch, async |mut watch| Some((watch.changes.recv().await?, watch)));
        stream::iter([json!({ "start": {} })]).chain(changes.map(|change| json!({ "filesystem": change }))).map(Ok)
    });
    stream_reply(&headers, &json!({ "keepalive": {} }), messages)
}

async fn create_watcher(State(watches): Polled, Call(request): Call<WatchRequest>) -> Result<Json<WatcherId>, Fault> {
    let watcher_id = token::random::<8>().map_err(|error| Fault::new(Code::Internal, error))?;
    let watch = Watch::start(&request)?;
    lock(&watches).insert(watcher_id.clone(), watch);
    Ok(Json(WatcherId { watcher_id }))
}

async fn watcher_events(State(watches): Polled, Call(id): Call<WatcherId>) -> Result<Json<Value>, Fault> {
    let mut watches = lock(&watches);
    let watch = watches.get_mut(&id.watcher_id).ok_or_else(|| unknown(&id))?;
    Ok(Json(json!({ "events": std::iter::from_fn(|| watch.changes.try_recv().ok()).collect::<Vec<_>>() })))
}

async fn remove_watcher(State(watches): Polled, Call(id): Call<WatcherId>) -> Result<Json<Value>, Fault> {
    lock(&watches).remove(&id.watcher_id).map(|_| done()).ok_or_else(|| unknown(&id))
}

fn unknown(id: &WatcherId) -> Fault {
    Fault::new(Code::NotFound, format!("watcher with id {} not found", id.watcher_id))
}
