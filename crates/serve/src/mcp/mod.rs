//! The MCP adapter, on rmcp.

mod attach;
mod caching;
mod card;
mod compact;
mod content;
mod conversation;
mod direct;
mod envelope;
mod handler;
mod http;
mod lines;
mod long_calls;
mod pipes;
mod prompts;
mod questions;
mod resources;
mod result;
mod rules;
mod selection;
mod sessions;
mod skills;
mod splice;
mod stdio;
mod tasks;
mod tools;
mod view;

pub(crate) use self::http::McpSite;
pub(crate) use card::CardRoute;
pub(crate) use sessions::Sessions;
pub(crate) use stdio::Stdio;
pub(crate) use tasks::resume_tasks;
