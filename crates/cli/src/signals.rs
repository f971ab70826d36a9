//! Requests from the operating system to stop or reload.

pub use platform::Signals;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Stop,
    Reload,
}

impl Signals {
    /// Waits for a request to stop, and passes over requests to reload.
    pub async fn stop(&mut self) {
        while self.next().await != Signal::Stop {}
    }
}

#[cfg(unix)]
mod platform {
    use tokio::signal::unix::{self, SignalKind};

    use super::Signal;
    use crate::error::Result;

    /// From its making on, SIGINT, SIGTERM and SIGHUP no longer end the process.
    pub struct Signals {
        interrupt: unix::Signal,
        terminate: unix::Signal,
        hangup: unix::Signal,
    }

    impl Signals {
        pub fn listen() -> Result<Self> {
            let listen = |kind| unix::signal(kind).map_err(|error| format!("cannot listen for signals: {error}"));
            Ok(Signals {
                interrupt: listen(SignalKind::interrupt())?,
                terminate: listen(SignalKind::terminate())?,
                hangup: listen(SignalKind::hangup())?,
            })
        }

        pub async fn next(&mut self) -> Signal {
            tokio::select! {
                _ = self.interrupt.recv() => Signal::Stop,
                _ = self.terminate.recv() => Signal::Stop,
                _ = self.hangup.recv() => Signal::Reload,
            }
        }
    }
}

#[cfg(not(unix))]
mod platform {
    use super::Signal;
    use crate::error::Result;

    pub struct Signals;

    impl Signals {
        pub fn listen() -> Result<Self> {
            Ok(Signals)
        }

        pub async fn next(&mut self) -> Signal {
            if tokio::signal::ctrl_c().await.is_err() {
                std::future::pending::<()>().await;
            }
            Signal::Stop
        }
    }
}
