//! Runs one operation: checks its arguments, calls upstreams and connectors, and shapes the result.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod call;
mod connector;
pub mod formats;
mod outcome;
pub mod script;

pub use call::*;
pub use connector::*;
pub use outcome::*;
