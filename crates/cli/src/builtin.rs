//! The capabilities that ship inside the binary.

use naftiko_spec::suggest;

pub const PREFIX: &str = "builtin:";

/// Each name with its text.
pub const ALL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

/// The text of `builtin:NAME`, given NAME.
pub fn text(name: &str) -> Result<&'static str, String> {
    let found = ALL.iter().find(|(known, _)| *known == name.trim_end_matches(".yaml"));
    found.map(|(_, text)| *text).ok_or_else(|| {
        format!("no bundled capability is named `{name}`: {}", suggest(name, ALL.iter().map(|(name, _)| *name)))
    })
}
