//! The names under which tools, and the members of their arguments, are listed.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::merge::short_hash;

pub const MAX_NAME: usize = 64;

/// The tools of one list whose names some client would refuse, with the name that each is listed under.
#[derive(Default)]
pub struct ToolNames {
    listed: HashMap<Arc<str>, Arc<str>>,
    served: HashMap<Arc<str>, Arc<str>>,
}

impl ToolNames {
    /// `boats.list` becomes `boats_list`. Where that is taken, too long or says nothing, it ends in a hash.
    pub fn new<'n>(served: impl Iterator<Item = &'n Arc<str>> + Clone, longest: usize) -> Self {
        let is_safe = |name: &str| name.len() <= longest && starts_well(name) && name.chars().all(is_word_char);
        let unsafe_names = served.clone().filter(|name| !is_safe(name));
        let plain: Vec<(&Arc<str>, String)> = unsafe_names.map(|name| (name, plain_tool_name(name))).collect();
        let mut names = ToolNames::default();
        if plain.is_empty() {
            return names;
        }
        let mut seen: HashSet<&str> = served.map(|name| &**name).collect();
        let contested: HashSet<&str> = plain.iter().map(|(_, it)| &**it).filter(|it| !seen.insert(it)).collect();
        for (name, plain) in &plain {
            let stands_alone = plain.len() <= longest && name.is_ascii() && !contested.contains(&**plain);
            let listed: Arc<str> =
                if stands_alone { plain.as_str().into() } else { hashed(plain, name, longest).into() };
            names.listed.insert(Arc::clone(name), listed.clone());
            names.served.insert(listed, Arc::clone(name));
        }
        names
    }

    pub fn listed<'n>(&'n self, served: &'n str) -> &'n str {
        self.listed.get(served).map_or(served, |name| name)
    }

    /// The name in the catalogue, given either that or the listed one.
    pub fn served<'n>(&'n self, name: &'n str) -> &'n str {
        self.served.get(name).map_or(name, |name| name)
    }
}

pub fn is_safe_member(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len()) && name.chars().all(is_member_char)
}

/// `@type` is listed as `_type`, or with a hash where that would be the name or alias of one of its `siblings`.
pub fn member_alias(name: &str, siblings: &[&str]) -> String {
    let plain = |name: &str| name.replace(|c| !is_member_char(c), "_");
    let alias = plain(name);
    let is_contested = siblings.iter().any(|other| *other != name && plain(other) == alias);
    if is_contested || !is_safe_member(&alias) { hashed(&alias, name, MAX_NAME) } else { alias }
}

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

fn is_member_char(c: char) -> bool {
    is_word_char(c) || c == '.'
}

fn starts_well(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

fn plain_tool_name(name: &str) -> String {
    let plain = name.replace(|c| !is_word_char(c), "_");
    if starts_well(&plain) { plain } else { format!("_{plain}") }
}

/// A long name loses its middle, since its start tells the API and its end tells the operation. `plain` is ASCII.
fn hashed(plain: &str, original: &str, longest: usize) -> String {
    let hash = short_hash(original);
    let room = longest.saturating_sub(hash.len() + 1);
    if plain.len() <= room {
        return format!("{plain}-{hash}");
    }
    let (head, tail) = (room / 3, (room - room / 3).saturating_sub(1));
    format!("{}_{}-{hash}", &plain[..head], &plain[plain.len() - tail..])
}
