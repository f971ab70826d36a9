//! One sandbox: its life, and the jail that holds it for now. Between jails, it is only saved files.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use axum::body::Body;
use http_body_util::BodyExt;
use naftiko_e2b_wire::control::State;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::{
    jails::Jails,
    record::{Identity, Life, Record},
    store::{Archive, Entry},
    transfer::{self, Frozen},
};
use crate::{
    Error,
    agent::{self, Beginning},
    jail::Jail,
    lock,
    network::{self, Gate, Narrowing},
};

/// A paused sandbox still holds its memory or its saved files, so it cannot stay for ever.
pub const PAUSED_RETENTION: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Sandbox {
    pub identity: Identity,
    pub gate: Arc<Gate>,
    /// Notified whenever a request has begun or ended.
    pub used: Notify,
    pub(super) life: watch::Sender<Life>,
    pub(super) jail: watch::Sender<Option<Arc<Jail>>>,
    pub(super) gone: CancellationToken,
    pub(super) entry: Entry,
    jails: Arc<Jails>,
    /// Held while it is paused, resumed, frozen for a copy, or given a jail.
    changing: tokio::sync::Mutex<()>,
    /// Its files as they were last saved. Held during a save, so that an older one never replaces a newer.
    saved: tokio::sync::Mutex<Option<Archive>>,
    recording: Mutex<()>,
}

impl Sandbox {
    pub fn new(record: Record, entry: Entry, files: Option<Archive>, jails: Arc<Jails>) -> Self {
        Self {
            gate: Arc::new(Gate::new(&record.identity.id, jails.config.allowed.clone(), record.network)),
            identity: record.identity,
            used: Notify::new(),
            life: watch::Sender::new(record.life),
            jail: watch::Sender::new(None),
            gone: CancellationToken::new(),
            entry,
            jails,
            changing: tokio::sync::Mutex::default(),
            saved: tokio::sync::Mutex::new(files),
            recording: Mutex::default(),
        }
    }

    pub fn life(&self) -> Life {
        *self.life.borrow()
    }

    pub fn state(&self) -> State {
        self.life().state
    }

    pub fn is_gone(&self) -> bool {
        self.gone.is_cancelled()
    }

    pub fn present_jail(&self) -> Option<Arc<Jail>> {
        self.jail.borrow().clone()
    }

    /// Its jail, which is started from its saved files if it has none.
    pub async fn jail(&self) -> Result<Arc<Jail>, Error> {
        match self.present_jail() {
            Some(jail) => Ok(jail),
            None => self.start_jail(true).await,
        }
    }

    pub async fn start_jail(&self, is_restart: bool) -> Result<Arc<Jail>, Error> {
        let _only_change = self.changing.lock().await;
        if let Some(jail) = self.present_jail() {
            return Ok(jail);
        }
        let jail = Arc::new(self.jails.fresh().await?);
        if let Some(files) = self.saved.lock().await.clone() {
            transfer::restore(&jail, &files).await?;
        }
        let variables = self.jails.config.variables.clone().into_iter().chain(self.identity.variables.clone());
        jail.ask(agent::BEGIN, &Beginning { variables: variables.collect(), is_restart }).await?;
        // Judged under the lock that `stop` takes too, so that no jail is left behind.
        let is_wanted = self.jail.send_if_modified(|place| {
            *place = (!self.is_gone()).then(|| jail.clone());
            place.is_some()
        });
        if !is_wanted {
            return Err(Error::jail("the sandbox ended while it was starting"));
        }
        network::serve(&self.gate, &jail);
        Ok(jail)
    }

    pub fn write_record(&self) -> Result<(), Error> {
        if !self.entry.is_lasting() {
            return Ok(());
        }
        let _only_writer = lock(&self.recording);
        self.entry.write_record(&Record {
            identity: self.identity.clone(),
            life: self.life(),
            network: self.gate.narrowing(),
        })
    }

    /// The change holds in this process even if the disk is full.
    fn record_change(&self) {
        if let Err(error) = self.write_record() {
            tracing::warn!("{error}");
        }
    }

    pub fn narrow_network(&self, narrowing: Narrowing) {
        self.gate.narrow(narrowing);
        self.record_change();
    }

    /// Sets the life that is left, which may shorten it. Returns false if the sandbox is paused.
    pub fn set_life(&self, left: Duration) -> bool {
        let is_set = self.life.send_if_modified(|life| {
            let running = life.state == State::Running;
            if running {
                life.ends_at = SystemTime::now() + left;
            }
            running
        });
        self.record_change();
        is_set
    }

    /// Makes it run for at least `left` more. Returns whether it had to be resumed.
    pub async fn keep_running(&self, left: Duration) -> Result<bool, Error> {
        let _only_change = self.changing.lock().await;
        let before = self.life();
        let mut ends_at = SystemTime::now() + left;
        if before.state == State::Running {
            ends_at = ends_at.max(before.ends_at);
        } else if let Some(jail) = self.present_jail() {
            jail.ask(agent::RESUME, &()).await?;
        }
        self.life.send_replace(Life { state: State::Running, ends_at });
        self.record_change();
        Ok(before.state == State::Paused)
    }

    /// Freezes its processes or, without `keep_memory`, saves its files and ends its jail. Returns false if it was
    /// paused already.
    pub async fn pause(&self, keep_memory: bool) -> Result<bool, Error> {
        let _only_change = self.changing.lock().await;
        if self.state() == State::Paused {
            return Ok(false);
        }
        if let Some(jail) = self.present_jail() {
            let frozen = Frozen::new(&jail).await?;
            if !keep_memory || self.entry.is_lasting() {
                self.save(&jail).await?;
            }
            frozen.keep();
            if !keep_memory {
                self.end_jail().await;
            }
        }
        self.life.send_replace(Life { state: State::Paused, ends_at: SystemTime::now() + PAUSED_RETENTION });
        self.record_change();
        Ok(true)
    }

    /// Its files at one moment. A sandbox that has never been saved or used has none.
    pub async fn copy_files(&self) -> Result<Option<Archive>, Error> {
        let _only_change = self.changing.lock().await;
        let Some(jail) = self.present_jail() else { return Ok(self.saved.lock().await.clone()) };
        if self.state() == State::Paused {
            return self.save(&jail).await.map(Some);
        }
        let frozen = Frozen::new(&jail).await?;
        let files = self.save(&jail).await?;
        frozen.thaw().await.map(|()| Some(files))
    }

    /// If this fails, the files that were saved before stay.
    pub async fn save(&self, jail: &Jail) -> Result<Archive, Error> {
        let mut saved = self.saved.lock().await;
        let files = transfer::save(jail, &self.entry, self.jails.config.limits.disk).await?;
        Ok(saved.insert(files).clone())
    }

    /// Marks it as used now, and again when the result is dropped.
    pub fn in_use(self: &Arc<Self>) -> Use {
        self.used.notify_one();
        Use(self.clone())
    }

    /// Ends it in this process. Its entry stays.
    pub async fn stop(&self) {
        self.gone.cancel();
        self.end_jail().await;
    }

    async fn end_jail(&self) {
        if let Some(jail) = self.jail.send_replace(None) {
            jail.stop().await;
        }
    }
}

pub struct Use(Arc<Sandbox>);

impl Use {
    pub fn until_end_of(self, body: Body) -> Body {
        Body::new(body.map_frame(move |frame| {
            let _held = &self;
            frame
        }))
    }
}

impl Drop for Use {
    fn drop(&mut self) {
        self.0.used.notify_one();
    }
}
