//! Judging one sandbox's connections, and making those that are allowed.

use std::{
    collections::HashSet,
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Mutex,
    time::Duration,
};

use futures_util::{FutureExt, future::select_ok};
use tokio::net::{TcpStream, lookup_host};

use super::{AllowRule, HOST_NAME, Narrowing, Scope, Target, target::names_loopback};
use crate::lock;

const CONNECT_PATIENCE: Duration = Duration::from_secs(20);
/// How long one of a host's addresses has before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;
/// Code could otherwise fill the log with names of its own making.
const MAX_LOGGED: usize = 100;

pub struct Gate {
    /// The start of the sandbox's id, for the log. The whole of it is a credential.
    label: String,
    rules: Vec<AllowRule>,
    narrowing: Mutex<Narrowing>,
    logged: Mutex<HashSet<Target>>,
}

pub enum Failure {
    /// It says why, and what would allow it.
    Refused(String),
    Unreachable(io::Error),
}

impl Gate {
    pub fn new(sandbox_id: &str, rules: Vec<AllowRule>, narrowing: Narrowing) -> Self {
        let label = sandbox_id.chars().take(7).collect();
        Self { label, rules, narrowing: Mutex::new(narrowing), logged: Mutex::default() }
    }

    pub fn narrowing(&self) -> Narrowing {
        lock(&self.narrowing).clone()
    }

    /// It holds for new connections.
    pub fn narrow(&self, narrowing: Narrowing) {
        *lock(&self.narrowing) = narrowing;
    }

    pub fn is_open(&self) -> bool {
        !self.rules.is_empty() && !lock(&self.narrowing).is_closed()
    }

    /// Connects to one of the very addresses that were judged, so that a name cannot change in between.
    pub async fn connect(&self, target: &Target) -> Result<TcpStream, Failure> {
        let attempt = async { first_to_answer(self.judge(target).await?).await.map_err(Failure::Unreachable) };
        let outcome = tokio::time::timeout(CONNECT_PATIENCE, attempt).await;
        let outcome = outcome.unwrap_or_else(|_| Err(Failure::Unreachable(io::ErrorKind::TimedOut.into())));
        if let Err(Failure::Refused(reason)) = &outcome {
            let mut logged = lock(&self.logged);
            if logged.len() < MAX_LOGGED && logged.insert(target.clone()) {
                tracing::warn!(sandbox = self.label, "{reason}");
            }
        }
        outcome
    }

    /// The addresses of `target` that may be connected to. A name that is not allowed is not looked up either, since
    /// a lookup carries the name to a server of the code's choosing.
    async fn judge(&self, target: &Target) -> Result<Vec<SocketAddr>, Failure> {
        let refuse = |why: &str| Failure::Refused(format!("The local sandbox may not connect to {target}. {why}"));
        let (narrowing, narrowed) = (self.narrowing(), "This sandbox was created with network rules that exclude it.");
        if !narrowing.could_admit(&target.host) {
            return Err(refuse(narrowed));
        }
        let rules: Vec<_> = self.rules.iter().filter(|rule| rule.names(target)).collect();
        if rules.is_empty() || names_loopback(&target.host) {
            return Err(refuse(&cure(target)));
        }
        let mut addresses = resolve(target).await.map_err(Failure::Unreachable)?;
        let own = own_addresses().map_err(Failure::Unreachable)?;
        let first_scope = addresses.first().map(|address| Scope::of(*address, &own));
        addresses.retain(|address| rules.iter().any(|rule| rule.reaches(Scope::of(*address, &own))));
        if addresses.is_empty() {
            return Err(refuse(&match first_scope {
                Some(Scope::Loopback) => cure(&Target { host: HOST_NAME.into(), port: target.port }),
                Some(Scope::LinkLocal) => "Its address is link-local, which --sandbox-allow must spell out.".into(),
                _ => format!("Its address is private, which no glob matches. {}", cure(target)),
            }));
        }
        addresses.retain(|address| narrowing.admits(&target.host, *address));
        if addresses.is_empty() {
            return Err(refuse(narrowed));
        }
        Ok(addresses.into_iter().map(|address| SocketAddr::new(address, target.port)).collect())
    }
}

fn cure(target: &Target) -> String {
    let start = "To allow that, restart naftiko-rs with --sandbox-allow";
    match (target.host.as_str(), target.port) {
        (host, port) if host == HOST_NAME || names_loopback(host) => {
            format!("{start} {HOST_NAME}:{port}, which is how code names the machine outside.")
        }
        // The index and the files that it lists are two hosts, and it takes a restart to learn of each.
        ("pypi.org", _) => format!("{start} pypi.org --sandbox-allow files.pythonhosted.org"),
        (host, 80 | 443) => format!("{start} {host}"),
        _ => format!("{start} {target}"),
    }
}

async fn resolve(target: &Target) -> io::Result<Vec<IpAddr>> {
    if target.host == HOST_NAME {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    if let Some(address) = target.address() {
        return Ok(vec![address]);
    }
    Ok(lookup_host((target.host.as_str(), target.port)).await?.map(|address| address.ip()).collect())
}

fn own_addresses() -> io::Result<Vec<IpAddr>> {
    let address_of = |interface: nix::ifaddrs::InterfaceAddress| {
        let address = interface.address?;
        address.as_sockaddr_in().map(|v4| v4.ip().into()).or(address.as_sockaddr_in6().map(|v6| v6.ip().into()))
    };
    Ok(nix::ifaddrs::getifaddrs()?.filter_map(address_of).collect())
}

/// Where IPv6 is broken, a connection to it hangs and does not fail. `addresses` is not empty.
async fn first_to_answer(addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    let attempts = addresses.into_iter().take(MAX_ADDRESSES).zip(0..).map(|(address, place)| {
        async move {
            if place > 0 {
                tokio::time::sleep(HEAD_START * place).await;
            }
            TcpStream::connect(address).await
        }
        .boxed()
    });
    let (stream, _) = select_ok(attempts).await?;
    stream.set_nodelay(true).map(|()| stream)
}
