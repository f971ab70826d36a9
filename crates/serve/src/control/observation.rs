//! `/metrics` and `/traces`, and the telemetry behind them.

use std::collections::{BTreeSet, HashMap};

use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use naftiko_engine::Engine;
use naftiko_engine::telemetry::{Collector, Settings, Telemetry};
use naftiko_plan::{Catalogue, Control, Surface, Version};

use super::refusal;

pub(super) fn router(control: &Control) -> Router {
    let mut router = Router::new();
    if control.observed && control.metrics {
        router = router.route("/metrics", get(async || with_telemetry(metrics)));
    }
    if control.observed && control.trace_buffer.is_some() {
        router = router.route("/traces", get(traces)).route("/traces/{id}", get(trace));
    }
    router
}

fn with_telemetry(answer: impl FnOnce(&Telemetry) -> Response) -> Response {
    Telemetry::installed().map_or_else(|| refusal(StatusCode::NOT_FOUND, "telemetry is off"), |found| answer(&found))
}

fn metrics(telemetry: &Telemetry) -> Response {
    let (media_type, text) = telemetry.prometheus_text();
    ([(CONTENT_TYPE, media_type)], text).into_response()
}

async fn traces(Query(query): Query<HashMap<String, String>>) -> Response {
    let filter = |name| query.get(name).map(String::as_str).filter(|text| !text.is_empty());
    with_telemetry(|telemetry| Json(telemetry.recent().list(filter("operation"), filter("status"))).into_response())
}

async fn trace(Path(id): Path<String>) -> Response {
    with_telemetry(|telemetry| match telemetry.recent().find(&id) {
        Some(trace) => Json(trace).into_response(),
        None => refusal(StatusCode::NOT_FOUND, "no recent trace has this id; GET /traces lists those that are kept"),
    })
}

/// Turns telemetry on or off for the process. Of several control adapters that want it, the first decides.
pub(crate) fn set_up_telemetry(catalogue: &Catalogue, engine: &Engine) -> Result<(), &'static str> {
    let observer = catalogue.listeners.iter().find_map(|listener| match &listener.surface {
        Surface::Control(control) if control.observed => Some(control),
        _ => None,
    });
    let Some(control) = observer else {
        Telemetry::uninstall();
        return Ok(());
    };
    let label = control.about.label.as_deref().unwrap_or("naftiko-rs");
    let settings = Settings {
        prefix: if control.about.language >= Version::Alpha3 { "ikanos" } else { "naftiko" },
        sampling: control.sampling,
        propagation: control.propagation,
        buffer_size: control.trace_buffer.unwrap_or(0),
        collector: Collector::find(control.otlp_endpoint.as_deref(), label)?,
    };
    let files = catalogue.operations().map(|operation| &operation.about).chain([&control.about]);
    let labels: BTreeSet<_> = files.filter_map(|about| about.label.as_deref()).chain([label]).collect();
    Telemetry::install(settings, engine.transport().clone()).set_active_capabilities(labels);
    Ok(())
}
