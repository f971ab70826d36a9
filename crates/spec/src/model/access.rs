//! Who may call: callers that a file names.

use crate::key::key;
use crate::record::record;
use crate::{Node, Pairs, Text};

record! {
    /// Someone who calls with a token or key of their own.
    NamedCaller("a caller") {
        /// Its name, which is also its claim `sub`.
        name: Text = key("name").required(),
        /// What it presents, as a template over binds.
        token: Option<Text> = key("token"),
        /// Another name for `token`.
        value: Option<Text> = key("value"),
        /// The scopes that it holds.
        scopes: Vec<Text> = key("scopes"),
        /// Further facts about it, such as `team: billing`.
        claims: Pairs<Node> = key("claims"),
    }
}
