//! The seams behind which `type: sdk` operations and code run.

use async_trait::async_trait;
use bytes::Bytes;
use naftiko_plan::{ConnectorCall, Signature};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{Arguments, Call, CallError, Outcome};

#[async_trait]
pub trait Connector: Send + Sync {
    fn signatures(&self) -> Vec<Signature>;

    /// The future may be dropped at any point.
    async fn call(&self, request: ConnectorRequest<'_>) -> Result<Outcome, CallError>;
}

pub struct ConnectorRequest<'a> {
    pub target: &'a ConnectorCall,
    pub arguments: Arguments,
    pub call: &'a Call,
    /// The result goes to an MCP client unshaped: cut it to a readable size and move images to `media`.
    pub for_model: bool,
}

/// Runs code that talks back while it runs, in a sandbox without internet.
#[async_trait]
pub trait CodeRunner: Send + Sync {
    /// `arguments` and the result are those of `runcode`.
    async fn run(&self, arguments: Arguments, bridge: Bridge, call: &Call) -> Result<Outcome, CallError>;
}

pub struct Bridge {
    /// Code to run first in the same kernel. It shows in no result.
    pub prelude: String,
    /// Displays of `MEDIA_TYPE` go here, and not into the result.
    pub messages: mpsc::Sender<Value>,
    /// Files to write into the sandbox while the code runs: path and content.
    pub files: mpsc::Receiver<(String, Bytes)>,
}

impl Bridge {
    pub const MEDIA_TYPE: &str = "application/vnd.naftiko.tool-call";
}
