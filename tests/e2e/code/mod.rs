//! Running code: against a stand-in for E2B, and in real local sandboxes.

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod background;
mod choice;
mod cloud;
mod copies;
mod desktop;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod folders;
mod lifecycle;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod local;
mod owners;
mod preview;
mod replies;
mod stand_in;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod workspace;

use serde_json::Value;

use crate::support::{Mcp, assert_contains, text};

const EXECUTE: &str = "builtin:code-interpreter-execute";
const WORKSPACE: &str = "builtin:sandbox-workspace";
const RUN: &str = "e2b-run-code";
const COMMAND: &str = "e2b-run-command";

trait Tools: Mcp {
    /// The result of a call that must succeed.
    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        result["structuredContent"].take()
    }

    /// The result of a call that must be an error, and say `part`.
    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value, part: &str) -> Value {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        assert_contains(&text(&result), part);
        serde_json::from_str(&text(&result)).unwrap_or_default()
    }
}

impl<T: Mcp> Tools for T {}

/// All of `stdout` or `stderr` in a run's result.
fn printed(result: &Value, stream: &str) -> String {
    result["logs"][stream].as_array().unwrap().iter().filter_map(Value::as_str).collect()
}
