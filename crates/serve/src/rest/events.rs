//! A call as server-sent events: its output as it comes, then one `result` or `error`. Each holds JSON.

use super::reply;
use crate::lifecycle::Runner;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{FutureExt, StreamExt, stream};
use naftiko_engine::{Arguments, Call, CallError, Outcome, Payload, Progress};
use naftiko_plan::Route;
use serde_json::Value;
use std::convert::Infallible;
use std::task::Poll;
use tokio::sync::mpsc;

enum Report {
    Output(Progress),
    Ended(Result<Outcome, CallError>),
}

/// The reply's body drives the call, so a caller who hangs up drops it.
pub(super) async fn stream(runner: Runner, route: &Route, arguments: Arguments, call: Call) -> Response {
    let (sender, mut output) = mpsc::channel(16);
    let called = route.clone();
    let mut running = Some(
        async move { runner.invoke_route(&called, arguments, &Call { progress: Some(sender), ..call }).await }.boxed(),
    );
    let mut ended = None;
    let mut reports = stream::poll_fn(move |cx| {
        if let Some(Poll::Ready(result)) = running.as_mut().map(|call| call.poll_unpin(cx)) {
            (running, ended) = (None, Some(result));
            output.close();
        }
        match output.poll_recv(cx) {
            Poll::Ready(Some(progress)) => Poll::Ready(Some(Report::Output(progress))),
            Poll::Ready(None) if running.is_none() => Poll::Ready(ended.take().map(Report::Ended)),
            _ => Poll::Pending,
        }
    });
    // Until something has been sent, a failure can still have its own status.
    let first = match reports.next().await {
        Some(Report::Ended(failure @ Err(_))) => return reply::reply(route, failure),
        first => first,
    };
    let events =
        stream::iter(first).chain(reports).flat_map(|report| stream::iter(events(report))).map(Ok::<_, Infallible>);
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

fn events(report: Report) -> Vec<Event> {
    let event = |name: &str, data: Value| Event::default().event(name).data(data.to_string());
    match report {
        Report::Output(Progress::Stdout(text)) => vec![event("stdout", text.into())],
        Report::Output(Progress::Stderr(text)) => vec![event("stderr", text.into())],
        Report::Output(Progress::Status(text)) => vec![event("status", text.into())],
        Report::Output(count @ Progress::Count { .. }) => vec![event("status", count.into_text().into())],
        Report::Ended(Err(error)) => vec![event("error", reply::problem(&error).to_json())],
        Report::Ended(Ok(outcome)) => {
            let result = match outcome.payload {
                Payload::Empty => event("result", Value::Null),
                Payload::Json(value) => event("result", value),
                Payload::JsonText(bytes) => Event::default().event("result").data(String::from_utf8_lossy(&bytes)),
                Payload::Text { text, .. } => event("result", text.into()),
                Payload::Binary(media) => event("result", media.to_json()),
            };
            outcome.notice.map(|notice| event("status", notice.into())).into_iter().chain([result]).collect()
        }
    }
}
