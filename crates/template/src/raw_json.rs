//! JSON that is read where it lies, with no tree.

use indexmap::IndexMap;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

/// One value of a text that is known to be valid.
#[derive(Clone, Copy, Debug)]
pub struct RawJson<'t>(&'t str);

/// Builds a tree for the parts of a text that need one, and can stop the reading.
pub trait TreeMaker {
    type Error;

    /// It is asked for each value that is passed.
    fn check(&self) -> Result<(), Self::Error>;

    fn with_tree<T>(
        &self,
        json: RawJson<'_>,
        read: impl FnOnce(Value) -> Result<T, Self::Error>,
    ) -> Result<T, Self::Error>;
}

impl<'t> RawJson<'t> {
    pub fn new(valid: &'t str) -> Self {
        RawJson(valid.trim_ascii())
    }

    pub fn as_str(self) -> &'t str {
        self.0
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// The members of an object, each after its quoted key, or the elements of an array, each after an empty text.
    pub fn children(self) -> impl Iterator<Item = (RawJson<'t>, RawJson<'t>)> {
        let mut rest = self.0.strip_prefix(['[', '{']).unwrap_or_default();
        let mut next = move || {
            let text = rest.trim_start_matches([',', ':', ' ', '\t', '\r', '\n']);
            if text.starts_with([']', '}']) {
                return None;
            }
            let value = Deserializer::from_str(text).into_iter::<&RawValue>().next()?.ok()?.get();
            rest = text.get(value.len()..)?;
            Some(RawJson(value))
        };
        let has_keys = self.is_object();
        std::iter::from_fn(move || Some((if has_keys { next()? } else { RawJson("") }, next()?)))
    }

    /// As [`children`](Self::children), but a repeated name comes once, in its first place and with its last value.
    pub fn distinct_children(self) -> impl Iterator<Item = (RawJson<'t>, RawJson<'t>)> {
        let members = self.children().map(|(key, member)| (key.0, member));
        let members: IndexMap<&str, RawJson<'t>> = if self.is_object() { members.collect() } else { IndexMap::new() };
        let elements = self.elements().map(|element| ("", element));
        members.into_iter().chain(elements).map(|(key, child)| (RawJson(key), child))
    }

    /// Nothing, unless it is an array.
    pub fn elements(self) -> impl Iterator<Item = RawJson<'t>> {
        (if self.is_array() { self } else { RawJson("") }).children().map(|(_, element)| element)
    }

    /// Of two members with one name the last counts, as in a tree.
    pub fn member(self, name: &str) -> Option<RawJson<'t>> {
        let is_named = |RawJson(key): RawJson<'_>| match key.contains('\\') {
            true => serde_json::from_str::<String>(key).is_ok_and(|key| key == name),
            false => key.get(1..key.len() - 1) == Some(name),
        };
        let members = self.is_object().then(|| self.children())?;
        members.filter(|(key, _)| is_named(*key)).last().map(|(_, member)| member)
    }
}
