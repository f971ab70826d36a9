//! Calls that take more than one exchange with their caller: questions and tasks.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::{Expr, SecretName};

/// An `elicit` step.
#[derive(Clone, Debug, PartialEq)]
pub struct Ask {
    /// It has no value if a name in it has none.
    pub message: Expr,
    /// The schema of the answer, in the subset that MCP's forms take.
    pub schema: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskMode {
    /// A client that takes no tasks waits for the result.
    Optional,
    /// It takes too long for that.
    Required,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Durability {
    pub store: Option<TaskStore>,
    pub retention: Option<Duration>,
    pub sealing_key: Option<SecretName>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TaskStore {
    Memory,
    File(PathBuf),
}
