//! Requests that are turned away before they become a call. Each is counted and audited, and a few are logged.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use http::StatusCode;

use crate::audit::Line;
use crate::telemetry::Telemetry;
use crate::{Agent, Call, CallId, Caller, Engine, start_of};

/// Anyone can be refused as often as they like, so each kind of refusal is logged only once in this time.
const QUIET: Duration = Duration::from_secs(10);

pub struct Refusal<'r> {
    pub id: CallId,
    pub by: RefusedBy,
    pub status: StatusCode,
    /// It must hold no argument and no credential.
    pub cause: Option<&'r str>,
    /// The kind of adapter.
    pub via: Option<&'static str>,
    /// What was asked for, where that is known.
    pub operation: Option<&'r str>,
    pub caller: Option<&'r Caller>,
    pub agent: Option<&'r Agent>,
    pub peer: Option<IpAddr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RefusedBy {
    /// A check of the caller's credential or rights.
    Guard,
    /// A check of where the request comes from: `Host`, `Origin` or `trustedNetworks`.
    Origin,
    Limit,
    /// The request cannot be read.
    Format,
}

impl RefusedBy {
    fn word(self) -> &'static str {
        match self {
            RefusedBy::Guard => "guard",
            RefusedBy::Origin => "origin",
            RefusedBy::Limit => "limit",
            RefusedBy::Format => "format",
        }
    }
}

impl<'r> Refusal<'r> {
    /// For a request that asks for something with no operation, such as a prompt.
    pub fn of_call(call: &'r Call, asked_for: &'r str, by: RefusedBy, status: StatusCode) -> Self {
        let (caller, agent, via) = (call.caller.as_deref(), call.agent.as_ref(), Some(call.entrance.word()));
        Refusal {
            id: call.id.clone(),
            by,
            status,
            cause: None,
            via,
            operation: Some(asked_for),
            caller,
            agent,
            peer: None,
        }
    }
}

impl Engine {
    pub async fn record_refusal(&self, refusal: Refusal<'_>) {
        let Refusal { id, by, status, via, caller, agent, peer, .. } = refusal;
        // A caller's text may be in these, such as the `Host` that it sent.
        let bounded = |text: &str| start_of(self.secrets().redactor().mask(text).into_owned(), 200);
        let (cause, operation) = (refusal.cause.map(bounded), refusal.operation.map(bounded));
        let (cause, operation) = (cause.as_deref(), operation.as_deref());
        let (caller, agent_id) = (caller.map(|caller| &*caller.name), agent.map(|agent| &*agent.0));
        let (status, refused_by) = (status.as_u16(), by.word());
        Telemetry::count_refusal(refused_by, status);
        if let Some(unlogged) = take_turn(by, status) {
            tracing::warn!(
                request_id = %id,
                status,
                refused_by = %refused_by,
                cause,
                operation,
                caller,
                agent_id,
                peer = peer.map(display),
                unlogged = (unlogged > 0).then_some(unlogged),
                "refused"
            );
        }
        let Some(log) = self.audit_log() else { return };
        let (id, status, refused_by) = (Some(id.to_string()), Some(status), Some(refused_by));
        let line = Line { id, caller, agent_id, peer, via, operation, status, refused_by, cause, ..Line::default() };
        log.append(&Line { outcome: "refused", ..line });
        log.catch_up().await;
    }
}

/// None if this refusal is not to be logged. Otherwise, how many of its kind were not since the last that was.
fn take_turn(by: RefusedBy, status: u16) -> Option<u64> {
    static LAST: Mutex<BTreeMap<(RefusedBy, u16), (Instant, u64)>> = Mutex::new(BTreeMap::new());
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    match last.get_mut(&(by, status)) {
        Some((logged, unlogged)) if logged.elapsed() < QUIET => {
            *unlogged += 1;
            None
        }
        _ => Some(last.insert((by, status), (Instant::now(), 0)).map_or(0, |(_, unlogged)| unlogged)),
    }
}
