//! `/health/live`, `/health/ready` and `/status`.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use naftiko_plan::{About, AdapterKind, Catalogue, Control, Listener, Surface};
use serde_json::{Value, json};

use crate::lifecycle::Lifecycle;
use crate::server::kind_of;

/// What is served, as the control adapter reports it.
pub(crate) struct Vitals {
    adapters: Vec<Adapter>,
    lifecycle: Arc<Lifecycle>,
}

struct Adapter {
    kind: AdapterKind,
    namespace: Option<Arc<str>>,
    port: Option<u16>,
}

impl Vitals {
    pub fn new(catalogue: &Catalogue, actual_port: impl Fn(u16) -> Option<u16>, lifecycle: Arc<Lifecycle>) -> Self {
        let adapters = catalogue.listeners.iter().flat_map(|listener| {
            let (kind, port) = (kind_of(listener), listener.port.and_then(&actual_port));
            namespaces(listener).into_iter().map(move |namespace| Adapter { kind, namespace, port })
        });
        Self { adapters: adapters.collect(), lifecycle }
    }

    fn is_stopping(&self) -> bool {
        self.lifecycle.draining.is_cancelled()
    }

    fn adapters(&self) -> Value {
        let describe = |Adapter { kind, namespace, port }: &Adapter| {
            let state = if self.is_stopping() && *kind != AdapterKind::Control { "stopped" } else { "started" };
            let all = [("type", json!(kind.name())), ("namespace", json!(namespace.as_deref())), ("port", json!(port))];
            all.into_iter().filter(|(_, value)| !value.is_null()).chain([("state", json!(state))]).collect::<Value>()
        };
        self.adapters.iter().map(describe).collect()
    }
}

/// One for each adapter that shares the listener.
fn namespaces(listener: &Listener) -> Vec<Option<Arc<str>>> {
    let mut names: Vec<_> = match &listener.surface {
        Surface::Mcp(mcp) => mcp.by_namespace.keys().cloned().map(Some).collect(),
        Surface::Rest(rest) => rest.routes.iter().map(|route| Some(route.operation.namespace.clone())).collect(),
        Surface::Skill(_) | Surface::Control(_) => Vec::new(),
    };
    names.sort();
    names.dedup();
    if names.is_empty() { vec![None] } else { names }
}

pub(super) fn router(control: &Control, vitals: Arc<Vitals>) -> Router {
    let mut router = Router::new();
    if control.health {
        router = router.route("/health/live", get(async || Json(json!({"status": "UP"}))));
        router = router.route("/health/ready", get(ready));
    }
    if control.info {
        let (about, observed) = (control.about.clone(), control.observed);
        let answer = async move |State(vitals): State<Arc<Vitals>>| Json(status(&about, observed, &vitals));
        router = router.route("/status", get(answer));
    }
    router.with_state(vitals)
}

async fn ready(State(vitals): State<Arc<Vitals>>) -> (StatusCode, Json<Value>) {
    let (code, word) =
        if vitals.is_stopping() { (StatusCode::SERVICE_UNAVAILABLE, "DEGRADED") } else { (StatusCode::OK, "UP") };
    (code, Json(json!({"status": word, "adapters": vitals.adapters()})))
}

fn status(about: &About, observed: bool, vitals: &Vitals) -> Value {
    let seconds = vitals.lifecycle.opened.map_or(0, |opened| opened.elapsed().as_secs());
    json!({
        "capability": {"label": about.label.as_deref(), "specVersion": *about.language_name},
        "engine": {"name": "naftiko-rs", "version": env!("CARGO_PKG_VERSION"), "java": null, "native": true},
        "uptime": format!("PT{}H{}M{}S", seconds / 3600, seconds / 60 % 60, seconds % 60),
        "otel": {"status": if observed { "active" } else { "inactive" }},
        "adapters": vitals.adapters(),
    })
}
