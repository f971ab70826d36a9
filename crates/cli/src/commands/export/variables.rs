//! The environment variables that a client's server needs.

use std::collections::BTreeSet;

use naftiko_plan::{Catalogue, Upstream};

use super::serve_flags::ServeFlags;

const E2B_KEY: &str = "E2B_API_KEY";
const E2B_ADDRESSES: [&str; 3] = ["E2B_API_URL", "E2B_DOMAIN", "E2B_SANDBOX_URL"];
const NETWORK: [&str; 10] = [
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];
/// Where the local sandbox is installed.
const CACHE: &str = "XDG_CACHE_HOME";
const HAS_LOCAL_SANDBOX: bool = cfg!(all(feature = "local-sandbox", target_os = "linux"));

pub(super) struct Variables {
    /// Those without which tools are left out.
    pub required: BTreeSet<String>,
    /// Keys for E2B, where code can run on this machine without one.
    pub optional: BTreeSet<String>,
    uses_sandboxes: bool,
}

impl Variables {
    pub fn of(catalogue: &Catalogue, flags: &ServeFlags) -> Self {
        let names = |upstream: &Upstream| -> Vec<String> {
            let from_environment = upstream.variables.iter().filter(|variable| variable.file.is_none());
            from_environment.map(|variable| variable.name.to_string()).collect()
        };
        let mut all: BTreeSet<String> = catalogue.upstreams().flat_map(names).collect();
        all.extend(flags.is("tools", "code").then(|| E2B_KEY.to_owned()));
        // A connector that picks its own host is E2B's.
        let connectors = || catalogue.upstreams().filter(|upstream| upstream.origin.is_empty());
        let keys: BTreeSet<String> = connectors().flat_map(names).chain([E2B_KEY.to_owned()]).collect();
        let uses_sandboxes = connectors().next().is_some() || all.contains(E2B_KEY);
        let runs_here = HAS_LOCAL_SANDBOX && !flags.is("sandbox", "e2b");
        let (optional, required) = all.into_iter().partition(|name| runs_here && keys.contains(name));
        Variables { required, optional, uses_sandboxes }
    }

    pub fn secrets(&self) -> BTreeSet<String> {
        &self.required | &self.optional
    }

    /// What else the server reads, for a client that starts it with next to no environment.
    pub fn settings(&self) -> impl Iterator<Item = String> {
        let of_sandboxes = E2B_ADDRESSES.into_iter().chain([CACHE]).filter(|_| self.uses_sandboxes);
        NETWORK.into_iter().chain(of_sandboxes).map(str::to_owned)
    }
}
