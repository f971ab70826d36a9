//! Users' test cases: their format, running them with no network, and recording them from real calls.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod answers;
mod caller;
mod compare;
mod file;
mod record;
mod replay;
mod report;
mod run;

pub use file::{Case, Suite};
pub use record::Recorder;
pub use replay::Subject;
pub use report::{Verdict, junit};
