//! The E2B client, and the `type: sdk` connectors on top of it.
//!
//! ```text
//! connectors --lease--> fleet --> client --HTTP--> E2B, or the local sandbox service
//! ```
//!
//! `connectors` turn arguments into work and `output` bounds what comes back. `fleet` decides when a sandbox is made,
//! extended and killed. All that it remembers is a cache, so any replica can serve any call.
//!
//! This crate is internal to naftiko-rs and promises no stable interface.

mod archive;
mod client;
mod connectors;
mod error;
mod fleet;
mod folder;
mod output;
mod settings;

pub use client::Endpoints;
pub use connectors::{E2b, notes, operations};
use error::Error;
pub use folder::Folder;
pub use settings::{Backend, LocalService, Public, Settings, Unready};

/// Locks a mutex whose data stays valid even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
