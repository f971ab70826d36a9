//! Parts of the official language that we know and do not run. Each gets its own words, and whatever guards fails closed.

use crate::reader::Reader;
use crate::{Code, Text, Version};

const FILE_TRANSFER: &str = "file transfer is not supported";
const AS_BASE64: &str = "remove it, and pass files as base64 in arguments and results";

/// Reports `key` if it is one of them, in the record named `shape`.
pub fn report_key(shape: &str, key: &Text, reader: &mut Reader<'_>) -> bool {
    let is_recent = reader.version_at(key.span) >= Version::Beta6;
    let (code, why, help) = match (shape, &**key) {
        ("Adapter", "trust") => (
            Code::Unsupported,
            "only an MCP adapter enforces it, so this one stays closed",
            "remove it, and guard the adapter with `authentication`",
        ),
        ("Action", "upload") if is_recent => (Code::Unsupported, FILE_TRANSFER, AS_BASE64),
        ("Adapter", "files") | ("Action", "download") | ("Parameter", "accept" | "maxSize") if is_recent => {
            (Code::NoEffect, FILE_TRANSFER, AS_BASE64)
        }
        _ => return false,
    };
    if code == Code::NoEffect {
        reader.out.report(code, key.span, format!("`{key}` does nothing, since {why}"), help);
    } else {
        reader.fail::<()>(code, key.span, format!("`{key}` is not supported: {why}"), help);
    }
    true
}

/// The message and the help for the `type` of an upstream.
pub fn kind(role: &str, written: &str) -> Option<(String, &'static str)> {
    let (noun, help) = match (role, written) {
        ("consumes", "grpc" | "smithy") => {
            ("upstreams", "describe its HTTP interface with `type: http`; until then its callers are left out")
        }
        _ => return None,
    };
    Some((format!("{noun} of `type: {written}` are not supported"), help))
}

pub fn refuse_file_input(name: &Text, reader: &mut Reader<'_>) {
    let message = format!("`{name}` has `type: file`, and {FILE_TRANSFER}");
    reader.fail::<()>(Code::Unsupported, name.span, message, "take the file as base64, with `type: string`");
}
