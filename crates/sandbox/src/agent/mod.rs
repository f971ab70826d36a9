//! Process 1 of a jail. It serves E2B's two in-sandbox ports on the connections that the service hands it.

mod advice;
mod archive;
mod children;
mod envd;
mod environment;
mod interpreter;
mod lifeline;
mod packages;
mod private;
mod syscalls;
mod usage;

use std::{
    convert::Infallible,
    fs, io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock},
};

use axum::{Router, extract::DefaultBodyLimit};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use naftiko_e2b_wire::{ENVD_PORT, INTERPRETER_PORT, StringMap};
use nix::sys::prctl;
use serde::{Deserialize, Serialize};
use tokio::{
    net::{TcpListener, TcpStream, UnixStream},
    sync::watch,
};

use self::{children::Children, interpreter::Contexts};
pub use self::{environment::check_variables, private::*};
use crate::{Limits, host::Node, language::KernelSpec, network::Target};

pub const ARGUMENT: &str = "__sandbox-agent";
pub const SETUP_FILE: &str = "/etc/naftiko-sandbox.json";

/// The largest request that is read whole. Uploads are streamed, and bounded by the disk alone.
pub const MAX_REQUEST: usize = 64 << 20;

/// What the host tells the agent at start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    pub limits: Limits,
    /// The folder of our own kernels. A script's jail has none.
    pub kernels: Option<PathBuf>,
    pub other_kernels: Vec<KernelSpec>,
    /// The interpreter that the kernels were installed with.
    pub python: PathBuf,
    pub python_version: String,
    pub node: Option<Node>,
    /// Whether the operator allows any host.
    pub has_network: bool,
    /// The host's file of trusted authorities.
    pub certificates: Option<PathBuf>,
    /// See [`crate::network::direct_targets`].
    pub direct_targets: Vec<(Target, SocketAddr)>,
}

struct Agent {
    setup: Setup,
    children: Arc<Children>,
    contexts: Contexts,
    /// The variables that the sandbox was created with. A spare has started before they are known.
    variables: OnceLock<StringMap>,
    /// Why the proxy last refused a connection.
    refusal: watch::Sender<String>,
    save_failure: Mutex<String>,
}

impl Agent {
    /// The environment of every process, before any that a single run or command adds.
    fn environment(&self) -> StringMap {
        let mut environment = environment::base(&self.setup);
        environment.extend(self.variables.get().cloned().unwrap_or_default());
        environment
    }

    /// A function that says why a connection was refused, if one has been since this call.
    fn watch_refusals(&self) -> impl Fn() -> Option<String> + use<> {
        let refusal = self.refusal.subscribe();
        move || refusal.has_changed().unwrap_or(false).then(|| refusal.borrow().clone())
    }
}

pub fn run() -> io::Result<Infallible> {
    // It signals "every process", which means the jail's only when it is process 1 there.
    if std::process::id() != 1 {
        return Err(io::Error::other("the sandbox agent runs only inside a jail"));
    }
    let setup: Setup = serde_json::from_slice(&fs::read(SETUP_FILE)?)?;
    // Sandboxed code has the same user, and could otherwise open our memory and sockets through /proc.
    prctl::set_dumpable(false)?;
    syscalls::restrict().map_err(io::Error::other)?;
    packages::prepare(&setup)?;
    lifeline::hand_over_listeners(&setup)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(serve(setup))
}

async fn serve(setup: Setup) -> io::Result<Infallible> {
    let children = Children::start(setup.limits)?;
    tokio::spawn(usage::watch_memory(children.clone(), setup.limits.total_memory));
    let agent = Arc::new(Agent {
        setup,
        children,
        contexts: Contexts::new(),
        variables: OnceLock::new(),
        refusal: watch::Sender::default(),
        save_failure: Mutex::default(),
    });
    tokio::spawn(interpreter::warm_up(agent.clone()));

    let limit = DefaultBodyLimit::max(MAX_REQUEST);
    let private = private::routes().with_state(agent.clone());
    let envd = envd::routes(agent.clone()).layer(limit);
    let interpreter = interpreter::routes().layer(limit).with_state(agent);
    // As on E2B, code in the sandbox can reach the interpreter too.
    let inside = TcpListener::bind((Ipv4Addr::LOCALHOST, INTERPRETER_PORT)).await?;
    tokio::spawn(axum::serve(inside, interpreter.clone()).into_future());
    let mut connections = lifeline::listen();
    while let Some((port, stream)) = connections.recv().await {
        let Ok(stream) = stream.set_nonblocking(true).and_then(|()| UnixStream::from_std(stream)) else { continue };
        match port {
            PRIVATE_PORT => tokio::spawn(answer(stream, private.clone())),
            ENVD_PORT => tokio::spawn(answer(stream, envd.clone())),
            INTERPRETER_PORT => tokio::spawn(answer(stream, interpreter.clone())),
            other => tokio::spawn(relay(stream, other)),
        };
    }
    Err(io::Error::other("the agent lost its tie to the service"))
}

async fn answer(stream: UnixStream, routes: Router) {
    let _ = http1::Builder::new().serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes)).await;
}

/// Connects a caller to a server that sandboxed code runs. One that was told `localhost` may have chosen IPv6.
async fn relay(mut stream: UnixStream, port: u16) {
    let addresses = [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].map(|it| SocketAddr::new(it, port));
    if let Ok(mut server) = TcpStream::connect(&addresses[..]).await {
        let _ = server.set_nodelay(true);
        let _ = tokio::io::copy_bidirectional(&mut stream, &mut server).await;
    }
}
