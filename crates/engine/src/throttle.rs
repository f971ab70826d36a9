//! `rateLimit` and `maxConcurrency`, and the share of the engine's slots that one upstream may hold.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http::StatusCode;
use naftiko_plan::Rate;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

use crate::{CallError, Clock, Connector, Ending, Event, Invocation, Reply};

/// How long a call waits for its turn, where its operation has no timeout.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// What the calls to one upstream share.
pub struct UpstreamLoad {
    pub limiter: Option<Arc<Limiter>>,
    pending: AtomicUsize,
}

/// Takes one off its count when dropped.
pub struct Counted<'c>(&'c AtomicUsize);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl<'i> Invocation<'i> {
    pub fn load(&self) -> &'i UpstreamLoad {
        let Invocation { engine, upstream, callee, .. } = *self;
        engine.loads[callee.upstream].get_or_init(|| {
            let limiter = engine.limiters().get(&(&upstream.file, &upstream.namespace), upstream.throttle);
            Box::new(UpstreamLoad { limiter, pending: 0.into() })
        })
    }

    /// The last eighth of the engine's slots is kept from any one upstream, so that a slow one cannot starve the rest.
    pub fn count_pending(&self) -> Result<Counted<'i>, CallError> {
        let count = &self.load().pending;
        let (before, pending) = (count.fetch_add(1, Ordering::Relaxed), Counted(count));
        let slots = self.engine.limits().max_calls_in_flight;
        let share = slots - slots / 8;
        if before >= share && self.engine.calls_in_flight() > share {
            let namespace = &self.upstream.namespace;
            let message =
                format!("{share} calls wait for `{namespace}` already; try again soon, or raise `--max-calls`");
            return Err(CallError::refused(StatusCode::SERVICE_UNAVAILABLE, message)
                .because("too many calls wait for its upstream"));
        }
        Ok(pending)
    }

    /// For a connector with no request stack, in which each invocation is one request.
    pub(crate) async fn call_in_turn(&self, connector: &dyn Connector) -> Result<Reply, CallError> {
        let _pending = self.count_pending()?;
        let Some(limiter) = &self.load().limiter else { return self.exchange(connector).await };
        let (clock, name) = (self.engine.clock(), &self.upstream.namespace);
        let wait = self.callee.request.as_named().and_then(|named| named.timeout).unwrap_or(LONGEST_WAIT);
        let end = self.deadline.iter().fold(clock.now() + wait, |end, deadline| end.min(deadline.at));
        let Ok(turn) = timeout(wait, limiter.wait(name, clock, end)).await else {
            let wait = humantime::format_duration(wait);
            return Err(CallError::timed_out(format!("`{name}` stayed at its `maxConcurrency` for {wait}; try again")));
        };
        let _place = turn?.take(clock);
        self.exchange(connector).await
    }

    async fn exchange(&self, connector: &dyn Connector) -> Result<Reply, CallError> {
        let subscribers = self.subscribers.begin(&Event::ExchangeBegun(self));
        let reply = connector.call(self).await;
        subscribers.tell(&Event::ExchangeEnded(Ending(reply.as_ref().map(|reply| &reply.outcome))));
        reply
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
pub struct Turn<'l> {
    place: Option<SemaphorePermit<'l>>,
    queue: Option<(&'l Window, Counted<'l>, Option<SemaphorePermit<'l>>)>,
}

impl Limiters {
    /// `owner` tells it from every other limiter. None where there is no limit.
    pub fn get(&self, owner: &dyn std::fmt::Debug, throttle: naftiko_plan::Throttle) -> Option<Arc<Limiter>> {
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
    pub async fn wait(&self, name: &str, clock: &Clock, deadline: Instant) -> Result<Turn<'_>, CallError> {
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
            let mut error = CallError::refused(StatusCode::TOO_MANY_REQUESTS, message)
                .because("an upstream's `rateLimit` is reached");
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
    pub fn take(self, clock: &Clock) -> Option<SemaphorePermit<'l>> {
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
