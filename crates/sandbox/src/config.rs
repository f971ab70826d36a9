//! What a user can choose about the service and its sandboxes.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
};

use naftiko_e2b_wire::StringMap;
use serde::{Deserialize, Serialize};

use crate::AllowRule;

/// It has no `Debug`, since it holds the key.
#[derive(Clone)]
pub struct Config {
    pub listen: SocketAddr,
    /// The key that the control plane demands. Without one, the service makes a random key.
    pub key: Option<String>,
    pub limits: Limits,
    /// Sandboxes, running or paused, beyond which create answers 429.
    pub max_sandboxes: usize,
    /// Whether to keep one fresh sandbox ready, once the first has been asked for.
    pub keep_spare: bool,
    /// The hosts that code may connect to.
    pub allowed: Vec<AllowRule>,
    /// Environment variables for every sandbox, under those that it is created with.
    pub variables: StringMap,
    /// The folder in which sandboxes' files outlive the service.
    pub state: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            key: None,
            limits: Limits::default(),
            max_sandboxes: 100,
            keep_spare: true,
            allowed: Vec::new(),
            variables: StringMap::new(),
            state: None,
        }
    }
}

/// What one sandbox may use.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    /// For each process.
    pub memory: ByteSize,
    /// For all processes together.
    pub total_memory: ByteSize,
    /// Processes and threads.
    pub processes: u64,
    /// For all files together. They are held in RAM.
    pub disk: ByteSize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: ByteSize(2 << 30), total_memory: ByteSize(4 << 30), processes: 256, disk: ByteSize(1 << 30) }
    }
}

/// A number of bytes, shown as `512 MiB` or `2 GiB`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteSize(pub u64);

impl ByteSize {
    pub fn mebibytes(self) -> u64 {
        self.0 >> 20
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mebibytes() {
            size if size % 1024 == 0 => write!(f, "{} GiB", size / 1024),
            size => write!(f, "{size} MiB"),
        }
    }
}
