//! Runs one operation: checks its arguments, calls upstreams and connectors, and shapes the result.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod answer;
mod arguments;
mod call;
mod call_log;
mod connector;
mod engine;
mod flow;
pub mod formats;
mod json_text;
mod masking;
mod network;
mod outcome;
mod request;
mod scope;
pub mod script;
pub mod telemetry;
mod transport;
mod upstream;

pub use call::*;
pub use connector::*;
pub use engine::{Engine, Limits, Settings};
pub use json_text::parse as parse_json;
pub use network::Network;
pub use outcome::*;
pub use request::Forwarded;
pub use transport::*;
pub use upstream::Gates;
