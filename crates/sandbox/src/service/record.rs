//! All that the service knows of a sandbox but its files. This is also what the state folder holds, as JSON.

use std::time::{Duration, SystemTime};

use naftiko_e2b_wire::{
    StringMap,
    control::{NewSandbox, State},
};
use serde::{Deserialize, Serialize};

use crate::{Error, network::Narrowing, token};

/// It has no `Debug`, since it holds tokens.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub identity: Identity,
    pub life: Life,
    pub network: Narrowing,
}

/// What a sandbox is made with, and keeps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    pub access_token: String,
    pub traffic_token: String,
    /// Part of its preview addresses.
    pub preview_secret: String,
    pub template: String,
    pub metadata: StringMap,
    pub variables: StringMap,
    pub started_at: SystemTime,
    pub auto_resume: bool,
    pub auto_pause: bool,
    pub auto_pause_memory: bool,
    /// The life that it was made with, which it gets again when traffic resumes it.
    pub first_life: Duration,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Life {
    pub state: State,
    pub ends_at: SystemTime,
}

impl Record {
    pub fn new(identity: Identity, network: Narrowing) -> Self {
        let life = Life { state: State::Running, ends_at: identity.started_at + identity.first_life };
        Self { identity, life, network }
    }
}

impl Identity {
    pub fn new(request: NewSandbox, life: Duration) -> Result<Self, Error> {
        Ok(Self {
            id: format!("i{}", token::random::<12>()?),
            access_token: token::random::<32>()?,
            traffic_token: token::random::<32>()?,
            preview_secret: token::random::<16>()?,
            template: request.template_id,
            metadata: request.metadata,
            variables: request.env_vars,
            started_at: SystemTime::now(),
            auto_resume: request.auto_resume.is_some_and(|resume| resume.enabled),
            auto_pause: request.auto_pause.unwrap_or(false),
            auto_pause_memory: request.auto_pause_memory.unwrap_or(true),
            first_life: life,
        })
    }

    /// Another sandbox with the same settings, and secrets of its own.
    pub fn forked(&self, life: Duration) -> Result<Self, Error> {
        let Self { id, access_token, traffic_token, preview_secret, started_at, first_life, .. } =
            Self::new(NewSandbox::default(), life)?;
        Ok(Self { id, access_token, traffic_token, preview_secret, started_at, first_life, ..self.clone() })
    }
}
