//! Looking after a kernel whose run was interrupted.

use std::time::Duration;

use naftiko_e2b_wire::{
    StringMap,
    interpreter::{Event, ExecutionError},
    language::{DEFAULT_CONTEXT_PREFIX, PYTHON},
};
use tokio::time::timeout;

use crate::{
    Error,
    client::{Line, Target},
    fleet::Lease,
};

/// E2B's interpreter hangs on a request that comes within some 200 ms of an interrupt.
const SETTLE_TIME: Duration = Duration::from_millis(250);
/// With the default limit on a run, a stubborn kernel is still reported within a client's minute.
const STOP_PATIENCE: Duration = Duration::from_secs(3);
const RESTART_PATIENCE: Duration = Duration::from_secs(20);
/// Jupyter looks for a dead kernel every three seconds.
const DEATH_PATIENCE: Duration = Duration::from_secs(8);
const STATE_GONE: &str = "its state is gone";

/// Notes an interrupt if it is dropped while the kernel is busy with our code.
pub struct Running<'a> {
    lease: &'a Lease,
    target: &'a Target,
    /// A request that is only queued holds no kernel, and must not get another's run restarted.
    busy: bool,
}

impl<'a> Running<'a> {
    pub fn new(lease: &'a Lease, target: &'a Target) -> Self {
        Self { lease, target, busy: false }
    }

    pub fn began(&mut self) {
        self.busy = true;
    }

    pub fn ended(&mut self) {
        self.busy = false;
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.lease.note_root_files();
        if self.busy {
            self.lease.note_interrupt(self.target);
        }
    }
}

#[derive(Default)]
pub struct Quiet {
    pub error: Option<ExecutionError>,
    /// Whether the service said that it had to restart the kernel.
    restarted: bool,
}

/// Runs code of ours, whose output is of no interest.
pub async fn run_quietly(lease: &Lease, code: &str, target: &Target) -> Result<Quiet, Error> {
    let mut events = lease.execute(code, target, &StringMap::new()).await?;
    let mut quiet = Quiet::default();
    while let Some(line) = events.next().await? {
        match line {
            Line::Event(Event::Stderr(output)) => quiet.restarted |= output.text.contains(STATE_GONE),
            Line::Event(Event::Error(error)) => {
                quiet.restarted |= error.name == ExecutionError::CONTEXT_RESTARTING;
                quiet.error = Some(error);
            }
            Line::Event(Event::EndOfExecution) => {
                events.release();
                return Ok(quiet);
            }
            _ => {}
        }
    }
    Err(Error::Broken("the kernel's reply stopped without its end marker".into()))
}

/// After `exit()`, IPython reports success and dies a moment later, taking the next run with it. This has it die now.
pub async fn has_quit(lease: &Lease, code: &str, target: &Target) -> bool {
    const PROBE: &str = "if get_ipython().exit_now: __import__('os')._exit(0)";
    // `sys.exit` only raises an error.
    let mut words = code.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '.'));
    // Behind another call's run, the probe would only wait.
    if !words.any(|word| matches!(word, "exit" | "quit")) || !lease.is_alone() {
        return false;
    }
    let probe = async {
        let is_python = match target {
            Target::Language(language) => language == PYTHON,
            Target::Context(id) => lease.contexts().await?.iter().any(|it| it.id == *id && it.language == PYTHON),
        };
        Ok::<_, Error>(is_python && run_quietly(lease, PROBE, target).await?.restarted)
    };
    matches!(timeout(DEATH_PATIENCE, probe).await, Ok(Ok(true)))
}

/// If the kernel's last run was interrupted, makes sure that it has stopped. Says so if that cost its state.
pub async fn recover(lease: &Lease, target: &Target) -> Option<String> {
    let interrupted = lease.take_interrupt(target)?;
    tokio::time::sleep_until((interrupted + SETTLE_TIME).into()).await;
    // Behind another call's run, a kernel that has stopped looks the same as one that will not.
    if !lease.is_alone() {
        return None;
    }
    let restarted = match timeout(STOP_PATIENCE, run_quietly(lease, "", target)).await {
        Ok(answer) => answer.is_ok_and(|quiet| quiet.restarted),
        Err(_) if !lease.is_alone() => false,
        Err(_) => match timeout(RESTART_PATIENCE, restart(lease, target)).await {
            Ok(Ok(restarted)) => restarted,
            _ => return Some("The kernel did not stop and could not be restarted. Use a new sandbox.".into()),
        },
    };
    restarted.then(|| format!("The kernel did not stop, so it was restarted and {STATE_GONE}. Files are kept."))
}

async fn restart(lease: &Lease, target: &Target) -> Result<bool, Error> {
    let id = match target {
        Target::Context(id) => id.clone(),
        Target::Language(language) => {
            // Contexts are listed oldest first, and only the local service marks a default one.
            let mut contexts = lease.contexts().await?;
            contexts.retain(|context| context.language == *language);
            let default = contexts.iter().find(|context| context.id.starts_with(DEFAULT_CONTEXT_PREFIX));
            match default.or(contexts.first()) {
                Some(context) => context.id.clone(),
                None => return Ok(false),
            }
        }
    };
    lease.restart_context(&id).await.map(|()| true)
}
