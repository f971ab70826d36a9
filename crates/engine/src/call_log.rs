//! The one log line of a call. It holds no argument, result or message, since any of them may be private.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use http::StatusCode;
use naftiko_plan::Operation;

use crate::{Call, CallError, Entrance};

/// Logs when dropped, so that a call whose caller hung up gets its line too.
pub(crate) struct CallLog<'a> {
    operation: &'a Operation,
    call: &'a Call,
    started: Instant,
    outcome: &'static str,
    status: Option<StatusCode>,
}

impl<'a> CallLog<'a> {
    pub fn start(operation: &'a Operation, call: &'a Call) -> Self {
        CallLog { operation, call, started: Instant::now(), outcome: CallError::Cancelled.word(), status: None }
    }

    /// A success comes as its status, and whether it is a failure all the same.
    pub fn end(&mut self, ending: Result<(StatusCode, bool), &CallError>) {
        (self.outcome, self.status) = match ending {
            Ok((status, failed)) => (if failed { "failed" } else { "ok" }, Some(status)),
            Err(error @ (CallError::Upstream { .. } | CallError::Refused { .. } | CallError::RateLimited { .. })) => {
                (error.word(), Some(error.status()))
            }
            Err(error) => (error.word(), None),
        };
    }
}

impl Drop for CallLog<'_> {
    fn drop(&mut self) {
        let via = match self.call.entrance {
            Entrance::Mcp => "mcp",
            Entrance::Rest => "rest",
            Entrance::Command => "command",
            Entrance::Nested | Entrance::Relayed => "nested",
        };
        tracing::info!(
            request_id = %request_id(self.call),
            operation = %self.operation.name,
            namespace = %self.operation.namespace,
            via = %via,
            outcome = %self.outcome,
            status = self.status.map(|status| status.as_u16()),
            duration_ms = self.started.elapsed().as_micros() as f64 / 1000.0,
            "call"
        );
    }
}

/// The caller's `X-Request-Id` where it is plain enough for a log, or else one of ours.
fn request_id(call: &Call) -> String {
    // A random start keeps the ids of replicas apart.
    static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(RandomState::new().hash_one(())));
    let is_plain = |id: &&str| {
        (1..=64).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
    };
    match call.headers.get("x-request-id").and_then(|id| id.to_str().ok()).filter(is_plain) {
        Some(id) => id.to_owned(),
        None => format!("{:016x}", NEXT.fetch_add(1, Ordering::Relaxed)),
    }
}
