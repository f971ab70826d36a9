//! Gets one request answered: limits, credentials, retries and redirects, all within one deadline.

mod digest;
mod oauth;
mod paginate;
mod redirect;
mod retry;
mod throttle;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use http::{HeaderValue, StatusCode, header};
use naftiko_plan::{Credential, Request};
use naftiko_template::{MASK, Redactor, Secret};
use tokio::time::{Instant, sleep, timeout_at};

pub use self::throttle::Gates;
use self::throttle::{Gate, Turn};
use crate::telemetry::Span;
use crate::{CallError, Engine, HttpReply, HttpRequest, TransportError, masking};

/// What the calls to one upstream share.
struct Shared {
    gate: Option<Arc<Gate>>,
    pending: AtomicUsize,
    token: oauth::TokenCache,
    challenge: digest::ChallengeCache,
}

pub(crate) struct Exchange<'a> {
    pub engine: &'a Engine,
    pub request: &'a Request,
    pub max_reply_bytes: usize,
    /// The setting that `max_reply_bytes` came from.
    pub limit_name: &'static str,
}

impl Exchange<'_> {
    /// The reply may have any status.
    pub async fn send(&self, outgoing: HttpRequest) -> Result<HttpReply, CallError> {
        let upstream = &self.request.upstream;
        let shared = upstream.memo.get_or_init(|| Shared {
            gate: self.engine.gates.get(&(&upstream.file, &upstream.namespace), upstream.throttle),
            pending: AtomicUsize::new(0),
            token: oauth::TokenCache::default(),
            challenge: digest::ChallengeCache::default(),
        });
        let shared = shared.ok_or_else(|| CallError::Internal("an upstream's state has another type".to_owned()))?;
        let _pending = self.count_pending(&shared.pending)?;
        let deadline = Instant::now() + self.request.timeout;
        timeout_at(deadline, self.follow_redirects(outgoing, shared, deadline)).await.unwrap_or_else(|_| {
            let (name, time) = (&self.request.name, humantime::format_duration(self.request.timeout));
            Err(CallError::TimedOut(format!("`{name}` got no full reply within its `timeout` of {time}")))
        })
    }

    /// The last eighth of the engine's slots is kept from any one upstream, so that a slow one cannot starve the rest.
    fn count_pending<'s>(&self, count: &'s AtomicUsize) -> Result<Counted<'s>, CallError> {
        let (before, pending) = (count.fetch_add(1, Ordering::Relaxed), Counted(count));
        let slots = self.engine.limits.max_calls_in_flight;
        let share = slots - slots / 8;
        if before >= share && self.engine.calls_in_flight() > share {
            let namespace = &self.request.upstream.namespace;
            let message =
                format!("{share} calls wait for `{namespace}` already; try again soon, or raise `--max-calls`");
            return Err(CallError::Refused { status: StatusCode::SERVICE_UNAVAILABLE, message });
        }
        Ok(pending)
    }

    async fn follow_redirects(
        &self,
        mut outgoing: HttpRequest,
        shared: &Shared,
        deadline: Instant,
    ) -> Result<HttpReply, CallError> {
        let (mut trail, mut redirected) = (redirect::Trail::default(), None);
        loop {
            let sent = match &self.request.upstream.credential {
                Some(Credential::Digest { .. } | Credential::ClientCredentials(_)) if !trail.left_origin => {
                    Box::pin(self.authorized(&outgoing, shared, deadline)).await
                }
                _ => self.with_retries(&outgoing, shared, deadline).await,
            };
            // Without this, a POST that has had its effect would read as safe to repeat.
            let reply = sent.map_err(|error| match redirected {
                Some(status) => error.reword(|cause| format!("the request arrived and got {status}, but then {cause}")),
                None => error,
            })?;
            redirected = Some(reply.status);
            let Some(location) = redirect::location(&reply) else { return Ok(reply) };
            trail
                .follow(&mut outgoing, reply.status, location, &self.request.upstream, &self.engine.redactor.load())
                .map_err(|why| CallError::Unreachable(format!("`{}` was redirected {why}", self.request.name)))?;
        }
    }

    /// For credentials that take a round trip. A 401 gets one more try, with a new token or challenge.
    async fn authorized(
        &self,
        outgoing: &HttpRequest,
        shared: &Shared,
        deadline: Instant,
    ) -> Result<HttpReply, CallError> {
        // A caller's own credential, passed on through `forwardHeaders`, stands in for ours.
        if self.request.forward_headers.contains(&header::AUTHORIZATION)
            && outgoing.headers.contains_key(header::AUTHORIZATION)
        {
            return self.with_retries(outgoing, shared, deadline).await;
        }
        let is_live = self.engine.transport.is_live();
        let (mut refused, mut is_last_try) = (None, !is_live);
        loop {
            let mut token = None;
            let authorization = match &self.request.upstream.credential {
                Some(Credential::Digest { username, password }) => {
                    shared.challenge.answer(username, password, outgoing)
                }
                Some(Credential::ClientCredentials(client)) if is_live => {
                    let fresh = shared.token.get(self.engine, self.request, client, refused.as_ref()).await?;
                    Some(format!("Bearer {}", token.insert(fresh).reveal()))
                }
                _ => Some(format!("Bearer {MASK}")),
            };
            let mut signed = outgoing.clone();
            if let Some(mut value) = authorization.and_then(|text| HeaderValue::try_from(text).ok()) {
                value.set_sensitive(true);
                signed.headers.insert(header::AUTHORIZATION, value);
            }
            let reply = self.with_retries(&signed, shared, deadline).await?;
            let may_mend = reply.status == StatusCode::UNAUTHORIZED
                && !is_last_try
                && (token.is_some() || shared.challenge.learn(&reply.headers));
            if !may_mend {
                return Ok(self.hide_token(reply, token.as_ref()));
            }
            (refused, is_last_try) = (token, true);
        }
    }

    /// The catalogue's redactor cannot know a token that was issued later.
    fn hide_token(&self, mut reply: HttpReply, token: Option<&Secret>) -> HttpReply {
        if let Some(token) = token.filter(|_| reply.is_error()) {
            let mut redactor = Redactor::clone(&self.engine.redactor.load());
            redactor.add(token);
            reply.body = masking::error_body(reply.body, &redactor);
        }
        reply
    }

    async fn with_retries(
        &self,
        outgoing: &HttpRequest,
        shared: &Shared,
        deadline: Instant,
    ) -> Result<HttpReply, CallError> {
        let (transport, request) = (&self.engine.transport, self.request);
        if !transport.is_live() {
            let result = transport.send(outgoing.clone(), self.max_reply_bytes).await;
            return result.map_err(|error| self.explain(error, outgoing));
        }
        // Published files give different operations one name.
        let owner = (&request.upstream.file, &request.name, request.method, &request.path);
        let own_gate = request.memo.get_or_init(|| self.engine.gates.get(&owner, request.throttle));
        let mut repeats = 0;
        loop {
            let result = {
                let own = turn_at(own_gate.and_then(Option::as_deref), &request.name, deadline).await?;
                let common = turn_at(shared.gate.as_deref(), &request.upstream.namespace, deadline).await?;
                let _places = (own.and_then(Turn::take), common.and_then(Turn::take));
                self.attempt(outgoing.clone()).await
            };
            // Where the pause would outlast the deadline, the real answer says more than a timeout would.
            match retry::pause(request.retry, repeats, &outgoing.method, &result) {
                Some(pause) if pause < deadline.saturating_duration_since(Instant::now()) => sleep(pause).await,
                _ => return result.map_err(|error| self.explain(error, outgoing)),
            }
            repeats += 1;
        }
    }

    async fn attempt(&self, mut outgoing: HttpRequest) -> Result<HttpReply, TransportError> {
        // The declared host, since one that a redirect names could add series without end.
        let host = || {
            let declared = url::Url::parse(&self.request.upstream.origin).ok();
            let host = declared.as_ref().and_then(url::Url::host_str).unwrap_or_default();
            self.engine.redactor.load().mask(host).into_owned()
        };
        let span = Span::upstream(&outgoing.method, host, &mut outgoing.headers);
        let result = self.engine.transport.send(outgoing, self.max_reply_bytes).await;
        match &result {
            Ok(reply) => span.end(Some(reply.status.as_u16()), reply.is_error().then_some("upstream_error")),
            Err(_) => span.end(None, Some("unreachable")),
        }
        result
    }

    /// Names the host alone, since the rest of a URL may hold a key.
    fn explain(&self, error: TransportError, outgoing: &HttpRequest) -> CallError {
        let (name, origin) = (&outgoing.operation, outgoing.url.origin().ascii_serialization());
        CallError::Unreachable(match error {
            TransportError::NoConnection(cause) => format!("`{name}` could not connect to {origin}: {cause}"),
            TransportError::NoReply(cause) => format!("`{name}` got no reply from {origin}: {cause}"),
            TransportError::BrokenReply(cause) => format!("the reply to `{name}` broke off: {cause}"),
            TransportError::TooLarge => {
                let (most, setting) = (self.max_reply_bytes, self.limit_name);
                format!("the reply to `{name}` is larger than {most} bytes; ask for less, or raise `{setting}`")
            }
            TransportError::Declined(message) => message,
        })
    }
}

async fn turn_at<'g>(gate: Option<&'g Gate>, name: &str, deadline: Instant) -> Result<Option<Turn<'g>>, CallError> {
    match gate {
        // Boxed, so that calls with no limit do not carry its size.
        Some(gate) => Box::pin(gate.wait(name, deadline)).await.map(Some),
        None => Ok(None),
    }
}

/// Takes one off its count when dropped.
struct Counted<'a>(&'a AtomicUsize);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
