//! The connections to one database. They are opened when a call needs one, and kept for the next.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, Once, PoisonError, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use http::StatusCode;
use naftiko_engine::CallError;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::TaskTracker;

use crate::failure::Failure;
use crate::procedure::Procedure;
use crate::session::{Driver, Session};

/// How long a connection beyond `min_idle` is kept without work.
const IDLE_TIME: Duration = Duration::from_secs(60);
/// How long a server is given to hear that a statement is cancelled.
const ABORT_TIME: Duration = Duration::from_secs(5);

static ABORTS: LazyLock<TaskTracker> = LazyLock::new(TaskTracker::new);

/// Waits until the servers have been told of every cancelled statement. A process that ended sooner would leave them
/// running.
pub async fn finish_cancelling() {
    ABORTS.close();
    ABORTS.wait().await;
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PoolLimits {
    pub max_size: usize,
    pub min_idle: usize,
    pub connection_timeout: Duration,
    pub max_lifetime: Duration,
}

pub struct Pool {
    driver: Box<dyn Driver>,
    limits: PoolLimits,
    places: Arc<Semaphore>,
    /// The one that was used last is at the end.
    idle: Mutex<Vec<Idle>>,
    sweeper: Once,
}

struct Idle {
    session: Box<dyn Session>,
    opened: Instant,
    used: Instant,
}

/// A connection in use. Unless it is given back, it is aborted, which cancels its statement and undoes its writes.
pub struct Lease<'p> {
    pool: &'p Pool,
    held: Option<(Box<dyn Session>, OwnedSemaphorePermit)>,
    opened: Instant,
    pub is_new: bool,
}

impl Pool {
    pub fn new(driver: Box<dyn Driver>, limits: PoolLimits) -> Arc<Pool> {
        let places = Arc::new(Semaphore::new(limits.max_size));
        Arc::new(Pool { driver, limits, places, idle: Mutex::default(), sweeper: Once::new() })
    }

    pub async fn lease(self: &Arc<Self>) -> Result<Lease<'_>, Failure> {
        let (patience, began) = (self.limits.connection_timeout, Instant::now());
        let Ok(Ok(place)) = timeout_at(began + patience, self.places.clone().acquire_owned()).await else {
            let (size, wait) = (self.limits.max_size, patience.as_millis());
            let message =
                format!("no connection came free in {wait} ms; try again, or raise `pool.maxSize` from {size}");
            return Err(Failure::Own(CallError::refused(StatusCode::SERVICE_UNAVAILABLE, message)));
        };
        let is_young = |idle: &Idle| began.duration_since(idle.opened) < self.limits.max_lifetime;
        if let Some(Idle { session, opened, .. }) = std::iter::from_fn(|| self.idle().pop()).find(is_young) {
            return Ok(Lease { pool: self, held: Some((session, place)), opened, is_new: false });
        }
        self.sweeper.call_once(|| drop(tokio::spawn(sweep(Arc::downgrade(self)))));
        let session = timeout(patience, self.driver.connect()).await;
        let session =
            session.unwrap_or_else(|_| Err(Failure::Lost(format!("no answer in {} ms", patience.as_millis()))));
        let session = session.map_err(Failure::while_connecting)?;
        Ok(Lease { pool: self, held: Some((session, place)), opened: Instant::now(), is_new: true })
    }

    /// Has the database look a procedure over.
    pub async fn check(self: &Arc<Self>, procedure: &Arc<Procedure>, time: Duration) -> Result<(), Failure> {
        let mut lease = self.lease().await?;
        let Some(session) = lease.session() else { return Ok(()) };
        let silence = |_| Failure::Lost(format!("no answer in {} ms", time.as_millis()));
        let verdict = timeout(time, session.check(procedure)).await.map_err(silence)?;
        if matches!(verdict, Err(Failure::Stale(_) | Failure::Lost(_))) {
            lease.discard()
        } else {
            lease.give_back()
        }
        verdict
    }

    pub async fn close(&self) {
        let idle = std::mem::take(&mut *self.idle());
        let _ = timeout(ABORT_TIME, join_all(idle.into_iter().map(|idle| idle.session.close()))).await;
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Closes idle connections that are too old or too many, for as long as the pool is there.
async fn sweep(pool: Weak<Pool>) {
    loop {
        tokio::time::sleep(IDLE_TIME / 2).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut idle = pool.idle();
        idle.retain(|idle| idle.opened.elapsed() < pool.limits.max_lifetime);
        let unused = idle.iter().take_while(|idle| idle.used.elapsed() >= IDLE_TIME).count();
        let spare = idle.len().saturating_sub(pool.limits.min_idle);
        idle.drain(..unused.min(spare));
    }
}

impl Lease<'_> {
    /// It is there for as long as the lease is.
    pub fn session(&mut self) -> Option<&mut dyn Session> {
        Some(&mut *self.held.as_mut()?.0)
    }

    /// For a connection with no statement and no transaction under way.
    pub fn give_back(mut self) {
        if let Some((session, _place)) = self.held.take() {
            self.pool.idle().push(Idle { session, opened: self.opened, used: Instant::now() });
        }
    }

    /// For a connection that is dead. It is not aborted, since a server that has restarted may have given its id away.
    pub fn discard(mut self) {
        self.held = None;
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let (Some((session, place)), Ok(runtime)) = (self.held.take(), Handle::try_current()) else { return };
        // Its place stays taken until then, so that a run of hang-ups cannot flood the server.
        let abort = async move {
            let _ = timeout(ABORT_TIME, session.abort()).await;
            drop(place);
        };
        ABORTS.spawn_on(abort, &runtime);
    }
}
