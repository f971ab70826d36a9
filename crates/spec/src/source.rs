//! The texts that were read, and positions in them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

/// A byte range in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

/// A position as editors count it: from 1, with columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Source {
    /// The line that holds `offset`: its number, the offset of its start, and its text.
    pub fn line_at(&self, offset: usize) -> (usize, usize, &str) {
        let starts = self
            .line_starts
            .get_or_init(|| std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect());
        let number = starts.partition_point(|&start| start <= offset).max(1);
        let start = starts.get(number - 1).copied().unwrap_or(0);
        (number, start, self.text.get(start..).and_then(|rest| rest.lines().next()).unwrap_or(""))
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

/// Every text of one load. Files are added from several threads at once.
#[derive(Debug, Default)]
pub struct Sources(RwLock<Vec<Arc<Source>>>);

impl Sources {
    /// Keeps a text, and returns it with the empty span at its start.
    pub fn add(&self, path: &Path, text: String) -> (Arc<Source>, Span) {
        let source = Arc::new(Source { path: path.to_owned(), text, line_starts: OnceLock::new() });
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        all.push(source.clone());
        (source, Span { file: all.len() as u32, start: 0, end: 0 })
    }

    pub fn get(&self, span: Span) -> Arc<Source> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        // Files count from 1, so that a default span belongs to none.
        (span.file as usize).checked_sub(1).and_then(|index| all.get(index).cloned()).unwrap_or_default()
    }

    pub fn locate(&self, span: Span) -> Location {
        let source = self.get(span);
        let (line, start, _) = source.line_at(span.start as usize);
        let column = source.text.get(start..span.start as usize).map_or(0, |before| before.chars().count()) + 1;
        Location { file: source.path.display().to_string(), line, column }
    }
}
