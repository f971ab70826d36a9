//! The source of fresh jails, which keeps a spare so that the next one is quick.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::sync::{OnceCell, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{Config, Error, host::Host, jail::Jail, language::KernelSpec, lock};

/// Starting the next spare waits this long, so as not to slow the first run in the sandbox just handed out.
const SPARE_DELAY: Duration = Duration::from_millis(50);

pub struct Jails {
    pub config: Config,
    /// Cancelled when the service stops, which then waits for `tasks`.
    pub closing: CancellationToken,
    pub tasks: TaskTracker,
    host: OnceCell<Host>,
    spare: Mutex<Option<Spare>>,
}

/// A jail that has run no one's code. The task that holds it gives it to whoever sends a way to receive it.
struct Spare {
    other_kernels: Vec<KernelSpec>,
    claim: oneshot::Sender<oneshot::Sender<Jail>>,
}

impl Jails {
    pub fn new(config: Config) -> Self {
        let (closing, tasks) = (CancellationToken::new(), TaskTracker::new());
        Self { config, closing, tasks, host: OnceCell::new(), spare: Mutex::default() }
    }

    pub async fn host(&self) -> Result<&Host, Error> {
        self.host.get_or_try_init(Host::inspect).await
    }

    pub async fn fresh(self: &Arc<Self>) -> Result<Jail, Error> {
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
        host.start_jail(&self.config, other_kernels).await
    }

    fn start_spare(self: &Arc<Self>, other_kernels: Vec<KernelSpec>) -> Spare {
        let (claim, claimed) = oneshot::channel::<oneshot::Sender<Jail>>();
        let (jails, kernels) = (self.clone(), other_kernels.clone());
        self.tasks.spawn(async move {
            tokio::time::sleep(SPARE_DELAY).await;
            let Ok(host) = jails.host().await else { return };
            // A failure is met again, and reported, by the request that finds no spare.
            let Ok(jail) = host.start_jail(&jails.config, kernels).await else { return };
            let claimant = tokio::select! {
                claimant = claimed => claimant.ok(),
                _ = jail.ended() => None,
                () = jails.closing.cancelled() => None,
            };
            match claimant {
                Some(claimant) => drop(claimant.send(jail)),
                None => jail.stop().await,
            }
        });
        Spare { other_kernels, claim }
    }
}
