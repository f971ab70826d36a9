//! One request to a token endpoint, whatever the grant.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use naftiko_engine::{HttpReply, HttpRequest, RequestPurpose, Transport, TransportError};
use naftiko_plan::{ClientAuth, OAuthClient, TokenFlow};
use naftiko_template::{Escape, Secret, as_text};
use serde_json::Value;
use url::Url;

const MAX_REPLY_BYTES: usize = 1 << 20;

/// It owns all that it needs, so that a request can outlive the call that began it.
pub struct TokenEndpoint {
    pub transport: Arc<dyn Transport>,
    pub operation: Arc<str>,
    pub client: OAuthClient<Secret>,
    /// Without it: basic, then the body if that is refused.
    pub client_auth: Option<ClientAuth>,
}

pub struct Issued {
    pub access_token: Secret,
    pub life: Option<Duration>,
    pub refresh_token: Option<Secret>,
    pub client_auth: ClientAuth,
}

pub enum TokenError {
    /// Only the code is kept: a description may echo a secret in a spelling that we do not know.
    Refused {
        status: StatusCode,
        code: Option<String>,
    },
    Other(String),
}

impl From<String> for TokenError {
    fn from(cause: String) -> Self {
        TokenError::Other(cause)
    }
}

impl TokenEndpoint {
    /// `grant` is `grant_type`, and the parameters that go with it.
    pub async fn ask(&self, grant: &[(&str, &str)]) -> Result<Issued, TokenError> {
        let first = self.ask_as(grant, self.client_auth.unwrap_or(ClientAuth::Basic)).await;
        match &first {
            Err(error) if self.client_auth.is_none() && self.may_want_secret_in_body(error) => {
                self.ask_as(grant, ClientAuth::Body).await
            }
            _ => first,
        }
    }

    fn may_want_secret_in_body(&self, error: &TokenError) -> bool {
        let TokenError::Refused { status, code } = error else { return false };
        let is_about_the_grant = match code.as_deref() {
            Some("invalid_scope" | "invalid_target") => true,
            Some("invalid_grant" | "access_denied") => self.client.flow != TokenFlow::ClientCredentials,
            _ => false,
        };
        self.client.secret.is_some() && matches!(status.as_u16(), 400 | 401 | 403) && !is_about_the_grant
    }

    async fn ask_as(&self, grant: &[(&str, &str)], client_auth: ClientAuth) -> Result<Issued, TokenError> {
        let sent = self.transport.send(self.request(grant, client_auth)?, MAX_REPLY_BYTES).await;
        let reply = sent.map_err(|error| match error {
            TransportError::TooLarge => "the token endpoint's reply is over 1 MiB".to_owned(),
            TransportError::NoRoom(shortage) => shortage.to_string(),
            TransportError::NoConnection(cause)
            | TransportError::NoReply(cause)
            | TransportError::BrokenReply(cause)
            | TransportError::Declined(cause) => format!("the token endpoint did not answer: {cause}"),
        })?;
        read(&reply, client_auth)
    }

    fn request(&self, grant: &[(&str, &str)], client_auth: ClientAuth) -> Result<HttpRequest, String> {
        let OAuthClient { id, secret, grant: wanted, .. } = &self.client;
        let url = Url::parse(&wanted.token_url).map_err(|cause| format!("the token endpoint is not a URL: {cause}"))?;
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(grant);
        form.extend_pairs((!wanted.scopes.is_empty()).then(|| ("scope", wanted.scopes.join(" "))));
        form.extend_pairs(wanted.audience.iter().map(|audience| ("audience", audience)));
        form.extend_pairs(wanted.resource.iter().map(|resource| ("resource", resource)));
        if let (Some(secret), ClientAuth::Basic) = (secret, client_auth) {
            // RFC 6749, 2.3.1: both are form-encoded first.
            let pair = BASE64_STANDARD.encode([id, secret].map(|part| Escape::Form.apply(part.reveal())).join(":"));
            headers.extend(HeaderValue::try_from(format!("Basic {pair}")).map(|value| (header::AUTHORIZATION, value)));
        } else {
            form.append_pair("client_id", id.reveal());
            form.extend_pairs(secret.iter().map(|secret| ("client_secret", secret.reveal())));
        }
        let (operation, body) = (self.operation.clone(), form.finish().into());
        Ok(HttpRequest { operation, method: Method::POST, url, headers, body, purpose: RequestPurpose::Token })
    }
}

fn read(reply: &HttpReply, client_auth: ClientAuth) -> Result<Issued, TokenError> {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let token = |key: &str| {
        body[key].as_str().filter(|token| !token.is_empty() && HeaderValue::from_str(token).is_ok()).map(Secret::new)
    };
    let is_code = |code: &&str| code.len() <= 40 && code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
    let code = body["error"].as_str().filter(is_code).map(str::to_owned);
    let access_token = match token("access_token") {
        Some(token) if reply.status.is_success() => token,
        None if reply.status.is_success() && code.is_none() => {
            return Err("the reply has no usable `access_token`".to_owned().into());
        }
        _ => return Err(TokenError::Refused { status: reply.status, code }),
    };
    let life = as_text(&body["expires_in"]).parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(Issued { access_token, life, refresh_token: token("refresh_token"), client_auth })
}
