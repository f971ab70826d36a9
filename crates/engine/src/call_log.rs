//! The one log line of a call. It holds no argument, result or message, since any of them may be private.

use std::sync::Arc;

use tracing::Level;

use crate::{Event, Subscriber};

/// Gives each call a [`CallLine`].
pub(crate) struct CallLog;

struct CallLine;

impl Subscriber for CallLog {
    fn follow(&self, _: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        tracing::enabled!(Level::INFO).then(|| Arc::new(CallLine) as _)
    }
}

impl Subscriber for CallLine {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        let may_map = matches!(begun, Event::FunctionBegun(_) | Event::StepBegun { .. });
        (may_map && tracing::enabled!(Level::DEBUG)).then(|| Arc::new(CallLine) as _)
    }

    fn hear(&self, event: &Event<'_>) {
        match event {
            Event::CallEnded { operation, call, ending, took } => {
                let error = ending.0.err();
                tracing::info!(
                    request_id = %call.id,
                    operation = %operation.name,
                    namespace = %operation.namespace,
                    via = %call.entrance.word(),
                    caller = call.caller.as_ref().map(|caller| &*caller.name),
                    agent_id = call.agent.as_ref().map(|agent| &*agent.0),
                    outcome = %ending.word(),
                    status = ending.telling_status(),
                    cause = error.and_then(|error| error.reason.as_deref()),
                    duration_ms = took.as_micros() as f64 / 1000.0,
                    step = error.and_then(|error| error.step.as_ref()).map(display),
                    at = error.and_then(|error| error.line.as_ref()).map(display),
                    "call"
                );
            }
            Event::MappingMissed { path, line } => tracing::debug!(path = %path, at = %line, "a mapping found nothing"),
            _ => {}
        }
    }
}
