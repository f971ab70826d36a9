//! The `type: sdk` operations.

mod arguments;
mod background;
mod code;
mod commands;
mod contexts;
mod desktop;
mod files;
mod git;
mod install;
mod job;
mod kernel;
mod keys;
mod notes;
mod ownership;
mod preview;
mod result;
mod sandboxes;
mod snapshots;
mod table;
mod transfers;

use std::sync::{Arc, atomic::Ordering};

use async_trait::async_trait;
use http::StatusCode;
use naftiko_engine::{Arguments, Bridge, Call, CallError, CodeRunner, Connector, Entrance, Invocation, Outcome, Reply};

use self::{arguments::Given, job::Job, table::Operation};
pub use self::{notes::notes, table::operations};
use crate::{Backend, Error, Settings, fleet::Fleet, output::clip_text};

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
        Ok(conclude(&job, operation.run(&job)).await?.into())
    }
}

#[async_trait]
impl CodeRunner for E2b {
    async fn run(&self, arguments: Arguments, bridge: Bridge, call: &Call) -> Result<Outcome, CallError> {
        let job = Job { for_model: call.entrance == Entrance::Mcp, offline: true, ..self.job(None, arguments, call)? };
        conclude(&job, code::run(&job, Some(bridge))).await
    }
}

/// Does `work` unless the call is cancelled, and keeps what a model reads to `--result-size`.
async fn conclude(job: &Job<'_>, work: impl Future<Output = Result<Outcome, Error>>) -> Result<Outcome, CallError> {
    let mut outcome = job.call.cancel.run_until_cancelled(work).await.ok_or(Error::Cancelled)??;
    if job.for_model {
        result::fit(&mut outcome, job.budget().text);
    }
    Ok(outcome)
}

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        // It may quote an argument of any length. This much fits the least `--result-size`.
        let mut message = error.to_string();
        clip_text(&mut message, 960);
        let status = match error {
            Error::Argument { .. } => return Self::bad_arguments(message),
            Error::Broken(_) => return Self::unreachable(message),
            Error::TooSlow(_) => return Self::timed_out(message),
            Error::Cancelled => return Self::cancelled(),
            Error::Gone(_) => StatusCode::NOT_FOUND,
            Error::NotYours(_) => {
                return Self::refused(StatusCode::FORBIDDEN, message).because("the sandbox is another caller's");
            }
            Error::Full(_) | Error::AtQuota(_) => StatusCode::TOO_MANY_REQUESTS,
            Error::Stopping | Error::Host(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Refused { status, .. } => {
                StatusCode::from_u16(status).ok().filter(|_| status >= 400).unwrap_or(StatusCode::BAD_GATEWAY)
            }
        };
        Self::refused(status, message)
    }
}
