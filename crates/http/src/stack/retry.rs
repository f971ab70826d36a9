//! The layer that sends a request again, where that is safe and may help.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use http::Method;
use naftiko_engine::{HttpReply, HttpRequest, RequestPurpose, TransportError};

use super::{Failure, Layer, Trip};

pub(super) struct Retry<L>(pub L);

impl<L: Layer> Layer for Retry<L> {
    async fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        let clock = trip.exchange.invocation.engine.clock();
        let (mut again, mut repeats) = (None::<Box<HttpRequest>>, 0);
        loop {
            let result = self.0.send(trip, again.as_deref().unwrap_or(request)).await;
            // Where the pause would outlast the deadline, the real answer says more than a timeout would.
            let is_in_time = |pause: &Duration| *pause < trip.deadline.saturating_duration_since(clock.now());
            let Some(pause) = pause(trip.exchange.template.retry, repeats, &request.method, &result).filter(is_in_time)
            else {
                return result;
            };
            drop(result);
            Box::pin(clock.sleep(pause)).await;
            again.get_or_insert_with(|| Box::new(HttpRequest { purpose: RequestPurpose::Again, ..request.clone() }));
            repeats += 1;
        }
    }
}

/// None if the result stands.
fn pause(
    rule: naftiko_plan::Retry,
    repeats: u32,
    method: &Method,
    result: &Result<HttpReply, Failure>,
) -> Option<Duration> {
    let is_safe = rule.idempotent.unwrap_or_else(|| method.is_idempotent());
    let asked = match result {
        _ if repeats >= rule.max => return None,
        Err(Failure::Transport(TransportError::NoConnection(_))) => None,
        // This is how a kept connection fails when the server has just closed it.
        Err(Failure::Transport(TransportError::NoReply(_))) if is_safe => None,
        Ok(reply) if is_safe && matches!(reply.status.as_u16(), 429 | 502..=504) => reply.retry_after(),
        _ => return None,
    };
    // Up to a quarter more, so that callers who failed together do not come back together.
    let jitter = 1.0 + (RandomState::new().hash_one(repeats) % 256) as f64 / 1024.0;
    let backoff = rule.backoff.saturating_mul(1 << repeats.min(16)).mul_f64(jitter);
    Some(asked.map_or(backoff, |asked| asked.max(backoff)))
}
