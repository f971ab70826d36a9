//! What every listener shares, and what outlives a reload.

use crate::Settings;
use naftiko_engine::{Arguments, Call, CallError, Engine, Outcome};
use naftiko_plan::Operation;
use std::sync::Arc;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

#[derive(Default)]
pub(crate) struct Lifecycle {
    pub settings: Settings,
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
    pub async fn invoke(&self, operation: &Operation, arguments: Arguments, call: Call) -> Result<Outcome, CallError> {
        // The engine's future is large, and each layer above would copy it.
        self.within_grace(Box::pin(self.engine.invoke(operation, arguments, &call))).await
    }

    /// Holds up a drain until the call ends, or gives it a refusal when the grace period is over.
    pub async fn within_grace<T>(&self, call: impl Future<Output = Result<T, CallError>>) -> Result<T, CallError> {
        let _counted = self.lifecycle.work.token();
        match self.lifecycle.expired.run_until_cancelled(call).await {
            Some(result) => result,
            None => Err(CallError::Refused {
                status: http::StatusCode::SERVICE_UNAVAILABLE,
                message: "the server stopped before the call finished".to_owned(),
            }),
        }
    }
}
