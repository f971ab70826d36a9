//! `rateLimit` and `maxConcurrency`.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use http::StatusCode;
use naftiko_plan::{Rate, Throttle};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

use crate::CallError;

pub(super) struct Gate {
    places: Option<Semaphore>,
    window: Option<Window>,
}

/// Keeps the latest start times. A token bucket would let twice the limit through in its first period.
struct Window {
    rate: Rate,
    starts: Mutex<VecDeque<Instant>>,
}

impl Gate {
    pub fn new(throttle: Throttle) -> Self {
        Gate {
            places: throttle.max_concurrency.map(|most| Semaphore::new(most.max(1) as usize)),
            window: throttle.rate.map(|rate| Window { rate, starts: Mutex::default() }),
        }
    }

    /// Waits for a turn, and refuses at once if the rate limit puts that turn past the deadline.
    pub async fn pass(&self, name: &str, deadline: Instant) -> Result<Option<SemaphorePermit<'_>>, CallError> {
        let place = match &self.places {
            Some(places) => places.acquire().await.ok(),
            None => None,
        };
        if let Some(window) = &self.window {
            let turn = window.reserve(deadline).map_err(|turn| {
                let (calls, per) = (window.rate.calls, humantime::format_duration(window.rate.per));
                let seconds = turn.saturating_duration_since(Instant::now()).as_secs() + 1;
                let message = format!("`{name}` is at its `rateLimit` of {calls} in {per}; try again in {seconds}s");
                CallError::Refused { status: StatusCode::TOO_MANY_REQUESTS, message }
            })?;
            if turn > Instant::now() {
                sleep_until(turn).await;
            }
        }
        Ok(place)
    }
}

impl Window {
    /// The next free turn, as an error if it is too late to take.
    fn reserve(&self, deadline: Instant) -> Result<Instant, Instant> {
        let now = Instant::now();
        let mut starts = self.starts.lock().unwrap_or_else(PoisonError::into_inner);
        while starts.front().is_some_and(|start| *start + self.rate.per <= now) {
            starts.pop_front();
        }
        let blocking = starts.len().checked_sub(self.rate.calls as usize).and_then(|at| starts.get(at));
        match blocking.map(|start| *start + self.rate.per) {
            Some(turn) if turn >= deadline => Err(turn),
            turn => {
                starts.push_back(turn.unwrap_or(now));
                Ok(turn.unwrap_or(now))
            }
        }
    }
}
