//! The stack around a request: redirect, credential, retry, throttle, signature, transport.

mod credential;
mod digest;
mod oauth;
mod redirect;
mod retry;
mod sign;
mod throttle;
mod transports;

use std::sync::Arc;

use naftiko_engine::{CallError, Event, HttpReply, HttpRequest, Invocation, Transport, TransportError};
use naftiko_plan::RawFormat;
use tokio::time::{Instant, timeout};

use self::credential::Authenticate;
use self::redirect::Redirect;
pub use self::redirect::stays;
use self::retry::Retry;
use self::sign::Sign;
use self::throttle::Throttle;
use crate::Exchange;

const DEFAULT_MAX_BINARY_BYTES: usize = 10 << 20;

/// What the calls to one upstream share.
#[derive(Default)]
pub struct UpstreamState {
    tokens: oauth::Tokens,
    transports: transports::Transports,
    challenge: digest::ChallengeCache,
}

/// What the layers know of one request's way through them.
#[derive(Clone, Copy)]
struct Trip<'t> {
    exchange: &'t Exchange<'t>,
    state: &'t UpstreamState,
    /// No layer starts a wait that would end after this.
    deadline: Instant,
    /// A redirect has led to another origin. Once set it stays, so that this origin cannot aim our credential back at
    /// a path of its choice.
    left_origin: bool,
}

impl<'t> Trip<'t> {
    /// A caller's own credential, passed on through `forwardHeaders`, stands in for ours.
    fn takes_our_credential(&self) -> bool {
        let Exchange { template, invocation, .. } = self.exchange;
        let mut forwarded = template.forward_headers.iter();
        !self.left_origin
            && !forwarded
                .any(|it| it.to == http::header::AUTHORIZATION && invocation.call.headers.contains_key(&it.from))
    }

    /// Another origin is not shown our certificate.
    fn transport(&self) -> Result<&'t Arc<dyn Transport>, CallError> {
        let invocation = self.exchange.invocation;
        if self.left_origin {
            Ok(invocation.engine.transport())
        } else {
            self.state.transports.for_requests(invocation)
        }
    }
}

/// One layer, with all those below it.
trait Layer: Sync {
    /// The reply may have any status.
    fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> impl Future<Output = Result<HttpReply, Failure>> + Send;
}

enum Failure {
    /// The retry layer may try again after one of these.
    Transport(TransportError),
    Call(CallError),
}

/// Redirects are outermost, since each hop decides afresh whether it gets the credential. The credential is above the
/// retries, so that they reuse one token, and a 401 that brings a new one starts them over. The throttle is below
/// them, so that every attempt counts against a limit, and a pause holds no place. A signature is last,
/// since it covers the final request and the time at which that leaves.
const STACK: Redirect<Authenticate<Retry<Throttle<Sign<Wire>>>>> = Redirect(Authenticate(Retry(Throttle(Sign(Wire)))));

impl Exchange<'_> {
    /// One `timeout` covers the whole stack, so that all attempts share it.
    pub async fn send(&self, request: HttpRequest) -> Result<HttpReply, CallError> {
        let Invocation { engine, callee, deadline, .. } = self.invocation;
        let state = self.http.upstreams[callee.upstream].get_or_init(Box::default);
        let _pending = self.invocation.upstream.uses_transport.then(|| self.invocation.count_pending()).transpose()?;
        let own_deadline = engine.clock().now() + self.template.timeout;
        let deadline = deadline.map_or(own_deadline, |deadline| deadline.at.min(own_deadline));
        let trip = Trip { exchange: self, state, deadline, left_origin: false };
        timeout(self.template.timeout, STACK.follow(trip, request)).await.unwrap_or_else(|_| {
            let (name, time) = (self.name(), humantime::format_duration(self.template.timeout));
            Err(CallError::timed_out(format!("`{name}` got no full reply within its `timeout` of {time}")))
        })
    }

    /// The most bytes that a reply may have, and the setting that says so.
    pub fn reply_limit(&self) -> (usize, &'static str) {
        let Invocation { engine, callee, operation, .. } = self.invocation;
        let general = engine.limits().max_reply_bytes;
        let binary = callee.reply.max_binary_size.or(operation.max_binary_size).unwrap_or(DEFAULT_MAX_BINARY_BYTES);
        match callee.reply.format {
            Some(RawFormat::Binary) if binary < general => (binary, "maxBinarySize"),
            _ => (general, "--max-reply-size"),
        }
    }

    /// Names the host alone, since the rest of a URL may hold a key.
    fn explain(&self, failure: Failure, request: &HttpRequest) -> CallError {
        let (name, origin) = (self.name(), request.url.origin().ascii_serialization());
        let (message, cause) = match failure {
            Failure::Call(error) => return error,
            Failure::Transport(TransportError::NoConnection(cause)) => {
                (format!("`{name}` could not connect to {origin}"), cause)
            }
            Failure::Transport(TransportError::NoReply(cause)) => {
                (format!("`{name}` got no reply from {origin}"), cause)
            }
            Failure::Transport(TransportError::BrokenReply(cause)) => {
                (format!("the reply to `{name}` broke off"), cause)
            }
            Failure::Transport(TransportError::Declined(message)) => return self.invocation.requests.declined(message),
            Failure::Transport(TransportError::NoRoom(shortage)) => return shortage.into(),
            Failure::Transport(TransportError::TooLarge) => {
                let (most, setting) = self.reply_limit();
                let cure = format!("ask for less, or raise `{setting}`");
                return CallError::bad_reply(format!("the reply to `{name}` is larger than {most} bytes; {cure}"))
                    .because(format!("the reply is larger than `{setting}`"));
            }
        };
        CallError::unreachable(format!("{message}: {cause}")).because(cause)
    }
}

/// The bottom of the stack, where a request leaves and subscribers hear of it.
struct Wire;

impl Layer for Wire {
    async fn send(&self, trip @ Trip { exchange, .. }: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        let (invocation, transport) = (exchange.invocation, trip.transport().map_err(Failure::Call)?);
        invocation.requests.add().map_err(Failure::Call)?;
        let subscribers = invocation.subscribers.begin(&Event::RequestSent { invocation, request });
        let mut request = request.clone();
        subscribers.add_headers(&mut request.headers);
        let limit = exchange.reply_limit().0;
        let result = match exchange.through {
            Some(through) => through.send(transport, request, limit).await,
            None => transport.send(request, limit).await,
        };
        subscribers.tell(&Event::ReplyReceived(result.as_ref()));
        result.map_err(Failure::Transport)
    }
}
