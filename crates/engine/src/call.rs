//! What travels with one call, beside its arguments.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub type Arguments = serde_json::Map<String, serde_json::Value>;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub entrance: Entrance,
    /// Who the guard found the caller to be, where it tells people apart.
    pub caller: Option<Arc<str>>,
    /// The caller's HTTP headers, less the one that our own guard took.
    pub headers: http::HeaderMap,
    /// Dropping the call's future cancels it too.
    pub cancel: CancellationToken,
    /// Bounded, so that a slow reader holds the sender back.
    pub progress: Option<tokio::sync::mpsc::Sender<Progress>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entrance {
    Mcp,
    Rest,
    #[default]
    Command,
    /// From inside another call, such as code mode. It takes no second in-flight slot.
    Nested,
    /// Nested, with a result that goes straight on to an MCP client.
    Relayed,
}

impl Entrance {
    pub fn is_nested(self) -> bool {
        matches!(self, Entrance::Nested | Entrance::Relayed)
    }

    pub fn is_for_model(self) -> bool {
        matches!(self, Entrance::Mcp | Entrance::Relayed)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Stdout(String),
    Stderr(String),
    /// A note from us, such as that a kernel is being installed.
    Status(String),
}
