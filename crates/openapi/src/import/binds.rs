//! The environment variables that an imported capability reads.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use crate::names::variable;

pub struct Binds {
    prefix: String,
    /// Each with whether it is a secret.
    variables: IndexMap<String, bool>,
}

impl Binds {
    pub fn new(prefix: &str) -> Self {
        Binds { prefix: prefix.to_owned(), variables: IndexMap::new() }
    }

    /// The template that reads the variable for `purpose`, such as `base url`.
    pub fn template(&mut self, purpose: &str) -> String {
        self.add(purpose, true)
    }

    /// As [`Binds::template`], for a value that replies may show.
    pub fn public_template(&mut self, purpose: &str) -> String {
        self.add(purpose, false)
    }

    fn add(&mut self, purpose: &str, is_secret: bool) -> String {
        let name = variable(&format!("{} {purpose}", self.prefix));
        let is_secret = *self.variables.entry(name.clone()).or_insert(is_secret);
        format!("{{{{{}.{name}}}}}", namespace(is_secret))
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.variables.keys().map(String::as_str)
    }

    pub fn entries(&self) -> Vec<Value> {
        let entry = |is_secret: bool| {
            let names = self.variables.iter().filter(|(_, own)| **own == is_secret);
            let keys: Map<String, Value> = names.map(|(name, _)| (name.clone(), json!(name))).collect();
            let mut entry = (!keys.is_empty()).then(|| json!({"namespace": namespace(is_secret), "keys": keys}))?;
            if !is_secret {
                entry["secret"] = false.into();
            }
            Some(entry)
        };
        [true, false].into_iter().filter_map(entry).collect()
    }
}

fn namespace(is_secret: bool) -> &'static str {
    if is_secret { "env" } else { "account" }
}
