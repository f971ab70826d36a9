//! An adapter's `rateLimit`, which each caller has to itself.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use http::StatusCode;
use naftiko_plan::{Operation, Rate};

use crate::{Call, CallError, Entrance};

pub struct RateLimit {
    rate: Rate,
    counts: Mutex<Counts>,
}

struct Counts {
    /// When each caller's calls of the last period began. A token bucket would let twice the limit through at first.
    starts: HashMap<String, VecDeque<Instant>>,
    swept: Instant,
}

impl RateLimit {
    pub fn new(rate: Rate) -> Self {
        RateLimit { rate, counts: Mutex::new(Counts { starts: HashMap::new(), swept: Instant::now() }) }
    }

    /// A call beyond the limit is refused at once, since one that waited would hold what the others need.
    pub(crate) fn count(&self, call: &Call) -> Result<(), CallError> {
        let (Rate { calls, per }, name) = (self.rate, call.caller.as_ref().map_or("", |caller| &caller.name));
        let mut counts = self.counts.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        if now - counts.swept >= per {
            counts.starts.retain(|_, starts| starts.back().is_some_and(|last| now - *last < per));
            counts.swept = now;
        }
        let starts = counts.starts.entry(name.to_owned()).or_default();
        starts.drain(..starts.partition_point(|start| now - *start >= per));
        let Some(oldest) = starts.front().filter(|_| starts.len() >= calls as usize) else {
            starts.push_back(now);
            return Ok(());
        };
        let (seconds, per) = ((per - (now - *oldest)).as_secs_f64().ceil() as u64, humantime::format_duration(per));
        let message = format!("this caller is at its `rateLimit` of {calls} in {per}; try again in {seconds}s");
        let mut error =
            CallError::refused(StatusCode::TOO_MANY_REQUESTS, message).because("the caller's `rateLimit` is reached");
        error.retry_after = Some(seconds);
        Err(error)
    }
}

impl Call {
    /// Searching is free, and `call-tool` counts as what it calls. A call that goes on after a question has been counted.
    pub(crate) fn count(&self, operation: &Operation) -> Result<(), CallError> {
        let Some(limit) = &self.rate_limit else { return Ok(()) };
        let goes_on = self.entrance != Entrance::Nested && self.journal.as_ref().is_some_and(|it| it.is_owed());
        if goes_on || !(operation.is_declared() || operation.runs_code) { Ok(()) } else { limit.count(self) }
    }
}
