//! Resolves every name in a capability, checks it, and compiles it to a catalogue of operations.
//! It does no I/O of its own: files and variables come through [`Options`].
//!
//! Each file goes through the passes in [`file`], and [`merge`] then joins the files by port.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod binds;
mod catalogue;
mod consumes;
mod context;
mod definitions;
mod exposes;
mod file;
mod hosts;
mod link;
mod lint;
mod locations;
mod merge;
mod options;
mod parameter;
pub mod portable;
pub mod protocol;
mod report;
mod resolve;
pub mod schema;
mod secrets;
mod symbols;

pub use catalogue::*;
pub use consumes::describes_a_token;
pub use exposes::{SEALING_KEY_HELP, is_sealing_key, route_shape};
pub use hosts::*;
pub use merge::fit_name;
use naftiko_spec::Diagnostics;
use naftiko_spec::model::Capability;
pub use naftiko_spec::model::{
    AdapterKind, BodyEncoding, CacheScope, ClientAuth, Language, Method, Placement, Propagation, RawFormat, Role,
    Style, TokenValidation, ValueType,
};
pub use naftiko_spec::{Rate, Span, Version};
pub use options::*;
use rayon::prelude::*;
pub use report::{Checked, Report, all};
pub use secrets::{SecretName, Secrets};
pub use symbols::{Reader, Symbol, SymbolKind, Symbols, Visible, symbols};

/// Compiles files together. What is broken is reported and left out; the rest is in the catalogue.
/// A `port-clash` drops that listener, and should stop the caller.
pub fn compile(capabilities: &[Capability], options: &Options<'_>, out: &mut Diagnostics) -> (Catalogue, Secrets) {
    // The order in which files were given must change nothing.
    let mut sorted: Vec<&Capability> = capabilities.iter().collect();
    sorted.sort_by_key(|capability| &capability.path);
    let compile = |(number, capability)| file::compile(&context::Context::new(number, capability, options));
    merge::merge(sorted.into_par_iter().enumerate().map(compile).collect(), options, out)
}
