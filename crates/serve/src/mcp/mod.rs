//! The MCP adapter, on rmcp.

mod attach;
mod caching;
mod card;
mod compact;
mod content;
mod direct;
mod handler;
mod http;
mod pipes;
mod prompts;
mod resources;
mod result;
mod selection;
mod sessions;
mod skills;
mod stdio;
mod tools;
mod view;

pub(crate) use self::http::McpSite;
pub(crate) use card::CardRoute;
pub(crate) use sessions::Sessions;
pub(crate) use stdio::Stdio;
