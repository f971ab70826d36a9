//! Shows an author what a capability does: the trace of a call, and the web console.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod trace;
mod web;

pub use trace::Trace;
pub use web::{Console, Files, Refusal, Served, Workbench};
