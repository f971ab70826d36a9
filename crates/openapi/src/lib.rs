//! OpenAPI in and out.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod export;
mod import;
mod names;

pub use export::{Described, Exported, export};
pub use import::{ImportOptions, Imported, Loss, MAX_DOCUMENT_BYTES, import, summarise};
pub use names::{Names, identifier, kebab, variable};
