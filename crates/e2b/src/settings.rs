//! What the wiring decides.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use naftiko_plan::Credential;
use naftiko_template::Secret;

use crate::{Endpoints, Folder};

#[derive(Clone, Debug)]
pub struct Settings {
    /// How long a sandbox lives past its last use.
    pub life: Duration,
    /// The time for a run whose caller names none.
    pub run_time: Duration,
    /// The most time that a caller may ask for.
    pub max_run_time: Duration,
    /// The bytes of text in a result for a model.
    pub result_size: usize,
    pub max_sandboxes: usize,
    /// Other replicas may be using our sandboxes, so none is ever killed unasked.
    pub stateless: bool,
    /// Sandboxes on E2B are left alive when this process ends.
    pub keeps_sandboxes: bool,
    /// Which new sandboxes on E2B anybody may reach, without a token.
    pub public: Option<Public>,
    /// Where uploads come from and downloads go.
    pub folder: Option<Folder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Public {
    Desktops,
    All,
}

/// Where an upstream's code runs.
#[derive(Clone)]
pub struct Backend {
    pub endpoints: Arc<Endpoints>,
    pub credential: Option<Credential<Secret>>,
    pub local: Option<Arc<dyn LocalService>>,
    /// Whether a sandbox can reach any host, unless it is made closed.
    pub has_network: bool,
    /// Whether the local service saves its sandboxes for its next start.
    pub keeps_sandboxes: bool,
}

/// The sandbox service in this process.
#[async_trait]
pub trait LocalService: Send + Sync {
    /// Waits until `language` can run, which may take an install.
    async fn prepare(&self, language: &str) -> Result<(), Unready>;
}

/// Why code cannot run locally. Each message says what to do.
pub enum Unready {
    /// There is no kernel for the caller's language.
    Language(String),
    /// This machine cannot make a sandbox, or install the kernel.
    Machine(String),
}
