//! The tools of a `type: mcp` upstream.

use super::Hints;
use super::named::named_operation;
use crate::key::{extension, key};
use crate::record::choice;
use crate::{Node, Text};

choice! { OutputCheck { Fail = "fail", Warn = "warn", Off = "off" | "false", } }

choice! {
    /// A revision of MCP.
    Revision {
        November2024 = "2024-11-05",
        March2025 = "2025-03-26",
        June2025 = "2025-06-18",
        November2025 = "2025-11-25",
        July2026 = "2026-07-28",
    }
}

named_operation! {
    /// A tool of an MCP server, under the name that it has there.
    UpstreamTool("an upstream's tool") {
        /// What callers may assume about it. Unless it is `readOnly`, it counts as a write.
        hints: Option<Hints> = key("hints"),
        /// What follows when a result breaks the schema that the server states: `fail`, the default, `warn` or `off`.
        validate_output: Option<OutputCheck> = key("validateOutput"),
        /// Whether its questions are put to the caller. Otherwise a question fails the call.
        may_elicit: Option<bool> = key("mayElicit"),
        /// The JSON Schema of its result, which a tool that passes the result on lists as its own.
        output_schema: Option<Node> = extension("outputSchema"),
        /// What `import mcp` saw of it, by which `discovery: verify` tells what has changed since.
        fingerprint: Option<Text> = extension("fingerprint"),
    }
}
