//! What stands for the local sandbox service in a build that has none.

use async_trait::async_trait;
use naftiko_e2b::{LocalService, Unready};

const WHY: &str = if cfg!(target_os = "linux") {
    "this build lacks the `local-sandbox` feature. Set E2B_API_KEY to run code on E2B"
} else {
    "the local sandbox needs Linux. Set E2B_API_KEY to run code on E2B, or run naftiko-rs in WSL 2 or a Linux VM"
};

/// Why there can be no local sandbox, if that is so.
pub const ABSENCE: Option<&str> = Some(WHY);

#[derive(Clone, Debug, clap::Args)]
pub struct Limits {}

pub enum Local {}

impl Local {
    pub fn start(_: &Limits, _: usize, _: bool) -> Result<Self, String> {
        Err(WHY.into())
    }

    pub fn url(&self) -> &str {
        match *self {}
    }

    pub fn key(&self) -> &str {
        match *self {}
    }

    pub fn keeps_sandboxes(&self) -> bool {
        match *self {}
    }

    pub fn has_network(&self) -> bool {
        match *self {}
    }

    pub fn summary(&self) -> String {
        match *self {}
    }

    pub async fn check(&self) -> Result<(), String> {
        match *self {}
    }

    pub async fn stop(&self) {}
}

#[async_trait]
impl LocalService for Local {
    async fn prepare(&self, _: &str) -> Result<(), Unready> {
        match *self {}
    }
}
