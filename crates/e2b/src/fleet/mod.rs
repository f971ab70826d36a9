//! When sandboxes are made, extended, evicted and killed.

mod desktops;
mod lease;
mod life;
mod making;
mod record;
mod roll;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

use self::{desktops::Desktops, record::Record, roll::Roll};
pub use self::{
    lease::Lease,
    life::Life,
    making::{Order, Source},
    record::Marks,
};
use crate::{
    Error, Settings,
    client::{Account, Sandbox},
    lock,
};

/// Clients give a stopping server little time, and a sandbox that is missed still expires.
const CLEAN_UP_TIME: Duration = Duration::from_secs(8);
/// A paused sandbox keeps its place under the cap so long. E2B keeps it for good, and its id may be lost.
const PAUSED_PLACE: Duration = Duration::from_secs(24 * 3600);

pub struct Fleet {
    pub settings: Settings,
    /// Whether some listener tells people apart, so that even a nameless caller's sandbox must be checked.
    pub has_owners: AtomicBool,
    roll: Mutex<Roll>,
    desktops: Mutex<Desktops>,
    /// Creating and killing must finish even when the call that began them is dropped.
    tasks: TaskTracker,
}

impl Fleet {
    pub fn new(settings: Settings) -> Arc<Self> {
        let (roll, desktops) = Default::default();
        Arc::new(Self { settings, has_owners: false.into(), roll, desktops, tasks: TaskTracker::new() })
    }

    /// Takes up a sandbox that the caller named, and resumes it if it is paused.
    pub async fn reuse(self: &Arc<Self>, account: Account, id: &str, who: &Marks, life: Life) -> Result<Lease, Error> {
        let marks = self.admit(&account, id, who).await?;
        let key = (account.fingerprint(), id.to_owned());
        let known = lock(&self.roll).records.get(&key).map(|record| {
            let mut usage = lock(&record.usage);
            usage.leases += 1;
            usage.reused = true;
            usage.marks.clone_from(&marks);
            record.clone()
        });
        let Some(record) = known else {
            let grant = account.connect(id, life.asked).await?;
            let record = Record::brought(Sandbox::new(account, grant.access, life.asked), marks);
            let record = {
                let mut roll = lock(&self.roll);
                roll.drop_expired();
                roll.add(record)
            };
            let lease = Lease { fleet: self.clone(), record, untold: false };
            lease.note_extension(life, grant.life).await;
            return Ok(lease);
        };
        let lease = Lease { fleet: self.clone(), record, untold: false };
        match lease.keep_alive(life).await {
            Ok(()) => Ok(lease),
            Err(error) => lease.settle(Err(error)).await,
        }
    }

    /// A paused sandbox is never evicted, nor killed on the way out: its caller means to come back to it.
    pub async fn pause(&self, account: &Account, id: &str, who: &Marks) -> Result<(), Error> {
        self.admit(account, id, who).await?;
        let paused = account.pause(id).await;
        if matches!(paused, Err(Error::Gone(_))) {
            self.forget(account, id);
        }
        paused?;
        if let Some(record) = lock(&self.roll).records.get(&(account.fingerprint(), id.to_owned())) {
            let mut usage = lock(&record.usage);
            (usage.is_paused, usage.reused, usage.expires) = (true, true, SystemTime::now() + PAUSED_PLACE);
        }
        Ok(())
    }

    /// Kills a sandbox because its caller asked.
    pub async fn kill(&self, account: &Account, id: &str, who: &Marks) -> Result<(), Error> {
        self.admit(account, id, who).await?;
        let killed = account.kill(id).await;
        if matches!(killed, Ok(()) | Err(Error::Gone(_))) {
            self.forget(account, id);
        }
        killed
    }

    /// Finishes what is under way and, unless `keep`, kills the sandboxes that we made.
    pub async fn close(&self, keep: bool) {
        self.tasks.close();
        let clean_up = async {
            self.tasks.wait().await;
            if !keep && !self.settings.stateless {
                let is_wanted = |record: &Record| record.is_kept || lock(&record.usage).is_paused;
                let ours: Vec<_> = lock(&self.roll).ours().filter(|record| !is_wanted(record)).cloned().collect();
                ours.into_iter().for_each(|record| drop(self.discard(record)));
                self.tasks.wait().await;
            }
        };
        if tokio::time::timeout(CLEAN_UP_TIME, clean_up).await.is_err() {
            tracing::warn!("some sandboxes could not be killed in time. They will expire by themselves");
        }
    }

    /// Checks, before anything that would wake or extend a sandbox, that `who` may use it.
    async fn admit(&self, account: &Account, id: &str, who: &Marks) -> Result<Option<Marks>, Error> {
        let key = (account.fingerprint(), id.to_owned());
        let mut marks = lock(&self.roll).records.get(&key).and_then(|record| lock(&record.usage).marks.clone());
        if marks.is_none() && (*who != Marks::default() || self.has_owners.load(Ordering::Relaxed)) {
            marks = Some(Marks::read(&account.info(id).await?.metadata));
        }
        match &marks {
            Some(marks) if marks.owner.is_some() && marks.owner != who.owner => Err(Error::NotYours(id.into())),
            Some(marks) if who.offline && !marks.offline => Err(Error::argument(
                "sandboxID",
                "names a sandbox that may reach the internet, and code that calls tools must not. \
                 Pass one that this tool returned, or none",
            )),
            _ => Ok(marks),
        }
    }

    fn forget(&self, account: &Account, id: &str) {
        lock(&self.roll).records.remove(&(account.fingerprint(), id.to_owned()));
    }

    fn discard(&self, record: Arc<Record>) -> JoinHandle<()> {
        self.forget(&record.sandbox.account, &record.sandbox.id);
        self.tasks.spawn(async move {
            let Sandbox { account, id, .. } = &record.sandbox;
            match account.kill(id).await {
                Ok(()) | Err(Error::Gone(_)) => {}
                Err(error) => tracing::warn!("sandbox {id} is left to expire: {error}"),
            }
        })
    }
}
