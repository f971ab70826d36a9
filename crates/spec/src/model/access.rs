//! Who may call what: callers that a file names, and rules about callers.

use crate::key::key;
use crate::reader::Reader;
use crate::record::{Plain, record};
use crate::{Code, Entry, Node, Pairs, Text, suggest};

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

record! {
    /// What a caller must have. The nearest one replaces those further out.
    Authorization("`authorization`", around = exactly) {
        /// The caller needs all of these.
        scopes: Option<Vec<Text>> = key("scopes"),
        /// The accepted values of each claim. The caller's claim must be one of them, or be a list that holds one.
        claims: Pairs<Node> = key("claims"),
    }
}

/// Whatever is passed over in a rule lets someone in, so here nothing is.
fn exactly(node: &Node, reader: &mut Reader<'_>, read: Plain<Authorization>) -> Option<Authorization> {
    const KEYS: [&str; 2] = ["scopes", "claims"];
    if reader.role == "function" {
        let help = "move it to the tools and routes that use this function";
        return reader.fail(Code::BadGuard, node.span, "a function cannot have `authorization`".to_owned(), help);
    }
    for Entry { key, value } in node.entries().iter().filter(|entry| !entry.key.starts_with("x-")) {
        if !KEYS.contains(&&**key) {
            let message = format!("unknown key `{key}` in `authorization`, so what that guards is left out");
            return reader.fail(Code::BadGuard, key.span, message, suggest(key, KEYS));
        }
        if value.is_null() {
            return reader.fail(Code::BadGuard, key.span, format!("`{key}` is empty"), "fill it in, or remove it");
        }
    }
    read(node, reader)
}
