//! What we ask of the authorization server.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use naftiko_engine::{HttpRequest, RequestPurpose, Transport};
use naftiko_template::Secret;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::Url;

use super::Refusal;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_REPLY_BYTES: usize = 1 << 20;

pub struct Issuer {
    name: String,
    transport: Arc<dyn Transport>,
    introspection_endpoint: OnceCell<Url>,
}

impl Issuer {
    pub fn new(name: String, transport: Arc<dyn Transport>) -> Self {
        Self { name, transport, introspection_endpoint: OnceCell::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_named(&self, name: &str) -> bool {
        name.trim_end_matches('/') == self.name.trim_end_matches('/')
    }

    pub async fn key_set(&self) -> Result<Value, Refusal> {
        let fetch = async { self.read_json(get(self.discover("jwks_uri").await?)).await };
        fetch.await.map_err(|cause| self.unavailable("its keys", &cause))
    }

    /// The claims of an active token (RFC 7662). Nothing is cached, so a revocation counts at once.
    pub async fn introspect(&self, token: &str, client: Option<&(Secret, Secret)>) -> Result<Value, Refusal> {
        let ask = async {
            let endpoint = self.introspection_endpoint.get_or_try_init(|| self.discover("introspection_endpoint"));
            let mut request = get(endpoint.await?.clone());
            request.method = Method::POST;
            request.body = format!("token={}&token_type_hint=access_token", form_encoded(token)).into();
            request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
            if let Some((id, secret)) = client {
                let pair = format!("{}:{}", form_encoded(id.reveal()), form_encoded(secret.reveal()));
                let basic = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair)));
                request.headers.extend(basic.map(|basic| (AUTHORIZATION, basic)));
            }
            self.read_json(request).await
        };
        let claims = ask.await.map_err(|cause| self.unavailable("introspection", &cause))?;
        if claims["active"] == true { Ok(claims) } else { Err(Refusal::Invalid("The token is not active")) }
    }

    /// Finds an endpoint in the issuer's metadata, at RFC 8414's place or OpenID Connect's.
    async fn discover(&self, endpoint: &str) -> Result<Url, String> {
        let base = Url::parse(&self.name).map_err(|error| format!("it is not a URL: {error}"))?;
        let path = base.path().trim_end_matches('/');
        let mut places = vec![
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("{path}/.well-known/oauth-authorization-server"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut cause = String::new();
        for place in places {
            let mut url = base.clone();
            url.set_path(&place);
            cause = match self.read_json(get(url)).await {
                Err(cause) => format!("{place}: {cause}"),
                Ok(found) if !found["issuer"].as_str().is_some_and(|name| self.is_named(name)) => {
                    format!("its metadata names the issuer {}", found["issuer"])
                }
                Ok(found) => match found[endpoint].as_str().and_then(|url| Url::parse(url).ok()) {
                    Some(url) if url.scheme() == "https" || base.scheme() == "http" => return Ok(url),
                    Some(_) => format!("its `{endpoint}` is not HTTPS"),
                    None => format!("its metadata has no `{endpoint}`"),
                },
            };
        }
        Err(cause)
    }

    /// An error never quotes the reply, which may repeat a token or our client secret.
    async fn read_json(&self, request: HttpRequest) -> Result<Value, String> {
        let reply = tokio::time::timeout(TIMEOUT, self.transport.send(request, MAX_REPLY_BYTES)).await;
        let reply = reply.map_err(|_| format!("no reply within {TIMEOUT:?}"))?.map_err(|error| error.to_string())?;
        if !reply.status.is_success() {
            return Err(format!("it answered {}", reply.status));
        }
        serde_json::from_slice(&reply.body).map_err(|_| "its reply is not JSON".to_owned())
    }

    fn unavailable(&self, what: &str, cause: &str) -> Refusal {
        tracing::warn!("cannot ask {} for {what}: {cause}; check the adapter's `authentication`", self.name);
        Refusal::IssuerUnavailable
    }
}

fn get(url: Url) -> HttpRequest {
    let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
    HttpRequest {
        operation: "oauth".into(),
        method: Method::GET,
        url,
        headers,
        body: Default::default(),
        purpose: RequestPurpose::First,
    }
}

fn form_encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
