//! What one listener serves from one catalogue: a guard in front of an adapter.

use crate::Endpoints;
use crate::control::{self, Vitals};
use crate::guard::Gate;
use crate::lifecycle::Runner;
use crate::mcp::{CardRoute, McpSite, Sessions};
use crate::problem::Problem;
use crate::rest::RestSite;
use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use naftiko_plan::{Listener, Mount, Surface};
use std::sync::Arc;
use tokio::sync::Semaphore;
use tower_service::Service;

pub(crate) struct Site {
    pub mount: Mount,
    /// `maxRequestsInProgress`
    slots: Option<Semaphore>,
    card: Option<CardRoute>,
    gate: Gate,
    rate_limit: Option<Arc<naftiko_engine::RateLimit>>,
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
        Self {
            gate: Gate::new(listener, &runner.engine),
            rate_limit: runner.lifecycle.rate_limits.of(listener),
            adapter,
            mount: listener.mount.clone(),
            slots: listener.max_requests.map(|most| Semaphore::new(most as usize)),
            card: CardRoute::new(listener, runner.lifecycle.settings.public_url.as_ref()),
        }
    }

    pub fn takes_tokens(&self) -> bool {
        matches!(self.gate, Gate::OAuth(_))
    }

    pub async fn answer(&self, request: Request) -> Response {
        let (mut head, body) = request.into_parts();
        let card = self.card.as_ref().filter(|card| card.is_asked_for(&head));
        if card.is_none_or(CardRoute::is_guarded)
            && let Some(reply) = self.gate.intercept(&mut head).await
        {
            return reply;
        }
        if let Some(card) = card {
            return card.answer(&head);
        }
        let Ok(_slot) = self.slots.as_ref().map(Semaphore::try_acquire).transpose() else {
            return Problem::busy("as many requests are in progress as `maxRequestsInProgress` allows").into_response();
        };
        if !self.mount.path.is_empty() {
            self.leave_mount(&mut head);
        }
        if let Some(limit) = &self.rate_limit {
            head.extensions.insert(limit.clone());
        }
        let answered = match &self.adapter {
            Adapter::Mcp(mcp) => Box::pin(mcp.answer(head, body)).await,
            Adapter::Rest(rest) => rest.answer(head, body).await,
            Adapter::Routed(router) => Ok(router.clone().call(Request::from_parts(head, body)).await.into_response()),
        };
        let mut response = answered.unwrap_or_else(Problem::into_response);
        self.gate.add_challenge(&mut response);
        response
    }

    /// Routes have the mount in their paths. MCP's own paths are found under it.
    fn leave_mount(&self, head: &mut http::request::Parts) {
        let Some(rest) = self.mount.within(head.uri.path()).filter(|_| matches!(self.adapter, Adapter::Mcp(_))) else {
            return;
        };
        let query = head.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        if let Ok(uri) = format!("/{}{query}", rest.trim_start_matches('/')).parse() {
            head.uri = uri;
        }
    }
}
