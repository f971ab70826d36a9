//! OAuth's client credentials grant.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::{HeaderMap, HeaderValue, Method, header};
use naftiko_engine::{CallError, HttpReply, HttpRequest, RequestPurpose, TransportError};
use naftiko_plan::{ClientAuth, TokenGrant};
use naftiko_template::{Escape, Secret, as_text};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::Exchange;

const MAX_GRANT_BYTES: usize = 1 << 20;
/// A token is replaced this long before it ends, or half-way through a shorter life.
const RENEWAL_MARGIN: Duration = Duration::from_secs(30);

/// The lock is held while a token is fetched, so that calls which come together share one request.
#[derive(Default)]
pub(super) struct TokenCache(Mutex<Option<Grant>>);

pub(super) struct Client<'c> {
    pub id: &'c Secret,
    pub secret: &'c Secret,
    pub grant: &'c TokenGrant,
}

struct Grant {
    token: Secret,
    /// None where the server does not say: then it serves until it is refused.
    renew_at: Option<Instant>,
    client_auth: ClientAuth,
}

impl TokenCache {
    /// `refused` is a token that the upstream has just turned down.
    pub async fn get(
        &self,
        exchange: &Exchange<'_>,
        client: &Client<'_>,
        refused: Option<&Secret>,
    ) -> Result<Secret, CallError> {
        let mut held = self.0.lock().await;
        if let Some(grant) = &*held
            && refused != Some(&grant.token)
            && grant.renew_at.is_none_or(|time| exchange.invocation.engine.clock().now() < time)
        {
            return Ok(grant.token.clone());
        }
        let known = client.grant.client_auth.or(held.as_ref().map(|grant| grant.client_auth));
        let grant = fetch(exchange, client, known).await.map_err(|cause| {
            CallError::unreachable(format!(
                "`{}` could not get an OAuth token: {cause}",
                exchange.invocation.upstream.namespace
            ))
        })?;
        Ok(held.insert(grant).token.clone())
    }
}

async fn fetch(exchange: &Exchange<'_>, client: &Client<'_>, known: Option<ClientAuth>) -> Result<Grant, String> {
    let ask = async |client_auth| {
        let request = token_request(exchange, client, client_auth)?;
        let sent = exchange.invocation.engine.transport().send(request, MAX_GRANT_BYTES).await;
        sent.map_err(|error| match error {
            TransportError::TooLarge => "the token endpoint's reply is over 1 MiB".to_owned(),
            TransportError::NoConnection(cause)
            | TransportError::NoReply(cause)
            | TransportError::BrokenReply(cause)
            | TransportError::Declined(cause) => format!("the token endpoint did not answer: {cause}"),
        })
    };
    let (asked_at, mut client_auth) = (exchange.invocation.engine.clock().now(), known.unwrap_or(ClientAuth::Basic));
    let mut reply = ask(client_auth).await?;
    if known.is_none() && matches!(reply.status.as_u16(), 400 | 401 | 403) && !refuses_scopes(&reply) {
        client_auth = ClientAuth::Body;
        reply = ask(client_auth).await?;
    }
    if refuses_scopes(&reply) {
        let (status, scopes) = (reply.status, client.grant.scopes.join(" "));
        let cure = "grant them to the client, or change `scopes`";
        return Err(format!("the token endpoint answered {status} (invalid_scope) for the scopes `{scopes}`; {cure}"));
    }
    read_grant(&reply, asked_at, client_auth)
}

fn refuses_scopes(reply: &HttpReply) -> bool {
    reply.is_error() && serde_json::from_slice::<Value>(&reply.body).is_ok_and(|body| body["error"] == "invalid_scope")
}

fn token_request(exchange: &Exchange<'_>, client: &Client<'_>, how: ClientAuth) -> Result<HttpRequest, String> {
    let grant = client.grant;
    let url = Url::parse(&grant.token_url).map_err(|cause| format!("the token endpoint is not a URL: {cause}"))?;
    let (id, secret) = (client.id.reveal(), client.secret.reveal());
    let mut headers = HeaderMap::new();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
    headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
    let mut form = form_urlencoded::Serializer::new(String::new());
    form.append_pair("grant_type", "client_credentials");
    form.extend_pairs((!grant.scopes.is_empty()).then(|| ("scope", grant.scopes.join(" "))));
    form.extend_pairs(grant.audience.iter().map(|audience| ("audience", audience)));
    form.extend_pairs(grant.resource.iter().map(|resource| ("resource", resource)));
    if how == ClientAuth::Body {
        form.extend_pairs([("client_id", id), ("client_secret", secret)]);
    } else {
        // RFC 6749, 2.3.1: both are form-encoded first.
        let pair = BASE64_STANDARD.encode(format!("{}:{}", Escape::Form.apply(id), Escape::Form.apply(secret)));
        headers.extend(HeaderValue::try_from(format!("Basic {pair}")).map(|value| (header::AUTHORIZATION, value)));
    }
    let (operation, body) = (exchange.name().clone(), form.finish().into());
    Ok(HttpRequest { operation, method: Method::POST, url, headers, body, purpose: RequestPurpose::Token })
}

fn read_grant(reply: &HttpReply, asked_at: Instant, client_auth: ClientAuth) -> Result<Grant, String> {
    let body: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    if !reply.status.is_success() {
        // Only the code is shown: a description may echo the client's secret in a spelling that we do not know.
        let is_code = |code: &&str| code.len() <= 40 && code.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
        let code = body["error"].as_str().filter(is_code).map(|code| format!(" ({code})")).unwrap_or_default();
        return Err(format!("the token endpoint answered {}{code}; check `clientId` and `clientSecret`", reply.status));
    }
    let is_sendable = |token: &&str| !token.is_empty() && HeaderValue::from_str(token).is_ok();
    let token = body["access_token"].as_str().filter(is_sendable).ok_or("the reply has no usable `access_token`")?;
    let life = as_text(&body["expires_in"]).parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let renew_at = life.and_then(|life| asked_at.checked_add(life - RENEWAL_MARGIN.min(life / 2)));
    Ok(Grant { token: Secret::new(token), renew_at, client_auth })
}
