//! Process 1 of a jail. It serves E2B's two in-sandbox ports on the connections that the service hands it.

mod advice;
mod children;
mod envd;
mod environment;
mod interpreter;
mod lifeline;
mod syscalls;
mod usage;

use std::{
    convert::Infallible,
    fs, io,
    net::Ipv4Addr,
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use axum::{
    Router,
    extract::{DefaultBodyLimit, State},
    routing::post,
};
use bytes::Bytes;
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use naftiko_e2b_wire::{ENVD_PORT, INTERPRETER_PORT, StringMap};
use nix::sys::prctl;
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream, UnixStream};

pub use self::environment::check_variables;
use self::{children::Children, interpreter::Contexts};
use crate::{
    Limits,
    language::KernelSpec,
    reply::{Refusal, parse_json},
};

pub const ARGUMENT: &str = "__sandbox-agent";
pub const SETUP_FILE: &str = "/etc/naftiko-sandbox.json";

/// The largest request that is read whole. Uploads are streamed, and bounded by the disk alone.
pub const MAX_REQUEST: usize = 64 << 20;

/// The port of the routes below, which only the service may call.
pub const PRIVATE_PORT: u16 = 0;
pub const READY: &str = "/ready";
pub const SET_ENVIRONMENT: &str = "/environment";
pub const PAUSE: &str = "/pause";
pub const RESUME: &str = "/resume";
pub const MEASURE: &str = "/measure";

/// What the host tells the agent at start.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub limits: Limits,
    /// The folder of our own kernels. A script's jail has none.
    pub kernels: Option<PathBuf>,
    pub other_kernels: Vec<KernelSpec>,
}

struct Agent {
    setup: Setup,
    children: Arc<Children>,
    contexts: Contexts,
    /// The variables that the sandbox was created with. A spare has started before they are known.
    variables: OnceLock<StringMap>,
}

impl Agent {
    /// The environment of every process, before any that a single run or command adds.
    fn environment(&self) -> StringMap {
        let mut environment = environment::base(&self.setup);
        environment.extend(self.variables.get().cloned().unwrap_or_default());
        environment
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
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(serve(setup))
}

async fn serve(setup: Setup) -> io::Result<Infallible> {
    let children = Children::start(setup.limits)?;
    tokio::spawn(usage::watch_memory(children.clone(), setup.limits.total_memory));
    let agent = Arc::new(Agent { setup, children, contexts: Contexts::new(), variables: OnceLock::new() });
    tokio::spawn(interpreter::warm_up(agent.clone()));

    let limit = DefaultBodyLimit::max(MAX_REQUEST);
    let private = private_routes().with_state(agent.clone());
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

/// Connects a caller to a server that sandboxed code runs.
async fn relay(mut stream: UnixStream, port: u16) {
    if let Ok(mut server) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await {
        let _ = tokio::io::copy_bidirectional(&mut stream, &mut server).await;
    }
}

fn private_routes() -> Router<Arc<Agent>> {
    type Shared = State<Arc<Agent>>;
    let set_environment = async |State(agent): Shared, body: Bytes| {
        parse_json(&body).map(|variables| drop(agent.variables.set(variables))).map_err(Refusal::bad_request)
    };
    let pause = async |State(agent): Shared, keep_memory: Bytes| agent.children.pause(keep_memory == "true").await;
    Router::new()
        .route(READY, post(async || ()))
        .route(SET_ENVIRONMENT, post(set_environment))
        .route(PAUSE, post(pause))
        .route(RESUME, post(async |State(agent): Shared| agent.children.resume()))
        .route(MEASURE, post(async |State(agent): Shared| axum::Json(usage::measure(agent.setup.limits).await)))
}
