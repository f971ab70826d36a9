//! Where in a file's tree a position is.

use std::collections::HashMap;
use std::ops::Range;

use naftiko_spec::{Node, Span, Text};

use crate::vocabulary::{Expected, Key, Record};

/// One step down from a mapping.
pub struct Level<'n> {
    pub mapping: &'n Node,
    /// What belongs where the mapping is.
    pub expected: Expected,
    pub key: &'n Text,
    /// What `key` is in the language, unless the author chose it.
    pub known: Option<&'static Key>,
}

pub struct Cursor<'n> {
    /// From the top of the file down.
    pub levels: Vec<Level<'n>>,
    /// Whether it is on the last level's key, and not in its value.
    pub is_on_key: bool,
    /// What belongs in that value.
    pub expected: Expected,
    /// The starts and ends of the key or value that it is on, and of all around that, from the inside out.
    spans: Vec<Span>,
    /// The numbers that this file has in the spans of a load.
    pub numbers: Vec<u32>,
}

impl<'n> Cursor<'n> {
    /// At the first key or value that `is_here` picks.
    pub fn find(root: &'n Node, is_here: &dyn Fn(&Text) -> bool) -> Option<Cursor<'n>> {
        let (levels, spans, numbers) = (Vec::new(), Vec::new(), Vec::new());
        let mut cursor = Cursor { levels, is_on_key: false, expected: Expected::file(), spans, numbers };
        cursor.descend(root, Expected::file(), is_here).then_some(cursor)
    }

    fn descend(&mut self, node: &'n Node, expected: Expected, is_here: &dyn Fn(&Text) -> bool) -> bool {
        self.expected = expected;
        let is_found = node.text().is_some_and(|text| is_here(&text))
            || node.items().iter().any(|item| self.descend(item, expected.item(), is_here))
            || node.entries().iter().any(|entry| {
                let (inner, known) = expected.under(node, &entry.key);
                self.levels.push(Level { mapping: node, expected, key: &entry.key, known });
                self.is_on_key = is_here(&entry.key);
                let is_found = self.is_on_key || self.descend(&entry.value, inner, is_here);
                if is_found {
                    self.spans.push(entry.key.span)
                } else {
                    _ = self.levels.pop()
                }
                is_found
            });
        self.spans.extend(is_found.then_some(node.span));
        is_found
    }

    /// The span of the key or value that it is on.
    pub fn span(&self) -> Span {
        self.spans.first().copied().unwrap_or_default()
    }

    /// What a table says of the key or value that it is on, and then of what is around that.
    pub fn look_in<'t, T>(&self, table: &'t HashMap<Span, T>) -> impl Iterator<Item = &'t T> {
        self.spans
            .iter()
            .flat_map(|span| self.numbers.iter().filter_map(|file| table.get(&Span { file: *file, ..*span })))
    }

    /// What a table says of the very key or value that it is on.
    pub fn get<'t, T>(&self, table: &'t HashMap<Span, T>) -> Option<&'t T> {
        self.numbers.iter().find_map(|file| table.get(&Span { file: *file, ..self.span() }))
    }

    /// The innermost key of the language, with the name of its record.
    pub fn known_key(&self) -> (&str, &str) {
        let known = self.levels.iter().rev().find_map(|level| Some((level.record()?, level.known?.names.first()?)));
        known.map_or(("", ""), |(record, key)| (&record.name, key))
    }
}

impl Level<'_> {
    pub fn record(&self) -> Option<&'static Record> {
        self.expected.record(self.mapping)
    }
}

pub fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

/// The dotted name around a byte of a line, such as `$.order.id`. In a condition, `-` subtracts.
pub fn word_at(line: &str, at: usize, is_condition: bool) -> Range<usize> {
    let is_part = |c: char| (is_name_character(c) && !(is_condition && c == '-')) || c == '.' || c == '$';
    line[..at].trim_end_matches(is_part).len()..line.len() - line[at..].trim_start_matches(is_part).len()
}
