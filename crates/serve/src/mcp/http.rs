//! MCP over streamable HTTP: paths, sessions and leniency, in front of rmcp's service.

use super::compact;
use super::direct::PlainCall;
use super::handler::{Handler, JsonOnly, list_changes};
use super::sessions::{Session, Sessions};
use super::splice::Splice;
use super::view::View;
use crate::lifecycle::{Lifecycle, Runner};
use crate::problem::Problem;
use crate::refusals::Unreadable;
use crate::{Endpoints, body, pattern};
use axum::body::Body;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::header::{ACCEPT, ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderName, HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use naftiko_engine::Caller;
use naftiko_plan::{McpSurface, McpView};
use rmcp::ServerHandler;
use rmcp::model::{CancelledNotification, JsonRpcNotification, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
/// Clients from 2026-07-28 on send it.
const METHOD: HeaderName = HeaderName::from_static("mcp-method");

pub(crate) struct McpSite {
    all: Mount,
    by_namespace: HashMap<Arc<str>, Mount>,
    sessions: Arc<Sessions>,
    lifecycle: Arc<Lifecycle>,
    has_rules: bool,
}

struct Mount {
    handler: Handler,
    service: StreamableHttpService<Handler, NeverSessionManager>,
}

impl Mount {
    fn new(offer: &McpView, runner: &Runner, endpoints: &Arc<Endpoints>) -> Self {
        let handler = Handler::new(View::new(offer, runner, endpoints));
        // The listener has checked Host, Origin and the body's size by then.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX);
        let shared = handler.clone();
        Self { handler, service: StreamableHttpService::new(move || Ok(shared.clone()), Arc::default(), config) }
    }
}

#[derive(serde::Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    method: Cow<'a, str>,
}

fn caller_name(head: &Parts) -> Option<&str> {
    head.extensions.get::<Arc<Caller>>().map(|caller| caller.name.as_str())
}

impl McpSite {
    pub fn new(surface: &McpSurface, runner: &Runner, endpoints: &Arc<Endpoints>, sessions: Arc<Sessions>) -> Self {
        let mount = |offer| Mount::new(offer, runner, endpoints);
        let by_namespace = surface.by_namespace.iter().map(|(name, offer)| (name.clone(), mount(offer))).collect();
        Self {
            all: mount(&surface.all),
            by_namespace,
            sessions,
            lifecycle: runner.lifecycle.clone(),
            has_rules: surface.all.has_rules(),
        }
    }

    pub async fn answer(&self, head: Parts, body: Body) -> Result<Response, Problem> {
        let mount = self.mount(head.uri.path())?;
        compact::asked_in(&head.uri).map_err(Problem::bad_request)?;
        let stateless = self.lifecycle.settings.stateless;
        let id = head.headers.get(SESSION_ID).filter(|_| !stateless).and_then(|id| id.to_str().ok());
        let gone = || Problem::not_found("this MCP session has ended; send `initialize` to start another");
        let session = id.map(|id| self.sessions.find(id, caller_name(&head)).ok_or_else(gone)).transpose();
        if head.method == Method::POST {
            return self.post(mount, session, head, body).await;
        }
        match (&head.method, id, session?) {
            (&Method::GET, _, Some(session)) if body::accepts_events(&head.headers) => Ok(self.changes(mount, session)),
            (&Method::DELETE, Some(id), _) => {
                self.sessions.close(id);
                Ok(StatusCode::OK.into_response())
            }
            _ => Err(Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this is an MCP endpoint; POST a JSON-RPC message to it",
            )
            .with_header(ALLOW, HeaderValue::from_static("POST"))),
        }
    }

    fn mount(&self, path: &str) -> Result<&Mount, Problem> {
        let mount = match path.trim_end_matches('/') {
            "" | "/mcp" => Some(&self.all),
            other => {
                other.strip_prefix("/mcp/").and_then(pattern::decode).and_then(|name| self.by_namespace.get(&*name))
            }
        };
        mount.ok_or_else(|| Problem::not_found("MCP is served at /mcp, and for one adapter at /mcp/{namespace}"))
    }

    async fn post(
        &self,
        mount: &Mount,
        session: Result<Option<Arc<Session>>, Problem>,
        mut head: Parts,
        body: Body,
    ) -> Result<Response, Problem> {
        let settings = &self.lifecycle.settings;
        let text = body::json_text(body::read(body, &settings.limits).await?, &settings.limits)?;
        let peeked;
        let method = match head.headers.get(METHOD) {
            Some(method) => method.to_str().unwrap_or_default(),
            None => {
                peeked = serde_json::from_slice::<Envelope>(&text).map(|envelope| envelope.method).unwrap_or_default();
                &*peeked
            }
        };
        let (calls_tool, opens_session) = (method == "tools/call", method == "initialize" && !settings.stateless);
        if self.has_rules
            && let Some(denial) = Box::pin(mount.handler.0.load_full().deny_over_http(method, &head, &text)).await
        {
            return Ok(denial);
        }
        if !opens_session && let Some(session) = session? {
            if method == "notifications/cancelled" {
                let message = serde_json::from_slice::<JsonRpcNotification<CancelledNotification>>(&text).ok();
                message.and_then(|message| message.notification.params.request_id).inspect(|id| session.cancel(id));
            }
            head.extensions.insert(session.clone());
            if let Some(conversations) = &session.conversations {
                if method.is_empty() {
                    if let Some(accepted) = conversations.deliver(&text) {
                        return Ok(accepted);
                    }
                } else if let Some(request) = mount.handler.0.load().request_that_asks(method, &head, &text) {
                    return Ok(conversations.begin(&session, &mount.handler, request, head));
                }
            }
        }
        if !body::accepts_events(&head.headers) {
            head.extensions.insert(JsonOnly);
        }
        if calls_tool && let Some(call) = PlainCall::recognise(&mount.handler, &head, &text) {
            return Ok(Box::pin(call.answer(&mount.handler, head)).await);
        }
        let is_unreadable = method.is_empty();
        // rmcp insists on these two, which the Java engine's clients need not send.
        head.headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let owner = caller_name(&head).filter(|_| opens_session).map(str::to_owned);
        let splice = calls_tool.then(Splice::default);
        if let Some(splice) = &splice {
            head.extensions.insert(splice.clone());
        }
        let mut response =
            Box::pin(mount.service.handle(Request::from_parts(head, Full::new(text.clone())))).await.map(Body::new);
        // A stream of events begins before its result is known.
        let is_stream = || response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind != "application/json");
        if let Some(splice) = splice.filter(|splice| splice.is_used() || is_stream()) {
            response = response.map(|body| splice.fill_frames(body));
        }
        if is_unreadable && response.status().is_client_error() {
            response.extensions_mut().insert(Unreadable);
        }
        if opens_session && response.status().is_success() {
            let id = self.sessions.open(&text, owner, settings.limits.sessions)?;
            response.headers_mut().extend(id.parse().ok().map(|id: HeaderValue| (SESSION_ID, id)));
        }
        Ok(response)
    }

    /// The stream on which a session hears of reloads.
    fn changes(&self, mount: &Mount, session: Arc<Session>) -> Response {
        let capabilities = mount.handler.get_info().capabilities;
        let (replaced, draining) = (session.open_stream(), self.lifecycle.draining.clone());
        let reloads = stream::unfold(self.lifecycle.reloaded.subscribe(), async |mut reloaded| {
            reloaded.changed().await.ok().map(|()| ((), reloaded))
        });
        let events = reloads
            .flat_map(move |()| stream::iter(list_changes(&capabilities)))
            .map(|change| Event::default().json_data(ServerJsonRpcMessage::notification(change)))
            .take_until(async move {
                // While this is held, the session does not count as abandoned.
                let _session = session;
                replaced.run_until_cancelled(draining.cancelled()).await
            });
        Sse::new(events).keep_alive(KeepAlive::default()).into_response()
    }
}
