//! The handle on everything that is served: open, swap and drain.

use crate::control::{Vitals, set_up_telemetry};
use crate::lifecycle::{Lifecycle, Runner};
use crate::listener::Acceptor;
use crate::mcp::{Sessions, Stdio, resume_tasks};
use crate::mounts::Mounts;
use crate::site::Site;
use crate::{Endpoints, Settings};
use naftiko_engine::Engine;
use naftiko_engine::telemetry::Telemetry;
use naftiko_plan::{AdapterKind, Catalogue, Listener, Surface};
use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::net::{TcpListener, TcpSocket};

/// Time to write the refusals of calls that outlasted the grace period.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// A listener that is open.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub declared_port: u16,
    pub address: SocketAddr,
    pub kind: AdapterKind,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("port {} is already in use; stop what uses it, or move this listener with `--port {declared}=0` (0 picks a free port)", .address.port())]
    PortTaken { declared: u16, address: SocketAddr },
    #[error("cannot listen on {address}: {source}; choose another with `--host ADDR` or `--port {declared}=PORT`")]
    Refused { declared: u16, address: SocketAddr, source: io::Error },
    #[error("`{0}` is not an address to listen on; give one such as `--host 127.0.0.1`")]
    UnknownHost(String),
    #[error("the listener on port {0} is open, and moving it to another address takes a restart")]
    Moved(u16),
    #[error("{0}")]
    Telemetry(&'static str),
    #[error("{0}")]
    Durability(String),
}

pub struct Server {
    lifecycle: Arc<Lifecycle>,
    ports: BTreeMap<u16, Port>,
    stdio: Option<Stdio>,
}

struct Port {
    bound: Bound,
    acceptor: Arc<Acceptor>,
    sessions: Arc<Sessions>,
}

impl Server {
    /// Opens every listener of the catalogue, or none. One without a port is served on stdin and stdout.
    /// It must be called inside a tokio runtime.
    pub fn open(catalogue: &Catalogue, engine: Arc<Engine>, settings: Settings) -> Result<Self, OpenError> {
        let lifecycle = Arc::new(Lifecycle { settings, opened: Some(Instant::now()), ..Lifecycle::default() });
        let mut server = Self { lifecycle, ports: BTreeMap::new(), stdio: None };
        server.install(catalogue, engine)?;
        Ok(server)
    }

    /// In order of declared port.
    pub fn bound(&self) -> Vec<Bound> {
        self.ports.values().map(|port| port.bound).collect()
    }

    /// Serves another catalogue from the next request on, and tells MCP clients. Calls in flight finish on the old
    /// one. New ports open and dropped ones close. After an error nothing has changed.
    pub fn swap(&mut self, catalogue: &Catalogue, engine: Arc<Engine>) -> Result<(), OpenError> {
        self.install(catalogue, engine)?;
        self.lifecycle.reloaded.send_replace(());
        Ok(())
    }

    /// Resolves at the end of stdin, and never when nothing is served there.
    pub async fn input_ended(&self) {
        match &self.stdio {
            Some(stdio) => stdio.input_ended().await,
            None => std::future::pending().await,
        }
    }

    /// Drops readiness, stops accepting and waits for calls in flight. Returns whether they all finished in time;
    /// the others are refused.
    pub async fn drain(self, grace: Duration) -> bool {
        let Lifecycle { draining, expired, work, .. } = &*self.lifecycle;
        draining.cancel();
        work.close();
        let finished = tokio::time::timeout(grace, work.wait()).await.is_ok();
        expired.cancel();
        tokio::time::timeout(LAST_WORDS, work.wait()).await.ok();
        if let Some(stdio) = self.stdio {
            stdio.close().await;
        }
        Telemetry::flush().await;
        finished
    }

