//! The code interpreter: `POST /execute` and `/contexts`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{StringMap, protojson::null_as_default};

/// The body of `POST /execute`. At most one of `context_id` and `language` may be set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ExecuteRequest {
    pub code: String,
    pub context_id: Option<String>,
    pub language: Option<String>,
    pub env_vars: Option<StringMap>,
}

/// One line of the reply to `POST /execute`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    NumberOfExecutions {
        execution_count: u64,
    },
    Stdout(Output),
    Stderr(Output),
    Result(Box<RichResult>),
    Error(ExecutionError),
    Keepalive,
    /// Always last. A stream that lacks it was cut short.
    EndOfExecution,
    #[serde(other)]
    Unknown,
}

/// Any fragment of a stream, not necessarily a whole line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    pub text: String,
    /// An RFC 3339 string, though older servers send a number.
    pub timestamp: Value,
}

/// The value of the last expression, or something that the code displayed. `png`, `jpeg` and `pdf` are base64.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RichResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub html: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub svg: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub png: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jpeg: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pdf: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latex: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub javascript: Option<String>,
    /// A DataFrame, as each column's values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chart: Option<Value>,
    /// Every other MIME type.
    #[serde(deserialize_with = "null_as_default")]
    pub extra: Map<String, Value>,
    pub is_main_result: bool,
}

/// What the code raised. Any member can be empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExecutionError {
    pub name: String,
    pub value: String,
    pub traceback: String,
}

impl ExecutionError {
    /// The `name` of the error that says that the kernel was restarted and its state is gone.
    pub const CONTEXT_RESTARTING: &str = "ContextRestarting";
}

/// The body of `POST /contexts`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NewContext {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
}

/// One kernel with its own state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub id: String,
    pub language: String,
    pub cwd: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_keep_their_digits() {
        for line in [
            r#"{"type":"number_of_executions","execution_count":3}"#,
            r#"{"type":"result","json":[1000000000000000000000000000000,0.10,-3],"extra":{},"is_main_result":true}"#,
            r#"{"type":"end_of_execution"}"#,
        ] {
            let event: Event = serde_json::from_str(line).unwrap();
            assert_eq!(serde_json::to_string(&event).unwrap(), line);
        }
    }

    #[test]
    fn an_unknown_event_is_not_an_error() {
        assert_eq!(serde_json::from_str::<Event>(r#"{"type":"novel","x":1}"#).unwrap(), Event::Unknown);
    }
}
