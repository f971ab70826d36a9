//! What a call has changed upstream. Nothing is undone, so an error says how far the call got.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Debug)]
pub struct Write {
    pub step: Option<Arc<str>>,
    pub callee: Arc<str>,
    /// False if it was cut off before its reply came, so that it may or may not have been made.
    pub is_confirmed: bool,
}

/// The writes of one call. They run one at a time, so only the last can be under way.
#[derive(Default)]
pub(crate) struct Writes(Mutex<Vec<Write>>);

impl Writes {
    pub fn begin(&self, step: Option<Arc<str>>, callee: Arc<str>) {
        self.list().push(Write { step, callee, is_confirmed: false });
    }

    pub fn end(&self, has_succeeded: bool) {
        let mut writes = self.list();
        let ended = writes.pop().filter(|_| has_succeeded);
        writes.extend(ended.map(|write| Write { is_confirmed: true, ..write }));
    }

    pub fn list(&self) -> MutexGuard<'_, Vec<Write>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write {
    pub(crate) fn describe(writes: &[Write]) -> Option<String> {
        let describe = |Write { step, callee, is_confirmed }: &Write| {
            let wrote = if *is_confirmed { "wrote" } else { "may have written" };
            match step {
                Some(step) => format!("step `{step}` {wrote} with `{callee}`"),
                None => format!("`{callee}` {wrote}"),
            }
        };
        (!writes.is_empty()).then(|| format!("after {}", writes.iter().map(describe).collect::<Vec<_>>().join(" and ")))
    }
}
