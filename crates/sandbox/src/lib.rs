//! The local sandbox service, which speaks E2B's wire protocol. Linux only.
//!
//! ```text
//! client --HTTP--> service --Unix socket--> agent (process 1 of a bubblewrap jail) --ZeroMQ--> Jupyter kernels
//! ```
//!
//! `service` is the control plane and the proxy, `host` finds and installs what the jails need, `jail` makes one, and
//! `agent` does all file and process work inside it, so that the host never follows a path that sandboxed code controls.
//! `network` is the way out of a jail.
//!
//! This crate is internal to naftiko-rs and promises no stable interface.
#![cfg(target_os = "linux")]

mod agent;
mod config;
mod descriptors;
mod error;
mod host;
mod jail;
mod language;
mod network;
mod relay;
mod reply;
mod script;
mod service;
mod token;

use std::process::ExitCode;

pub use config::{ByteSize, Config, Limits};
pub use error::Error;
pub use host::{Extras, Preset, setup};
pub use network::AllowRule;
pub use script::{Script, ScriptOutput, ScriptStatus, run_python};
pub use service::Service;

/// Plays the jail's launcher or agent, if that is what this process was started as. Call it first thing in `main`,
/// before any thread exists.
pub fn run_if_helper() -> Option<ExitCode> {
    let failure = match std::env::args_os().nth(1)?.to_str()? {
        jail::launcher::ARGUMENT => jail::launcher::run(),
        agent::ARGUMENT => agent::run(),
        _ => return None,
    };
    let Err(error) = failure;
    eprintln!("{error}");
    Some(ExitCode::FAILURE)
}

/// Locks a mutex whose data stays valid even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
