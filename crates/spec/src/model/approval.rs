//! `confirm`: whether a person must agree to a call.

use serde_json::{Value, json};

use crate::key::Key;
use crate::reader::{Definitions, Read, Reader};
use crate::values::as_flag;
use crate::{Node, Text};

#[derive(Clone, Debug)]
pub enum Confirm {
    Never,
    /// With the question, if the file words it.
    Always(Option<Text>),
}

impl Read for Confirm {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        match (as_flag(node), node.text()) {
            (Some(true), _) => Some(Confirm::Always(None)),
            (Some(false), _) => Some(Confirm::Never),
            (None, Some(message)) if !message.trim().is_empty() => Some(Confirm::Always(Some(message))),
            (None, _) => reader.wrong_type(node, "true, false or a question", "`true`, or a question in quotes"),
        }
    }

    fn schema(_: &Key, _: &mut Definitions) -> Value {
        json!({"type": ["boolean", "string"]})
    }
}
