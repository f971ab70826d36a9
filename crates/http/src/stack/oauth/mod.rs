//! The OAuth tokens of one upstream: one for all calls, or with token exchange one for each caller.

mod endpoint;
mod refresh;
mod token_file;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use http::StatusCode;
use naftiko_engine::{CallError, Invocation};
use naftiko_plan::{ClientAuth, OAuthClient, TokenFlow};
use naftiko_template::Secret;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use self::endpoint::{Issued, TokenEndpoint, TokenError};
use super::Trip;

/// A token is replaced this long before it ends, or half-way through a shorter life.
const RENEWAL_MARGIN: Duration = Duration::from_secs(30);
const MAX_CALLERS: usize = 10_000;

#[derive(Default)]
pub(super) struct Tokens {
    shared: Arc<Slot>,
    of_callers: Mutex<CallerSlots>,
    /// The way that the token endpoint has taken the client's secret.
    client_auth: OnceLock<ClientAuth>,
}

/// The lock is held while a token is fetched, so that calls which come together share one request.
type Slot = tokio::sync::Mutex<Option<Token>>;

struct Token {
    value: Secret,
    /// None where the server does not say: then it serves until it is refused.
    renew_at: Option<Instant>,
}

/// By the digest of the caller's token, and not by name: one person's tokens may differ in what they allow.
/// When `recent` is full, those that have not been used since it last was are forgotten.
#[derive(Default)]
struct CallerSlots {
    recent: HashMap<[u8; 32], Arc<Slot>>,
    older: HashMap<[u8; 32], Arc<Slot>>,
}

impl CallerSlots {
    fn get(&mut self, key: [u8; 32]) -> Arc<Slot> {
        if self.recent.len() >= MAX_CALLERS / 2 && !self.recent.contains_key(&key) {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.entry(key).or_insert_with(|| self.older.remove(&key).unwrap_or_default()).clone()
    }
}

impl Tokens {
    /// `refused` is a token that the upstream has just turned down.
    pub async fn get(
        &self,
        trip: Trip<'_>,
        client: &OAuthClient<&Secret>,
        refused: Option<&Secret>,
    ) -> Result<Secret, CallError> {
        let Invocation { engine, call, upstream, .. } = trip.exchange.invocation;
        let slot = match client.flow {
            TokenFlow::Exchange { .. } => {
                let key = Sha256::digest(call.token()?.reveal()).into();
                self.of_callers.lock().unwrap_or_else(PoisonError::into_inner).get(key)
            }
            _ => self.shared.clone(),
        };
        let mut held = slot.lock().await;
        let now = engine.clock().now();
        if let Some(Token { value, renew_at }) = &*held
            && refused != Some(value)
            && renew_at.is_none_or(|time| now < time)
        {
            return Ok(value.clone());
        }
        let endpoint = TokenEndpoint {
            transport: trip.state.transports.for_tokens(trip.exchange.invocation)?.clone(),
            operation: trip.exchange.name().clone(),
            client: client.map(|secret| Secret::clone(secret)),
            client_auth: client.grant.client_auth.or(self.client_auth.get().copied()),
        };
        let issued = match &client.flow {
            TokenFlow::ClientCredentials => endpoint.ask(&[("grant_type", "client_credentials")]).await,
            TokenFlow::Refresh { token, file } => {
                refresh::refresh(endpoint, Secret::clone(token), file.clone(), upstream.namespace.clone()).await
            }
            TokenFlow::Exchange { subject_token_type } => {
                let grant = ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange");
                let subject = ("subject_token", call.token()?.reveal());
                endpoint.ask(&[grant, subject, ("subject_token_type", subject_token_type)]).await
            }
        };
        let Issued { access_token, life, client_auth, .. } =
            issued.map_err(|error| explain(&error, client, &upstream.namespace))?;
        self.client_auth.get_or_init(|| client_auth);
        let renew_at = life.and_then(|life| now.checked_add(life - RENEWAL_MARGIN.min(life / 2)));
        Ok(held.insert(Token { value: access_token, renew_at }).value.clone())
    }
}

fn explain(error: &TokenError, client: &OAuthClient<&Secret>, namespace: &str) -> CallError {
    let failure = |cause: &str| format!("`{namespace}` could not get an OAuth token: {cause}");
    let (status, code) = match error {
        TokenError::Refused { status, code } => (status, code.as_deref()),
        TokenError::Other(cause) => return CallError::unreachable(failure(cause)),
    };
    let answer =
        format!("the token endpoint answered {status}{}", code.map(|it| format!(" ({it})")).unwrap_or_default());
    let rest = match (code, &client.flow) {
        (Some("invalid_scope"), _) => {
            let scopes = client.grant.scopes.join(" ");
            &format!(" for the scopes `{scopes}`; grant them to the client, or change `scopes`")
        }
        (Some("invalid_target"), _) => "; check `audience` and `resource`",
        (Some("unauthorized_client" | "unsupported_grant_type"), _) => "; allow this `flow` for the client",
        (Some("invalid_grant" | "invalid_request" | "access_denied"), TokenFlow::Exchange { .. }) => {
            let cause = format!("{answer}, and will not exchange this caller's token");
            return CallError::refused(StatusCode::FORBIDDEN, failure(&cause))
                .because("the caller's token was not exchanged");
        }
        (Some("invalid_grant"), TokenFlow::Refresh { file: None, .. }) => {
            "; the refresh token has expired, was revoked or is used up: set a new one, and keep the next with `tokenFile`"
        }
        (Some("invalid_grant"), TokenFlow::Refresh { .. }) => {
            "; the refresh token has expired, was revoked or was used elsewhere: set a new `refreshToken`"
        }
        _ if status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS => "; try again later",
        _ => "; check `clientId` and `clientSecret`",
    };
    CallError::unreachable(failure(&(answer + rest)))
}
