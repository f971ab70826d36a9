//! Checks models and compiles them to an immutable catalogue of operations.
//! It does no I/O of its own: files and variables come through [`Options`].
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod catalogue;
mod options;

pub use catalogue::*;
pub use naftiko_spec::model::{
    AdapterKind, BodyEncoding, CacheScope, ClientAuth, Language, Method, Placement, Propagation, RawFormat, Role,
    Style, TokenValidation, ValueType,
};
pub use naftiko_spec::{Rate, Span, Version};
pub use options::*;

/// Compiles files together. What is broken is reported and left out; the rest is in the catalogue.
pub fn compile(
    _capabilities: &[naftiko_spec::model::Capability],
    _options: &Options<'_>,
    _out: &mut naftiko_spec::Diagnostics,
) -> Catalogue {
    Catalogue::default()
}
