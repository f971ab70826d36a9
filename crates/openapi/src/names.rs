//! Names that clients accept, made from names that they may not.

use std::collections::HashSet;

use sha2::{Digest, Sha256};

const MAX_LENGTH: usize = 64;

/// Lower-case words joined by single hyphens, or `fallback` if `text` has no ASCII word.
pub fn kebab(text: &str, fallback: &str) -> String {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for c in text.chars() {
        if c.is_ascii_uppercase() && after_lower_case {
            spaced.push(' ');
        }
        after_lower_case = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let words: Vec<&str> = spaced.split_whitespace().collect();
    if words.is_empty() { fallback.to_owned() } else { shorten(&words.join("-")) }
}

/// `text` itself if it is a valid tool or argument name.
pub fn identifier(text: &str, fallback: &str) -> String {
    let invalid = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.' | '-');
    let parts: Vec<&str> = text.split(invalid).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { fallback.to_owned() } else { shorten(&parts.join("_")) }
}

/// As [`identifier`], with a word for each sign that tells `Built<` from `Built>`.
pub(crate) fn argument_name(text: &str) -> String {
    let signs = [("<=", " lte "), (">=", " gte "), ("<", " lt "), (">", " gt "), ("!", " not "), ("~", " like ")];
    // In `filter[<field>]` they only mark a placeholder.
    let is_placeholder = text.contains('<') && text.contains('>');
    let spelt =
        signs.iter().filter(|_| !is_placeholder).fold(text.to_owned(), |text, (sign, word)| text.replace(sign, word));
    identifier(&spelt, "value")
}

pub fn variable(text: &str) -> String {
    let name = kebab(text, "api").replace('-', "_").to_ascii_uppercase();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("API_{name}") } else { name }
}

/// The hash keeps apart names that differ only past the cut, and is the same in every run.
fn shorten(name: &str) -> String {
    if name.len() <= MAX_LENGTH {
        return name.to_owned();
    }
    let start: String = name.chars().take(MAX_LENGTH - 9).collect();
    format!("{}-{}", start.trim_end_matches('-'), fingerprint(name))
}

pub(crate) fn fingerprint(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..4])
}

/// Hands out each name once.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    pub fn claim(&mut self, wanted: &str) -> String {
        let (mut name, mut count) = (wanted.to_owned(), 1);
        while !self.0.insert(name.clone()) {
            count += 1;
            name = shorten(&format!("{wanted}-{count}"));
        }
        name
    }
}
