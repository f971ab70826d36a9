//! OAuth 2.1 as a resource server: checks callers' access tokens and tells them where to get one.

mod claims;
mod issuer;
mod keys;

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{HeaderValue, StatusCode};
use naftiko_engine::{Caller, Transport};
use naftiko_plan::{OAuthGuard, TokenValidation, holds_scope};
use naftiko_template::Secret;
use serde_json::{Value, json};

use self::issuer::Issuer;
use self::keys::Keys;
use crate::denial::Lack;
use crate::guard::take_authorization;

pub(crate) const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub(crate) struct ResourceServer {
    settings: OAuthGuard,
    /// Whether every caller needs all of the scopes.
    demands_scopes: bool,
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
    pub fn new(
        settings: OAuthGuard,
        demands_scopes: bool,
        client: Option<(Secret, Secret)>,
        transport: Arc<dyn Transport>,
    ) -> Self {
        Self {
            issuer: Issuer::new(settings.issuer.clone(), transport),
            keys: Keys::default(),
            settings,
            demands_scopes,
            client,
        }
    }

    /// The reply to send in place of serving the request, if there is one.
    pub async fn intercept(&self, request: &mut Parts) -> Option<Response> {
        if let Some(metadata) = self.metadata(request.uri.path()) {
            return Some(metadata);
        }
        let token = take_authorization(&mut request.headers, "Bearer");
        match self.admit(token.as_deref()).await {
            Ok(caller) => {
                let lacks = |scope: &String| !holds_scope(&caller.claims, scope);
                let is_short = self.demands_scopes && self.settings.scopes.iter().any(lacks);
                // Also for a refusal, so that its record says who it was.
                request.extensions.insert(Arc::new(caller));
                is_short.then(|| self.refuse(&Refusal::MissingScope))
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
        let challenge = self.challenge(error, description, &self.settings.scopes);
        let body = json!({"error": error.unwrap_or("unauthorized"), "error_description": description});
        (status, [(WWW_AUTHENTICATE, challenge)], Json(body)).into_response()
    }

    /// The challenge for a caller whom a rule has refused.
    pub fn ask_for(&self, Lack { scopes, keeping }: &Lack) -> HeaderValue {
        let is_kept = |scope: &&String| {
            self.demands_scopes || keeping.as_ref().is_some_and(|caller| holds_scope(&caller.claims, scope))
        };
        let kept = self.settings.scopes.iter().filter(is_kept).filter(|it| !scopes.is_empty() && !scopes.contains(it));
        let description = if scopes.is_empty() { "The token lacks a claim" } else { "The token lacks a scope" };
        self.challenge(Some("insufficient_scope"), description, &kept.chain(scopes).cloned().collect::<Vec<_>>())
    }

    fn challenge(&self, error: Option<&str>, description: &str, scopes: &[String]) -> HeaderValue {
        let parameters = [
            ("error", error.map(str::to_owned)),
            ("error_description", error.map(|_| description.to_owned())),
            ("scope", Some(scopes.join(" ")).filter(|scopes| !scopes.is_empty())),
            ("resource_metadata", self.metadata_url()),
        ];
        let quoted = |value: String| value.replace('\\', "\\\\").replace('"', "\\\"");
        let parameters =
            parameters.into_iter().filter_map(|(name, value)| Some(format!("{name}=\"{}\"", quoted(value?))));
        HeaderValue::try_from(format!("Bearer {}", parameters.collect::<Vec<_>>().join(", ")))
            .unwrap_or(HeaderValue::from_static("Bearer"))
    }

    fn metadata_url(&self) -> Option<String> {
        let mut url = url::Url::parse(&self.settings.resource).ok().filter(|url| url.has_host())?;
        url.set_path(&format!("{METADATA_PATH}{}", url.path().trim_end_matches('/')));
        Some(url.into())
    }
}
