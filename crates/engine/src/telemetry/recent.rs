//! The last few traces, as the control adapter shows them.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use opentelemetry::trace::SpanKind;
use opentelemetry::{SpanId, TraceId};
use serde_json::{Value, json};

use super::subject::{Ending, Subject};

pub(super) struct FinishedSpan {
    pub id: SpanId,
    /// It is [`SpanId::INVALID`] for the first span of a trace.
    pub parent_id: SpanId,
    pub subject: Subject,
    pub started: SystemTime,
    pub took: Duration,
    pub ending: Ending,
}

/// One call's spans.
pub(super) struct FinishedTrace {
    id: TraceId,
    root: FinishedSpan,
    children: Vec<FinishedSpan>,
}

impl FinishedTrace {
    pub fn new(id: TraceId, root: FinishedSpan, mut children: Vec<FinishedSpan>) -> Self {
        children.sort_by_key(|child| child.started);
        Self { id, root, children }
    }

    fn spans(&self) -> impl Iterator<Item = &FinishedSpan> {
        std::iter::once(&self.root).chain(&self.children)
    }
}

pub struct RecentTraces {
    capacity: usize,
    newest_first: Mutex<VecDeque<Arc<FinishedTrace>>>,
}

impl RecentTraces {
    pub(super) fn new(capacity: usize) -> Self {
        Self { capacity, newest_first: Mutex::default() }
    }

    pub(super) fn add(&self, trace: FinishedTrace) {
        let mut traces = self.lock();
        traces.push_front(Arc::new(trace));
        traces.truncate(self.capacity);
    }

    /// Summaries of the traces whose operation contains `operation` and whose status is `status`.
    pub fn list(&self, operation: Option<&str>, status: Option<&str>) -> Value {
        let traces = self.lock().clone();
        let summaries: Vec<Value> = traces
            .iter()
            .filter(|trace| operation.is_none_or(|part| operation_of(trace).contains(part)))
            .filter(|trace| status.is_none_or(|status| status.eq_ignore_ascii_case(trace.root.ending.word())))
            .map(|trace| summary(trace, "spanCount", trace.spans().count().into()))
            .collect();
        json!({"traces": summaries, "bufferSize": self.capacity, "bufferUsed": traces.len()})
    }

    /// A trace with its spans, which are those of several calls if a caller made them under one trace.
    pub fn find(&self, id: &str) -> Option<Value> {
        let id = TraceId::from_hex(id).ok()?;
        let calls: Vec<_> = self.lock().iter().rev().filter(|trace| trace.id == id).cloned().collect();
        let spans = calls.iter().flat_map(|call| call.spans()).map(describe).collect();
        Some(summary(calls.last()?, "spans", spans))
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Arc<FinishedTrace>>> {
        self.newest_first.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn operation_of(trace: &FinishedTrace) -> &str {
    match &trace.root.subject {
        Subject::Request { operation, .. } => operation,
        _ => "",
    }
}

fn milliseconds(span: &FinishedSpan) -> u64 {
    u64::try_from(span.took.as_millis()).unwrap_or(u64::MAX)
}

fn summary(trace: &FinishedTrace, key: &str, spans: Value) -> Value {
    json!({
        "traceId": trace.id.to_string(),
        "operation": operation_of(trace),
        "durationMs": milliseconds(&trace.root),
        "status": trace.root.ending.word(),
        key: spans,
        "timestamp": humantime::format_rfc3339_millis(trace.root.started).to_string(),
    })
}

fn describe(span: &FinishedSpan) -> Value {
    let kind = match span.subject.kind() {
        SpanKind::Server => "SERVER",
        SpanKind::Client => "CLIENT",
        _ => "INTERNAL",
    };
    let mut described = json!({
        "spanId": span.id.to_string(),
        "name": span.subject.name(),
        "kind": kind,
        "durationMs": milliseconds(span),
        "status": span.ending.word(),
    });
    if span.parent_id != SpanId::INVALID {
        described["parentSpanId"] = span.parent_id.to_string().into();
    }
    described
}
