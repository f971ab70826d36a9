//! The requests that the page makes. They are no public interface.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use naftiko_engine::Arguments;
use serde::Deserialize;
use serde_json::{Value, json};

use super::history::Entry;
use super::runs::Run;
use super::{Served, Shared, assets, held, listing};

const MAX_REQUEST_BYTES: usize = 16 << 20;
/// How long a request for news waits for some.
const PATIENCE: Duration = Duration::from_secs(25);

type Console = State<Arc<Shared>>;
/// A request that is understood and cannot be met is answered with `{"refused": why}`, which the page shows.
type Reply = Result<Json<Value>, Refused>;

struct Refused(String);

#[derive(Deserialize)]
struct Since {
    since: Option<u64>,
}

#[derive(Deserialize)]
struct Key {
    key: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    key: String,
    arguments: Arguments,
    is_dry: bool,
    #[serde(default)]
    claims: Arguments,
    #[serde(default)]
    headers: HashMap<String, String>,
}

pub(super) fn router(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/", get(async || assets::answer("index.html")))
        .route("/{*name}", get(async |Path(name): Path<String>| assets::answer(&name)))
        .route("/api/news", get(news))
        .route("/api/catalogue", get(catalogue))
        .route("/api/item", get(item))
        .route("/api/calls", post(run))
        .route("/api/calls/{number}", get(call))
        .route("/api/calls/{number}/cancel", post(cancel))
        .route("/api/calls/{number}/answers", post(answer))
        .route("/api/calls/{number}/case", post(save_case))
        .route("/api/frames", post(add_frame))
        .route("/api/frames/{number}", get(frame))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state(shared)
}

async fn news(State(shared): Console, Query(Since { since }): Query<Since>) -> Json<Value> {
    let mut changes = shared.history.changes();
    drop(tokio::time::timeout(PATIENCE, changes.wait_for(|count| Some(*count) != since)).await);
    // The count is read first, so that what changes meanwhile is fetched again.
    let count = *changes.borrow();
    Json(json!({"count": count, "version": shared.showing().version, "calls": shared.history.summaries()}))
}

async fn catalogue(State(shared): Console) -> Reply {
    let showing = shared.showing();
    Ok(Json(listing::catalogue(&*served(&shared)?, showing.refusal.as_deref())))
}

async fn item(State(shared): Console, Query(Key { key }): Query<Key>) -> Reply {
    let served = served(&shared)?;
    Ok(Json(listing::item(&served, served.items.get(&key).ok_or("It is not served now.")?)))
}

/// The reply is a line of JSON for each thing that happens.
async fn run(State(shared): Console, Json(order): Json<Order>) -> Result<Response, Refused> {
    let Order { key, arguments, is_dry, claims, headers } = order;
    let served = served(&shared)?;
    let operation = served.items.get(&key).and_then(|item| item.callable()).ok_or("It is not served now.")?.clone();
    let headers = (&headers).try_into().map_err(|_| "A header cannot hold a line break or a control character.")?;
    let call = served.workbench.call_as(claims, headers, &operation, is_dry);
    let (news, mut heard) = tokio::sync::mpsc::channel(64);
    tokio::spawn(Run { served, operation, arguments, is_dry, news }.work(call, shared));
    let line = |news: Value| Ok::<_, Infallible>(format!("{news}\n"));
    let lines = futures_util::stream::poll_fn(move |context| heard.poll_recv(context).map(|news| news.map(line)));
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}

async fn call(State(shared): Console, Path(number): Path<u64>) -> Reply {
    Ok(Json(describe_call(&*entry(&shared, number)?, &*served(&shared)?)))
}

/// With what can be done with it today.
pub(super) fn describe_call(entry: &Entry, served: &Served) -> Value {
    let (mut call, item) = (entry.describe(), served.find(&entry.called).filter(|(_, item)| item.callable().is_some()));
    let (arguments, has_replies) = {
        let kept = held(&entry.kept);
        (kept.arguments.clone(), kept.recorder.is_some())
    };
    if let (Some((key, item)), Some(arguments)) = (item, arguments) {
        let redactor = entry.trace.redactor();
        let command = listing::command(served, item, &arguments);
        call["command"] = command.as_deref().map(|command| redactor.mask(command).into_owned()).into();
        call["again"] = json!({"key": key, "arguments": redactor.mask(&Value::from(arguments).to_string())});
        call["makesCase"] = (has_replies && item.kind() != "resource").into();
    }
    call
}

async fn cancel(State(shared): Console, Path(number): Path<u64>) -> Json<Value> {
    shared.runs.cancel(number);
    Json(json!({}))
}

async fn answer(
    State(shared): Console,
    Path(number): Path<u64>,
    Json(responses): Json<BTreeMap<String, Value>>,
) -> Reply {
    shared.runs.answer(number, &responses)?;
    Ok(Json(json!({})))
}

async fn save_case(State(shared): Console, Path(number): Path<u64>) -> Reply {
    let (entry, served) = (entry(&shared, number)?, served(&shared)?);
    let save = move || -> Result<String, Refused> {
        // Two cases that are saved at once must not both start from the same text.
        static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = held(&TURN);
        let operation =
            served.find(&entry.called).and_then(|(_, item)| item.callable()).ok_or("It is not served now.")?;
        let whole = {
            let kept = held(&entry.kept);
            kept.recorder.clone().zip(kept.arguments.clone()).zip(kept.ended_in_error)
        };
        let ((recorder, arguments), failed) = whole.ok_or("Its replies were not kept.")?;
        let saved = served.workbench.save_case(recorder, operation, arguments, failed, entry.journal.as_deref());
        saved.map_err(|cause| entry.trace.redactor().mask(&cause).into())
    };
    let file = tokio::task::spawn_blocking(save).await.map_err(|error| error.to_string())??;
    Ok(Json(json!({"file": file})))
}

async fn add_frame(State(shared): Console, Json(markup): Json<String>) -> Json<Value> {
    Json(json!({"number": shared.frames.add(markup)}))
}

async fn frame(State(shared): Console, Path(number): Path<u64>) -> Response {
    shared.frames.page(number)
}

fn served(shared: &Shared) -> Result<Arc<Served>, Refused> {
    Ok(shared.showing().served.ok_or("Nothing is served yet.")?)
}

fn entry(shared: &Shared, number: u64) -> Result<Arc<Entry>, Refused> {
    Ok(shared.history.get(number).ok_or("Only the latest calls are kept, and this is not among them.")?)
}

impl<T: Into<String>> From<T> for Refused {
    fn from(why: T) -> Self {
        Refused(why.into())
    }
}

/// With an error status, browsers would log it as a fault of the page.
impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        (StatusCode::OK, Json(json!({"refused": self.0}))).into_response()
    }
}
