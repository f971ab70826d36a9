//! Paths and URIs with `{name}` variables, and a tree that finds the best of many.
//!
//! Published routes have forms such as `/{id}.json` and `/{base}...{head}`, and name one position differently from
//! route to route. General routers refuse both.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use std::collections::HashMap;

/// The variable that spans slashes when it ends a pattern.
pub(crate) const REST_OF_PATH: &str = "path";

/// One segment of a pattern: `texts` has a variable between each pair of its entries.
#[derive(Debug, PartialEq)]
struct Shape {
    texts: Vec<String>,
    spans: bool,
}

impl Shape {
    fn parse(mut segment: &str, is_last: bool, names: &mut Vec<String>) -> Self {
        let mut texts = Vec::new();
        while let Some((text, rest)) = segment.split_once('{')
            && let Some((name, after)) = rest.split_once('}')
        {
            texts.push(text.to_owned());
            names.push(name.trim_start_matches('{').trim().to_owned());
            segment = if name.starts_with('{') { after.strip_prefix('}').unwrap_or(after) } else { after };
        }
        texts.push(segment.to_owned());
        let spans = is_last && texts == ["", ""] && names.last().is_some_and(|name| name == REST_OF_PATH);
        Self { texts, spans }
    }

    /// Each variable takes at least one character, and no more than it must.
    fn capture<'p>(&self, segment: &'p str, values: &mut Vec<&'p str>) -> Option<()> {
        let [first, between @ .., last] = self.texts.as_slice() else { return None };
        let mut rest = segment.strip_prefix(first.as_str())?.strip_suffix(last.as_str())?;
        for text in between {
            let least = rest.chars().next()?.len_utf8();
            let end = least + rest[least..].find(text.as_str())?;
            values.push(&rest[..end]);
            rest = &rest[end + text.len()..];
        }
        values.push(rest);
        (!rest.is_empty()).then_some(())
    }
}

pub(crate) struct PatternTree<T> {
    literal: HashMap<String, Self>,
    /// The most particular shape comes first.
    shaped: Vec<(Shape, Self)>,
    leaves: Vec<(Vec<String>, T)>,
}

impl<T> Default for PatternTree<T> {
    fn default() -> Self {
        Self { literal: HashMap::new(), shaped: Vec::new(), leaves: Vec::new() }
    }
}

pub(crate) struct Match<'t, 'p, T> {
    pub value: &'t T,
    /// Names with their text, which is still percent-encoded.
    pub variables: Vec<(&'t str, &'p str)>,
}

impl<T> PatternTree<T> {
    pub fn insert(&mut self, pattern: &str, value: T) {
        let mut names = Vec::new();
        let mut node = self;
        let mut segments = pattern.split('/').peekable();
        while let Some(segment) = segments.next() {
            let shape = Shape::parse(segment, segments.peek().is_none(), &mut names);
            node = if shape.texts.len() == 1 {
                node.literal.entry(segment.to_owned()).or_default()
            } else {
                node.child(shape)
            };
        }
        node.leaves.push((names, value));
    }

    fn child(&mut self, shape: Shape) -> &mut Self {
        let rank = |shape: &Shape| (!shape.spans, shape.texts.iter().map(String::len).sum::<usize>());
        let index = self.shaped.iter().position(|(known, _)| *known == shape).unwrap_or_else(|| {
            let index = self.shaped.partition_point(|(known, _)| rank(known) >= rank(&shape));
            self.shaped.insert(index, (shape, Self::default()));
            index
        });
        &mut self.shaped[index].1
    }

    /// The most particular entry that matches the path and is `wanted`.
    pub fn find<'t, 'p>(&'t self, path: &'p str, mut wanted: impl FnMut(&'t T) -> bool) -> Option<Match<'t, 'p, T>> {
        let mut values = Vec::new();
        let (names, value) = self.descend(Some(path), &mut values, &mut wanted)?;
        Some(Match { value, variables: names.iter().map(String::as_str).zip(values).collect() })
    }

    fn descend<'t, 'p>(
        &'t self,
        path: Option<&'p str>,
        values: &mut Vec<&'p str>,
        wanted: &mut impl FnMut(&'t T) -> bool,
    ) -> Option<&'t (Vec<String>, T)> {
        let Some(path) = path else { return self.leaves.iter().find(|(_, value)| wanted(value)) };
        let (segment, rest) = path.split_once('/').map_or((path, None), |(segment, rest)| (segment, Some(rest)));
        let literal = self.literal.get(segment).or_else(|| self.literal.get(decode(segment)?.as_ref()));
        if let Some(found) = literal.and_then(|child| child.descend(rest, values, wanted)) {
            return Some(found);
        }
        let mark = values.len();
        for (shape, child) in &self.shaped {
            let (taken, rest) = if shape.spans { (path, None) } else { (segment, rest) };
            if shape.capture(taken, values).is_some()
                && let Some(found) = child.descend(rest, values, wanted)
            {
                return Some(found);
            }
            values.truncate(mark);
        }
        None
    }
}

/// `None` when the bytes are not UTF-8.
pub(crate) fn decode(text: &str) -> Option<std::borrow::Cow<'_, str>> {
    percent_encoding::percent_decode_str(text).decode_utf8().ok()
}

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn encode(segment: &str) -> String {
    percent_encoding::utf8_percent_encode(segment, SEGMENT).to_string()
}

pub(crate) fn encode_path(path: &str) -> String {
    path.split('/').map(encode).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_particular_pattern_wins_in_any_order() {
        let mut patterns =
            ["/a/{path}", "/a/{id}", "/a/{id}.json", "/a/me", "/a/{base}...{head}", "/a/{{n}}/b", "/{path}/raw"];
        for _ in 0..2 {
            let mut tree = PatternTree::default();
            patterns.iter().for_each(|pattern| tree.insert(pattern, *pattern));
            let find = |path| tree.find(path, |_| true).map(|found| (*found.value, found.variables));
            assert_eq!(find("/a/me"), Some(("/a/me", vec![])));
            assert_eq!(find("/a/x%2Fy"), Some(("/a/{id}", vec![("id", "x%2Fy")])));
            assert_eq!(find("/a/é.1.json"), Some(("/a/{id}.json", vec![("id", "é.1")])));
            assert_eq!(find("/a/é...v2"), Some(("/a/{base}...{head}", vec![("base", "é"), ("head", "v2")])));
            assert_eq!(find("/a/me/b"), Some(("/a/{{n}}/b", vec![("n", "me")])));
            assert_eq!(find("/a/me/c/d"), Some(("/a/{path}", vec![("path", "me/c/d")])));
            assert_eq!(find("/x/y/raw"), None);
            assert_eq!(find("/a/"), None);
            patterns.reverse();
        }
    }
}
