//! The local sandbox service.

mod jail;
mod network;
mod packages;
mod preview;
mod routes;
mod scripts;
mod sdks;
mod setup;
mod snapshots;
mod state;
