//! Starting processes under the sandbox's limits, and reaping them. As process 1 the agent must reap orphans too,
//! which is why `tokio::process` is of no use here.

use std::{
    collections::HashMap,
    fmt, io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{self, Command, ExitStatus},
    sync::{Arc, Mutex},
};

use nix::{
    sys::{
        resource::{Resource, getrlimit, setrlimit},
        signal::{Signal, kill, killpg},
    },
    unistd::{Pid, setsid},
};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};

use crate::{ByteSize, Limits, lock};

const ALL_BUT_THE_AGENT: Pid = Pid::from_raw(-1);

pub struct Children {
    limits: Limits,
    running: Mutex<HashMap<Pid, watch::Sender<Option<Exit>>>>,
    /// How many processes the watchdog has killed.
    memory_kills: watch::Sender<u64>,
    paused: watch::Sender<bool>,
}

/// A process that leads a session of its own.
#[derive(Clone)]
pub struct Child {
    pid: Pid,
    exit: watch::Receiver<Option<Exit>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Exit(pub ExitStatus);

impl Children {
    pub fn start(limits: Limits) -> io::Result<Arc<Self>> {
        let children = Arc::new(Self {
            limits,
            running: Mutex::default(),
            memory_kills: watch::Sender::new(0),
            paused: watch::Sender::new(false),
        });
        let (mut deaths, reaper) = (signal(SignalKind::child())?, children.clone());
        tokio::spawn(async move {
            while deaths.recv().await.is_some() {
                reaper.reap();
            }
        });
        Ok(children)
    }

    /// `reserved` is address space that the program claims without using it, and is added to its memory limit.
    pub fn spawn(&self, mut command: Command, reserved: ByteSize) -> io::Result<(Child, process::Child)> {
        let limits = [
            (Resource::RLIMIT_DATA, self.limits.memory.0.saturating_add(reserved.0)),
            (Resource::RLIMIT_NPROC, self.limits.processes),
            (Resource::RLIMIT_CORE, 0),
        ];
        #[allow(unsafe_code)] // These are bare system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                setsid()?;
                // Makes a terminal on standard input the controlling one. On anything else it fails, harmlessly.
                libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, 0);
                // A service started in the background inherits these as ignored, and could then interrupt nothing.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGQUIT, libc::SIG_DFL);
                for (resource, limit) in limits {
                    let limit = limit.min(getrlimit(resource)?.1);
                    setrlimit(resource, limit, limit)?;
                }
                Ok(())
            });
        }
        let mut running = lock(&self.running);
        let pipes = command.spawn()?;
        let pid = Pid::from_raw(pipes.id().cast_signed());
        let (report, exit) = watch::channel(None);
        running.insert(pid, report);
        Ok((Child { pid, exit }, pipes))
    }

    fn reap(&self) {
        let mut running = lock(&self.running);
        loop {
            let mut status = 0;
            #[allow(unsafe_code)] // nix's wrapper loses the process id when a real-time signal ended it.
            let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
            if pid <= 0 {
                return;
            }
            if let Some(report) = running.remove(&Pid::from_raw(pid)) {
                report.send_replace(Some(Exit(ExitStatus::from_raw(status))));
            }
        }
    }

    /// Freezes every process.
    pub fn pause(&self) {
        self.paused.send_replace(true);
        let _ = kill(ALL_BUT_THE_AGENT, Signal::SIGSTOP);
    }

    pub fn resume(&self) {
        let _ = kill(ALL_BUT_THE_AGENT, Signal::SIGCONT);
        self.paused.send_replace(false);
    }

    pub fn paused(&self) -> watch::Receiver<bool> {
        self.paused.subscribe()
    }

    pub fn kill_for_memory(&self, pid: Pid) {
        self.memory_kills.send_modify(|kills| *kills += 1);
        let _ = kill(pid, Signal::SIGKILL);
    }

    /// Has changed whenever the watchdog has killed something since this call.
    pub fn memory_kills(&self) -> watch::Receiver<u64> {
        self.memory_kills.subscribe()
    }
}

impl Child {
    pub fn pid(&self) -> u32 {
        self.pid.as_raw().cast_unsigned()
    }

    /// Signals it and the processes that it started.
    pub fn signal(&self, signal: Signal) {
        let _ = killpg(self.pid, signal);
    }

    pub fn exit(&self) -> Option<Exit> {
        *self.exit.borrow()
    }

    pub async fn wait(&self) -> Exit {
        let exit = self.exit.clone().wait_for(Option::is_some).await.ok().and_then(|exit| *exit);
        exit.unwrap_or(Exit(ExitStatus::from_raw(libc::SIGKILL)))
    }
}

/// As envd words it.
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.code(), self.0.signal()) {
            (Some(code), _) => write!(f, "exit status {code}"),
            (_, Some(libc::SIGKILL)) => f.write_str("signal: killed"),
            (_, Some(libc::SIGTERM)) => f.write_str("signal: terminated"),
            _ => self.0.fmt(f),
        }
    }
}
