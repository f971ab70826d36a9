//! The listeners' `rateLimit`s. One that a reload leaves as it was keeps its counts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use naftiko_engine::RateLimit;
use naftiko_plan::Listener;

#[derive(Default)]
pub(crate) struct RateLimits(Mutex<HashMap<String, Weak<RateLimit>>>);

impl RateLimits {
    pub fn of(&self, listener: &Listener) -> Option<Arc<RateLimit>> {
        let declared = listener.rate_limit.as_ref()?;
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = known.entry(format!("{declared:?}")).or_default();
        let limit = slot.upgrade().unwrap_or_else(|| Arc::new(RateLimit::new(declared.rate)));
        *slot = Arc::downgrade(&limit);
        Some(limit)
    }
}
