//! OAuth 2.1 as a resource server: checks callers' access tokens and tells them where to get one.

mod issuer;
mod keys;

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use naftiko_engine::{Caller, Transport};
use naftiko_plan::{OAuthGuard, TokenValidation};
use naftiko_template::Secret;
use serde_json::{Value, json};

use self::issuer::Issuer;
use self::keys::Keys;
use crate::guard::take_authorization;

pub(crate) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub(crate) struct ResourceServer {
    settings: OAuthGuard,
    /// Our id and secret, for introspection.
    client: Option<(Secret, Secret)>,
    issuer: Issuer,
    keys: Keys,
}

enum Refusal {
    NoToken,
    Invalid(&'static str),
    MissingScope,
    /// The token may be good, so the caller should keep it. The cause has been logged.
    IssuerUnavailable,
}

impl ResourceServer {
    /// Sends nothing: the issuer is first asked when a token arrives, so it need not start before we do.
    pub fn new(settings: OAuthGuard, client: Option<(Secret, Secret)>, transport: Arc<dyn Transport>) -> Self {
        Self { issuer: Issuer::new(settings.issuer.clone(), transport), keys: Keys::default(), settings, client }
    }

    /// The reply to send in place of serving the request, if there is one.
    pub async fn intercept(&self, request: &mut Parts) -> Option<Response> {
        if let Some(metadata) = self.metadata(request.uri.path()) {
            return Some(metadata);
        }
        let token = take_authorization(&mut request.headers, "Bearer");
        match self.admit(token.as_deref()).await {
            Ok(caller) => {
                request.extensions.insert(Arc::new(caller));
                None
            }
            Err(refusal) => Some(self.refuse(&refusal)),
        }
    }

    async fn admit(&self, token: Option<&str>) -> Result<Caller, Refusal> {
        let token = token.ok_or(Refusal::NoToken)?;
        let claims = match self.settings.validation {
            TokenValidation::Introspection => self.issuer.introspect(token, self.client.as_ref()).await?,
            TokenValidation::Jwks => self.keys.verify(token, &self.issuer).await?,
        };
        self.check_claims(&claims)?;
        let name = ["sub", "client_id"].iter().find_map(|name| claims[name].as_str()).unwrap_or_default().to_owned();
        let claims = if let Value::Object(claims) = claims { claims } else { Default::default() };
        Ok(Caller { name, claims, token: Some(Secret::new(token)) })
    }

    fn check_claims(&self, claims: &Value) -> Result<(), Refusal> {
        let now = jsonwebtoken::get_current_timestamp() as f64;
        // An issuer that has just called a token active need not repeat its own name or the token's end.
        let introspected = self.settings.validation == TokenValidation::Introspection;
        let vouched_for = |name| introspected && claims.get(name).is_none();
        let demand = |holds: bool, otherwise| if holds { Ok(()) } else { Err(Refusal::Invalid(otherwise)) };
        let ours = claims["iss"].as_str().is_some_and(|name| self.issuer.is_named(name));
        demand(ours || vouched_for("iss"), "The token is from another issuer")?;
        demand(claims["exp"].is_number() || vouched_for("exp"), "The token has no expiry")?;
        demand(claims["exp"].as_f64().is_none_or(|end| now < end), "The token has expired")?;
        let started = claims.get("nbf").is_none_or(|start| start.as_f64().is_some_and(|start| start <= now));
        demand(started, "The token is not valid yet")?;
        let audience = match &claims["aud"] {
            Value::Array(all) => all.as_slice(),
            one => std::slice::from_ref(one),
        };
        let wanted = self.settings.audience.trim_end_matches('/');
        let for_us = audience.iter().filter_map(Value::as_str).any(|name| name.trim_end_matches('/') == wanted);
        demand(for_us, "The token is for another audience")?;
        demand(claims.get("cnf").is_none(), "The token is bound to a key, and only bearer tokens are accepted")?;
        // Entra ID and Okta say `scp`.
        let granted: Vec<&str> = match claims.get("scope").unwrap_or(&claims["scp"]) {
            Value::Array(all) => all.iter().filter_map(Value::as_str).collect(),
            text => text.as_str().unwrap_or_default().split(' ').collect(),
        };
        let has_all = self.settings.scopes.iter().all(|scope| granted.contains(&scope.as_str()));
        if has_all { Ok(()) } else { Err(Refusal::MissingScope) }
    }

    /// The protected-resource metadata of RFC 9728, if `path` asks for it. It is open to all.
    fn metadata(&self, path: &str) -> Option<Response> {
        // Clients derive the path from the URL that they use, which a proxy may have made another than `resource`.
        path.strip_prefix(METADATA_PATH).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        let OAuthGuard { resource, scopes, .. } = &self.settings;
        let mut metadata = json!({
            "resource": resource,
            "authorization_servers": [self.issuer.name()],
            "bearer_methods_supported": ["header"],
        });
        if !scopes.is_empty() {
            metadata["scopes_supported"] = json!(scopes);
        }
        Some(Json(metadata).into_response())
    }

    fn refuse(&self, refusal: &Refusal) -> Response {
        let (status, error, description) = match refusal {
            Refusal::NoToken => (StatusCode::UNAUTHORIZED, None, "Send an access token as `Authorization: Bearer`"),
            Refusal::Invalid(cause) => (StatusCode::UNAUTHORIZED, Some("invalid_token"), *cause),
            Refusal::MissingScope => (StatusCode::FORBIDDEN, Some("insufficient_scope"), "The token lacks a scope"),
            Refusal::IssuerUnavailable => {
                let description = "The authorization server cannot be asked about the token. Try again";
                let body = json!({"error": "temporarily_unavailable", "error_description": description});
                return (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "2")], Json(body)).into_response();
            }
        };
        let parameters = [
            ("error", error.map(str::to_owned)),
            ("error_description", error.map(|_| description.to_owned())),
            ("scope", Some(self.settings.scopes.join(" ")).filter(|scopes| !scopes.is_empty())),
            ("resource_metadata", self.metadata_url()),
        ];
        let quoted = |value: String| value.replace('\\', "\\\\").replace('"', "\\\"");
        let parameters =
            parameters.into_iter().filter_map(|(name, value)| Some(format!("{name}=\"{}\"", quoted(value?))));
        let challenge = HeaderValue::try_from(format!("Bearer {}", parameters.collect::<Vec<_>>().join(", ")))
            .unwrap_or(HeaderValue::from_static("Bearer"));
        let body = json!({"error": error.unwrap_or("unauthorized"), "error_description": description});
        (status, [(WWW_AUTHENTICATE, challenge)], Json(body)).into_response()
    }

    fn metadata_url(&self) -> Option<String> {
        let mut url = url::Url::parse(&self.settings.resource).ok().filter(|url| url.has_host())?;
        url.set_path(&format!("{METADATA_PATH}{}", url.path().trim_end_matches('/')));
        Some(url.into())
    }
}
