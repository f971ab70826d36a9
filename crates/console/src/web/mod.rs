//! The web console: a page for authors, served on loopback beside what the files declare.

mod api;
mod assets;
mod files;
mod frames;
mod guard;
mod history;
mod listing;
mod needs;
mod result;
mod runs;
mod served;
mod watcher;

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use naftiko_engine::Subscriber;
use naftiko_plan::Catalogue;

pub use self::files::Files;
use self::frames::Frames;
use self::history::History;
use self::runs::Runs;
pub use self::served::{Served, Workbench};
use self::watcher::Watcher;

pub struct Console {
    shared: Arc<Shared>,
    /// Until there is something to show.
    socket: Option<tokio::net::TcpListener>,
    token: Arc<str>,
    port: u16,
}

/// What the console's requests work on.
#[derive(Default)]
struct Shared {
    showing: Mutex<Showing>,
    history: Arc<History>,
    runs: Runs,
    frames: Frames,
}

#[derive(Clone, Default)]
struct Showing {
    /// It goes up with each load, good or bad.
    version: u64,
    served: Option<Arc<Served>>,
    refusal: Option<Arc<Refusal>>,
}

/// Why the latest edit is not being served.
pub struct Refusal {
    /// None where the diagnostics say it all.
    pub message: Option<String>,
    /// None if the load did not get as far as the files.
    pub files: Option<Files>,
}

impl Console {
    /// Takes the port, where 0 picks a free one. It must be called inside a tokio runtime.
    pub fn bind(port: u16) -> io::Result<Console> {
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        socket.set_nonblocking(true)?;
        let socket = tokio::net::TcpListener::from_std(socket)?;
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| io::Error::other(format!("there is no randomness: {error}")))?;
        let port = socket.local_addr()?.port();
        Ok(Console { shared: Arc::default(), socket: Some(socket), token: hex::encode(token).into(), port })
    }

    /// Whoever has it can call every tool.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Records the calls of the engine that serves these files.
    pub fn subscriber(&self, catalogue: Arc<Catalogue>, files: Files) -> Arc<dyn Subscriber> {
        Arc::new(Watcher { history: self.shared.history.clone(), catalogue, files: Arc::new(files) })
    }

    /// Shows a load that is being served. The first one opens the console.
    pub fn show(&mut self, served: Served) {
        self.shared.change(|showing| (showing.served, showing.refusal) = (Some(Arc::new(served)), None));
        if let Some(socket) = self.socket.take() {
            let router = guard::around(api::router(self.shared.clone()), self.token.clone());
            tokio::spawn(axum::serve(socket, router).into_future());
        }
    }

    pub fn show_refusal(&self, refusal: Refusal) {
        self.shared.change(|showing| showing.refusal = Some(Arc::new(refusal)));
    }
}

impl Shared {
    fn showing(&self) -> Showing {
        held(&self.showing).clone()
    }

    fn change(&self, change: impl FnOnce(&mut Showing)) {
        let mut showing = held(&self.showing);
        change(&mut showing);
        showing.version += 1;
        self.history.announce();
    }
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
