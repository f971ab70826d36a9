//! One running Jupyter kernel: starting it, running a cell to its end, and interrupting it.

use std::{fmt, process::ChildStderr, time::Duration};

use jupyter_zmq_client::RuntimeError;
use naftiko_e2b_wire::{StringMap, interpreter::Context};
use nix::sys::signal::Signal;
use tokio::{
    io::AsyncReadExt,
    sync::watch,
    task::JoinHandle,
    time::{Instant, sleep, sleep_until, timeout},
};

use super::{
    cell::Cell,
    channels::{Channels, Message},
    dialect,
    launch::Recipe,
    output::{Sink, Transcript},
};
use crate::{
    agent::{
        Agent, advice,
        children::{Child, Exit},
    },
    language::{BASH, JAVA},
};

const START_PATIENCE: Duration = Duration::from_secs(120);
/// A reply is sent before the kernel goes idle, but one that was interrupted at the wrong moment may send none.
const REPLY_PATIENCE: Duration = Duration::from_secs(1);
const EXIT_PATIENCE: Duration = Duration::from_secs(1);

/// An interrupt that comes just before the code starts is lost, so it is repeated before the kernel is given up.
const INTERRUPTS: u32 = 3;
const INTERRUPT_INTERVAL: Duration = Duration::from_millis(1200);

const NEW_SHELL: &str = "Restarting Bash\n";
const MAX_COMPLAINT: usize = 8 << 10;

pub struct Kernel {
    process: Process,
    /// The end of its own standard error, once it has died.
    complaint: Option<JoinHandle<String>>,
    channels: Channels,
    recipe: Recipe,
    language: String,
    paused: watch::Receiver<bool>,
    /// The variables that we last gave it.
    environment: StringMap,
}

/// Dies, with what it started, when dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.signal(Signal::SIGKILL);
    }
}

/// Why a kernel can no longer be used.
pub enum Lost {
    Died(Exit),
    OutOfMemory,
    ShellExited,
    AskedToExit,
    WouldNotStop,
    Unreachable(RuntimeError),
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Died(exit) => write!(f, "the kernel ended ({exit})"),
            Self::OutOfMemory => f.write_str("the kernel ran out of memory (see --sandbox-memory)"),
            Self::ShellExited => f.write_str("the shell exited, as it does on `exit`, or on a failure after `set -e`"),
            Self::AskedToExit => f.write_str("the code ended the kernel, as `exit()` and `quit()` do"),
            Self::WouldNotStop => f.write_str("the code would not stop when it was interrupted"),
            Self::Unreachable(error) => write!(f, "the kernel stopped answering ({error})"),
        }
    }
}

impl From<RuntimeError> for Lost {
    fn from(error: RuntimeError) -> Self {
        Self::Unreachable(error)
    }
}

impl Kernel {
    pub async fn start(agent: &Agent, context: &Context) -> Result<Self, String> {
        Self::try_start(agent, context).await.map_err(|cause| {
            let advice = advice::on_failure(&cause, &agent.setup).unwrap_or_default();
            format!("the {} kernel did not start: {cause}\n{advice}", context.language).trim_end().to_owned()
        })
    }

    async fn try_start(agent: &Agent, context: &Context) -> Result<Self, String> {
        let (language, environment) = (context.language.clone(), agent.environment());
        let recipe = Recipe::new(&language, &agent.setup).map_err(|error| error.to_string())?;
        let (command, connection) = recipe.command(context, &environment).map_err(|error| error.to_string())?;
        let program = command.get_program().display().to_string();
        let (child, mut pipes) = agent.children.spawn(command, recipe.reserved_memory).map_err(|error| {
            format!("cannot run {program}: {error}. Of the host's programs, the jail sees only those under /usr")
        })?;
        let complaint = tokio::spawn(last_output(pipes.stderr.take()));
        let process = Process(child);

        let channels = tokio::select! {
            channels = timeout(START_PATIENCE, Channels::connect(&connection)) => {
                channels.map_err(|_| "it did not answer in time")?.map_err(|error| error.to_string())?
            }
            exit = process.0.wait() => {
                return Err(format!("{exit}\n{}", last_words(Some(complaint)).await));
            }
        };
        // Java's variables are also system properties, which it has yet to be given.
        let environment = if language == JAVA { StringMap::new() } else { environment };
        let mut kernel = Self {
            process,
            complaint: Some(complaint),
            channels,
            recipe,
            language,
            paused: agent.children.paused(),
            environment,
        };
        let (unheard, _listener) = Sink::new();
        kernel.run_unseen(kernel.recipe.prelude, &unheard, drop).await.map_err(|lost| lost.to_string())?;
        Ok(kernel)
    }

    pub fn exit(&self) -> Option<Exit> {
        self.process.0.exit()
    }

