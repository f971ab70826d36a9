//! Where code runs: on E2B, or in the sandbox service inside this process.
//!
//! Make [`Sandboxes`] within the runtime, [`load`](Sandboxes::load) through it, give the engine its
//! [`connector`](Sandboxes::connector), and [`close`](Sandboxes::close) it on every way out.

mod backends;
mod flags;
#[cfg_attr(not(all(feature = "local-sandbox", target_os = "linux")), path = "no_local.rs")]
mod local;

use std::sync::{Arc, Once};

use naftiko_e2b::E2b;
use naftiko_engine::Network;
use naftiko_plan::{Catalogue, Guard, Listener};
use naftiko_template::Secret;

pub use self::backends::described;
use self::backends::{Backends, held};
pub use self::flags::SandboxFlags;
use self::flags::{Choice, PublicSandboxes};
use crate::error::{Error, Result};
use crate::load::{Environment, Loaded, Loading};
use crate::logs;

const KEY_VARIABLE: &str = "E2B_API_KEY";
const STATELESS: &str = "a --stateless replica cannot hold sandboxes, since the other replicas could not reach them. \
     Set E2B_API_KEY, or point E2B_API_URL and E2B_SANDBOX_URL at one `naftiko-rs sandbox serve`";
const EXPOSED: &str = "code runs on this machine unasked only for callers on this machine, and these tools are served \
     beyond loopback. Set E2B_API_KEY to run it on E2B, or pass `--sandbox local`";
const PUBLIC: &str = "with --sandbox-public, anybody who learns the id of a sandbox on E2B, which each of its URLs \
     holds, can run code in it and read its files. Keep secrets out of those sandboxes";

pub struct Sandboxes {
    connector: Arc<E2b>,
    backends: Arc<Backends>,
    announced: Once,
}

impl Sandboxes {
    pub fn new(flags: &SandboxFlags, environment: &Environment, network: Network, stateless: bool) -> Result<Self> {
        let barred = stateless.then_some(STATELESS).or(local::ABSENCE);
        if let (Choice::Local, Some(why)) = (flags.choice, barred) {
            return Err(Error::Failed(format!("`--sandbox local` cannot be used: {why}")));
        }
        if flags.sandbox_public == Some(PublicSandboxes::All) && flags.choice != Choice::Local {
            logs::notice(&format!("Note that {PUBLIC}."));
        }
        let backends = Arc::new(Backends::new(flags, environment, network, barred));
        let locator = backends.clone();
        let connector = Arc::new(E2b::new(flags.settings(stateless)?, move |invocation| locator.backend(invocation)));
        Ok(Sandboxes { connector, backends, announced: Once::new() })
    }

    /// Every `type: sdk` operation.
    pub fn connector(&self) -> Arc<E2b> {
        self.connector.clone()
    }

    /// The runner for code mode. `is_exposed` says whether callers beyond loopback can reach it.
    pub fn code_runner(&self, environment: &Environment, is_exposed: bool) -> Result<Arc<E2b>> {
        let key = self.backends.own_key.get_or_init(|| environment.get(KEY_VARIABLE).map(Secret::new));
        if self.backends.is_local(key.is_some()) && is_exposed && self.backends.flags.choice == Choice::Auto {
            return Err(format!("`--tools code` has nowhere to run: {EXPOSED}").into());
        }
        let backend = self.backends.backend(None).map_err(|why| format!("`--tools code` has nowhere to run: {why}"))?;
        if backend.local.is_some() {
            self.announce();
        }
        Ok(self.connector())
    }

    /// The origin of E2B's API, whose tools code mode must not reach.
    pub fn remote_origin(&self) -> Option<String> {
        Some(url::Url::parse(self.backends.remote.as_ref().ok()?.api()).ok()?.origin().ascii_serialization())
    }

    /// Loads files with their E2B upstreams pointed at the chosen place.
    /// `is_exposed` says whether callers beyond loopback can reach a listener.
    pub fn load(&self, loading: &Loading<'_>, is_exposed: impl Fn(&Listener) -> bool) -> Result<Loaded> {
        let run = || {
            held(&self.backends.refusal).take();
            loading.run_with(&|facts| self.backends.stand_in(facts))
        };
        let mut loaded = run()?;
        let catalogue = &loaded.catalogue;
        let exposes_local = |listener: &Listener| {
            let mut callees = listener.operations().flat_map(|operation| catalogue.callees(operation));
            callees.any(|(upstream, _)| upstream.stands_in) && is_exposed(listener)
        };
        if self.backends.flags.choice == Choice::Auto && loaded.catalogue.listeners.iter().any(exposes_local) {
            *held(&self.backends.barred) = Some(EXPOSED);
            loaded = run()?;
        }
        if let Some(why) = held(&self.backends.refusal).take() {
            // Left as it is, an upstream would go to E2B's cloud, which is not what was asked for.
            if self.backends.flags.choice == Choice::Local || self.backends.remote.is_err() {
                return Err(why.into());
            }
            logs::warning(&format!("no local sandbox is started: {why}"));
        }
        self.adopt(&loaded.catalogue);
        Ok(loaded)
    }

    /// Warns, in the background, if this machine cannot make a jail. Callers get the same message.
    pub fn check_local(&self) {
        if let (Some(Ok((local, _))), true) = (self.backends.local.get().cloned(), self.announced.is_completed()) {
            tokio::spawn(async move { local.check().await.unwrap_or_else(|problem| logs::warning(&problem)) });
        }
    }

    /// Kills the sandboxes that were made here, unless `--keep-sandboxes` was given or they are paused or saved.
    pub async fn close(&self) {
        self.stop(self.backends.flags.keep_sandboxes).await;
    }

    /// As `close`, but sandboxes on E2B are left to expire, so that the next `call` can name them.
    pub async fn leave(&self) {
        self.stop(true).await;
    }

    async fn stop(&self, keep: bool) {
        self.connector.close(keep).await;
        if let Some(Ok((local, _))) = self.backends.local.get() {
            local.stop().await;
        }
    }

    fn adopt(&self, catalogue: &Catalogue) {
        if catalogue.listeners.iter().flat_map(|listener| &listener.guard).any(Guard::tells_callers_apart) {
            self.connector.expect_owners();
        }
        if catalogue.upstreams().any(|upstream| upstream.stands_in) {
            self.announce();
        }
    }

    fn announce(&self) {
        let Some(Ok((local, _))) = self.backends.local.get() else { return };
        let cause = if self.backends.flags.choice == Choice::Auto { "No E2B key is set, so code" } else { "Code" };
        let network = if local.has_network() { "reach only the hosts of --sandbox-allow" } else { "have no network" };
        let end = if local.keeps_sandboxes() { "keep their files for the next start" } else { "end with this process" };
        let notice = format!("{cause} runs on this machine, in local sandboxes that {network} and {end}.");
        self.announced.call_once(|| logs::notice(&notice));
    }
}
