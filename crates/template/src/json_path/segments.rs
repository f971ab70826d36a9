//! Reads the text of a path, between its `$` and its final function, as a list of segments.

use serde_json::Value;

use super::jayway;

#[derive(PartialEq)]
pub(super) enum Segment {
    /// `.name` or `['name']`.
    Key(String),
    /// `[0]`, with its brackets.
    Index(String),
    /// `.*`.
    Members,
    /// `..`, before another segment.
    Descendants,
    /// `[*]`, a slice, a filter or a union, in the standard spelling.
    Several {
        text: String,
        /// False for a union of names, such as `['a', 'b']`.
        picks_elements: bool,
        /// Whether a filter in it names the whole document, as `$`.
        reads_root: bool,
        /// Whether it has several selectors, as `[0, 2]` has.
        is_union: bool,
    },
}

impl Segment {
    /// As RFC 9535 spells it.
    pub fn standard(&self) -> String {
        match self {
            Segment::Key(name) => format!("[{}]", Value::from(name.as_str())),
            Segment::Index(text) | Segment::Several { text, .. } => text.clone(),
            Segment::Members => "[*]".to_owned(),
            Segment::Descendants => "..".to_owned(),
        }
    }
}

pub(super) fn parse(mut rest: &str) -> Result<Vec<Segment>, String> {
    let mut segments = Vec::new();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix("..") {
            segments.push(Segment::Descendants);
            rest = after;
        } else if let Some(after) = rest.strip_prefix('.') {
            rest = after;
        } else if !rest.starts_with('[') {
            return Err("expected `.` or `[`".to_owned());
        }
        let (segment, after) = if rest.starts_with('[') { bracketed(rest)? } else { dotted(rest)? };
        segments.push(segment);
        rest = after;
    }
    Ok(segments)
}

fn dotted(text: &str) -> Result<(Segment, &str), &'static str> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    match name {
        "" => Err("a name is missing after `.`"),
        "*" => Ok((Segment::Members, rest)),
        _ if name.contains([']', '(', ')', '{', '}']) => Err("a name with brackets needs `['…']`"),
        _ => Ok((Segment::Key(name.to_owned()), rest)),
    }
}

fn bracketed(text: &str) -> Result<(Segment, &str), String> {
    let (selector, rest) = if text.trim_start_matches(['[', ' ']).starts_with('?') {
        let (filter, rest) = jayway::split_filter(text)?;
        match Selector::split(&filter)? {
            (selector, "") => (selector, rest),
            _ => return Err("its brackets do not pair up".into()),
        }
    } else {
        Selector::split(text)?
    };
    let Selector { text, names, syntax, is_union } = selector;
    let syntax = syntax.trim();
    let segment = match <[String; 1]>::try_from(names) {
        Ok([name]) if syntax.is_empty() => Segment::Key(unquote(&name)?),
        _ if syntax.parse::<i64>().is_ok() => Segment::Index(text),
        _ => Segment::Several {
            picks_elements: syntax.contains(|c| !", ".contains(c)),
            reads_root: syntax.contains('$'),
            is_union,
            text,
        },
    };
    Ok((segment, rest))
}

/// `[…]`, taken apart so that nothing inside quotes can pass for syntax.
struct Selector {
    text: String,
    /// What stands between quotes, with its escapes.
    names: Vec<String>,
    /// All else, less the brackets.
    syntax: String,
    is_union: bool,
}

impl Selector {
    fn split(text: &str) -> Result<(Selector, &str), &'static str> {
        let (mut depth, mut opened, mut escaped) = (0_usize, None, false);
        let (mut names, mut syntax, mut is_union) = (Vec::new(), String::new(), false);
        for (at, c) in text.char_indices() {
            match (opened, c) {
                (Some((quote, start)), _) if c == quote && !escaped => {
                    names.push(text[start..at].to_owned());
                    opened = None;
                }
                (Some(_), _) => {}
                (None, '\'' | '"') => opened = Some((c, at + 1)),
                (None, '[' | '(') if depth >= jayway::DEEPEST => return Err(jayway::TOO_DEEP),
                (None, '[' | '(') => depth += 1,
                (None, ']') if depth <= 1 => {
                    let (selector, rest) = text.split_at(at + 1);
                    return Ok((Selector { text: selector.to_owned(), names, syntax, is_union }, rest));
                }
                (None, ']' | ')') => depth = depth.saturating_sub(1),
                (None, _) => {
                    is_union |= c == ',' && depth == 1;
                    syntax.push(c);
                }
            }
            escaped = c == '\\' && !escaped;
        }
        Err(jayway::NEVER_CLOSED)
    }
}

/// A name has JSON's escapes, but for its quotes.
fn unquote(name: &str) -> Result<String, String> {
    let (mut json, mut characters) = (String::from('"'), name.chars());
    while let Some(character) = characters.next() {
        match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some('\'')) => json.push('\''),
            (_, Some(escaped)) => json.extend(['\\', escaped]),
            ('"', None) => json.push_str("\\\""),
            (_, None) => json.push(character),
        }
    }
    serde_json::from_str(&(json + "\"")).map_err(|_| format!("the name `{name}` has a broken escape"))
}
