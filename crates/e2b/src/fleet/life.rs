//! Keeping a sandbox alive, and knowing when E2B will keep it no longer.

use std::time::{Duration, Instant, SystemTime};

use super::{Fleet, Lease};
use crate::{Error, lock};

/// E2B ends a sandbox once it has run for its plan's limit, and cuts a longer extension short without a word.
/// No plan has a lower limit than this.
const LEAST_LIMIT: Duration = Duration::from_secs(3600);
/// What a request and a clock that counts whole seconds can take off a life.
const SLACK: Duration = Duration::from_secs(5);
/// Somebody else may pause and resume the sandbox, which begins its time afresh.
const LIMIT_MEMORY: Duration = Duration::from_secs(60);

/// The life that a call needs of a sandbox, and the longer one to ask for if it has less.
#[derive(Clone, Copy)]
pub struct Life {
    /// `None` asks whatever we remember.
    pub needed: Option<Duration>,
    pub asked: Duration,
}

impl Fleet {
    /// A life that covers `work` and the idle time after it. The slack lets calls in a row skip the control plane.
    pub fn life_for(&self, work: Duration) -> Life {
        let needed = work + self.settings.life;
        Life { needed: Some(needed), asked: Duration::from_secs((needed + self.settings.life / 10).as_secs() + 1) }
    }
}

impl Lease {
    /// That costs no request if it has life enough.
    pub(super) async fn keep_alive(&self, life: Life) -> Result<(), Error> {
        self.set_life_if_resumed(life.asked);
        let suffices = life.needed.is_some_and(|needed| {
            let usage = lock(&self.record.usage);
            let is_at_limit = usage.cut_short.is_some_and(|when| when.elapsed() < LIMIT_MEMORY);
            !usage.is_paused && (is_at_limit || usage.expires >= SystemTime::now() + needed)
        });
        if !suffices {
            let granted = self.renew(life.asked).await?;
            self.note_extension(life, granted).await;
        }
        Ok(())
    }

    pub(super) async fn note_extension(&self, life: Life, granted: Duration) {
        let now = SystemTime::now();
        // By the wall clock, which runs on while a laptop sleeps.
        let age = self.record.made.map(|made| now.duration_since(made).unwrap_or_default());
        let may_be_cut = age.is_none_or(|age| age + life.asked > LEAST_LIMIT) && !self.is_on_this_machine();
        let left = if may_be_cut { self.account.time_left(&self.id).await.ok().flatten() } else { None };
        let mut usage = lock(&self.record.usage);
        usage.expires = match left {
            Some(left) => SystemTime::now() + left,
            None if usage.is_paused => now + granted,
            None => usage.expires.max(now + granted),
        };
        usage.is_paused = false;
        usage.cut_short = (usage.expires + SLACK < now + life.asked).then(Instant::now);
    }

    /// When the sandbox ends, if it could not be given all the life that was last asked for.
    pub fn early_end(&self) -> Option<SystemTime> {
        let usage = lock(&self.record.usage);
        usage.cut_short.map(|_| usage.expires)
    }
}
