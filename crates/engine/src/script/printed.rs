//! What a script prints, where an author listens. Otherwise it goes nowhere.

use std::sync::{Arc, Mutex, PoisonError};

/// It is shared with the script's thread, so that it is there even if the script never ends.
#[derive(Clone, Default)]
pub(super) struct Printed(Arc<Mutex<String>>);

impl Printed {
    /// Far more than is ever shown, so that a secret which this cuts in half is not shown either.
    pub const MAX_BYTES: usize = 128 << 10;

    pub fn add(&self, text: &str) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let room = Self::MAX_BYTES - all.len();
        all.push_str(&text[..text.floor_char_boundary(room)]);
    }

    pub fn take(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
