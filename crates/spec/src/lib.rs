//! Text to one model with source positions, whatever the version or dialect.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod charset;
mod codes;
mod diagnostic;
pub mod env_file;
mod files;
mod imports;
mod key;
mod load;
mod media_type;
pub mod model;
mod node;
mod overlay;
mod reader;
mod record;
mod schema;
mod shorthand;
mod source;
mod strict;
mod units;
mod unsupported;
mod values;
mod write;
pub mod yaml;

pub use charset::{Declaration, Expected, to_text, to_text_lossy};
pub use codes::Code;
pub use diagnostic::{Diagnostic, Diagnostics, Severity, closest, loose, suggest};
pub use files::{Files, MAX_FILE_BYTES, decode_text, locate_beside};
pub use load::Loader;
pub use media_type::MediaType;
pub use node::{Entry, Node, NodeKind};
pub use overlay::{Overlay, Overlays};
pub use reader::Version;
pub use schema::{json_schema, records};
pub use source::{Location, Source, Sources, Span};
pub use units::{ByteSize, Kilobyte, Period, Rate, parse_size};
pub use values::{Pairs, Spanned, Text};
pub use write::to_yaml;

/// What a `$ref` starts with when it names one of a file's `definitions`.
pub const SHARED_PREFIX: &str = "#/$defs/";
