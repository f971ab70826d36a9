//! A file as the editor has it.

use std::path::PathBuf;
use std::sync::OnceLock;

use naftiko_spec::decode_text;

use crate::mend::{Mended, mend};
use crate::position::{Position, byte_at, width};

const VERSION_KEYS: [&str; 2] = ["naftiko", "ikanos"];
const SECTIONS: [&str; 3] = ["consumes", "exposes", "aggregates"];

pub struct Buffer {
    pub uri: String,
    /// As the editor names it. Imports are looked for beside this, and not beside what a link leads to.
    pub path: PathBuf,
    pub version: i64,
    /// As a file is read: with `\n` between lines, and no byte order mark.
    pub text: String,
    /// The byte order marks that the editor counts as columns of the first line.
    marks: usize,
    mended: OnceLock<Mended>,
}

impl Buffer {
    pub fn new(uri: String, path: PathBuf, version: i64, text: String) -> Buffer {
        let marks = text.chars().take_while(|c| *c == '\u{feff}').count();
        let text = decode_text(text.into_bytes()).unwrap_or_default();
        Buffer { uri, path, version, text, marks, mended: OnceLock::new() }
    }

    pub fn mended(&self) -> &Mended {
        self.mended.get_or_init(|| mend(&self.text, None))
    }

    /// Whether it says that it is a capability. This must be known of text that does not parse, and must not hold of
    /// Helm values with a `naftiko:` section, or of a Swagger document, which has `consumes` too.
    pub fn is_capability(&self) -> bool {
        let is_version = |value: &str| value.trim_start_matches([' ', '"', '\'']).starts_with("1.");
        let code = || self.text.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        if code().next().is_some_and(|first| first.trim_start().starts_with('{')) {
            let values = |key: &str| self.text.split_once(&format!("\"{key}\":")).map(|(_, rest)| rest.trim_start());
            let has_sections = values("capability").is_some_and(|it| it.starts_with('{'))
                && SECTIONS.iter().any(|section| values(section).is_some_and(|it| it.starts_with('[')));
            return has_sections
                || (VERSION_KEYS.iter().any(|key| values(key).is_some_and(is_version))
                    && SECTIONS.iter().chain(&["binds"]).any(|section| values(section).is_some()));
        }
        let is_begun = code().count() == 1;
        let names_version =
            |line| VERSION_KEYS.iter().filter_map(|key| value_of(line, key)).any(|it| is_begun || is_version(it));
        let has_section = |line: &str| SECTIONS.iter().any(|section| value_of(line.trim_start(), section).is_some());
        code().any(names_version)
            || (code().any(|line| value_of(line, "capability").is_some()) && code().any(has_section))
    }

    /// The line of the editor's position, and the byte in it.
    pub fn line_at(&self, at: Position) -> Option<(&str, usize)> {
        let line = self.text.split('\n').nth(at.line)?;
        Some((line, byte_at(line, at.character.saturating_sub(self.marks_on(at.line)))))
    }

    /// A position in the mended text as one in the editor's, where a line may be shorter.
    pub fn to_editor(&self, at: Position) -> Position {
        let written = self.mended().lines.contains(&at.line).then(|| self.text.split('\n').nth(at.line)).flatten();
        Position { character: at.character.min(written.map_or(usize::MAX, width)) + self.marks_on(at.line), ..at }
    }

    pub fn position(&self, line: usize, before: &str) -> Position {
        Position { line, character: width(before) + self.marks_on(line) }
    }

    fn marks_on(&self, line: usize) -> usize {
        if line == 0 { self.marks } else { 0 }
    }
}

fn value_of<'l>(line: &'l str, key: &str) -> Option<&'l str> {
    line.trim_start_matches(['"', '\'']).strip_prefix(key)?.trim_start_matches(['"', '\'', ' ']).strip_prefix(':')
}
