//! One upstream's sessions: made on first use, and made again when they are lost.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use naftiko_engine::CallError;
use naftiko_plan::{Secrets, Upstream};
use serde::Deserialize;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, timeout};

use crate::exchange::Visit;
use crate::held;
use crate::link::child::Launch;
use crate::questions::Parking;
use crate::session::{Session, Start};
use crate::settings::{Compiled, Settings};

/// Beyond this, the session that has rested longest is ended.
const MAX_SESSIONS: usize = 1024;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A call waits this long for a restart. After a longer pause it is told to come back.
const SHORT_PAUSE: Duration = Duration::from_secs(2);
/// A process that has lived this long starts the pauses over.
const STEADY: Duration = Duration::from_secs(10);
const CLOSING_TIME: Duration = Duration::from_secs(4);

/// The file, the namespace, and all that decides how the process is started and greeted.
type CommandKey = (Arc<str>, Arc<str>, Launch, Settings);

/// A reload leaves a process running, with all that it remembers, unless its command has changed.
static COMMANDS: LazyLock<Mutex<HashMap<CommandKey, Weak<Server>>>> = LazyLock::new(Mutex::default);

pub struct Server {
    pub name: Arc<str>,
    pub settings: Settings,
    launch: Option<Launch>,
    /// By caller, each with its last use.
    slots: Mutex<HashMap<Vec<u8>, (Instant, SharedSlot)>>,
    /// What has been logged of how it differs from the file.
    pub differences: Mutex<HashSet<String>>,
    pub parking: Parking,
}

/// It is locked while a session is made, so that calls which come together share that.
type SharedSlot = Arc<tokio::sync::Mutex<Slot>>;

#[derive(Default)]
struct Slot {
    session: Option<Arc<Session>>,
    /// How many processes in a row have ended early.
    failures: u32,
    /// When the last one ended, and what there is to say of that.
    last_failure: Option<(Instant, String)>,
}

impl Server {
    pub fn of(upstream: &Upstream, secrets: &Secrets) -> Arc<Server> {
        let settings = Compiled::deserialize(&upstream.settings).unwrap_or_default().settings;
        let server = Server {
            name: upstream.namespace.clone(),
            launch: settings.command.as_ref().map(|command| command.launch(upstream, secrets)),
            settings,
            slots: Mutex::default(),
            differences: Mutex::default(),
            parking: Parking::default(),
        };
        let Some(launch) = server.launch.clone() else { return Arc::new(server) };
        let key = (upstream.file.clone(), server.name.clone(), launch, server.settings.clone());
        let mut commands = held(&COMMANDS);
        commands.retain(|_, server| server.strong_count() > 0);
        let server = commands.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| Arc::new(server));
        commands.insert(key, Arc::downgrade(&server));
        server
    }

    pub async fn session(&self, visit: &Visit<'_>) -> Result<Arc<Session>, CallError> {
        let slot = self.slot(visit);
        let known = slot.try_lock().ok().and_then(|slot| slot.open_session());
        match known {
            Some(session) => Ok(session),
            None => Box::pin(self.renew(slot, visit)).await,
        }
    }

    async fn renew(&self, slot: SharedSlot, visit: &Visit<'_>) -> Result<Arc<Session>, CallError> {
        let Some(launch) = &self.launch else {
            let connect = async {
                let mut slot = slot.lock().await;
                match slot.open_session() {
                    Some(session) => Ok(session),
                    None => Ok(slot.session.insert(Session::connect(visit).await?).clone()),
                }
            };
            return timeout(visit.timeout, connect).await.unwrap_or_else(|_| Err(visit.timed_out("")));
        };
        // In a task of its own, so that a caller who gives up does not end a start that takes long.
        let starting = tokio::spawn(restart(slot.lock_owned().await, Start::new(launch, visit)));
        starting.await.unwrap_or_else(|_| Err(CallError::cancelled()))
    }

    /// Over HTTP each caller has a session, since a server ties one to the credential that opened it.
    fn slot(&self, visit: &Visit<'_>) -> SharedSlot {
        let (call, mut key) = (visit.invocation.call, Vec::new());
        if let Some(template) = visit.invocation.callee.request.over_http() {
            if let Some(caller) = &call.caller {
                key.extend(format!("{:?}", (&caller.name, caller.claims.get("iss"))).bytes());
            }
            for value in template.forward_headers.iter().flat_map(|it| call.headers.get_all(&it.from)) {
                key.push(b'\n');
                key.extend(value.as_bytes());
            }
        }
        let mut slots = held(&self.slots);
        if slots.len() >= MAX_SESSIONS && !slots.contains_key(&key) {
            let oldest = slots.iter().min_by_key(|(_, (used, _))| *used).map(|(key, _)| key.clone());
            oldest.and_then(|key| slots.remove(&key));
        }
        let now = Instant::now();
        slots.entry(key).and_modify(|(used, _)| *used = now).or_insert_with(|| (now, Arc::default())).1.clone()
    }

    pub async fn close(&self) {
        let slots = std::mem::take(&mut *held(&self.slots));
        let closing = slots.into_values().map(|(_, slot)| async move {
            // One that is still starting is left to its watchdog.
            let session = slot.try_lock().ok().and_then(|mut slot| slot.session.take());
            if let Some(session) = session {
                session.close().await;
            }
        });
        timeout(CLOSING_TIME, join_all(closing)).await.ok();
    }
}

impl Slot {
    fn open_session(&self) -> Option<Arc<Session>> {
        self.session.clone().filter(|session| session.is_open())
    }

    fn note_failure(&mut self, at: Instant, what: String) {
        (self.failures, self.last_failure) = (self.failures.saturating_add(1), Some((at, what)));
    }
}

async fn restart(mut slot: OwnedMutexGuard<Slot>, start: Start) -> Result<Arc<Session>, CallError> {
    if let Some(session) = slot.open_session() {
        return Ok(session);
    }
    if let Some(lost) = slot.session.take()
        && let Some(ending) = lost.close().await
    {
        if ending.at > lost.began + STEADY {
            slot.failures = 0;
        }
        slot.note_failure(ending.at, format!("the MCP server `{}` ended ({})", start.name, ending.status));
    }
    if let Some((at, what)) = &slot.last_failure {
        let pause = FIRST_PAUSE.saturating_mul(1 << slot.failures.saturating_sub(1).min(16)).min(LONGEST_PAUSE);
        let left = (*at + pause).saturating_duration_since(Instant::now());
        if left > SHORT_PAUSE {
            let seconds = left.as_secs() + 1;
            let mut error = CallError::unreachable(format!("{what}; it keeps failing, so try again in {seconds}s"));
            error.retry_after = Some(seconds);
            return Err(error);
        }
        sleep(left).await;
    }
    let started = Session::start(start).await;
    match &started {
        Ok(session) => (slot.session, slot.last_failure) = (Some(session.clone()), None),
        Err(error) => slot.note_failure(Instant::now(), error.cause()),
    }
    started
}
