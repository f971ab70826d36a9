//! The live sandboxes, and the spare that makes the next one quick.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::http::StatusCode;
use naftiko_e2b_wire::control::NewSandbox;
use tokio::sync::{OnceCell, Semaphore, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::sandbox::Sandbox;
use crate::{Config, Error, agent, host::Host, jail::Jail, language::KernelSpec, lock, reply::Refusal};

/// Starting the next spare waits this long, so as not to slow the first run in the sandbox just handed out.
const SPARE_DELAY: Duration = Duration::from_millis(50);

pub struct Fleet {
    pub config: Config,
    pub key: String,
    pub closing: CancellationToken,
    host: OnceCell<Host>,
    sandboxes: Mutex<HashMap<String, Arc<Sandbox>>>,
    vacancies: Arc<Semaphore>,
    spare: Mutex<Option<Spare>>,
    tasks: TaskTracker,
}

/// A jail that has run no one's code. The task that holds it gives it to whoever sends a way to receive it.
struct Spare {
    other_kernels: Vec<KernelSpec>,
    claim: oneshot::Sender<oneshot::Sender<Jail>>,
}

impl Fleet {
    pub fn new(config: Config, key: String) -> Self {
        Self {
            vacancies: Arc::new(Semaphore::new(config.max_sandboxes.min(Semaphore::MAX_PERMITS))),
            config,
            key,
            closing: CancellationToken::new(),
            host: OnceCell::new(),
            sandboxes: Mutex::default(),
            spare: Mutex::default(),
            tasks: TaskTracker::new(),
        }
    }

    pub async fn host(&self) -> Result<&Host, Error> {
        self.host.get_or_try_init(Host::inspect).await
    }

    pub fn get(&self, id: &str) -> Option<Arc<Sandbox>> {
        lock(&self.sandboxes).get(id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Sandbox>> {
        lock(&self.sandboxes).values().cloned().collect()
    }

    pub async fn create(self: &Arc<Self>, request: NewSandbox, life: Duration) -> Result<Arc<Sandbox>, Refusal> {
        let place = self.vacancies.clone().try_acquire_owned().map_err(|_| {
            let max = self.config.max_sandboxes;
            let message = format!("the local service already has {max} sandboxes. Kill one, or let one expire");
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, message)
        })?;
        let jail = self.fresh_jail().await?;
        jail.ask(agent::SET_ENVIRONMENT, &request.env_vars).await?;
        let sandbox = Arc::new(Sandbox::new(jail, request, life, place)?);
        lock(&self.sandboxes).insert(sandbox.id.clone(), sandbox.clone());

        let (fleet, watched) = (self.clone(), sandbox.clone());
        self.tasks.spawn(async move {
            tokio::select! {
                () = watched.expired() => {}
                _ = watched.jail.ended() => {}
                () = fleet.closing.cancelled() => {}
            }
            fleet.kill(&watched).await;
        });
        Ok(sandbox)
    }

    pub async fn kill(&self, sandbox: &Sandbox) {
        // Forgotten first: a client whose stream breaks asks at once whether the sandbox is still there.
        lock(&self.sandboxes).remove(&sandbox.id);
        sandbox.stop().await;
    }

    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn fresh_jail(self: &Arc<Self>) -> Result<Jail, Error> {
        let host = self.host().await?;
        let other_kernels = host.other_kernels();
        let next = self.config.keep_spare.then(|| self.start_spare(other_kernels.clone()));
        let spare = std::mem::replace(&mut *lock(&self.spare), next);
        // A spare from before a kernel was installed on the host would not see it.
        if let Some(spare) = spare.filter(|spare| spare.other_kernels == other_kernels) {
            let (give, receive) = oneshot::channel();
            let _ = spare.claim.send(give);
            if let Ok(jail) = receive.await {
                return Ok(jail);
            }
        }
        host.start_jail(self.config.limits, other_kernels).await
    }

    fn start_spare(self: &Arc<Self>, other_kernels: Vec<KernelSpec>) -> Spare {
        let (claim, claimed) = oneshot::channel::<oneshot::Sender<Jail>>();
        let (fleet, kernels) = (self.clone(), other_kernels.clone());
        self.tasks.spawn(async move {
            tokio::time::sleep(SPARE_DELAY).await;
            let Ok(host) = fleet.host().await else { return };
            // A failure is met again, and reported, by the request that finds no spare.
            let Ok(jail) = host.start_jail(fleet.config.limits, kernels).await else { return };
            let claimant = tokio::select! {
                claimant = claimed => claimant.ok(),
                _ = jail.ended() => None,
                () = fleet.closing.cancelled() => None,
            };
            match claimant {
                Some(claimant) => drop(claimant.send(jail)),
                None => jail.stop().await,
            }
        });
        Spare { other_kernels, claim }
    }
}
