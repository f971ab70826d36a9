//! One command from its start to its end, and the callers who listen to it.

use std::{
    process::Command,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{Stream, StreamExt, stream};
use naftiko_e2b_wire::process::{Data, End, ProcessEvent, ProcessInfo, ProcessResponse, PtySize, StartRequest};
use nix::sys::signal::Signal;
use tokio::{io::AsyncWriteExt, net::unix::pipe, sync::mpsc, time::timeout};

use super::{
    resolve,
    rpc::{Code, Fault},
    wiring::{Outputs, Terminal, Wiring},
};
use crate::{
    ByteSize,
    agent::{Agent, advice, check_variables, children::Child},
    lock,
};

/// A slow listener holds the command up once this many events wait for it.
const BACKLOG: usize = 16;

/// A command that leaves something running in the background is over once it has exited and been quiet this long.
const QUIET: Duration = Duration::from_millis(200);

type Event = Result<ProcessResponse, Fault>;

pub struct Running {
    pub info: ProcessInfo,
    pub child: Child,
    input: tokio::sync::Mutex<Option<pipe::Sender>>,
    terminal: Option<Terminal>,
    listeners: Mutex<Vec<mpsc::Sender<Event>>>,
}

impl Running {
    pub fn start(agent: &Agent, request: StartRequest) -> Result<(Arc<Self>, Outputs), Fault> {
        let config = request.process;
        check_variables(&config.envs).map_err(Fault::invalid)?;
        let cwd = resolve(config.cwd.as_deref().unwrap_or_default());
        if !cwd.is_dir() {
            return Err(Fault::invalid(format!("cwd '{}' does not exist", cwd.display())));
        }
        let mut command = Command::new(&config.cmd);
        command.args(&config.args).current_dir(cwd).env_clear().envs(agent.environment()).envs(&config.envs);

        let failed = |error: std::io::Error| {
            let advice = advice::on_failure(&error.to_string(), &agent.setup).unwrap_or_default();
            Fault::invalid(format!("cannot start '{}': {error}. {advice}", config.cmd).trim_end())
        };
        let wiring = match request.pty {
            Some(pty) => Wiring::terminal(&mut command, pty.size),
            None => Wiring::pipes(&mut command, request.stdin.unwrap_or(true)),
        };
        let Wiring { input, outputs, terminal } = wiring.map_err(failed)?;
        let (child, _) = agent.children.spawn(command, ByteSize(0)).map_err(failed)?;
        let info = ProcessInfo { config, pid: child.pid(), tag: request.tag };
        Ok((Arc::new(Self { info, child, input: input.into(), terminal, listeners: Mutex::default() }), outputs))
    }

    /// `start`, then every event from now on.
    pub fn subscribe(&self) -> impl Stream<Item = Event> + use<> {
        let (listener, mut events) = mpsc::channel(BACKLOG);
        lock(&self.listeners).push(listener);
        let start = ProcessResponse { event: ProcessEvent::Start { pid: self.info.pid } };
        stream::iter([Ok(start)]).chain(stream::poll_fn(move |task| events.poll_recv(task)))
    }

    /// Passes output on until the command ends, then says how it did.
    pub async fn attend(&self, agent: &Agent, mut outputs: Outputs, time_limit: Option<Duration>) {
        let memory_kills = agent.children.memory_kills();
        let refusal = agent.watch_refusals();
        let in_time = async {
            let exit = timeout(time_limit.unwrap_or(Duration::MAX), self.child.wait()).await;
            exit.inspect_err(|_| self.child.signal(Signal::SIGKILL)).ok()
        };
        let (exit, mut advice) = tokio::join!(in_time, self.relay(&mut outputs, agent));
        // Closing the pipes would kill whatever it left in the background, at its next write.
        tokio::spawn(outputs.for_each(async |_| ()));

        let last = match exit {
            None => Err(Fault::new(Code::DeadlineExceeded, "the command passed its timeout and was killed")),
            Some(exit) => {
                let failed = !exit.0.success();
                advice = refusal().into_iter().chain(advice).reduce(|refusal, advice| format!("{refusal}\n{advice}"));
                if memory_kills.has_changed().unwrap_or(false) {
                    advice = Some(advice::on_memory_kill(&agent.setup.limits));
                }
                if let Some(advice) = advice.filter(|_| failed && self.terminal.is_none()) {
                    self.publish(Ok(ProcessEvent::Data(Data::Stderr(format!("{advice}\n").into())))).await;
                }
                let (code, status) = (exit.0.code(), exit.to_string());
                let error = failed.then(|| status.clone());
                Ok(ProcessEvent::End(End { exit_code: code.unwrap_or(-1), exited: code.is_some(), status, error }))
            }
        };
        self.publish(last).await;
        lock(&self.listeners).clear();
    }

    /// Returns advice, if standard error showed that one of the jail's limits was met.
    async fn relay(&self, outputs: &mut Outputs, agent: &Agent) -> Option<String> {
        let mut advice = None;
        loop {
            let over = async {
                self.child.wait().await;
                tokio::time::sleep(QUIET).await;
            };
            let data = tokio::select! {
                biased;
                data = outputs.next() => data,
                () = over => None,
            };
            let Some(data) = data else { return advice };
            if let Data::Stderr(bytes) = &data {
                advice = advice.or_else(|| advice::on_failure(&String::from_utf8_lossy(bytes), &agent.setup));
            }
            self.publish(Ok(ProcessEvent::Data(data))).await;
        }
    }

    async fn publish(&self, event: Result<ProcessEvent, Fault>) {
        let event = event.map(|event| ProcessResponse { event });
        let listeners = lock(&self.listeners).clone();
        for listener in listeners {
            let _ = listener.send(event.clone()).await;
        }
        lock(&self.listeners).retain(|listener| !listener.is_closed());
    }

    pub async fn write(&self, bytes: &[u8]) -> Result<(), Fault> {
        let mut input = self.input.lock().await;
        let input = input.as_mut().ok_or_else(|| Fault::invalid("stdin is closed: start the command with stdin on"))?;
        input.write_all(bytes).await.map_err(|error| Fault::new(Code::Internal, error))
    }

    pub async fn close_input(&self) -> Result<(), Fault> {
        if self.terminal.is_some() {
            return Err(Fault::invalid("a terminal's input cannot be closed: send Ctrl-D"));
        }
        self.input.lock().await.take();
        Ok(())
    }

    pub fn resize(&self, size: PtySize) -> Result<(), Fault> {
        let terminal = self.terminal.as_ref().ok_or_else(|| Fault::invalid("the process has no terminal"))?;
        terminal.resize(size).map_err(|error| Fault::new(Code::Internal, error))
    }
}
