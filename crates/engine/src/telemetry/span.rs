//! Spans: timed pieces of one call.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use http::{HeaderMap, HeaderValue, Method};
use naftiko_plan::Propagation;

use super::Telemetry;
use super::propagation::{self, Remote};
use crate::CallError;

/// Keeps a call that pages or loops for long from filling memory.
const MAX_SPANS_PER_TRACE: usize = 512;

tokio::task_local! {
    static CURRENT: Option<Context>;
}

/// What a span measures.
pub(super) enum Subject {
    Request { adapter: &'static str, operation: String },
    Part { name: &'static str, operation: String },
    Step { kind: &'static str, name: String, namespace: String },
    Upstream { method: &'static str, host: String },
}

impl Subject {
    pub fn name(&self) -> String {
        match self {
            Self::Request { adapter, .. } => format!("{adapter}.request"),
            Self::Part { name, .. } => (*name).to_owned(),
            Self::Step { kind, .. } => format!("step.{kind}"),
            Self::Upstream { method, .. } => format!("http.client.{method}"),
        }
    }

    /// OpenTelemetry's name and number for the kind of span.
    pub fn kind(&self) -> (&'static str, i32) {
        match self {
            Self::Part { .. } | Self::Step { .. } => ("INTERNAL", 1),
            Self::Request { .. } => ("SERVER", 2),
            Self::Upstream { .. } => ("CLIENT", 3),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub status: Option<u16>,
    pub error: Option<&'static str>,
}

impl Ending {
    pub fn word(self) -> &'static str {
        if self.error.is_some() { "ERROR" } else { "OK" }
    }
}

pub(super) struct FinishedSpan {
    pub id: u64,
    pub parent: Option<u64>,
    pub subject: Subject,
    pub started: SystemTime,
    pub took: Duration,
    pub ending: Ending,
}

/// One request's spans.
pub(super) struct FinishedTrace {
    pub id: u128,
    pub root: FinishedSpan,
    pub children: Vec<FinishedSpan>,
}

impl FinishedTrace {
    pub fn spans(&self) -> impl Iterator<Item = &FinishedSpan> {
        std::iter::once(&self.root).chain(&self.children)
    }
}

struct Trace {
    telemetry: Arc<Telemetry>,
    id: u128,
    sampled: bool,
    state: Option<HeaderValue>,
    finished: Mutex<Vec<FinishedSpan>>,
}

#[derive(Clone)]
struct Context {
    trace: Arc<Trace>,
    span: u64,
}

struct OpenSpan {
    context: Context,
    parent: Option<u64>,
    subject: Subject,
    started: Instant,
    ending: Ending,
}

/// Ends when dropped: as cancelled, unless [`Span::end`] says otherwise.
#[must_use]
pub struct Span(Option<Box<OpenSpan>>);

impl Span {
    pub const NONE: Self = Self(None);

    /// The root of a call. `operation` must come from the files, not from the caller, since it becomes a label.
    pub fn request(adapter: &'static str, operation: impl FnOnce() -> String, headers: &HeaderMap) -> Self {
        let Some(telemetry) = Telemetry::installed() else { return Self::NONE };
        let settings = &telemetry.settings;
        let Remote { ids, sampled, state } = propagation::extract(settings.propagation, headers);
        let sampled = sampled.unwrap_or_else(|| fastrand::f64() < settings.sampling);
        let id = ids.map_or_else(|| fastrand::u128(1..), |(trace, _)| trace);
        let trace = Arc::new(Trace { telemetry, id, sampled, state, finished: Mutex::default() });
        Self::open(trace, ids.map(|(_, span)| span), Subject::Request { adapter, operation: operation() })
    }

    /// A part of a call that has no metric of its own, such as `mcp.tool`.
    pub fn part(name: &'static str, operation: &str) -> Self {
        Self::child(|| Subject::Part { name, operation: operation.to_owned() })
    }

    pub fn step(kind: &'static str, name: &str, namespace: &str) -> Self {
        Self::child(|| Subject::Step { kind, name: name.to_owned(), namespace: namespace.to_owned() })
    }

    /// One request to an upstream. Adds the headers that carry the trace there.
    pub fn upstream(method: &Method, host: impl FnOnce() -> String, headers: &mut HeaderMap) -> Self {
        let span = Self::child(|| Subject::Upstream { method: known_method(method), host: host() });
        if let Some(Context { trace, span }) = span.context() {
            let format = trace.telemetry.settings.propagation;
            propagation::inject(format, trace.id, *span, trace.sampled, headers);
            if let (Propagation::W3c, Some(state)) = (format, &trace.state) {
                headers.insert("tracestate", state.clone());
            }
        }
        span
    }

    /// Runs `work` with this span as the parent of those that it opens.
    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        // An empty span inside a call leaves its parent in place.
        CURRENT.scope(self.context().cloned().or_else(current), work)
    }

    /// `status` is the HTTP status, if there was one, and `error` a fixed word for the kind of failure.
    pub fn end(mut self, status: Option<u16>, error: Option<&'static str>) {
        if let Some(open) = &mut self.0 {
            open.ending = Ending { status, error };
        }
    }

    fn context(&self) -> Option<&Context> {
        self.0.as_ref().map(|open| &open.context)
    }

    fn child(subject: impl FnOnce() -> Subject) -> Self {
        current().map_or(Self::NONE, |Context { trace, span }| Self::open(trace, Some(span), subject()))
    }

    fn open(trace: Arc<Trace>, parent: Option<u64>, subject: Subject) -> Self {
        let context = Context { trace, span: fastrand::u64(1..) };
        let ending = Ending { status: None, error: Some("cancelled") };
        Self(Some(Box::new(OpenSpan { context, parent, subject, started: Instant::now(), ending })))
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let Some(open) = self.0.take() else { return };
        let OpenSpan { context: Context { trace, span: id }, parent, subject, started, ending } = *open;
        let took = started.elapsed();
        trace.telemetry.metrics.record(&subject, ending, took);
        if !trace.sampled {
            return;
        }
        let span = FinishedSpan { id, parent, subject, started: SystemTime::now() - took, took, ending };
        let mut finished = trace.finished.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(span.subject, Subject::Request { .. }) {
            let mut children = std::mem::take(&mut *finished);
            children.sort_by_key(|child| child.started);
            let whole = Arc::new(FinishedTrace { id: trace.id, root: span, children });
            if let Some(exporter) = &trace.telemetry.exporter {
                exporter.offer(whole.clone());
            }
            trace.telemetry.recent.add(whole);
        } else if finished.len() < MAX_SPANS_PER_TRACE {
            finished.push(span);
        }
    }
}

fn current() -> Option<Context> {
    CURRENT.try_with(Clone::clone).ok().flatten()
}

/// The word that [`Span::end`] takes. `failed` says whether a result is a failure all the same, as when code raised.
pub fn failure<T>(result: &Result<T, CallError>, failed: impl FnOnce(&T) -> bool) -> Option<&'static str> {
    result.as_ref().map_or_else(|error| Some(error.word()), |done| failed(done).then_some("failed"))
}

/// `forward` passes on any method that a caller invents, and each would become a new series.
fn known_method(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    known.into_iter().find(|name| *name == method.as_str()).unwrap_or("_OTHER")
}
