//! Spans: timed pieces of one call. Each feeds the metrics, the recent traces and a span of OpenTelemetry's SDK.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Instant, SystemTime};

use http::{HeaderMap, Method};
use opentelemetry::trace::{Span as _, Status, TraceContextExt};
use opentelemetry::{Context, KeyValue, SpanId};

use super::Telemetry;
use super::recent::{FinishedSpan, FinishedTrace};
use super::subject::{Ending, Subject};

/// Keeps a call that pages or loops for long from filling memory.
const MAX_SPANS_PER_CALL: usize = 512;

tokio::task_local! {
    // OpenTelemetry's own current context would cost each poll a push and a pop, even with telemetry off.
    static CURRENT: Option<Arc<Parent>>;
}

/// What the spans of one call share.
struct CallSpans {
    telemetry: Arc<Telemetry>,
    opened: AtomicUsize,
    finished: Mutex<Vec<FinishedSpan>>,
}

/// What a span hands to its children.
struct Parent {
    call: Arc<CallSpans>,
    context: Context,
}

struct OpenSpan {
    as_parent: Arc<Parent>,
    /// There is none when the SDK is disabled, or when the call has had its share of spans.
    traced: Option<opentelemetry_sdk::trace::Span>,
    parent_id: SpanId,
    subject: Subject,
    started: Instant,
    ending: Ending,
}

/// Ends when dropped: as cancelled, unless [`Span::end`] says otherwise.
#[must_use]
pub struct Span(Option<Box<OpenSpan>>);

// Spans are held across awaits, and shared with what observes a call.
const _: () = {
    const fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<Span>();
};

impl Span {
    pub const NONE: Self = Self(None);

    /// The root of a call. `operation` must come from the files, not from the caller, since it becomes a label.
    pub fn request(adapter: &'static str, operation: impl FnOnce() -> String, headers: &HeaderMap) -> Self {
        let Some(telemetry) = Telemetry::installed() else { return Self::NONE };
        let caller = telemetry.callers_context(headers);
        let call = Arc::new(CallSpans { telemetry, opened: AtomicUsize::new(0), finished: Mutex::default() });
        Self::open(call, &caller, Subject::Request { adapter, operation: operation() })
    }

    pub fn of_agent(mut self, agent: Option<&crate::Agent>) -> Self {
        if let Some((agent, traced)) = agent.zip(self.0.as_mut().and_then(|open| open.traced.as_mut())) {
            traced.set_attribute(KeyValue::new("gen_ai.agent.id", agent.0.clone()));
        }
        self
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
        if let Some(own) = span.as_parent() {
            own.call.telemetry.propagator.inject(&own.context, headers);
        }
        span
    }

    /// One call of an upstream that is not spoken to in plain HTTP requests.
    pub fn exchange(protocol: &'static str, namespace: &str, operation: &str) -> Self {
        Self::child(|| Subject::Exchange { protocol, namespace: namespace.to_owned(), operation: operation.to_owned() })
    }

    /// Whether a span that is opened now has a parent, and so is not empty. That holds in a call that is not sampled
    /// too, since its spans still feed the metrics.
    pub fn current_is_recording() -> bool {
        CURRENT.try_with(Option::is_some).unwrap_or(false)
    }

    /// Runs `work` with this span as the parent of those that it opens.
    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        // An empty span inside a call leaves its parent in place.
        CURRENT.scope(self.as_parent().cloned().or_else(current), work)
    }

    /// Does for a plain function what [`Span::around`] does for a future.
    pub fn in_scope<T>(&self, work: impl FnOnce() -> T) -> T {
        match self.as_parent() {
            Some(own) => CURRENT.sync_scope(Some(own.clone()), work),
            None => work(),
        }
    }

    /// `status` is the HTTP status, if there was one, and `error` a fixed word for the kind of failure.
    pub fn end(mut self, status: Option<u16>, error: Option<&'static str>) {
        if let Some(open) = &mut self.0 {
            open.ending = Ending { status, error };
        }
    }

    fn as_parent(&self) -> Option<&Arc<Parent>> {
        self.0.as_ref().map(|open| &open.as_parent)
    }

    fn child(subject: impl FnOnce() -> Subject) -> Self {
        current().map_or(Self::NONE, |parent| Self::open(parent.call.clone(), &parent.context, subject()))
    }

    fn open(call: Arc<CallSpans>, parent: &Context, subject: Subject) -> Self {
        let has_room = call.opened.fetch_add(1, Relaxed) < MAX_SPANS_PER_CALL;
        let traced = call.telemetry.tracer.as_ref().filter(|_| has_room).map(|tracer| tracer.start(&subject, parent));
        // The context gets the span's ids alone, so that the span is still ours to end.
        let context = match &traced {
            Some(span) => parent.with_remote_span_context(span.span_context().clone()),
            None => parent.clone(),
        };
        Self(Some(Box::new(OpenSpan {
            as_parent: Arc::new(Parent { call, context }),
            traced,
            parent_id: parent.span().span_context().span_id(),
            subject,
            started: Instant::now(),
            ending: Ending { status: None, error: Some("cancelled") },
        })))
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        if let Some(open) = self.0.take() {
            open.close();
        }
    }
}

impl OpenSpan {
    fn close(self) {
        let Self { as_parent, traced, parent_id, subject, started, ending } = self;
        let CallSpans { telemetry, finished, .. } = &*as_parent.call;
        let took = started.elapsed();
        telemetry.metrics.record(&subject, ending, took);
        let Some(mut traced) = traced.filter(|span| span.is_recording()) else { return };
        // Only a collector sees the attributes.
        if telemetry.settings.collector.is_some() {
            traced.set_attributes(subject.attributes(telemetry.settings.prefix).into_iter().chain(ending.attributes()));
            traced.set_status(if ending.error.is_some() { Status::error("") } else { Status::Unset });
        }
        traced.end();

        let ids = traced.span_context();
        let span =
            FinishedSpan { id: ids.span_id(), parent_id, subject, started: SystemTime::now() - took, took, ending };
        let mut finished = finished.lock().unwrap_or_else(PoisonError::into_inner);
        if matches!(span.subject, Subject::Request { .. }) {
            telemetry.recent.add(FinishedTrace::new(ids.trace_id(), span, std::mem::take(&mut *finished)));
        } else {
            finished.push(span);
        }
    }
}

fn current() -> Option<Arc<Parent>> {
    CURRENT.try_with(Clone::clone).ok().flatten()
}

/// `forward` passes on any method that a caller invents, and each would become a new series.
fn known_method(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    known.into_iter().find(|name| *name == method.as_str()).unwrap_or("_OTHER")
}
