//! One bubblewrap jail, seen from the host.
//!
//! The only tie to it is a socket, which is the agent's standard input. Each connection is handed over on it, and when
//! it closes, for whatever reason, the agent exits. The agent being process 1, the whole jail goes with it. Its files
//! are all in tmpfs, so nothing is left to clean up. The agent sends one thing back, before any code runs: the
//! listeners through which code asks for the network.

pub mod launcher;
mod layout;

use std::{
    env, io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::net::UnixStream,
    },
    path::PathBuf,
    process::Stdio,
    sync::Mutex,
    time::Duration,
};

use axum::{
    body::Body,
    extract::Request,
    http::{Response, header::CONTENT_TYPE},
};
use bytes::Bytes;
use nix::sys::socket::{Shutdown, shutdown};
use serde::Serialize;
use tokio::{
    io::{AsyncReadExt, Interest},
    net::TcpListener,
    process::{Child, Command},
    sync::watch,
    time::timeout,
};

use crate::{
    Error,
    agent::{self, Setup},
    descriptors, lock,
    network::Target,
    relay,
};

pub use layout::{CERTIFICATES, is_system};

/// Our own programs inside, which come first on the path.
pub const PROGRAMS: &str = "/run/bin";
/// The home of the jail's one user, and where its code starts.
pub const HOME: &str = "/home/user";
/// The name of that user.
pub const USER: &str = "user";
/// The id of that user and of its group.
pub const USER_ID: u32 = 1000;

const START_PATIENCE: Duration = Duration::from_secs(30);
const STOP_PATIENCE: Duration = Duration::from_secs(10);
const MAX_MESSAGE: usize = 16 << 10;

pub struct Jail {
    lifeline: tokio::net::UnixStream,
    /// What bubblewrap and the agent wrote to standard error, once the jail has ended.
    last_words: watch::Receiver<Option<String>>,
    listeners: Mutex<Vec<Listener>>,
}

/// A port inside, and the one place that it leads to. The proxy's has none.
type Listener = (TcpListener, Option<Target>);

impl Jail {
    /// Starts a jail that sees the system's programs and `visible`, all read-only, and waits for its agent.
    pub async fn start(visible: Vec<PathBuf>, setup: &Setup) -> Result<Self, Error> {
        let plan =
            launcher::Plan { bubblewrap: find_bubblewrap()?, agent: own_program()?, visible, setup: setup.clone() };
        let jail = Self::spawn(&plan).map_err(Error::jail)?;
        match timeout(START_PATIENCE, jail.ask(agent::READY, &())).await {
            Ok(Ok(_)) => jail.receive_listeners(setup).map(|()| jail).map_err(Error::jail),
            Ok(Err(error)) => Err(timeout(STOP_PATIENCE, jail.ended()).await.map_or(error, diagnose)),
            Err(_) => Err(Error::jail("the jail did not start in time")),
        }
    }

