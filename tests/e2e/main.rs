//! End-to-end tests, as modules of one binary because linking is slow.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a test fails by panicking")]

mod access;
mod authoring;
mod cli;
mod code;
mod console;
mod control;
#[cfg(unix)]
mod credentials;
mod diagnostics;
mod fences;
mod formats;
mod import;
mod lsp;
mod oauth;
mod planted_secret;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod sandbox;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod sandbox_service;
mod scope;
mod scripts;
#[cfg(unix)]
mod serving;
mod shipped_files;
pub mod support;
#[cfg(unix)]
mod telemetry;
mod test_command;
mod toolbox;
mod trace;
mod upstream_access;
mod upstream_faults;
mod upstream_types;
mod url_properties;
