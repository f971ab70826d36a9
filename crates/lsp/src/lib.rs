//! The language server. It loads the editor's text as `validate` loads a file, and reads what the resolver recorded.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod buffer;
mod check;
mod completion;
mod cursor;
mod fixes;
mod hover;
mod mend;
mod position;
mod server;
mod vocabulary;
mod workspace;

use naftiko_plan::Options;
use naftiko_spec::{Code, Files, Sources};
pub use server::serve;

/// Calls its last argument with the options of `validate`, for these texts and files.
pub type WithOptions<'a> = &'a (dyn Fn(&Sources, &dyn Files, &mut dyn FnMut(&Options<'_>)) + Sync);

pub struct Settings<'a> {
    pub with_options: WithOptions<'a>,
    pub strict: bool,
    /// The codes that are not reported.
    pub allowed: &'a [Code],
}
