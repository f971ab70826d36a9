//! Positions as the protocol counts them: from 0, with columns in UTF-16 code units.

use naftiko_spec::Source;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

pub fn width(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn position_at(source: &Source, offset: usize) -> Position {
    let (number, start, line) = source.line_at(offset);
    Position { line: number - 1, character: width(&line[..line.floor_char_boundary(offset - start)]) }
}

/// The byte of `line` at a column. A column beyond its end means its end.
pub fn byte_at(line: &str, character: usize) -> usize {
    let mut passed = 0;
    let is_beyond = |c: char| {
        passed += c.len_utf16();
        passed > character
    };
    line.find(is_beyond).unwrap_or(line.len())
}
