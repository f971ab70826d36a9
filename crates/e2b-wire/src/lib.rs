//! E2B's wire protocol as plain types, shared by the client and the local sandbox service. No I/O.
//!
//! Reading is lenient (unknown members are ignored, most have a default), and writing includes every member that
//! E2B's SDKs demand. This crate is internal to naftiko-rs and promises no stable interface.

pub mod connect;
pub mod control;
pub mod filesystem;
pub mod interpreter;
pub mod language;
pub mod process;
mod protojson;
pub mod snapshots;

/// The port of envd, which serves files and processes inside a sandbox.
pub const ENVD_PORT: u16 = 49983;
/// The port of the code interpreter inside a sandbox.
pub const INTERPRETER_PORT: u16 = 49999;
/// The template that has the code interpreter.
pub const INTERPRETER_TEMPLATE: &str = "code-interpreter-v1";

/// Header names, in lower case.
pub mod header {
    /// The account's key. It goes to the control plane only.
    pub const API_KEY: &str = "x-api-key";
    pub const SANDBOX_ID: &str = "e2b-sandbox-id";
    pub const SANDBOX_PORT: &str = "e2b-sandbox-port";
    pub const ACCESS_TOKEN: &str = "x-access-token";
    pub const TRAFFIC_TOKEN: &str = "e2b-traffic-access-token";
    pub const NEXT_TOKEN: &str = "x-next-token";
    pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
    pub const SHOULD_RETRY: &str = "should-retry";
    pub const CONNECT_VERSION: &str = "connect-protocol-version";
    pub const CONNECT_TIMEOUT_MS: &str = "connect-timeout-ms";
    pub const KEEPALIVE_INTERVAL: &str = "keepalive-ping-interval";
}

/// Environment variables or metadata.
pub type StringMap = std::collections::BTreeMap<String, String>;

/// Whether `id` has the form of a sandbox id, and so is safe in a URL, a host name or a header.
pub fn is_sandbox_id(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}
