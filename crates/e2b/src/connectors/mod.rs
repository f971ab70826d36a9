//! The `type: sdk` operations.

mod arguments;
mod code;
mod commands;
mod contexts;
mod files;
mod git;
mod job;
mod kernel;
mod sandboxes;
mod table;

use std::sync::{Arc, atomic::Ordering};

use async_trait::async_trait;
use http::StatusCode;
use naftiko_engine::{Arguments, Bridge, Call, CallError, CodeRunner, Connector, Entrance, Invocation, Outcome, Reply};

pub use self::table::operations;
use self::{arguments::Given, job::Job, table::Operation};
use crate::{Backend, Error, Settings, fleet::Fleet};

/// Says where an upstream's code runs. Code mode has no upstream.
type Locate = dyn Fn(Option<&Invocation<'_>>) -> Result<Backend, String> + Send + Sync;

/// Every connector, and the code runner.
pub struct E2b {
    fleet: Arc<Fleet>,
    locate: Box<Locate>,
}

impl E2b {
    pub fn new(
        settings: Settings,
        locate: impl Fn(Option<&Invocation<'_>>) -> Result<Backend, String> + Send + Sync + 'static,
    ) -> Self {
        Self { fleet: Fleet::new(settings), locate: Box::new(locate) }
    }

    /// Says that some listener tells people apart, so that a nameless caller must not be given their sandboxes.
    pub fn expect_owners(&self) {
        self.fleet.has_owners.store(true, Ordering::Relaxed);
    }

    /// Starts no more sandboxes and, unless `keep`, kills those that were made here.
    pub async fn close(&self, keep: bool) {
        self.fleet.close(keep).await;
    }

    fn job<'a>(
        &'a self,
        invocation: Option<&Invocation<'_>>,
        arguments: Arguments,
        call: &'a Call,
    ) -> Result<Job<'a>, Error> {
        let backend = (self.locate)(invocation).map_err(Error::Host)?;
        Ok(Job {
            fleet: &self.fleet,
            backend,
            given: Given(arguments),
            call,
            for_model: false,
            timeout: None,
            offline: false,
        })
    }
}

#[async_trait]
impl Connector for E2b {
    fn protocol(&self) -> &'static str {
        "sdk"
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let Invocation { call, for_model, .. } = *invocation;
        let (request, arguments) = invocation.named()?;
        let operation = Operation::named(&request.operation)
            .ok_or_else(|| CallError::internal(format!("no connector runs `{}`", request.operation)))?;
        let job = Job { for_model, timeout: request.timeout, ..self.job(Some(invocation), arguments, call)? };
        Ok(call.cancel.run_until_cancelled(operation.run(&job)).await.ok_or(Error::Cancelled)??.into())
    }
}

#[async_trait]
impl CodeRunner for E2b {
    async fn run(&self, arguments: Arguments, bridge: Bridge, call: &Call) -> Result<Outcome, CallError> {
        let job = Job { for_model: call.entrance == Entrance::Mcp, offline: true, ..self.job(None, arguments, call)? };
        Ok(call.cancel.run_until_cancelled(code::run(&job, Some(bridge))).await.ok_or(Error::Cancelled)??)
    }
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let status = match error {
            Error::Argument { .. } => return Self::bad_arguments(message),
            Error::Broken(_) => return Self::unreachable(message),
            Error::TooSlow(_) => return Self::timed_out(message),
            Error::Cancelled => return Self::cancelled(),
            Error::Gone(_) => StatusCode::NOT_FOUND,
            Error::NotYours(_) => StatusCode::FORBIDDEN,
            Error::Full(_) => StatusCode::TOO_MANY_REQUESTS,
            Error::Stopping | Error::Host(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Refused { status, .. } => {
                StatusCode::from_u16(status).ok().filter(|_| status >= 400).unwrap_or(StatusCode::BAD_GATEWAY)
            }
        };
        Self::refused(status, message)
    }
}
