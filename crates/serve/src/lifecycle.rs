//! What every listener shares, and what outlives a reload.

use crate::Settings;
use http::StatusCode;
use naftiko_engine::telemetry::{Span, failure};
use naftiko_engine::{Arguments, Call, CallError, Engine, Outcome};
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
}

/// One catalogue's engine. A call holds on to it, so a reload cannot pull it away.
#[derive(Clone)]
pub(crate) struct Runner {
    pub engine: Arc<Engine>,
    pub lifecycle: Arc<Lifecycle>,
}

impl Runner {
    /// An MCP tool or resource.
    pub async fn invoke(&self, operation: &Operation, arguments: Arguments, call: Call) -> Result<Outcome, CallError> {
        let span = Span::request("mcp", || operation.name.to_string(), &call.headers);
        // The engine's future is large, and each layer above would copy it.
        let result = span.around(self.within_grace(Box::pin(self.engine.invoke(operation, arguments, &call)))).await;
        span.end(None, failure(&result, |outcome| outcome.failed));
        result
    }

    pub async fn invoke_route(&self, route: &Route, arguments: Arguments, call: Call) -> Result<Outcome, CallError> {
        let work = Box::pin(self.engine.invoke(&route.operation, arguments, &call));
        self.on_route(route, &call, work, |outcome| (outcome.status, outcome.failed)).await
    }

    /// `ending` gives a result's status, and whether it is a failure all the same.
    pub async fn on_route<T>(
        &self,
        route: &Route,
        call: &Call,
        work: impl Future<Output = Result<T, CallError>>,
        ending: fn(&T) -> (StatusCode, bool),
    ) -> Result<T, CallError> {
        let name = || format!("{} {}", route.path, route.method.map_or("*", |method| method.name()));
        let span = Span::request("rest", name, &call.headers);
        let result = span.around(self.within_grace(work)).await;
        let status = result.as_ref().map_or_else(CallError::status, |done| ending(done).0);
        span.end(Some(status.as_u16()), failure(&result, |done| ending(done).1));
        result
    }

    /// Holds up a drain until the call ends, or gives it a refusal when the grace period is over.
    async fn within_grace<T>(&self, call: impl Future<Output = Result<T, CallError>>) -> Result<T, CallError> {
        let _counted = self.lifecycle.work.token();
        match self.lifecycle.expired.run_until_cancelled(call).await {
            Some(result) => result,
            None => Err(CallError::Refused {
                status: StatusCode::SERVICE_UNAVAILABLE,
                message: "the server stopped before the call finished".to_owned(),
            }),
        }
    }
}
