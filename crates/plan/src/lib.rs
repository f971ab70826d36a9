//! Checks models and compiles them to an immutable catalogue of operations.
//! It does no I/O of its own: files and variables come through [`Options`].
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod binds;
mod catalogue;
mod compiler;
mod consumes;
mod exposes;
mod flow;
mod lint;
mod locations;
mod merge;
mod options;
mod templates;
mod want;

use std::collections::HashSet;

pub use catalogue::*;
pub use exposes::route_shape;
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

/// Compiles files together. What is broken is reported and left out; the rest is in the catalogue.
/// A `port-clash` drops that listener, and should stop the caller.
pub fn compile(capabilities: &[Capability], options: &Options<'_>, out: &mut Diagnostics) -> Catalogue {
    // The order in which files were given must change nothing.
    let mut sorted: Vec<&Capability> = capabilities.iter().collect();
    sorted.sort_by_key(|capability| &capability.path);
    let mut files: Vec<_> = sorted.par_iter().map(|capability| compiler::compile_file(capability, options)).collect();
    for file in &mut files {
        // A mistake in an upstream is met once by each of its callers.
        let mut seen = HashSet::new();
        out.0.extend(
            file.diagnostics.drain(..).filter(|found| seen.insert((found.code, found.span, found.message.clone()))),
        );
    }
    merge::merge(files, options, out)
}
