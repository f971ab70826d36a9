//! The layer for credentials that take a round trip. A key that never changes is put in when the request is built.

use http::{HeaderValue, StatusCode, header};
use naftiko_engine::{Event, HttpReply, HttpRequest, RequestPurpose, mask_body};
use naftiko_plan::Credential;
use naftiko_template::Secret;

use super::oauth::Client;
use super::{Failure, Layer, Trip};

pub(super) struct Authenticate<L>(pub L);

impl<L: Layer> Layer for Authenticate<L> {
    async fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        // A caller's own credential, passed on through `forwardHeaders`, stands in for ours.
        let has_callers = || {
            trip.exchange.template.forward_headers.contains(&header::AUTHORIZATION)
                && request.headers.contains_key(header::AUTHORIZATION)
        };
        match &trip.exchange.credential {
            Some(Credential::Digest { .. } | Credential::ClientCredentials { .. })
                if !trip.left_origin && !has_callers() =>
            {
                Box::pin(self.send_signed(trip, request)).await
            }
            _ => self.0.send(trip, request).await,
        }
    }
}

impl<L: Layer> Authenticate<L> {
    /// A 401 gets one more try, with a new token or with the challenge that it brought.
    async fn send_signed(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        let Trip { exchange, state, .. } = trip;
        let (mut signed, mut token) = (request.clone(), None);
        loop {
            let authorization = match &exchange.credential {
                Some(Credential::Digest { username, password }) => state.challenge.answer(username, password, request),
                Some(Credential::ClientCredentials { client_id: id, client_secret: secret, grant }) => {
                    let fresh = state.token.get(exchange, &Client { id, secret, grant }, token.as_ref()).await;
                    let token: &Secret = token.insert(fresh.map_err(Failure::Call)?);
                    exchange.invocation.subscribers.tell(&Event::TokenUsed(token));
                    Some(format!("Bearer {}", token.reveal()))
                }
                _ => None,
            };
            if let Some(mut value) = authorization.and_then(|text| HeaderValue::try_from(text).ok()) {
                value.set_sensitive(true);
                signed.headers.insert(header::AUTHORIZATION, value);
            }
            let mut reply = self.0.send(trip, &signed).await?;
            let is_refused = reply.status == StatusCode::UNAUTHORIZED && signed.purpose == RequestPurpose::First;
            if is_refused && (token.is_some() || state.challenge.learn(&reply.headers)) {
                signed.purpose = RequestPurpose::Again;
                continue;
            }
            // The catalogue's redactor cannot know a token that was issued later.
            if let Some(token) = token.filter(|_| reply.is_error()) {
                let mut redactor = exchange.invocation.engine.secrets().redactor().clone();
                redactor.add(&token);
                reply.body = mask_body(reply.body, &redactor);
            }
            return Ok(reply);
        }
    }
}
