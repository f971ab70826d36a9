//! Where sandboxed code asks to connect.

use std::{fmt, net::IpAddr};

use serde::{Deserialize, Serialize};
use url::Host;

/// The name under which code can reach a port of the host's own loopback.
pub const HOST_NAME: &str = "host.sandbox.internal";

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// In its one spelling: see [`normalize`].
    pub host: String,
    pub port: u16,
}

impl Target {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        Some(Self { host: normalize(host)?, port })
    }

    pub fn address(&self) -> Option<IpAddr> {
        literal_address(&self.host)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

/// A host as a URL would have it: in lower case, with no final dot, and `0x7f.1` as `127.0.0.1`.
pub fn normalize(host: &str) -> Option<String> {
    let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    match Host::parse(host.strip_suffix('.').unwrap_or(host)).ok()? {
        Host::Domain(name) => (is_plain(&name) && name.len() <= 253).then_some(name),
        address => Some(address.to_string()),
    }
}

pub fn literal_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

/// Whether `host` says by itself that it is the machine that it is used on.
pub fn names_loopback(host: &str) -> bool {
    host.rsplit('.').next() == Some("localhost")
        || literal_address(host).is_some_and(|address| super::Scope::of(address, &[]) == super::Scope::Loopback)
}
