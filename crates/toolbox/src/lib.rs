//! Tool search and code mode, as ordinary operations.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod code;
mod connector;
mod deferred;
mod directory;
mod endpoint;
mod operations;
mod result;
mod returns;
mod search;

pub use connector::{Settings, Toolbox};
pub use deferred::tools as deferred_tools;
pub use operations::{PROTOCOL, tools};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `search-tools`, `describe-tool` and `call-tool`.
    Search,
    /// Those and `run-code`.
    Code,
}
