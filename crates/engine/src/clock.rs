//! Time, as waits and deadlines see it.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use crate::CallError;

#[derive(Debug, Default)]
pub enum Clock {
    #[default]
    Real,
    /// For tests and dry runs: a wait ends at once, and the clock jumps ahead by its length.
    Skipping(Mutex<Duration>),
}

/// When a call must have ended.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    pub at: Instant,
    /// As the file states it.
    pub length: Duration,
}

impl Clock {
    pub fn skipping() -> Self {
        Clock::Skipping(Mutex::default())
    }

    pub fn now(&self) -> Instant {
        match self {
            Clock::Real => Instant::now(),
            Clock::Skipping(skipped) => Instant::now() + *skipped.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    pub async fn sleep(&self, length: Duration) {
        match self {
            Clock::Real => tokio::time::sleep(length).await,
            Clock::Skipping(skipped) => *skipped.lock().unwrap_or_else(PoisonError::into_inner) += length,
        }
    }
}

impl Deadline {
    pub(crate) fn has_passed(self) -> bool {
        Instant::now() >= self.at
    }

    pub(crate) fn passed(self) -> CallError {
        CallError::timed_out(format!("the call passed its `deadline` of {}", humantime::format_duration(self.length)))
    }

    /// The earlier of `outer` and one that is `length` from now.
    pub(crate) fn within(outer: Option<Deadline>, length: Option<Duration>) -> Option<Deadline> {
        let own = length.and_then(|length| Some(Deadline { at: Instant::now().checked_add(length)?, length }));
        outer.into_iter().chain(own).min_by_key(|deadline| deadline.at)
    }
}
