//! The sandbox service inside this process.

use async_trait::async_trait;
use futures_util::FutureExt;
use naftiko_e2b::{LocalService, Unready};
use naftiko_sandbox::{Config, Service};

pub use crate::commands::sandbox::SandboxLimits as Limits;

/// Why there can be no local sandbox, if that is so.
pub const ABSENCE: Option<&str> = None;

pub struct Local(Service);

impl Local {
    /// Only opens a port. It must be called within the runtime.
    pub fn start(limits: &Limits, max_sandboxes: usize, keep_spare: bool) -> Result<Self, String> {
        let config = limits.config();
        // The client enforces the cap. Twice that leaves room for the sandboxes that are on their way out.
        let config = Config { max_sandboxes: max_sandboxes.saturating_mul(2), keep_spare, ..config };
        // Binding to a numeric address never waits.
        let service = Service::start(config).now_or_never().ok_or("the local sandbox did not start")?;
        service.map(Local).map_err(|error| error.to_string())
    }

    pub fn url(&self) -> &str {
        self.0.url()
    }

    pub fn key(&self) -> &str {
        self.0.key()
    }

    /// Whether its sandboxes outlive this process.
    pub fn keeps_sandboxes(&self) -> bool {
        self.0.config().state.is_some()
    }

    pub fn has_network(&self) -> bool {
        !self.0.config().allowed.is_empty()
    }

    /// For a model: the libraries and the network that its code will find.
    pub fn summary(&self) -> String {
        self.0.summary()
    }

    pub async fn check(&self) -> Result<(), String> {
        self.0.check().await.map_err(|error| error.to_string())
    }

    pub async fn stop(&self) {
        self.0.shutdown().await;
    }
}

#[async_trait]
impl LocalService for Local {
    async fn prepare(&self, language: &str) -> Result<(), Unready> {
        self.0.prepare(language).await.map_err(|error| match error {
            naftiko_sandbox::Error::NoKernel(message) => Unready::Language(message),
            other => Unready::Machine(other.to_string()),
        })
    }
}
