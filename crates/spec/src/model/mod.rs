//! The one model that every version and dialect is read into.

mod access;
mod action;
mod authentication;
mod caller;
mod consumes;
mod control;
mod document;
mod exposes;
mod graphql;
mod mcp;
mod mcp_upstream;
mod named;
mod pagination;
mod parameter;
mod question;
mod sql;
mod step;

pub use access::*;
pub use action::*;
pub use authentication::*;
pub use caller::*;
pub use consumes::*;
pub use control::*;
pub use document::*;
pub use exposes::*;
pub use graphql::*;
pub use mcp::*;
pub use mcp_upstream::*;
pub use named::NAMED_OPERATIONS;
pub use pagination::*;
pub use parameter::*;
pub use question::*;
pub use sql::*;
pub use step::*;
