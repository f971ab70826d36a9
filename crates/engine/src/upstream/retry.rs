//! Decides whether a request is sent again, and when.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use http::Method;
use naftiko_plan::Retry;

use crate::{HttpReply, TransportError};

/// None if the result stands.
pub(super) fn pause(
    rule: Retry,
    repeats: u32,
    method: &Method,
    result: &Result<HttpReply, TransportError>,
) -> Option<Duration> {
    let is_safe = rule.idempotent.unwrap_or_else(|| method.is_idempotent());
    let asked = match result {
        _ if repeats >= rule.max => return None,
        Err(TransportError::NoConnection(_)) => None,
        // This is how a kept connection fails when the server has just closed it.
        Err(TransportError::NoReply(_)) if is_safe => None,
        Ok(reply) if is_safe && matches!(reply.status.as_u16(), 429 | 502..=504) => reply.retry_after(),
        _ => return None,
    };
    // Up to a quarter more, so that callers who failed together do not come back together.
    let jitter = 1.0 + (RandomState::new().hash_one(repeats) % 256) as f64 / 1024.0;
    let backoff = rule.backoff.saturating_mul(1 << repeats.min(16)).mul_f64(jitter);
    Some(asked.map_or(backoff, |asked| asked.max(backoff)))
}
