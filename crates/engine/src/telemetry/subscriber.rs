//! Turns the parts of a call into spans, which also feed the metrics.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::HeaderMap;

use super::Span;
use crate::{Entrance, Event, Invocation, Subscriber};

/// Follows each call that an adapter has opened a span for.
pub(crate) struct CallSpans;

/// One part of a call. If it is dropped before its end is heard, its span ends as cancelled.
struct Traced {
    span: Mutex<Span>,
    /// On a request: what carries the trace upstream.
    headers: HeaderMap,
}

impl Subscriber for CallSpans {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        // A nested call is followed from the call around it, and so gets the right parent.
        let is_outermost = matches!(begun, Event::CallBegun { call, .. } if !call.entrance.is_nested());
        if is_outermost && Span::current_is_recording() { open(begun) } else { None }
    }
}

impl Subscriber for Traced {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        self.span().in_scope(|| open(begun))
    }

    fn hear(&self, event: &Event<'_>) {
        let (status, failure) = match event {
            Event::CallEnded { ending, .. }
            | Event::FunctionEnded(ending)
            | Event::StepEnded(ending)
            | Event::ExchangeEnded(ending) => (None, ending.failure()),
            Event::ReplyReceived(Ok(reply)) => {
                (Some(reply.status.as_u16()), reply.is_error().then_some("upstream_error"))
            }
            Event::ReplyReceived(Err(_)) => (None, Some("unreachable")),
            _ => return,
        };
        std::mem::replace(&mut *self.span(), Span::NONE).end(status, failure);
    }

    fn add_headers(&self, headers: &mut HeaderMap) {
        headers.extend(self.headers.clone());
    }
}

impl Traced {
    fn span(&self) -> MutexGuard<'_, Span> {
        self.span.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn open(begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
    let mut headers = HeaderMap::new();
    let span = match begun {
        Event::CallBegun { call, .. } if call.entrance == Entrance::Rest => Span::NONE,
        Event::CallBegun { operation, .. } => Span::part("mcp.tool", &operation.name),
        Event::FunctionBegun(function) => Span::part("aggregate.function", &function.name),
        Event::StepBegun { operation, step, .. } => Span::step(step.node.kind(), step.label(), &operation.namespace),
        Event::RequestSent { invocation, request } => {
            Span::upstream(&request.method, || host(invocation), &mut headers)
        }
        Event::ExchangeBegun(Invocation { upstream, callee, .. }) => {
            Span::exchange(upstream.protocol, &upstream.namespace, &callee.name)
        }
        _ => return None,
    };
    Some(Arc::new(Traced { span: Mutex::new(span), headers }))
}

/// The declared host, since one that a redirect names could add series without end.
fn host(invocation: &Invocation<'_>) -> String {
    let declared = url::Url::parse(&invocation.upstream.origin).ok();
    let host = declared.as_ref().and_then(url::Url::host_str).unwrap_or_default();
    invocation.engine.secrets().redactor().mask(host).into_owned()
}
