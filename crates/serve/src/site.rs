//! What one listener serves from one catalogue: a guard in front of an adapter.

use crate::Endpoints;
use crate::control::{self, Vitals};
use crate::guard::Gate;
use crate::lifecycle::Runner;
use crate::mcp::{McpSite, Sessions};
use crate::problem::Problem;
use crate::rest::RestSite;
use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use naftiko_plan::{Listener, Surface};
use std::sync::Arc;
use tower_service::Service;

pub(crate) struct Site {
    gate: Gate,
    adapter: Adapter,
}

enum Adapter {
    Mcp(McpSite),
    Rest(RestSite),
    Routed(Router),
}

impl Site {
    pub fn new(
        listener: &Listener,
        runner: &Runner,
        endpoints: &Arc<Endpoints>,
        vitals: &Arc<Vitals>,
        sessions: &Arc<Sessions>,
    ) -> Self {
        let adapter = match &listener.surface {
            Surface::Mcp(surface) => Adapter::Mcp(McpSite::new(surface, runner, endpoints, sessions.clone())),
            Surface::Rest(surface) => Adapter::Rest(RestSite::new(surface, listener.guard.as_ref(), runner.clone())),
            Surface::Skill(skills) => Adapter::Routed(crate::skill::router(skills, endpoints.clone())),
            Surface::Control(control) => Adapter::Routed(control::router(control, vitals.clone(), runner)),
        };
        Self { gate: Gate::new(listener.guard.as_ref(), &runner.engine), adapter }
    }

    pub async fn answer(&self, request: Request) -> Response {
        let (mut head, body) = request.into_parts();
        if let Some(reply) = self.gate.intercept(&mut head).await {
            return reply;
        }
        let answered = match &self.adapter {
            Adapter::Mcp(mcp) => Box::pin(mcp.answer(head, body)).await,
            Adapter::Rest(rest) => rest.answer(head, body).await,
            Adapter::Routed(router) => Ok(router.clone().call(Request::from_parts(head, body)).await.into_response()),
        };
        answered.unwrap_or_else(Problem::into_response)
    }
}