    /// Runs `code` with `environment`, and interrupts it if the caller hangs up.
    pub async fn run(&mut self, code: &str, environment: StringMap, sink: &Sink, agent: &Agent) -> Result<(), Lost> {
        // This also undoes the last run's variables, however that run ended.
        let change = dialect::change_environment(&self.language, &self.environment, &environment);
        self.run_unseen(&change, sink, drop).await?;
        self.environment = environment;
        let (mut transcript, refusal) = (Transcript::new(sink, &agent.setup), agent.watch_refusals());
        let (cell, is_bash, mut shell_exited) = (dialect::cell(&self.language, code), self.language == BASH, false);
        let language = self.language.clone();
        let record = |message: Message| {
            // Bash's kernel replaces a shell that has exited, and calls the cell a success.
            shell_exited |= is_bash && message.content["text"].as_str().is_some_and(|text| text.ends_with(NEW_SHELL));
            match dialect::line_end_apart(&language, &message) {
                Some(pieces) => pieces.into_iter().for_each(|piece| transcript.record(piece)),
                None => transcript.record(message),
            }
        };
        self.run_cell(&cell, true, sink, record).await?;
        if shell_exited {
            return Err(Lost::ShellExited);
        }
        // The kernel answers first and ends a moment later, when the next run could already be in it.
        if transcript.asked_to_exit {
            return Err(Lost::AskedToExit);
        }
        if transcript.failed_unexplained() && !sink.is_abandoned() {
            let explain = dialect::explain_refusal(&self.language, code);
            self.run_unseen(&explain, sink, |message| transcript.record_error(message)).await?;
        }
        transcript.finish(refusal());
        Ok(())
    }

    async fn run_unseen(&mut self, code: &str, sink: &Sink, record: impl FnMut(Message)) -> Result<(), Lost> {
        if code.is_empty() { Ok(()) } else { self.run_cell(code, false, sink, record).await }
    }

    async fn run_cell(
        &mut self,
        code: &str,
        seen: bool,
        sink: &Sink,
        mut record: impl FnMut(Message),
    ) -> Result<(), Lost> {
        let mut cell = Cell::new(self.channels.execute(code, seen).await?);
        let (mut interrupts, mut next_interrupt) = (0, Instant::now());

        while !cell.is_over() {
            let time_to_interrupt = async {
                sink.abandoned().await;
                sleep_until(next_interrupt).await;
                // A frozen kernel cannot stop, which is not the same as refusing to.
                let _ = self.paused.wait_for(|paused| !paused).await;
            };
            tokio::select! {
                message = self.channels.receive() => {
                    let message = match message {
                        Ok(message) => message,
                        Err(error) => return Err(self.cause_of(error).await),
                    };
                    if cell.follow(&message) {
                        record(message);
                    }
                    if cell.can_be_flushed() && let Some(flush) = dialect::flush(&self.language) {
                        cell.flush_with(self.channels.execute(&flush, false).await?);
                    }
                }
                exit = self.process.0.wait() => return Err(self.cause_of_death(exit).await),
                () = sleep(REPLY_PATIENCE), if cell.is_quiet() => break,
                () = time_to_interrupt => {
                    if interrupts == INTERRUPTS {
                        return Err(Lost::WouldNotStop);
                    }
                    // Our own cells are short, and one that is cut would leave the environment half changed.
                    if seen {
                        self.interrupt().await?;
                    }
                    (interrupts, next_interrupt) = (interrupts + 1, Instant::now() + INTERRUPT_INTERVAL);
                }
            }
        }
        Ok(())
    }

    async fn interrupt(&mut self) -> Result<(), RuntimeError> {
        if self.recipe.interrupts_by_message() {
            return self.channels.interrupt().await;
        }
        self.process.0.signal(Signal::SIGINT);
        Ok(())
    }

    /// A socket usually breaks because the kernel has died, which is the better thing to report.
    async fn cause_of(&mut self, error: RuntimeError) -> Lost {
        match timeout(EXIT_PATIENCE, self.process.0.wait()).await {
            Ok(exit) => self.cause_of_death(exit).await,
            Err(_) => Lost::Unreachable(error),
        }
    }

    async fn cause_of_death(&mut self, exit: Exit) -> Lost {
        // Its own children could hold the pipe open.
        self.process.0.signal(Signal::SIGKILL);
        let words = last_words(self.complaint.take()).await;
        if words.contains("out of memory") { Lost::OutOfMemory } else { Lost::Died(exit) }
    }
}

async fn last_words(complaint: Option<JoinHandle<String>>) -> String {
    let Some(complaint) = complaint else { return String::new() };
    timeout(EXIT_PATIENCE, complaint).await.ok().and_then(Result::ok).unwrap_or_default()
}

/// Reads a kernel's own standard error to its end, so that it never blocks, and keeps the last of it.
async fn last_output(pipe: Option<ChildStderr>) -> String {
    let Some(mut pipe) = pipe.and_then(|pipe| tokio::process::ChildStderr::from_std(pipe).ok()) else {
        return String::new();
    };
    let (mut tail, mut chunk) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        tail.extend_from_slice(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(MAX_COMPLAINT));
    }
    String::from_utf8_lossy(&tail).trim().to_owned()
}
