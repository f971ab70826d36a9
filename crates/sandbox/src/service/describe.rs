//! A sandbox as the control plane's replies show it.

use std::num::NonZero;

use humantime::format_rfc3339_millis;
use naftiko_e2b_wire::control::{self, Lifecycle, SandboxInfo, State};
use serde::Serialize;

use super::{
    fleet::Fleet,
    preview,
    sandbox::{PAUSED_RETENTION, Sandbox},
};
use crate::network::Narrowing;

/// The envd whose features the agent has. SDKs choose what to send by it.
const ENVD_VERSION: &str = "0.6.4";
const CLIENT_ID: &str = "local";

pub fn credentials(sandbox: &Sandbox, fleet: &Fleet) -> control::Sandbox {
    let identity = &sandbox.identity;
    control::Sandbox {
        sandbox_id: identity.id.clone(),
        template_id: identity.template.clone(),
        client_id: CLIENT_ID.into(),
        envd_version: ENVD_VERSION.into(),
        alias: Some(identity.template.clone()),
        envd_access_token: Some(identity.access_token.clone()),
        // Always issued: SDKs send no other token with their calls on contexts.
        traffic_access_token: Some(identity.traffic_token.clone()),
        domain: Some(preview::domain(identity, fleet.port)),
    }
}

#[derive(Serialize)]
pub struct Details {
    #[serde(flatten)]
    info: SandboxInfo,
    network: Narrowing,
    #[serde(skip_serializing_if = "Option::is_none")]
    domain: Option<String>,
}

impl Details {
    pub fn of(sandbox: &Sandbox, fleet: &Fleet) -> Self {
        let (identity, life, limits) = (&sandbox.identity, sandbox.life(), &fleet.jails.config.limits);
        let end_at = format_rfc3339_millis(life.ends_at).to_string();
        let on_timeout = if identity.auto_pause { "pause" } else { "kill" }.into();
        let info = SandboxInfo {
            sandbox_id: identity.id.clone(),
            template_id: identity.template.clone(),
            client_id: CLIENT_ID.into(),
            alias: Some(identity.template.clone()),
            envd_version: ENVD_VERSION.into(),
            envd_access_token: None,
            started_at: format_rfc3339_millis(identity.started_at).to_string(),
            cpu_count: std::thread::available_parallelism().map_or(1, NonZero::get) as u64,
            memory_mb: limits.total_memory.mebibytes(),
            disk_size_mb: limits.disk.mebibytes(),
            state: life.state,
            metadata: identity.metadata.clone(),
            lifecycle: Some(Lifecycle { on_timeout, auto_resume: identity.auto_resume }),
            allow_internet_access: Some(sandbox.gate.is_open()),
            paused_retention_seconds: Some(PAUSED_RETENTION.as_secs()),
            expires_at: (life.state == State::Paused).then(|| end_at.clone()),
            end_at,
        };
        Self { info, network: sandbox.gate.narrowing(), domain: None }
    }

    /// A list shows no secrets.
    pub fn with_secrets(mut self, sandbox: &Sandbox, fleet: &Fleet) -> Self {
        self.info.envd_access_token = Some(sandbox.identity.access_token.clone());
        self.domain = Some(preview::domain(&sandbox.identity, fleet.port));
        self
    }
}
