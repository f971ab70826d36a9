//! `rateLimit` and `maxConcurrency`.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use naftiko_plan::{Rate, Throttle};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

use super::Counted;
use crate::CallError;

/// Outlives a reload, so that a limit that has not changed keeps its count.
#[derive(Clone, Default)]
pub struct Gates(Arc<Mutex<HashMap<String, Arc<Gate>>>>);

pub(super) struct Gate {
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
pub(super) struct Turn<'g> {
    place: Option<SemaphorePermit<'g>>,
    queue: Option<(&'g Window, Counted<'g>, Option<SemaphorePermit<'g>>)>,
}

impl Gates {
    /// `owner` tells it from every other gate. None where there is no limit.
    pub(super) fn get(&self, owner: &dyn std::fmt::Debug, throttle: Throttle) -> Option<Arc<Gate>> {
        let key = (throttle != Throttle::default()).then(|| format!("{owner:?} {throttle:?}"))?;
        Some(held(&self.0).entry(key).or_insert_with(|| Arc::new(Gate::new(throttle))).clone())
    }
}

impl Gate {
    fn new(throttle: Throttle) -> Self {
        let window = |rate| Window { rate, starts: Mutex::default(), head: Semaphore::new(1), waiting: 0.into() };
        Gate {
            places: throttle.max_concurrency.map(|most| Semaphore::new(most.max(1) as usize)),
            window: throttle.rate.map(window),
        }
    }

    /// Waits for a turn, and refuses at once if the rate limit puts that turn past the deadline.
    pub async fn wait(&self, name: &str, deadline: Instant) -> Result<Turn<'_>, CallError> {
        let place = match &self.places {
            Some(places) => places.acquire().await.ok(),
            None => None,
        };
        let Some(window) = &self.window else { return Ok(Turn { place, queue: None }) };
        let (ahead, counted) = (window.waiting.fetch_add(1, Ordering::Relaxed), Counted(&window.waiting));
        if let Some(turn) = window.turn_behind(ahead).filter(|turn| *turn >= deadline) {
            let (calls, per) = (window.rate.calls, humantime::format_duration(window.rate.per));
            let seconds = turn.saturating_duration_since(Instant::now()).as_secs() + 1;
            let message = format!("`{name}` is at its `rateLimit` of {calls} in {per}");
            return Err(CallError::RateLimited { message, seconds });
        }
        let head = window.head.acquire().await.ok();
        if let Some(turn) = window.turn_behind(0) {
            sleep_until(turn).await;
        }
        Ok(Turn { place, queue: Some((window, counted, head)) })
    }
}

impl<'g> Turn<'g> {
    /// Returns the place, which the request holds until it ends.
    pub fn take(self) -> Option<SemaphorePermit<'g>> {
        if let Some((window, ..)) = self.queue {
            held(&window.starts).push_back(Instant::now());
        }
        self.place
    }
}

impl Window {
    /// When a request may start if `ahead` others go first. None if it need not wait.
    fn turn_behind(&self, ahead: usize) -> Option<Instant> {
        let (now, calls, per) = (Instant::now(), self.rate.calls.max(1) as usize, self.rate.per);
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
