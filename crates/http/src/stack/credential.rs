//! The layer for credentials that take a round trip. A key that never changes is put in when the request is built.

use http::{HeaderValue, StatusCode, header};
use naftiko_engine::{Event, HttpReply, HttpRequest, Invocation, RequestPurpose, mask_body, mask_header};
use naftiko_plan::{Credential, ForwardHeader};
use naftiko_template::Secret;

use super::{Failure, Layer, Trip};
use crate::Exchange;

pub(super) struct Authenticate<L>(pub L);

impl<L: Layer> Layer for Authenticate<L> {
    async fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        match &trip.exchange.credential {
            Some(Credential::Digest { .. } | Credential::OAuth(_)) if trip.takes_our_credential() => {
                Box::pin(self.send_signed(trip, request)).await
            }
            _ => self.0.send(trip, request).await,
        }
    }
}

/// A key that a caller brought may be echoed in an error, which a model reads and a task's store keeps.
pub(super) fn mask_callers_keys(exchange: &Exchange<'_>, mut reply: HttpReply) -> HttpReply {
    let is_key = |it: &&ForwardHeader| it.to == header::AUTHORIZATION || it.from != it.to || !it.is_optional;
    let mut keys = exchange.template.forward_headers.iter().filter(is_key).peekable();
    if reply.is_error() && keys.peek().is_some() {
        let Invocation { engine, call, .. } = exchange.invocation;
        let mut redactor = engine.secrets().redactor().clone();
        keys.flat_map(|it| call.headers.get_all(&it.from)).for_each(|key| mask_header(key, &mut redactor));
        reply.body = mask_body(reply.body, &redactor);
    }
    reply
}

impl<L: Layer> Authenticate<L> {
    /// A 401 gets one more try, with a new token or with the challenge that it brought.
    async fn send_signed(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        let Trip { exchange, state, .. } = trip;
        let (mut signed, mut token) = (request.clone(), None);
        loop {
            let authorization = match &exchange.credential {
                Some(Credential::Digest { username, password }) => state.challenge.answer(username, password, request),
                Some(Credential::OAuth(client)) => {
                    let fresh = state.tokens.get(trip, client, token.as_ref()).await;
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
