//! The connector for HTTP upstreams: builds a request from its arguments, and gets it answered.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod page_marks;
mod paginate;
mod request;
mod stack;

use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use bytes::Bytes;
use naftiko_engine::throttle::Limiter;
use naftiko_engine::{
    CallError, Connector, HttpReply, HttpRequest, Invocation, Media, Outcome, Payload, Reply, Transport,
    TransportError, mask_body,
};
use naftiko_plan::{AllowedHosts, Callee, Catalogue, Credential, HttpTemplate, OperationKind, Table, Upstream};
use naftiko_template::Secret;
use url::{ParseError, Url};

use self::stack::UpstreamState;

#[derive(Clone, Default)]
pub struct Settings {
    /// The hosts that a redirect may lead to.
    pub allowed_hosts: AllowedHosts,
}

/// Serves the HTTP upstreams of one catalogue. Their tokens and limiters are made on first use.
pub struct Http {
    settings: Settings,
    upstreams: Table<Upstream, OnceLock<Box<UpstreamState>>>,
    /// Parsing a host costs more than all the rest of a URL, so each is parsed once.
    origins: Table<Upstream, OnceLock<Result<Url, ParseError>>>,
    limiters: Table<Callee, OnceLock<Option<Arc<Limiter>>>>,
}

/// Stands between the request stack and the transport that the stack has picked.
#[async_trait]
pub trait Through: Sync {
    async fn send(
        &self,
        transport: &Arc<dyn Transport>,
        request: HttpRequest,
        max_reply_bytes: usize,
    ) -> Result<HttpReply, TransportError>;
}

/// One invocation, with what this crate makes of it.
struct Exchange<'e> {
    http: &'e Http,
    invocation: &'e Invocation<'e>,
    template: &'e HttpTemplate,
    credential: Option<Credential<&'e Secret>>,
    through: Option<&'e dyn Through>,
}

impl Http {
    pub fn new(catalogue: &Catalogue, settings: Settings) -> Self {
        let tables = &catalogue.tables;
        Http {
            settings,
            upstreams: tables.upstreams.map(|_| OnceLock::new()),
            origins: tables.upstreams.map(|_| OnceLock::new()),
            limiters: tables.callees.map(|_| OnceLock::new()),
        }
    }

    /// For a protocol that HTTP carries: a POST of `json` to the upstream's `endpoint`, with the file's headers.
    pub fn request(&self, invocation: &Invocation<'_>, json: Bytes) -> Result<HttpRequest, CallError> {
        let mut request = request::build(&self.exchange(invocation)?, invocation.arguments)?;
        request.headers.remove(http::header::CONTENT_LENGTH);
        request.headers.entry(http::header::CONTENT_TYPE).or_insert(http::HeaderValue::from_static("application/json"));
        Ok(HttpRequest { body: json, ..request })
    }

    /// Sends such a request through the request stack. The reply may have any status.
    pub async fn send(&self, invocation: &Invocation<'_>, request: HttpRequest) -> Result<HttpReply, CallError> {
        self.exchange(invocation)?.send(request).await
    }

    /// As `send`, for a connector that reads replies as they come: each attempt leaves by way of `through`.
    pub async fn send_through(
        &self,
        invocation: &Invocation<'_>,
        mut request: HttpRequest,
        through: &dyn Through,
    ) -> Result<HttpReply, CallError> {
        let exchange = Exchange { through: Some(through), ..self.exchange(invocation)? };
        // The connector may have changed the URL.
        request::url::add_key(&mut request.url, &exchange);
        exchange.send(request).await
    }

    fn exchange<'e>(&'e self, invocation: &'e Invocation<'e>) -> Result<Exchange<'e>, CallError> {
        let Callee { name, request, .. } = invocation.callee;
        let template =
            request.over_http().ok_or_else(|| CallError::internal(format!("`{name}` is no HTTP operation")))?;
        Ok(Exchange { http: self, invocation, template, credential: invocation.credential(), through: None })
    }
}

#[async_trait]
impl Connector for Http {
    fn protocol(&self) -> &'static str {
        "http"
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let exchange = self.exchange(invocation)?;
        let template = exchange.template;
        // All but one plain request is boxed, which keeps the common future small.
        if let Some(trusted) = &template.trusted_headers {
            return Box::pin(exchange.forward(trusted)).await;
        }
        let request = request::build(&exchange, invocation.arguments)?;
        match &template.paginate {
            Some(rule) => Box::pin(exchange.all_pages(request, rule)).await,
            None if invocation.operation.kind == OperationKind::Resource => {
                Box::pin(exchange.send_for_resource(request)).await
            }
            None => Reply::of_bytes(invocation.callee_id, exchange.send(request).await?),
        }
    }
}

impl Exchange<'_> {
    /// `namespace.operation`, for errors.
    fn name(&self) -> &Arc<str> {
        &self.invocation.callee.name
    }

    /// An MCP resource may take from the reply how long it can be cached.
    async fn send_for_resource(&self, request: HttpRequest) -> Result<Reply, CallError> {
        let mut reply = Reply::of_bytes(self.invocation.callee_id, self.send(request).await?)?;
        let headers = reply
            .headers
            .iter()
            .filter(|(name, _)| matches!(name.as_str(), "cache-control" | "expires" | "date" | "age"));
        reply.outcome.forwarded_headers =
            Some(Box::new(headers.map(|(name, value)| (name.clone(), value.clone())).collect()));
        Ok(reply)
    }

    /// The upstream's answer goes back as it is, whatever its status.
    async fn forward(&self, trusted: &[http::HeaderName]) -> Result<Reply, CallError> {
        let Invocation { call, operation, engine, .. } = self.invocation;
        let not_a_request =
            || CallError::bad_arguments(format!("`{}` forwards HTTP requests, and cannot be called", operation.name));
        let reply = self
            .send(request::forward::build(self, call.forwarded.as_ref().ok_or_else(not_a_request)?, trusted)?)
            .await?;
        let (failed, media_type) = (reply.is_error(), reply.content_type().unwrap_or_default().to_owned());
        let bytes = if failed { mask_body(reply.body, engine.secrets().redactor()) } else { reply.body };
        let forwarded_headers =
            Some(Box::new(request::forward::reply_headers(&reply.headers, &self.template.trusted_reply_headers)));
        let payload = Payload::Binary(Media { media_type, bytes });
        Ok(Outcome { status: reply.status, payload, failed, forwarded_headers, ..Outcome::default() }.into())
    }
}