    fn spawn(plan: &launcher::Plan) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let child = Command::new(&plan.agent)
            .arg(launcher::ARGUMENT)
            .env_clear()
            .env(launcher::PLAN_VARIABLE, serde_json::to_string(plan)?)
            .current_dir("/")
            // Out of reach of the terminal's Ctrl-C, so that the service can end it in good order.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        let (report, last_words) = watch::channel(None);
        tokio::spawn(async move { report.send(Some(wait_for_end(child).await)) });
        ours.set_nonblocking(true)?;
        Ok(Self { lifeline: tokio::net::UnixStream::from_std(ours)?, last_words, listeners: Mutex::default() })
    }

    /// The agent sent them before it answered anything.
    fn receive_listeners(&self, setup: &Setup) -> io::Result<()> {
        let (_, sockets) = descriptors::receive(self.lifeline.as_raw_fd())?;
        let targets = [None].into_iter().chain(setup.direct_targets.iter().map(|(target, _)| Some(target.clone())));
        for (socket, target) in sockets.into_iter().zip(targets) {
            let listener = std::net::TcpListener::from(socket);
            listener.set_nonblocking(true)?;
            lock(&self.listeners).push((TcpListener::from_std(listener)?, target));
        }
        Ok(())
    }

    pub fn take_listeners(&self) -> Vec<Listener> {
        std::mem::take(&mut lock(&self.listeners))
    }

    pub fn spawn_until_end(&self, work: impl Future<Output = ()> + Send + 'static) {
        let mut last_words = self.last_words.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = work => {}
                _ = last_words.wait_for(Option::is_some) => {}
            }
        });
    }

    /// Sends a request to a port inside, on a connection of its own: dropping the reply hangs up.
    pub async fn send(&self, port: u16, request: Request) -> io::Result<Response<Body>> {
        let (ours, theirs) = UnixStream::pair()?;
        let hand_over = || Ok(descriptors::send(self.lifeline.as_raw_fd(), port, &[theirs.as_raw_fd()])?);
        self.lifeline.async_io(Interest::WRITABLE, hand_over).await?;
        drop(theirs);
        ours.set_nonblocking(true)?;
        relay::exchange(tokio::net::UnixStream::from_std(ours)?, request).await
    }

    /// Posts to a port inside, and treats any status but success as a failure.
    pub async fn post(&self, port: u16, path: &str, kind: &str, body: impl Into<Body>) -> Result<Body, Error> {
        let request = Request::post(path).header(CONTENT_TYPE, kind).body(body.into()).map_err(Error::jail)?;
        let (head, body) = self.send(port, request).await.map_err(Error::jail)?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let message = axum::body::to_bytes(body, MAX_MESSAGE).await.map_err(Error::jail)?;
        Err(Error::jail(String::from_utf8_lossy(&message)))
    }

    /// Calls one of the agent's private routes.
    pub async fn ask(&self, path: &str, argument: &impl Serialize) -> Result<Bytes, Error> {
        let body = serde_json::to_vec(argument).map_err(Error::jail)?;
        let reply = self.post(agent::PRIVATE_PORT, path, "application/json", body).await?;
        axum::body::to_bytes(reply, MAX_MESSAGE).await.map_err(Error::jail)
    }

    /// Ends the jail, and waits until its processes are gone. Dropping it does the same without the wait.
    pub async fn stop(&self) {
        let _ = shutdown(self.lifeline.as_raw_fd(), Shutdown::Both);
        let _ = timeout(STOP_PATIENCE, self.ended()).await;
    }

    pub async fn ended(&self) -> String {
        let mut last_words = self.last_words.clone();
        last_words.wait_for(Option::is_some).await.ok().and_then(|words| words.clone()).unwrap_or_default()
    }
}

async fn wait_for_end(mut child: Child) -> String {
    let mut words = Vec::new();
    if let Some(stderr) = child.stderr.take() {
        let _ = stderr.take(MAX_MESSAGE as u64).read_to_end(&mut words).await;
    }
    let status = child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
    if words.is_empty() { status } else { String::from_utf8_lossy(&words).trim().to_owned() }
}

/// Turns bubblewrap's complaint into an error that names the cure.
fn diagnose(complaint: String) -> Error {
    const BLOCKED: [&str; 5] = ["namespace", "uid map", "RTM_NEWADDR", "mount proc", "Operation not permitted"];
    if complaint.contains("Unknown option") {
        Error::OldBubblewrap(complaint)
    } else if BLOCKED.iter().any(|sign| complaint.contains(sign)) || complaint.contains("make / slave") {
        Error::NamespacesBlocked(complaint)
    } else {
        Error::Jail(complaint)
    }
}

pub fn find_bubblewrap() -> Result<PathBuf, Error> {
    find_program("bwrap").ok_or(Error::NoBubblewrap)
}

pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let mut candidates = env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name));
    candidates.find(|program| program.is_file())
}

/// The path of this program, or of the one that has replaced it since it started.
fn own_program() -> Result<PathBuf, Error> {
    let path = env::current_exe().map_err(Error::jail)?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(path))
}