    fn install(&mut self, catalogue: &Catalogue, engine: Arc<Engine>) -> Result<(), OpenError> {
        let mut sockets = self.bind_missing(catalogue)?;
        self.lifecycle.stores.open(catalogue, &self.lifecycle.settings).map_err(OpenError::Durability)?;
        set_up_telemetry(catalogue, &engine).map_err(OpenError::Telemetry)?;
        let address_of = |port| {
            sockets.get(&port).map(|(_, address)| *address).or_else(|| Some(self.ports.get(&port)?.bound.address))
        };
        let endpoints = Arc::new(Endpoints::new(catalogue, &self.lifecycle.settings, address_of));
        let vitals = Arc::new(Vitals::new(catalogue, |port| Some(address_of(port)?.port()), self.lifecycle.clone()));
        let runner = Runner { engine, lifecycle: self.lifecycle.clone() };
        resume_tasks(catalogue, &runner, &endpoints);
        let mut earlier = std::mem::take(&mut self.ports);
        for listeners in catalogue.listeners.chunk_by(|one, next| one.port == next.port) {
            let Some(listener) = listeners.first() else { continue };
            let Some(declared_port) = listener.port else {
                if let Surface::Mcp(surface) = &listener.surface {
                    match &self.stdio {
                        Some(stdio) => stdio.swap(&surface.all, &runner, &endpoints),
                        None => self.stdio = Some(Stdio::start(&surface.all, &runner, &endpoints)),
                    }
                }
                continue;
            };
            let kind = kind_of(listener);
            let mounts = |sessions: &Arc<Sessions>| {
                Mounts(
                    listeners
                        .iter()
                        .map(|listener| Site::new(listener, &runner, &endpoints, &vitals, sessions))
                        .collect(),
                )
            };
            if let Some(mut port) = earlier.remove(&declared_port) {
                port.acceptor.mounts.store(Arc::new(mounts(&port.sessions)));
                port.bound.kind = kind;
                self.ports.insert(declared_port, port);
            } else if let Some((socket, address)) = sockets.remove(&declared_port) {
                let sessions = Arc::default();

                let acceptor = Acceptor::start(
                    socket,
                    address.ip(),
                    mounts(&sessions),
                    kind != AdapterKind::Control,
                    &self.lifecycle,
                );
                self.ports
                    .insert(declared_port, Port { bound: Bound { declared_port, address, kind }, acceptor, sessions });
            }
        }
        earlier.values().for_each(|port| port.acceptor.closing.cancel());
        Ok(())
    }

    fn bind_missing(&self, catalogue: &Catalogue) -> Result<BTreeMap<u16, (TcpListener, SocketAddr)>, OpenError> {
        let settings = &self.lifecycle.settings;
        let mut sockets = BTreeMap::new();
        for listener in &catalogue.listeners {
            let Some(declared) = listener.port.filter(|port| !sockets.contains_key(port)) else { continue };
            let address = settings.address_of(listener.address.as_deref(), declared)?;
            match self.ports.get(&declared) {
                Some(open) if open.bound.address.ip() == address.ip() => {}
                Some(_) => return Err(OpenError::Moved(declared)),
                None => {
                    let socket = bind(address).map_err(|source| match source.kind() {
                        io::ErrorKind::AddrInUse => OpenError::PortTaken { declared, address },
                        _ => OpenError::Refused { declared, address, source },
                    })?;
                    sockets.insert(declared, socket);
                }
            }
        }
        Ok(sockets)
    }
}

impl Settings {
    /// Where a listener with this declared address and port would listen.
    pub fn address_of(&self, declared_address: Option<&str>, declared_port: u16) -> Result<SocketAddr, OpenError> {
        let port = self.port_moves.get(&declared_port).copied().unwrap_or(declared_port);
        let host = self.host.as_deref().or(declared_address).filter(|host| !host.eq_ignore_ascii_case("localhost"));
        let Some(host) = host else { return Ok((Ipv4Addr::LOCALHOST, port).into()) };
        let found = (host.trim_start_matches('[').trim_end_matches(']'), port).to_socket_addrs();
        found.ok().and_then(Iterator::min).ok_or_else(|| OpenError::UnknownHost(host.to_owned()))
    }
}

fn bind(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // It lets a restart bind at once. On Windows it would let two servers share the port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    let address = socket.local_addr()?;
    Ok((socket.listen(1024)?, address))
}

pub(crate) fn kind_of(listener: &Listener) -> AdapterKind {
    match listener.surface {
        Surface::Mcp(_) => AdapterKind::Mcp,
        Surface::Rest(_) => AdapterKind::Rest,
        Surface::Skill(_) => AdapterKind::Skill,
        Surface::Control(_) => AdapterKind::Control,
    }
}
