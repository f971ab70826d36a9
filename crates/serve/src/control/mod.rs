//! The control adapter: health, status, metrics, recent traces and the settings of script steps.

mod health;
mod observation;
mod scripting;

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use http::StatusCode;
use naftiko_plan::Control;
use serde_json::json;

pub(crate) use self::health::Vitals;
pub(crate) use self::observation::set_up_telemetry;
use crate::lifecycle::Runner;

pub(crate) fn router(control: &Control, vitals: Arc<Vitals>, runner: &Runner) -> Router {
    health::router(control, vitals)
        .merge(observation::router(control))
        .merge(scripting::router(control, runner))
        .fallback(async || {
            let help = "no such route is on; `management` and `observability` of the control adapter turn routes on";
            refusal(StatusCode::NOT_FOUND, help)
        })
}

/// The official engine's form, which its clients read.
fn refusal(status: StatusCode, message: &str) -> Response {
    (status, Json(json!({"error": message}))).into_response()
}
