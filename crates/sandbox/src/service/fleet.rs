//! The sandboxes that the service has, running or not.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::SystemTime,
};

use axum::http::StatusCode;
use naftiko_e2b_wire::control::State;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    jails::Jails,
    record::Record,
    sandbox::Sandbox,
    snapshots::Snapshots,
    store::{Archive, SANDBOXES, Store},
    upkeep,
};
use crate::{Config, Error, lock, reply::Refusal};

/// One of `max_sandboxes`. Stored sandboxes beyond that number have none, and are kept all the same.
type Place = Option<OwnedSemaphorePermit>;

pub struct Fleet {
    pub key: String,
    /// The port that the service listens on.
    pub port: u16,
    pub jails: Arc<Jails>,
    pub snapshots: Snapshots,
    pub store: Store,
    sandboxes: Mutex<HashMap<String, (Arc<Sandbox>, Place)>>,
    vacancies: Arc<Semaphore>,
}

impl Fleet {
    /// Stored sandboxes get a jail only when they are next used.
    pub fn open(config: Config, key: String, port: u16) -> Result<Arc<Self>, Error> {
        let store = Store::open(config.state.as_deref())?;
        let fleet = Arc::new(Self {
            key,
            port,
            vacancies: Arc::new(Semaphore::new(config.max_sandboxes.min(Semaphore::MAX_PERMITS))),
            jails: Arc::new(Jails::new(config)),
            snapshots: Snapshots::load(&store),
            store,
            sandboxes: Mutex::default(),
        });
        for (record, entry, files) in fleet.store.load::<Record>(SANDBOXES) {
            let would_pause = record.identity.auto_pause && record.life.state == State::Running;
            if record.life.ends_at <= SystemTime::now() && !would_pause {
                entry.remove();
                continue;
            }
            let sandbox = Arc::new(Sandbox::new(record, entry, files, fleet.jails.clone()));
            fleet.admit(&sandbox, fleet.vacancies.clone().try_acquire_owned().ok());
        }
        Ok(fleet)
    }

    pub fn get(&self, id: &str) -> Option<Arc<Sandbox>> {
        lock(&self.sandboxes).get(id).map(|(sandbox, _)| sandbox.clone())
    }

    pub fn all(&self) -> Vec<Arc<Sandbox>> {
        lock(&self.sandboxes).values().map(|(sandbox, _)| sandbox.clone()).collect()
    }

    /// `files` are what it starts with.
    pub async fn create(self: &Arc<Self>, record: Record, files: Option<Archive>) -> Result<Arc<Sandbox>, Refusal> {
        let place = self.vacancies.clone().try_acquire_owned().map_err(|_| {
            let max = self.jails.config.max_sandboxes;
            let message = format!("the local service already has {max} sandboxes. Kill one, or let one expire");
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, message)
        })?;
        // Until it has a record, an entry counts as rubbish.
        let entry = self.store.create(SANDBOXES, &record.identity.id)?;
        let files = entry.adopt(files).await?;
        let (life, jails) = (record.identity.first_life, self.jails.clone());
        let sandbox = Arc::new(Sandbox::new(record, entry, files, jails));
        let started = async {
            sandbox.start_jail(false).await?;
            // Counted from now, since putting files back takes time.
            sandbox.life.send_modify(|it| it.ends_at = SystemTime::now() + life);
            sandbox.write_record()
        };
        if let Err(error) = started.await {
            self.kill(&sandbox).await;
            return Err(error.into());
        }
        self.admit(&sandbox, Some(place));
        Ok(sandbox)
    }

    fn admit(self: &Arc<Self>, sandbox: &Arc<Sandbox>, place: Place) {
        lock(&self.sandboxes).insert(sandbox.identity.id.clone(), (sandbox.clone(), place));
        self.jails.tasks.spawn(upkeep::attend(self.clone(), sandbox.clone()));
    }

    pub async fn kill(&self, sandbox: &Sandbox) {
        // Forgotten first: a client whose stream breaks asks at once whether the sandbox is still there.
        lock(&self.sandboxes).remove(&sandbox.identity.id);
        sandbox.entry.remove();
        sandbox.stop().await;
    }

    pub async fn close(&self) {
        self.jails.closing.cancel();
        self.jails.tasks.close();
        self.jails.tasks.wait().await;
    }
}
