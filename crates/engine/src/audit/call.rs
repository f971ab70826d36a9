//! What the audit log gathers of one call, and its check before each write.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::StatusCode;
use naftiko_plan::Operation;
use serde_json::Value;
use url::{Position, Url};

use super::line::{Line, WriteLine};
use super::{AuditLog, arguments};
use crate::{
    Arguments, Call, CallError, Ending, Engine, Event, HttpRequest, Invocation, RequestPurpose, Subscriber, start_of,
};

/// The outcome of a write until its reply comes. It stays if the call is cut short.
const UNKNOWN: &str = "unknown";

pub(crate) struct AuditedCall {
    log: Arc<AuditLog>,
    arguments: Option<Value>,
    is_approved: AtomicBool,
    writes: Mutex<Vec<WriteLine>>,
}

/// Follows a call through its steps, and writes its line at the end.
struct Follower(Arc<AuditedCall>);

impl AuditedCall {
    pub fn begin(
        log: &Arc<AuditLog>,
        engine: &Engine,
        operation: &Operation,
        call: &Call,
        given: Option<&Arguments>,
    ) -> Arc<Self> {
        let arguments = given.filter(|_| log.options.has_arguments).map(|given| {
            if let Some(request) = &call.forwarded {
                return arguments::of_forward(request, engine.secrets().redactor());
            }
            let relays = engine.catalogue().callees(operation).any(|(upstream, _)| upstream.is_built_in());
            arguments::for_log(operation, given, relays, engine.secrets().redactor())
        });
        log.queue().open_calls += 1;
        Arc::new(AuditedCall { log: log.clone(), arguments, is_approved: false.into(), writes: Mutex::default() })
    }

    pub fn subscriber(self: &Arc<Self>) -> Arc<dyn Subscriber> {
        Arc::new(Follower(self.clone()))
    }

    pub fn note_approval(&self) {
        self.is_approved.store(true, Ordering::Relaxed);
    }

    /// Comes before each call that may write, whatever its connector, and fails if the log could not record it.
    /// Gives the write's place, if it is one.
    pub async fn begin_write(&self, invocation: &Invocation<'_>) -> Result<Option<usize>, CallError> {
        let Some(write) = planned_write(invocation) else { return Ok(None) };
        if self.log.options.writes_ahead {
            let line = self.line(invocation.operation, invocation.call);
            self.log.append(&Line { outcome: "sending", writes: std::slice::from_ref(&write), ..line });
        }
        if !self.log.is_ready_for_write().await {
            let (name, cure) = (&invocation.callee.name, "the server's own log says why");
            let message = format!("the audit log cannot be written, so `{name}` was not sent; {cure}");
            let refusal = CallError::refused(StatusCode::SERVICE_UNAVAILABLE, message);
            return Err(invocation.requests.hold_back(refusal.because("the audit log cannot be written")));
        }
        let mut writes = self.writes();
        writes.push(write);
        Ok(Some(writes.len() - 1))
    }

    pub fn end_write(&self, place: usize, ending: Ending<'_>) {
        if let Some(write) = self.writes().get_mut(place) {
            let has_reply = ending.0.err().is_none_or(|error| error.upstream.is_some());
            // A reply for which there is no room comes after the write, whatever became of that.
            write.outcome = if ending.0.is_err_and(|error| error.lacks_memory) { UNKNOWN } else { ending.word() };
            write.status = (has_reply && write.protocol == "http").then(|| ending.status().as_u16());
        }
    }

    /// A 307 or 308 sends a write on to another host.
    fn note_redirect(&self, invocation: &Invocation<'_>, request: &HttpRequest) {
        if request.method.is_safe() || request.purpose == RequestPurpose::Token {
            return;
        }
        let (host, mut writes) = (host_of(&request.url, invocation), self.writes());
        let is_under_way = |write: &&mut WriteLine| write.outcome == UNKNOWN && *write.operation == *request.operation;
        if let Some(write) = writes.iter_mut().rfind(is_under_way)
            && write.host.as_ref().is_some_and(|declared| *declared != host)
            && !write.redirected_to.contains(&host)
        {
            write.redirected_to.push(host);
        }
    }

    fn line<'l>(&'l self, operation: &'l Operation, call: &'l Call) -> Line<'l> {
        Line {
            id: Some(call.id.to_string()),
            caller: call.caller.as_ref().map(|caller| &*caller.name),
            agent_id: call.agent.as_ref().map(|agent| &*agent.0),
            via: Some(call.entrance.word()),
            task: call.journal.as_ref().is_some_and(|journal| journal.is_task()),
            namespace: Some(&operation.namespace),
            operation: Some(&operation.name),
            approved: self.is_approved.load(Ordering::Relaxed),
            arguments: self.arguments.as_ref(),
            ..Line::default()
        }
    }

    fn writes(&self) -> MutexGuard<'_, Vec<WriteLine>> {
        self.writes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Subscriber for Follower {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        if let Event::RequestSent { invocation, request } = begun {
            self.0.note_redirect(invocation, request);
        }
        // A nested call has a line of its own.
        matches!(begun, Event::FunctionBegun(_) | Event::StepBegun { .. }).then(|| self.0.subscriber())
    }

    fn hear(&self, event: &Event<'_>) {
        let Event::CallEnded { operation, call, ending, took } = event else { return };
        let Follower(audited) = self;
        audited.log.append(&Line {
            outcome: ending.word(),
            status: ending.telling_status(),
            cause: ending.0.err().and_then(|error| error.reason.as_deref()),
            duration_ms: Some(took.as_micros() as f64 / 1000.0),
            writes: &audited.writes(),
            ..audited.line(operation, call)
        });
        audited.log.queue().open_calls -= 1;
    }
}

/// None for what only may write: `call-tool` and code mode, whose calls have lines of their own, and a forwarded read.
fn planned_write(invocation: &Invocation<'_>) -> Option<WriteLine> {
    let Invocation { upstream, callee, call, .. } = invocation;
    let method = match (&call.forwarded, callee.request.over_http()) {
        _ if upstream.is_built_in() => return None,
        (Some(request), _) => Some(request.method.to_string()).filter(|_| !request.method.is_safe())?,
        (_, Some(template)) => template.method.name().to_owned(),
        (None, None) => {
            callee.request.as_named().map(|it| it.verb.unwrap_or(&it.operation).to_owned()).unwrap_or_default()
        }
    };
    Some(WriteLine {
        operation: callee.name.to_string(),
        protocol: upstream.protocol,
        // `forward` passes on any method that a caller invents.
        method: start_of(method, 128),
        host: Url::parse(&upstream.origin).ok().filter(Url::has_host).map(|url| host_of(&url, invocation)),
        redirected_to: Vec::new(),
        outcome: UNKNOWN,
        status: None,
    })
}

/// With its port, unless that is the scheme's own.
fn host_of(url: &Url, invocation: &Invocation<'_>) -> String {
    invocation.engine.secrets().redactor().mask(&url[Position::BeforeHost..Position::AfterPort]).into_owned()
}
