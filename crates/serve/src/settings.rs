//! What the operator decides, as opposed to the capability files.

use naftiko_plan::TaskStore;
use naftiko_plan::portable::{MAX_NAME, Schemas};
use naftiko_template::Secret;
use std::collections::BTreeMap;
use std::time::Duration;
use url::Url;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The address of every listener. It wins over `address` in a file.
    pub host: Option<String>,
    /// Declared port to actual port, where 0 picks a free one.
    pub port_moves: BTreeMap<u16, u16>,
    /// The name that callers use behind a proxy.
    pub public_url: Option<Url>,
    /// Keeps no MCP session, so that any replica can answer any request.
    pub stateless: bool,
    pub mcp: McpSettings,
    pub limits: Limits,
    pub waits: Waits,
}

/// For calls that outlast a request: those that wait for an answer, and tasks.
#[derive(Clone, Debug)]
pub struct Waits {
    /// `NAFTIKO_SEALING_KEY`, for files that name none.
    pub sealing_key: Option<Secret>,
    /// `--question-timeout`
    pub question_timeout: Duration,
    /// `--task-store`, for files that name none.
    pub task_store: Option<TaskStore>,
    /// `--task-after`
    pub task_after: Duration,
    /// `--max-tasks`
    pub most_tasks: usize,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            sealing_key: None,
            question_timeout: Duration::from_secs(600),
            task_store: None,
            task_after: Duration::from_secs(10),
            most_tasks: 10_000,
        }
    }
}

/// What MCP clients are shown.
#[derive(Clone, Copy, Debug)]
pub struct McpSettings {
    /// `--results`, for a request whose URL does not say.
    pub results: Results,
    /// `--result-size`: the bytes of a compact result.
    pub result_size: usize,
    /// `--schemas`
    pub schemas: Schemas,
    /// `--max-tool-name`
    pub longest_name: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Results {
    Full,
    Compact,
}

impl Default for McpSettings {
    fn default() -> Self {
        Self { results: Results::Full, result_size: 64 << 10, schemas: Schemas::Portable, longest_name: MAX_NAME }
    }
}

/// The engine holds the limits on calls and replies. Each refusal names the flag that is given here.
#[derive(Clone, Debug)]
pub struct Limits {
    /// `--max-request-size`: bytes in a request body or a line on stdin.
    pub request_bytes: usize,
    /// `--max-json-depth`: nesting in a request. The JSON parser itself stops at 128.
    pub json_depth: usize,
    /// `--max-sessions`: MCP sessions on one listener.
    pub sessions: usize,
    /// `--max-connections`: open connections on one listener.
    pub connections: usize,
    /// `--idle-timeout`: how long a caller may take to send a head, to send a body, or to read more of a reply.
    pub idle_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 16 << 20,
            json_depth: 100,
            sessions: 10_000,
            connections: 10_000,
            // Longer than the 60 s of common load balancers, so that they are the side that closes.
            idle_timeout: Duration::from_secs(75),
        }
    }
}
