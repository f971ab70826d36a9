//! Tells the engine of the HTTP requests that are turned away, for the metrics, the log and the audit log.

use std::net::IpAddr;
use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use http::header::WWW_AUTHENTICATE;
use http::{Extensions, HeaderMap, StatusCode};
use naftiko_engine::{Agent, CallId, Caller, Engine, Refusal, RefusedBy};

use crate::problem::Problem;

/// Who sent a request. It is taken before an adapter gets the request's head.
#[derive(Default)]
pub(crate) struct Sender {
    pub peer: Option<IpAddr>,
    pub id: Option<CallId>,
    pub caller: Option<Arc<Caller>>,
    pub agent: Option<Agent>,
}

/// A request that was turned away.
pub(crate) struct TurnedAway<'t> {
    pub engine: &'t Engine,
    pub sender: Sender,
    pub via: Option<&'static str>,
    pub operation: Option<&'t str>,
}

/// Marks an adapter's own reply to a request that it could not read.
#[derive(Clone)]
pub(crate) struct Unreadable;

impl Sender {
    pub fn of(headers: &HeaderMap, extensions: &Extensions, peer: Option<IpAddr>) -> Self {
        let (caller, agent) = (extensions.get().cloned(), extensions.get().cloned());
        Sender { peer, id: CallId::given_in(headers), caller, agent }
    }
}

impl TurnedAway<'_> {
    /// For what a guard answers in place of the adapter, which may be no refusal but its metadata.
    pub async fn by_guard(self, reply: Response) -> Response {
        let status = reply.status();
        if !status.is_success() {
            let challenge = reply.headers().get(WWW_AUTHENTICATE).and_then(|challenge| challenge.to_str().ok());
            let cause = challenge.and_then(|text| text.split_once("error_description=\"")?.1.split('"').next());
            self.record(RefusedBy::Guard, status, cause).await;
        }
        reply
    }

    pub async fn for_format(self, reply: Response) -> Response {
        self.record(RefusedBy::Format, reply.status(), None).await;
        reply
    }

    pub async fn for_origin(self, problem: Problem) -> Response {
        self.record(RefusedBy::Origin, problem.status(), Some(problem.detail())).await;
        problem.into_response()
    }

    pub async fn with(self, problem: Problem) -> Response {
        let (status, detail) = (problem.status(), Some(problem.detail()));
        match status.as_u16() {
            // Clients ask for what is not there as a matter of course, and a fault of ours is no refusal.
            404 | 405 | 500 => {}
            401 | 403 => self.record(RefusedBy::Guard, status, detail).await,
            408 | 413 | 429 | 503 => self.record(RefusedBy::Limit, status, detail).await,
            410 => self.record(RefusedBy::Format, status, detail).await,
            // These may quote an argument.
            _ => self.record(RefusedBy::Format, status, None).await,
        }
        problem.into_response()
    }

    async fn record(self, by: RefusedBy, status: StatusCode, cause: Option<&str>) {
        let TurnedAway { engine, sender: Sender { peer, id, caller, agent }, via, operation } = self;
        let (id, caller, agent) = (id.unwrap_or_else(CallId::fresh), caller.as_deref(), agent.as_ref());
        engine.record_refusal(Refusal { id, by, status, cause, via, operation, caller, agent, peer }).await;
    }
}
