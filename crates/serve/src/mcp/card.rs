//! `GET /server-card`, which tells clients and registries how to connect.

use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, HOST, IF_NONE_MATCH};
use http::request::Parts;
use http::{Method, StatusCode};
use naftiko_plan::{Card, Guard, Listener, Placement, Surface};
use rmcp::model::ProtocolVersion;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

pub(crate) struct CardRoute {
    card: Arc<Card>,
    prefix: Arc<str>,
    guard: Option<Guard>,
    public_url: Option<String>,
}

impl CardRoute {
    pub fn new(listener: &Listener, public_url: Option<&Url>) -> Option<Self> {
        let Surface::Mcp(surface) = &listener.surface else { return None };
        let public_url = public_url.map(|url| url.as_str().trim_end_matches('/').to_owned());
        Some(CardRoute {
            card: surface.card.clone()?,
            prefix: listener.mount.path.clone(),
            guard: listener.guard.clone(),
            public_url,
        })
    }

    pub fn is_guarded(&self) -> bool {
        self.card.is_guarded
    }

    pub fn is_asked_for(&self, head: &Parts) -> bool {
        matches!(head.method, Method::GET | Method::HEAD)
            && matches!(head.uri.path().strip_prefix(&*self.prefix), Some("/server-card" | "/mcp/server-card"))
    }

    pub fn answer(&self, head: &Parts) -> Response {
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let origin = self.public_url.clone().unwrap_or_else(|| format!("http://{}", header(HOST)));
        let path = if self.prefix.is_empty() { "/mcp" } else { &self.prefix };
        let url = self.card.url.as_deref().map_or_else(|| origin + path, str::to_owned);
        let mut document = self.card.document.clone();
        document.insert("remotes".to_owned(), json!([self.remote(&url)]));
        let text = Value::from(document).to_string();
        let tag = format!("\"{}\"", hex::encode(&Sha256::digest(&text)[..16]));
        let is_known = header(IF_NONE_MATCH).contains(&tag);
        let control = if self.is_guarded() { "private, max-age=3600" } else { "public, max-age=3600" };
        let headers =
            [(CONTENT_TYPE, "application/mcp-server-card+json"), (CACHE_CONTROL, control), (ETAG, tag.as_str())];
        if is_known { (StatusCode::NOT_MODIFIED, headers).into_response() } else { (headers, text).into_response() }
    }

    /// It says where a credential goes, and never what it is. OAuth has metadata of its own.
    fn remote(&self, url: &str) -> Value {
        let versions = ProtocolVersion::KNOWN_VERSIONS;
        let mut remote = json!({"type": "streamable-http", "url": url, "supportedProtocolVersions": versions});
        let variable = |name: &str| json!({name: {"isRequired": true, "isSecret": true}});
        let (header, value, name) = match &self.guard {
            None | Some(Guard::OAuth { .. }) => return remote,
            Some(Guard::ApiKey { name, placement: Placement::Query, .. }) => {
                remote["url"] = format!("{url}{}{name}={{key}}", if url.contains('?') { '&' } else { '?' }).into();
                remote["variables"] = variable("key");
                return remote;
            }
            Some(Guard::ApiKey { name, .. }) => (name.as_str(), "{key}", "key"),
            Some(Guard::Bearer(_)) => ("Authorization", "Bearer {token}", "token"),
            Some(Guard::Basic { .. }) => ("Authorization", "Basic {credentials}", "credentials"),
        };
        remote["headers"] = json!([{"name": header, "isRequired": true, "isSecret": true, "value": value, "variables": variable(name)}]);
        remote
    }
}
