//! When a request to the control plane is sent again.

use std::time::{Duration, Instant};

use http::header::RETRY_AFTER;
use naftiko_e2b_wire::header::SHOULD_RETRY;

use super::reply::Complaint;

const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_BACKOFF: Duration = Duration::from_secs(2);
/// A caller would rather hear of a longer wait than sit through it.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A plan may allow one new sandbox a second, so calls that come together need many turns.
const RATE_LIMIT_PATIENCE: Duration = Duration::from_secs(30);
/// Long enough to follow one attempt that took all of E2B's 70 seconds.
const PATIENCE: Duration = Duration::from_secs(90);

#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    /// It does no harm twice.
    Safe,
    /// It makes something, and has an idempotency key.
    Keyed,
    /// Only when the request certainly had no effect.
    IfTurnedAway,
}

pub struct Attempts {
    repeat: Repeat,
    began: Instant,
    failures: u32,
    /// The failures and the waits for a rate limit.
    pauses: u32,
}

impl Attempts {
    pub fn new(repeat: Repeat) -> Self {
        Self { repeat, began: Instant::now(), failures: 0, pauses: 0 }
    }

    /// How long to wait before the next attempt, if there is to be one.
    pub fn after_refusal(&mut self, complaint: &Complaint) -> Option<Duration> {
        let seconds = complaint.header(RETRY_AFTER.as_str()).and_then(|seconds| seconds.parse().ok());
        let asked = seconds.map(Duration::from_secs);
        let code = complaint.api.as_ref().and_then(|error| error.error_code.as_deref());
        let worth_repeating = match (complaint.status, complaint.header(SHOULD_RETRY)) {
            _ if asked.is_some_and(|asked| asked > LONGEST_PAUSE) => false,
            (_, Some(advice)) if !advice.eq_ignore_ascii_case("true") => false,
            // Without `Retry-After` it is the quota of sandboxes, which a short wait does not free.
            (429, _) => return asked.filter(|_| self.began.elapsed() < RATE_LIMIT_PATIENCE).map(|it| self.pause(it)),
            (_, Some(_)) => true,
            (409, _) => self.repeat == Repeat::Safe || code == Some("idempotency_in_progress"),
            (502..=504, _) if self.repeat != Repeat::IfTurnedAway => true,
            // E2B itself says that it found no place. After a gateway's own error, the sandbox may exist.
            (503 | 504, _) => complaint.api.is_some(),
            _ => false,
        };
        worth_repeating.then(|| self.fail(asked.unwrap_or_default())).flatten()
    }

    pub fn after_break(&mut self, error: &reqwest::Error) -> Option<Duration> {
        let worth_repeating = !error.is_timeout() && (error.is_connect() || self.repeat != Repeat::IfTurnedAway);
        worth_repeating.then(|| self.fail(Duration::ZERO)).flatten()
    }

    fn fail(&mut self, asked: Duration) -> Option<Duration> {
        self.failures += 1;
        (self.failures <= RETRIES && self.began.elapsed() < PATIENCE).then(|| self.pause(asked))
    }

    /// The random part keeps calls that were refused together from coming back together.
    fn pause(&mut self, asked: Duration) -> Duration {
        let backoff = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.pauses)).min(LONGEST_BACKOFF);
        self.pauses += 1;
        let chance = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
        asked + backoff.mul_f64(0.5 + chance / 2.0)
    }
}
