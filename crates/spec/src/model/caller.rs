//! What an upstream is told of the caller.

use serde_json::{Value, json};

use crate::key::{Key, key};
use crate::reader::{Definitions, Read, Reader};
use crate::record::{choice, record};
use crate::{Node, Text};

choice! { IfMissing { Fail = "fail", Omit = "omit", } }

record! {
    /// A header of the caller's that is passed on.
    HeaderRule("a forwarded header") {
        /// The name under which the caller sends it.
        name: Text = key("name").required(),
        /// Its name upstream, where that differs.
        sent_as: Option<Text> = key("sentAs"),
        /// Text to put before its value, such as `Bearer `.
        prefix: Option<Text> = key("prefix"),
        /// `fail`, the default, refuses a call without it. With `omit` the request goes as the file has it.
        if_missing: Option<IfMissing> = key("ifMissing"),
    }
}

record! {
    /// The claim that fills a header.
    ClaimRule("an identity header") {
        /// The claim's name, or a dotted path to it.
        claim: Text = key("claim").required(),
        /// `fail`, the default, refuses a caller who lacks it. `omit` sends no header.
        if_missing: Option<IfMissing> = key("ifMissing"),
    }
}

/// A [`HeaderRule`], or just the name of a header that callers need not send.
#[derive(Clone, Debug)]
pub struct ForwardHeader(pub HeaderRule);

/// A [`ClaimRule`], or just its claim.
#[derive(Clone, Debug)]
pub struct IdentityHeader(pub ClaimRule);

impl Read for ForwardHeader {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if node.is_map() {
            return Read::read(node, reader).map(ForwardHeader);
        }
        let (name, if_missing) = (Text::read(node, reader)?, Some(IfMissing::Omit));
        Some(ForwardHeader(HeaderRule { name, if_missing, ..HeaderRule::default() }))
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"type": "string"}, HeaderRule::schema(key, definitions)]})
    }
}

impl Read for IdentityHeader {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if node.is_map() {
            return Read::read(node, reader).map(IdentityHeader);
        }
        Some(IdentityHeader(ClaimRule { claim: Text::read(node, reader)?, ..ClaimRule::default() }))
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"type": "string"}, ClaimRule::schema(key, definitions)]})
    }
}
