//! What every listener shares, and what outlives a reload.

use crate::Settings;
use crate::seal::Seals;
use crate::tasks::Stores;
use http::StatusCode;
use naftiko_engine::heavy::Movable;
use naftiko_engine::telemetry::Span;
use naftiko_engine::{Arguments, Call, CallError, Ending, Engine, Outcome, memory};
use naftiko_plan::{Operation, Route};
use std::sync::Arc;
use std::time::Instant;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Default)]
pub(crate) struct Lifecycle {
    pub settings: Settings,
    pub opened: Option<Instant>,
    /// Fires when the server is no longer ready, and takes no new connection.
    pub draining: CancellationToken,
    /// Fires when the grace period is over.
    pub expired: CancellationToken,
    pub reloaded: watch::Sender<()>,
    /// What a drain waits for: connections and calls.
    pub work: TaskTracker,
    pub seals: Seals,
    pub rate_limits: crate::rate_limits::RateLimits,
    pub stores: Stores,
}

/// One catalogue's engine. A call holds on to it, so a reload cannot pull it away.
#[derive(Clone)]
pub(crate) struct Runner {
    pub engine: Arc<Engine>,
    pub lifecycle: Arc<Lifecycle>,
}

impl Runner {
    /// An MCP tool or resource.
    pub async fn invoke(&self, operation: &Operation, arguments: Arguments, call: &Call) -> Result<Outcome, CallError> {
        let span = Span::request("mcp", || operation.name.to_string(), &call.headers).of_agent(call.agent.as_ref());
        let result = span.around(self.within_grace(operation, arguments, call)).await;
        span.end(None, Ending(result.as_ref()).failure());
        result
    }

    pub async fn invoke_route(&self, route: &Route, arguments: Arguments, call: &Call) -> Result<Outcome, CallError> {
        let name = || format!("{} {}", route.path, route.method.map_or("*", |method| method.name()));
        let span = Span::request("rest", name, &call.headers).of_agent(call.agent.as_ref());
        let result = span.around(self.within_grace(&route.operation, arguments, call)).await;
        let ending = Ending(result.as_ref());
        span.end(Some(ending.status().as_u16()), ending.failure());
        result
    }

    /// Holds up a drain until the call ends, or gives it a refusal when the grace period is over.
    async fn within_grace(
        &self,
        operation: &Operation,
        arguments: Arguments,
        call: &Call,
    ) -> Result<Outcome, CallError> {
        let _counted = self.lifecycle.work.token();
        let is_heavy = memory::is_heavy(arguments.values());
        // The engine's future is large, and each layer above would copy it.
        let work = Movable::new(Box::pin(self.engine.invoke(operation, arguments, call)), is_heavy);
        self.lifecycle.expired.run_until_cancelled(work).await.unwrap_or_else(|| {
            Err(CallError::refused(StatusCode::SERVICE_UNAVAILABLE, "the server stopped before the call finished"))
        })
    }
}
