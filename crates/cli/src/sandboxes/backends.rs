//! The two places where code can run, and the rules that choose between them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use naftiko_e2b::{Backend, Endpoints};
use naftiko_e2b_wire::header::API_KEY;
use naftiko_engine::{Invocation, Network};
use naftiko_plan::{Credential, Placement, StandIn, UpstreamFacts};
use naftiko_template::Secret;

use super::flags::{Choice, SandboxFlags};
use super::local::Local;
use crate::load::Environment;

const CLOUD_HOST: &str = "api.e2b.app";

type Started = Result<(Arc<Local>, Arc<Endpoints>), String>;

pub struct Backends {
    pub flags: SandboxFlags,
    /// An error here matters only to a file that uses E2B.
    pub remote: Result<Arc<Endpoints>, String>,
    api_url_is_set: bool,
    /// The key for code mode, which has no file to supply one.
    pub own_key: OnceLock<Option<Secret>>,
    pub local: OnceLock<Started>,
    /// Why `auto` may not fall back on this machine.
    pub barred: Mutex<Option<&'static str>>,
    /// Why an upstream was given no place, since the last load began.
    pub refusal: Mutex<Option<String>>,
    runtime: tokio::runtime::Handle,
}

impl Backends {
    pub fn new(
        flags: &SandboxFlags,
        environment: &Environment,
        network: Network,
        barred: Option<&'static str>,
    ) -> Self {
        Backends {
            flags: flags.clone(),
            remote: Endpoints::from_variables(|name| environment.get(name))
                .map(|remote| Arc::new(remote.through(network))),
            api_url_is_set: environment.get("E2B_API_URL").is_some(),
            own_key: OnceLock::new(),
            local: OnceLock::new(),
            barred: Mutex::new(barred),
            refusal: Mutex::new(None),
            runtime: tokio::runtime::Handle::current(),
        }
    }

    pub fn is_local(&self, has_key: bool) -> bool {
        match self.flags.choice {
            Choice::Auto => !has_key && !self.api_url_is_set,
            choice => choice == Choice::Local,
        }
    }

    fn local(&self) -> Started {
        let start = || {
            let _within = self.runtime.enter();
            let local = Local::start(&self.flags.limits, self.flags.max_sandboxes as usize, !self.flags.is_one_call)?;
            let endpoints = Arc::new(Endpoints::at(local.url()));
            Ok((Arc::new(local), endpoints))
        };
        held(&self.barred).map_or(Ok(()), Err)?;
        self.local.get_or_init(start).clone()
    }

    pub fn stand_in(&self, facts: &UpstreamFacts<'_>) -> Option<StandIn> {
        if !is_e2b(facts) {
            return None;
        }
        let place = if self.is_local(facts.credential_resolves) {
            self.local().map(|(local, _)| StandIn {
                base_uri: local.url().into(),
                credential: Some((API_KEY.into(), Secret::new(local.key()))),
                notes: naftiko_e2b::notes(Some(&local.summary())),
            })
        } else {
            self.remote.clone().map(|remote| StandIn {
                base_uri: remote.api().into(),
                credential: None,
                // Of anybody else's service we know nothing.
                notes: if remote.is_cloud() { naftiko_e2b::notes(None) } else { Vec::new() },
            })
        };
        place.map_err(|why| *held(&self.refusal) = Some(why)).ok()
    }

    /// Code mode has no upstream.
    pub fn backend(&self, invocation: Option<&Invocation<'_>>) -> Result<Backend, String> {
        let key = |value| Credential::Key { name: API_KEY.into(), placement: Placement::Header, value };
        let upstream = invocation.map(|invocation| invocation.upstream);
        let own_key = self.own_key.get().cloned().flatten();
        if upstream.map_or(self.is_local(own_key.is_some()), |upstream| upstream.stands_in) {
            let (local, endpoints) = self.local()?;
            return Ok(Backend {
                endpoints,
                credential: Some(key(Secret::new(local.key()))),
                has_network: local.has_network(),
                keeps_sandboxes: local.keeps_sandboxes(),
                local: Some(local),
            });
        }
        let credential =
            invocation.map_or(own_key.map(key), |it| Some(it.credential()?.map(|secret| Secret::clone(secret))));
        if credential.is_none() && !self.api_url_is_set {
            let cure = if upstream.is_some() { "give the upstream an `authentication`" } else { "set E2B_API_KEY" };
            return Err(format!("E2B needs an API key: {cure}, or pass `--sandbox local`"));
        }
        Ok(Backend {
            endpoints: self.remote.clone()?,
            credential,
            local: None,
            has_network: true,
            keeps_sandboxes: false,
        })
    }
}

/// Where E2B's upstreams go when nothing is run, as for `list`.
pub fn described(facts: &UpstreamFacts<'_>, environment: &Environment) -> Option<StandIn> {
    let remote = is_e2b(facts).then(|| Endpoints::from_variables(|name| environment.get(name)))?.ok()?;
    Some(StandIn { base_uri: remote.api().into(), credential: None, notes: Vec::new() })
}

fn is_e2b(facts: &UpstreamFacts<'_>) -> bool {
    facts.is_sdk || (facts.host == Some(CLOUD_HOST) && !facts.moved)
}

pub fn held<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
