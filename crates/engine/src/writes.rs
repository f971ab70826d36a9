//! What a call has changed upstream. Nothing is undone, so an error says how far the call got.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Debug)]
pub struct Write {
    pub step: Option<Arc<str>>,
    pub callee: Arc<str>,
    /// False if it was cut off before its reply came, so that it may or may not have been made.
    pub is_confirmed: bool,
}

/// The writes of one call, in the order in which they began. One that failed leaves its place empty.
#[derive(Default)]
pub(crate) struct Writes(Mutex<Vec<Option<Write>>>);

impl Writes {
    /// Gives its place, since several can be under way.
    pub fn begin(&self, step: Option<Arc<str>>, callee: Arc<str>) -> usize {
        let mut writes = self.lock();
        writes.push(Some(Write { step, callee, is_confirmed: false }));
        writes.len() - 1
    }

    pub fn end(&self, place: usize, has_succeeded: bool) {
        if let Some(write) = self.lock().get_mut(place) {
            *write = write.take().filter(|_| has_succeeded).map(|write| Write { is_confirmed: true, ..write });
        }
    }

    /// The writes that the step at `path` made, or the steps of a function that it called.
    pub fn within(&self, path: &str) -> Vec<(String, String)> {
        let is_within =
            |step: &&str| step.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let named =
            |write: &Write| Some((write.step.as_deref().filter(is_within)?.to_owned(), write.callee.to_string()));
        self.lock().iter().flatten().filter_map(named).collect()
    }

    pub fn list(&self) -> Vec<Write> {
        self.lock().iter().flatten().cloned().collect()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Option<Write>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write {
    pub(crate) fn describe(writes: &[Write]) -> Option<String> {
        /// Of the many writes of a loop, the first and the last few show how far it got.
        const ENDS: usize = 4;
        let describe = |Write { step, callee, is_confirmed }: &Write| {
            let wrote = if *is_confirmed { "wrote" } else { "may have written" };
            match step {
                Some(step) => format!("step `{step}` {wrote} with `{callee}`"),
                None => format!("`{callee}` {wrote}"),
            }
        };
        let mut parts: Vec<String> = writes.iter().map(describe).collect();
        if let Some(between) = parts.len().checked_sub(2 * ENDS).filter(|between| *between > 1) {
            parts.splice(ENDS..ENDS + between, [format!("{between} more writes")]);
        }
        (!parts.is_empty()).then(|| format!("after {}", parts.join(" and ")))
    }
}
