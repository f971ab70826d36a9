//! The settings that the control port can change while we run, and the counts that it shows.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, SystemTime};

use naftiko_plan::Scripting;

/// A catalogue is immutable, so what changes is kept beside it, for as long as its `scripting` block lives.
static POLICIES: Mutex<Vec<(Weak<Scripting>, Arc<Policy>)>> = Mutex::new(Vec::new());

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
    /// The one that a control adapter and its file's script steps share.
    pub fn of(declared: &Arc<Scripting>) -> Arc<Policy> {
        let mut policies = lock(&POLICIES);
        if let Some((_, policy)) = policies.iter().find(|(owner, _)| owner.as_ptr() == Arc::as_ptr(declared)) {
            return policy.clone();
        }
        policies.retain(|(owner, _)| owner.strong_count() > 0);
        let policy = Arc::new(Policy { settings: Mutex::new((**declared).clone()), statistics: Mutex::default() });
        policies.push((Arc::downgrade(declared), policy.clone()));
        policy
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
