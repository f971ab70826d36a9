//! Runs in one sandbox take turns, or one's code could start after another's prelude and use its token.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{Mutex as Turn, OwnedMutexGuard};

#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<String, Weak<Turn<()>>>>);

impl Turns {
    pub(crate) async fn take(&self, sandbox: &str) -> OwnedMutexGuard<()> {
        self.of(sandbox).lock_owned().await
    }

    fn of(&self, sandbox: &str) -> Arc<Turn<()>> {
        let mut turns = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = turns.get(sandbox).and_then(Weak::upgrade).unwrap_or_default();
        turns.insert(sandbox.to_owned(), Arc::downgrade(&turn));
        turn
    }
}
