//! One sandbox as the control plane knows it: its identity, its tokens and its life.

use std::{
    num::NonZero,
    sync::Mutex,
    time::{Duration, SystemTime},
};

use humantime::format_rfc3339_millis;
use naftiko_e2b_wire::{
    StringMap,
    control::{self, Lifecycle, NewSandbox, SandboxInfo, State},
};
use tokio::sync::{OwnedSemaphorePermit, watch};

use crate::{Error, Limits, agent, jail::Jail, lock, token};

/// The envd whose features the agent has. SDKs choose what to send by it.
const ENVD_VERSION: &str = "0.6.4";
const CLIENT_ID: &str = "local";

/// A paused sandbox still holds its memory, so it cannot stay for ever.
const PAUSED_RETENTION: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Sandbox {
    pub id: String,
    pub access_token: String,
    pub traffic_token: String,
    pub template: String,
    pub metadata: StringMap,
    pub started_at: SystemTime,
    pub jail: Jail,
    pub auto_resume: bool,
    auto_pause: bool,
    auto_pause_memory: bool,
    /// The life that it was made with, which it gets again when traffic resumes it.
    pub first_life: Duration,
    life: watch::Sender<Life>,
    changing_state: tokio::sync::Mutex<()>,
    place: Mutex<Option<OwnedSemaphorePermit>>,
}

#[derive(Clone, Copy)]
struct Life {
    state: State,
    ends_at: SystemTime,
}

impl Sandbox {
    pub fn new(jail: Jail, request: NewSandbox, life: Duration, place: OwnedSemaphorePermit) -> Result<Self, Error> {
        let started_at = SystemTime::now();
        Ok(Self {
            id: format!("i{}", token::random::<12>()?),
            access_token: token::random::<32>()?,
            traffic_token: token::random::<32>()?,
            template: request.template_id,
            metadata: request.metadata,
            started_at,
            jail,
            auto_resume: request.auto_resume.is_some_and(|resume| resume.enabled),
            auto_pause: request.auto_pause.unwrap_or(false),
            auto_pause_memory: request.auto_pause_memory.unwrap_or(true),
            first_life: life,
            life: watch::Sender::new(Life { state: State::Running, ends_at: started_at + life }),
            changing_state: tokio::sync::Mutex::default(),
            place: Mutex::new(Some(place)),
        })
    }

    pub fn state(&self) -> State {
        self.life.borrow().state
    }

    /// Sets the life that is left, which may shorten it. Returns false if the sandbox is paused.
    pub fn set_life(&self, left: Duration) -> bool {
        self.life.send_if_modified(|life| {
            let running = life.state == State::Running;
            if running {
                life.ends_at = SystemTime::now() + left;
            }
            running
        })
    }

    /// Makes it run for at least `left` more. Returns whether it had to be resumed.
    pub async fn keep_running(&self, left: Duration) -> Result<bool, Error> {
        let _only_change = self.changing_state.lock().await;
        let before = *self.life.borrow();
        let mut ends_at = SystemTime::now() + left;
        if before.state == State::Paused {
            self.jail.ask(agent::RESUME, &()).await?;
        } else {
            ends_at = ends_at.max(before.ends_at);
        }
        self.life.send_replace(Life { state: State::Running, ends_at });
        Ok(before.state == State::Paused)
    }

    /// Freezes its processes or, without `keep_memory`, ends them. Returns false if it was paused already.
    pub async fn pause(&self, keep_memory: bool) -> Result<bool, Error> {
        let _only_change = self.changing_state.lock().await;
        if self.state() == State::Paused {
            return Ok(false);
        }
        self.jail.ask(agent::PAUSE, &keep_memory).await?;
        self.life.send_replace(Life { state: State::Paused, ends_at: SystemTime::now() + PAUSED_RETENTION });
        Ok(true)
    }

    /// Resolves when it is time to kill the sandbox, having paused it first if it asked for that.
    pub async fn expired(&self) {
        let mut changes = self.life.subscribe();
        loop {
            let life = *changes.borrow_and_update();
            if let Ok(left) = life.ends_at.duration_since(SystemTime::now()) {
                let _ = tokio::time::timeout(left, changes.changed()).await;
            } else if !(self.auto_pause
                && life.state == State::Running
                && self.pause(self.auto_pause_memory).await.is_ok())
            {
                return;
            }
        }
    }

    pub async fn stop(&self) {
        lock(&self.place).take();
        self.jail.stop().await;
    }

    pub fn credentials(&self) -> control::Sandbox {
        control::Sandbox {
            sandbox_id: self.id.clone(),
            template_id: self.template.clone(),
            client_id: CLIENT_ID.into(),
            envd_version: ENVD_VERSION.into(),
            alias: Some(self.template.clone()),
            envd_access_token: Some(self.access_token.clone()),
            // Always issued: SDKs send no other token with their calls on contexts.
            traffic_access_token: Some(self.traffic_token.clone()),
            // Reserved never to resolve, so that a client without E2B_SANDBOX_URL does not send its code to E2B.
            domain: Some("local-sandbox.invalid".into()),
        }
    }

    pub fn info(&self, limits: &Limits) -> SandboxInfo {
        let life = *self.life.borrow();
        let end_at = format_rfc3339_millis(life.ends_at).to_string();
        let on_timeout = if self.auto_pause { "pause" } else { "kill" }.into();
        SandboxInfo {
            sandbox_id: self.id.clone(),
            template_id: self.template.clone(),
            client_id: CLIENT_ID.into(),
            alias: Some(self.template.clone()),
            envd_version: ENVD_VERSION.into(),
            envd_access_token: None,
            started_at: format_rfc3339_millis(self.started_at).to_string(),
            cpu_count: std::thread::available_parallelism().map_or(1, NonZero::get) as u64,
            memory_mb: limits.total_memory.mebibytes(),
            disk_size_mb: limits.disk.mebibytes(),
            state: life.state,
            metadata: self.metadata.clone(),
            lifecycle: Some(Lifecycle { on_timeout, auto_resume: self.auto_resume }),
            allow_internet_access: Some(false),
            paused_retention_seconds: Some(PAUSED_RETENTION.as_secs()),
            expires_at: (life.state == State::Paused).then(|| end_at.clone()),
            end_at,
        }
    }
}
