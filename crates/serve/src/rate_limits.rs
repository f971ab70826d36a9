//! The listeners' `rateLimit`s. One that a reload leaves as it was keeps its counts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use naftiko_engine::RateLimit;
use naftiko_plan::Listener;

#[derive(Default)]
pub(crate) struct RateLimits(Mutex<HashMap<String, Weak<RateLimit>>>);

impl RateLimits {
    pub fn of(&self, listener: &Listener) -> Option<Arc<RateLimit>> {
        let rate = listener.rate_limit?;
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = known.entry(format!("{:?}", (listener.port, &listener.mount, rate))).or_default();
        let limit = slot.upgrade().unwrap_or_else(|| Arc::new(RateLimit::new(rate)));
        *slot = Arc::downgrade(&limit);
        Some(limit)
    }
}
