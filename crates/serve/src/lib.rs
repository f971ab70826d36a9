//! Serves a catalogue: the listeners, the MCP, REST, skill and control adapters, and the guards that they share.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod body;
mod control;
mod denial;
mod endpoints;
mod folder;
mod guard;
mod lifecycle;
mod listener;
mod mcp;
mod mounts;
mod oauth;
mod pattern;
mod problem;
mod rate_limits;
mod refusals;
mod rest;
mod seal;
mod server;
mod settings;
mod site;
mod skill;
mod tasks;
mod trust;

pub use endpoints::Endpoints;
pub use folder::OfferedFile;
pub use server::{Bound, OpenError, Server};
pub use settings::{Limits, McpSettings, Results, Settings, Waits};
pub use skill::skill_files;
