//! Masks secrets in text that came from elsewhere, in the spellings in which upstreams echo them.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};

use crate::{MASK, Secret};

#[derive(Clone, Debug, Default)]
pub struct Redactor(Vec<Secret>);

impl Redactor {
    pub fn add(&mut self, secret: &Secret) {
        // Masking a value as short as a port number would garble messages and hide nothing.
        if secret.reveal().len() < 4 || self.0.contains(secret) {
            return;
        }
        for form in [secret.clone(), Secret::new(BASE64_STANDARD_NO_PAD.encode(secret.reveal()))] {
            // Longest first, so that a secret inside another does not leave the rest showing.
            let at = self.0.partition_point(|known| known.reveal().len() >= form.reveal().len());
            self.0.insert(at, form);
        }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.0
            .iter()
            .fold(Cow::Borrowed(text), |text, secret| mask_one(&text, secret.reveal()).map_or(text, Cow::Owned))
    }
}

/// Encoders disagree on which characters to escape, so each character is matched in any of its spellings.
/// None of them escapes a letter or a digit, which gives a quick way out for most texts.
fn mask_one(text: &str, secret: &str) -> Option<String> {
    if !secret.split(|character: char| !character.is_ascii_alphanumeric()).all(|run| text.contains(run)) {
        return None;
    }
    let pattern: Vec<_> = secret.chars().map(|character| (character.to_string(), escapes(character))).collect();
    let (mut masked, mut copied) = (String::new(), 0);
    for (at, _) in text.char_indices() {
        if let Some(end) = (at >= copied).then(|| end_of_match(text.as_bytes(), at, &pattern)).flatten() {
            masked.extend([&text[copied..at], MASK]);
            copied = end;
        }
    }
    (copied > 0).then(|| masked + &text[copied..])
}

/// Follows every reading at once, since `%25` may be one character of the secret or three.
fn end_of_match(text: &[u8], start: usize, pattern: &[(String, Vec<String>)]) -> Option<usize> {
    let mut ends = vec![start];
    for (plain, escapes) in pattern {
        let mut next = Vec::new();
        for at in ends {
            let rest = &text[at..];
            next.extend(rest.starts_with(plain.as_bytes()).then_some(at + plain.len()));
            let is_next = |escape: &&String| {
                rest.get(..escape.len()).is_some_and(|start| start.eq_ignore_ascii_case(escape.as_bytes()))
            };
            next.extend(escapes.iter().filter(is_next).map(|escape| at + escape.len()));
        }
        next.sort_unstable();
        next.dedup();
        ends = Some(next).filter(|ends| !ends.is_empty())?;
    }
    ends.pop()
}

/// How URLs, JSON, XML and HTML may write a character.
fn escapes(character: char) -> Vec<String> {
    if character.is_ascii_alphanumeric() {
        return Vec::new();
    }
    let short: &[&str] = match character {
        ' ' => &["+"],
        '"' => &["\\\"", "&quot;"],
        '\'' => &["\\'", "&apos;", "&#039;"],
        '\\' => &["\\\\"],
        '/' => &["\\/"],
        '&' => &["&amp;"],
        '<' => &["&lt;"],
        '>' => &["&gt;"],
        '\n' => &["\\n"],
        '\r' => &["\\r"],
        '\t' => &["\\t"],
        '\u{8}' => &["\\b"],
        '\u{c}' => &["\\f"],
        _ => &[],
    };
    let numeric = [
        character.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        format!("&#{};", u32::from(character)),
        format!("&#x{:x};", u32::from(character)),
    ];
    short.iter().map(|escape| (*escape).to_owned()).chain(numeric).collect()
}
