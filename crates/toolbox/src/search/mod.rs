//! Ranks tools against the wording of a task.
//!
//! The weights here were chosen on the tuning sets that docs/toolbox.md names. None is delicate.

mod document;
mod index;
mod query;
mod rank;
mod thesaurus;
mod words;

pub(crate) use document::{Document, Inputs};
pub(crate) use index::Index;
pub(crate) use words::wording;
