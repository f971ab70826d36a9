//! The layer for `rateLimit` and `maxConcurrency`.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::StatusCode;
use naftiko_engine::{CallError, Clock, HttpReply, HttpRequest, Invocation};
use naftiko_plan::Rate;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::{Counted, Failure, Layer, Trip};
use crate::Exchange;

pub(super) struct Throttle<L>(pub L);

impl<L: Layer> Layer for Throttle<L> {
    async fn send(&self, trip: Trip<'_>, request: &HttpRequest) -> Result<HttpReply, Failure> {
        let Exchange { http, template, invocation: Invocation { engine, upstream, callee, callee_id, .. }, .. } =
            trip.exchange;
        // Published files give different operations one name.
        let owner = (&upstream.file, &callee.name, template.method, &template.path);
        let own = http.limiters[*callee_id].get_or_init(|| http.settings.limiters.get(&owner, template.throttle));
        let own = turn_at(own.as_deref(), &callee.name, engine.clock(), trip.deadline).await?;
        let common = turn_at(trip.state.limiter.as_deref(), &upstream.namespace, engine.clock(), trip.deadline).await?;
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

/// Outlives a reload, so that a limit that has not changed keeps its count.
#[derive(Clone, Default)]
pub struct Limiters(Arc<Mutex<HashMap<String, Arc<Limiter>>>>);

pub struct Limiter {
    places: Option<Semaphore>,
    window: Option<Window>,
}

/// Keeps the latest start times. A token bucket would let twice the limit through in its first period.
struct Window {
    rate: Rate,
    starts: Mutex<VecDeque<Instant>>,
    /// Of one permit, which the next request to start holds. Nothing is booked ahead, so leaving costs no turn.
    head: Semaphore,
    waiting: AtomicUsize,
}

/// The right to send now. It counts against the rate only once it is taken.
struct Turn<'l> {
    place: Option<SemaphorePermit<'l>>,
    queue: Option<(&'l Window, Counted<'l>, Option<SemaphorePermit<'l>>)>,
}

impl Limiters {
    /// `owner` tells it from every other limiter. None where there is no limit.
    pub(super) fn get(&self, owner: &dyn std::fmt::Debug, throttle: naftiko_plan::Throttle) -> Option<Arc<Limiter>> {
        let key = (throttle != Default::default()).then(|| format!("{owner:?} {throttle:?}"))?;
        Some(held(&self.0).entry(key).or_insert_with(|| Arc::new(Limiter::new(throttle))).clone())
    }
}

impl Limiter {
    fn new(throttle: naftiko_plan::Throttle) -> Self {
        let window = |rate| Window { rate, starts: Mutex::default(), head: Semaphore::new(1), waiting: 0.into() };
        Limiter {
            places: throttle.max_concurrency.map(|most| Semaphore::new(most.max(1) as usize)),
            window: throttle.rate.map(window),
        }
    }

    /// Waits for a turn, and refuses at once if the rate limit puts that turn past the deadline.
    async fn wait(&self, name: &str, clock: &Clock, deadline: Instant) -> Result<Turn<'_>, CallError> {
        let place = match &self.places {
            Some(places) => places.acquire().await.ok(),
            None => None,
        };
        let Some(window) = &self.window else { return Ok(Turn { place, queue: None }) };
        let (ahead, counted) = (window.waiting.fetch_add(1, Ordering::Relaxed), Counted(&window.waiting));
        if let Some(turn) = window.turn_behind(ahead, clock.now()).filter(|turn| *turn >= deadline) {
            let (calls, per) = (window.rate.calls, humantime::format_duration(window.rate.per));
            let seconds = turn.saturating_duration_since(clock.now()).as_secs() + 1;
            let message = format!("`{name}` is at its `rateLimit` of {calls} in {per}; try again in {seconds}s");
            let mut error = CallError::refused(StatusCode::TOO_MANY_REQUESTS, message);
            error.retry_after = Some(seconds);
            return Err(error);
        }
        let head = window.head.acquire().await.ok();
        if let Some(turn) = window.turn_behind(0, clock.now()) {
            clock.sleep(turn.saturating_duration_since(clock.now())).await;
        }
        Ok(Turn { place, queue: Some((window, counted, head)) })
    }
}

impl<'l> Turn<'l> {
    /// Returns the place, which the request holds until it ends.
    fn take(self, clock: &Clock) -> Option<SemaphorePermit<'l>> {
        if let Some((window, ..)) = self.queue {
            held(&window.starts).push_back(clock.now());
        }
        self.place
    }
}

impl Window {
    /// When a request may start if `ahead` others go first. None if it need not wait.
    fn turn_behind(&self, ahead: usize, now: Instant) -> Option<Instant> {
        let (calls, per) = (self.rate.calls.max(1) as usize, self.rate.per);
        let mut starts = held(&self.starts);
        while starts.front().is_some_and(|start| *start + per <= now) {
            starts.pop_front();
        }
        let blocking = (starts.len() + ahead % calls).checked_sub(calls).and_then(|at| starts.get(at));
        let periods = per.saturating_mul(u32::try_from(ahead / calls).unwrap_or(u32::MAX));
        blocking.map_or(now, |start| *start + per).checked_add(periods).filter(|turn| *turn > now)
    }
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
