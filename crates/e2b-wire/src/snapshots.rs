//! Copies of a sandbox: snapshots, which are templates, and forks.

use serde::{Deserialize, Serialize};

use crate::control::{ApiError, Sandbox};

/// The body of `POST /sandboxes/{id}/snapshots`.
#[derive(Debug, Serialize)]
pub struct NewSnapshot {
    pub name: String,
}

/// The reply to that, and one item of `GET /snapshots`.
#[derive(Debug, Deserialize)]
pub struct Snapshot {
    /// Such as `team/name:default`. It serves as a `templateID`.
    #[serde(rename = "snapshotID")]
    pub snapshot_id: String,
}

/// The body of `POST /sandboxes/{id}/fork`.
#[derive(Debug, Serialize)]
pub struct ForkRequest {
    pub timeout: u64,
    pub count: u32,
}

/// One item of the reply to that. Each fork succeeds or fails by itself.
#[derive(Deserialize)]
pub struct Fork {
    pub sandbox: Option<Sandbox>,
    pub error: Option<ApiError>,
}
