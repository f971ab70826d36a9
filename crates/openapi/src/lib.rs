//! OpenAPI in and out.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod export;
mod import;
mod names;

pub use export::{Described, Exported, export};
pub use import::{ImportOptions, Imported, import};
pub use names::kebab;
