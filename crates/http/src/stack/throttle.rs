//! The layer for `rateLimit` and `maxConcurrency`.

use naftiko_engine::throttle::{Limiter, Turn};
use naftiko_engine::{Clock, HttpReply, HttpRequest, Invocation};
use tokio::time::Instant;

use super::{Failure, Layer, Trip};
use crate::Exchange;

pub(super) struct Throttle<L>(pub L);

impl<L: Layer> Layer for Throttle<L> {
    async fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        let Exchange { http, template, invocation: Invocation { engine, upstream, callee, callee_id, .. }, .. } =
            trip.exchange;
        // Then the whole invocation has had its turn.
        if !upstream.uses_transport {
            return self.0.send(trip, request).await;
        }
        // Published files give different operations one name.
        let owner = (&upstream.file, &callee.name, template.method, &template.path);
        let own = http.limiters[*callee_id].get_or_init(|| engine.limiters().get(&owner, template.throttle));
        let own = turn_at(own.as_deref(), &callee.name, engine.clock(), trip.deadline).await?;
        let common = turn_at(
            trip.exchange.invocation.load().limiter.as_deref(),
            &upstream.namespace,
            engine.clock(),
            trip.deadline,
        )
        .await?;
        let _places = [own, common].map(|turn| turn.and_then(|turn| turn.take(engine.clock())));
        self.0.send(trip, request).await
    }
}

async fn turn_at<'l>(
    limiter: Option<&'l Limiter>,
    name: &str,
    clock: &Clock,
    deadline: Instant,
) -> Result<Option<Turn<'l>>, Failure> {
    match limiter {
        // Boxed, so that calls with no limit do not carry its size.
        Some(limiter) => Box::pin(limiter.wait(name, clock, deadline)).await.map(Some).map_err(Failure::Call),
        None => Ok(None),
    }
}
