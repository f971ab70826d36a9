//! What one listener serves from one catalogue: a guard in front of an adapter.

use crate::Endpoints;
use crate::control::{self, Vitals};
use crate::guard::Gate;
use crate::lifecycle::Runner;
use crate::mcp::{CardRoute, McpSite, Sessions};
use crate::problem::Problem;
use crate::refusals::{Sender, TurnedAway, Unreadable};
use crate::rest::RestSite;
use crate::trust;
use axum::Router;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use naftiko_engine::Engine;
use naftiko_plan::{Listener, Mount, Surface, Trust};
use std::net::IpAddr;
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
    trust: Option<Trust>,
    adapter: Adapter,
    /// Its adapter's type, as logs give it.
    via: &'static str,
    pub engine: Arc<Engine>,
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
            trust: listener.trust.clone(),
            adapter,
            via: crate::server::kind_of(listener).name(),
            engine: runner.engine.clone(),
            mount: listener.mount.clone(),
            slots: listener.max_requests.map(|most| Semaphore::new(most as usize)),
            card: CardRoute::new(listener, runner.lifecycle.settings.public_url.as_ref()),
        }
    }

    pub fn takes_tokens(&self) -> bool {
        matches!(self.gate, Gate::OAuth(_))
    }

    pub async fn answer(&self, request: Request, peer: Option<IpAddr>) -> Response {
        let (mut head, body) = request.into_parts();
        if let Some(Err(problem)) = self.trust.as_ref().map(|trust| trust::check_peer(trust, peer)) {
            return Box::pin(self.turning_away(&head, peer).for_origin(problem)).await;
        }
        let card = self.card.as_ref().filter(|card| card.is_asked_for(&head));
        if card.is_none_or(CardRoute::is_guarded)
            && let Some(reply) = self.gate.intercept(&mut head).await
        {
            return Box::pin(self.turning_away(&head, peer).by_guard(reply)).await;
        }
        self.trust.iter().for_each(|trust| trust::name_agent(trust, &mut head));
        if let Some(card) = card {
            return card.answer(&head);
        }
        let Ok(_slot) = self.slots.as_ref().map(Semaphore::try_acquire).transpose() else {
            let problem = Problem::busy("as many requests are in progress as `maxRequestsInProgress` allows");
            return Box::pin(self.turning_away(&head, peer).with(problem)).await;
        };
        if !self.mount.path.is_empty() {
            self.leave_mount(&mut head);
        }
        if let Some(limit) = &self.rate_limit {
            head.extensions.insert(limit.clone());
        }
        let sender = Sender::of(&head.headers, &head.extensions, peer);
        let answered = match &self.adapter {
            Adapter::Mcp(mcp) => Box::pin(mcp.answer(head, body)).await,
            Adapter::Rest(rest) => rest.answer(head, body).await,
            Adapter::Routed(router) => Ok(router.clone().call(Request::from_parts(head, body)).await.into_response()),
        };
        let turned_away = || TurnedAway { engine: &self.engine, sender, via: Some(self.via), operation: None };
        let mut response = match answered {
            Ok(reply) if reply.extensions().get::<Unreadable>().is_some() => {
                Box::pin(turned_away().for_format(reply)).await
            }
            Ok(reply) => reply,
            Err(problem) => Box::pin(turned_away().with(problem)).await,
        };
        self.gate.add_challenge(&mut response);
        response
    }

    fn turning_away(&self, head: &http::request::Parts, peer: Option<IpAddr>) -> TurnedAway<'_> {
        let operation = match &self.adapter {
            Adapter::Rest(rest) => rest.operation_for(&head.method, head.uri.path()),
            Adapter::Mcp(_) | Adapter::Routed(_) => None,
        };
        let sender = Sender::of(&head.headers, &head.extensions, peer);
        TurnedAway { engine: &self.engine, sender, via: Some(self.via), operation }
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
