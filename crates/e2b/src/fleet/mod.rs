//! When sandboxes are made, extended, evicted and killed.

mod lease;
mod record;
mod roll;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use futures_util::future::join_all;
use naftiko_e2b_wire::{
    StringMap,
    control::{Network, NewSandbox},
};
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

pub use self::{lease::Lease, record::Marks};
use self::{
    record::Record,
    roll::{Roll, Room},
};
use crate::{
    Error, Settings,
    client::{Account, Sandbox},
    lock,
};

/// Clients give a stopping server little time, and a sandbox that is missed still expires.
const CLEAN_UP_TIME: Duration = Duration::from_secs(8);

pub struct Fleet {
    pub settings: Settings,
    /// Whether some listener tells people apart, so that even a nameless caller's sandbox must be checked.
    pub has_owners: AtomicBool,
    roll: Mutex<Roll>,
    /// Creating and killing must finish even when the call that began them is dropped.
    tasks: TaskTracker,
}

/// A sandbox to make.
pub struct Order {
    pub template: String,
    pub life: Duration,
    pub variables: StringMap,
    pub marks: Marks,
}

/// The life that a call needs of a sandbox, and the longer one to ask for if it has less.
#[derive(Clone, Copy)]
pub struct Life {
    /// `None` asks whatever we remember.
    pub needed: Option<Duration>,
    pub asked: Duration,
}

impl Fleet {
    pub fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self { settings, has_owners: false.into(), roll: Mutex::default(), tasks: TaskTracker::new() })
    }

    /// A life that covers `work` and the idle time after it. The slack lets calls in a row skip the control plane.
    pub fn life_for(&self, work: Duration) -> Life {
        let needed = work + self.settings.life;
        Life { needed: Some(needed), asked: Duration::from_secs((needed + self.settings.life / 10).as_secs() + 1) }
    }

    pub async fn create(self: &Arc<Self>, account: Account, order: Order) -> Result<Lease, Error> {
        let fleet = self.clone();
        let task = self.tasks.spawn(async move {
            fleet.make_room(&order.marks).await?;
            fleet.make(account, order).await
        });
        task.await.map_err(|error| Error::Host(format!("creating the sandbox failed: {error}")))?
    }

    /// Takes up a sandbox that the caller named. That costs no request if it is known and has life enough.
    pub async fn reuse(self: &Arc<Self>, account: Account, id: &str, who: &Marks, life: Life) -> Result<Lease, Error> {
        let marks = self.admit(&account, id, who).await?;
        let key = (account.fingerprint(), id.to_owned());
        let now = SystemTime::now();
        let known = lock(&self.roll).records.get(&key).map(|record| {
            let mut usage = lock(&record.usage);
            usage.leases += 1;
            usage.reused = true;
            usage.marks.clone_from(&marks);
            (record.clone(), usage.expires)
        });
        let Some((record, expires)) = known else {
            let (access, _) = account.connect(id, life.asked).await?;
            let record = Record::new(Sandbox::new(account, access), false, now + life.asked, marks);
            let mut roll = lock(&self.roll);
            roll.drop_expired();
            return Ok(Lease { fleet: self.clone(), record: roll.add(record), untold: false });
        };
        let lease = Lease { fleet: self.clone(), record, untold: false };
        lease.set_life_if_resumed(life.asked);
        if life.needed.is_none_or(|needed| expires < now + needed) {
            if let Err(error) = lease.renew(life.asked).await {
                return lease.settle(Err(error)).await;
            }
            let mut usage = lock(&lease.record.usage);
            usage.expires = usage.expires.max(now + life.asked);
        }
        Ok(lease)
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
                let ours: Vec<_> = lock(&self.roll).ours().cloned().collect();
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

    /// Takes a place under the cap, which `make` gives up.
    async fn make_room(&self, who: &Marks) -> Result<(), Error> {
        for counted_again in [false, true] {
            if self.tasks.is_closed() {
                return Err(Error::Stopping);
            }
            let room = lock(&self.roll).take_place(&self.settings, who);
            match room {
                Room::Free => return Ok(()),
                Room::Evict(record) => {
                    tracing::info!("dropping the idle sandbox {} to stay under --max-sandboxes", record.sandbox.id);
                    self.discard(record).await.ok();
                    return Ok(());
                }
                Room::None(_) if counted_again => break,
                Room::None(ours) => self.forget_the_dead(&ours).await,
            }
        }
        Err(Error::Full(self.settings.max_sandboxes))
    }

    async fn make(self: Arc<Self>, account: Account, order: Order) -> Result<Lease, Error> {
        let wanted = NewSandbox {
            template_id: order.template,
            timeout: Some(order.life.as_secs()),
            secure: Some(true),
            allow_internet_access: Some(!order.marks.offline),
            // Nothing else guards the interpreter's port: it does not check envd's token.
            network: Some(Network { allow_public_traffic: Some(false) }),
            metadata: order.marks.metadata(),
            env_vars: order.variables,
            ..NewSandbox::default()
        };
        let expires = SystemTime::now() + order.life;
        let made = account.create(&wanted).await;
        let mut roll = lock(&self.roll);
        roll.being_made -= 1;
        let record = roll.add(Record::new(Sandbox::new(account, made?), true, expires, Some(order.marks)));
        drop(roll);
        Ok(Lease { fleet: self, record, untold: true })
    }

    /// Others can kill our sandboxes: another replica, or an operator.
    async fn forget_the_dead(&self, records: &[Arc<Record>]) {
        let checks = records.iter().map(|record| async {
            let Sandbox { account, id, .. } = &record.sandbox;
            if let Err(Error::Gone(_)) = account.info(id).await {
                self.forget(account, id);
            }
        });
        tokio::time::timeout(CLEAN_UP_TIME, join_all(checks)).await.ok();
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
