//! The settings that the control port can change while we run, and the counts that it shows.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use naftiko_plan::Scripting;

/// A catalogue never changes, so the engine keeps this beside it. A control adapter and its file's scripts share one.
pub struct Policy {
    settings: Mutex<Scripting>,
    statistics: Mutex<Statistics>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub executions: u64,
    pub errors: u64,
    pub total_duration: Duration,
    pub last_execution: Option<SystemTime>,
}

impl Policy {
    pub(crate) fn new(declared: &Scripting) -> Policy {
        Policy { settings: Mutex::new(declared.clone()), statistics: Mutex::default() }
    }

    pub fn settings(&self) -> Scripting {
        lock(&self.settings).clone()
    }

    /// Takes effect from the next script that starts.
    pub fn update(&self, change: impl FnOnce(&mut Scripting)) {
        change(&mut lock(&self.settings));
    }

    pub fn statistics(&self) -> Statistics {
        *lock(&self.statistics)
    }

    pub(super) fn record(&self, took: Duration, failed: bool) {
        let mut statistics = lock(&self.statistics);
        statistics.executions += 1;
        statistics.errors += u64::from(failed);
        statistics.total_duration += took;
        statistics.last_execution = Some(SystemTime::now());
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
