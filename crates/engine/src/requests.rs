//! The cap on the upstream requests of one call, which keeps a long list from becoming a flood.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use http::StatusCode;

use crate::CallError;

pub(crate) struct Requests {
    made: AtomicUsize,
    most: usize,
    was_refused: AtomicBool,
}

/// Counts the requests of one invocation. The engine has counted the first, whatever the connector.
pub struct RequestCount<'c> {
    of_call: &'c Requests,
    has_sent: AtomicBool,
}

impl Requests {
    pub fn new(most: usize) -> Self {
        Requests { made: AtomicUsize::new(0), most, was_refused: AtomicBool::new(false) }
    }

    pub fn begin(&self) -> Result<RequestCount<'_>, CallError> {
        self.count().map(|()| RequestCount { of_call: self, has_sent: AtomicBool::new(false) })
    }

    /// Fails unless `count` more would fit.
    pub fn check_room(&self, count: usize) -> Result<(), CallError> {
        if self.made.load(Ordering::Relaxed).saturating_add(count) <= self.most {
            return Ok(());
        }
        Err(self.refusal())
    }

    /// Whether a request was held back, by the cap or by a dry run. Its error is then no answer of the upstream.
    pub fn was_refused(&self) -> bool {
        self.was_refused.load(Ordering::Relaxed)
    }

    fn count(&self) -> Result<(), CallError> {
        if self.made.fetch_add(1, Ordering::Relaxed) < self.most { Ok(()) } else { Err(self.refusal()) }
    }

    #[cold]
    fn refusal(&self) -> CallError {
        self.was_refused.store(true, Ordering::Relaxed);
        let cure = "ask for less, or raise `--max-upstream-requests`";
        let message = format!("this call needs more than {} upstream requests; {cure}", self.most);
        CallError::refused(StatusCode::UNPROCESSABLE_ENTITY, message).because("`--max-upstream-requests` is reached")
    }
}

impl RequestCount<'_> {
    /// The error for a request that a stand-in for the upstream will not answer, as in a dry run.
    pub fn declined(&self, message: impl Into<String>) -> CallError {
        self.hold_back(CallError::unreachable(message))
    }

    /// For an error that says why we sent nothing, which no `successCriteria` may take for the upstream's answer.
    pub(crate) fn hold_back(&self, error: CallError) -> CallError {
        self.of_call.was_refused.store(true, Ordering::Relaxed);
        error
    }

    /// A connector that may send several requests, as for pages and retries, calls this before each.
    pub fn add(&self) -> Result<(), CallError> {
        if self.has_sent.swap(true, Ordering::Relaxed) { self.of_call.count() } else { Ok(()) }
    }
}
