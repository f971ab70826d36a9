//! A context: one kernel's place, which outlives the kernel, and runs one request at a time.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering},
};

use naftiko_e2b_wire::{
    StringMap,
    interpreter::{self as wire, ExecutionError},
};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{
    kernel::{Kernel, Lost},
    output::Sink,
};
use crate::{
    agent::{Agent, advice},
    jail::HOME,
    language::{self, DEFAULT_CONTEXT_PREFIX},
    lock,
};

const FILES_ONLY: &str = "the sandbox was started from saved files, and variables and processes are not saved";

/// What is kept of a context beside a sandbox's files.
#[derive(Serialize, Deserialize)]
struct Saved {
    context: wire::Context,
    has_run: bool,
}

/// All of a sandbox's contexts, oldest first.
pub struct Contexts(Mutex<Vec<Arc<Context>>>);

impl Contexts {
    /// E2B lists these two from the start. Their kernels start later.
    pub fn new() -> Self {
        Self(Mutex::new([language::PYTHON, language::JAVASCRIPT].map(Context::default_for).into()))
    }

    pub fn list(&self) -> Vec<wire::Context> {
        lock(&self.0).iter().map(|context| context.identity.clone()).collect()
    }

    pub fn get(&self, id: &str) -> Option<Arc<Context>> {
        lock(&self.0).iter().find(|context| context.identity.id == id).cloned()
    }

    pub fn add(&self, context: Arc<Context>) {
        lock(&self.0).push(context);
    }

    pub fn default_for(&self, language: &str) -> Arc<Context> {
        self.get_or_add(Context::default_for(language))
    }

    fn get_or_add(&self, fresh: Arc<Context>) -> Arc<Context> {
        self.get(&fresh.identity.id).unwrap_or_else(|| {
            self.add(fresh.clone());
            fresh
        })
    }

    /// Puts a fresh context in the place of one, ending whatever runs or waits in it.
    pub fn renew(&self, id: &str) -> Option<Arc<Context>> {
        let mut contexts = lock(&self.0);
        let place = contexts.iter_mut().find(|context| context.identity.id == id)?;
        place.retired.cancel();
        *place = Context::new(place.identity.clone());
        Some(place.clone())
    }

    pub fn remove(&self, id: &str) -> Option<()> {
        let mut contexts = lock(&self.0);
        let index = contexts.iter().position(|context| context.identity.id == id)?;
        contexts.remove(index).retired.cancel();
        Some(())
    }

    /// As JSON, for [`Contexts::restore`].
    pub fn saved(&self) -> Vec<u8> {
        let saved =
            |it: &Arc<Context>| Saved { context: it.identity.clone(), has_run: it.has_run.load(Ordering::Relaxed) };
        serde_json::to_vec(&lock(&self.0).iter().map(saved).collect::<Vec<_>>()).unwrap_or_default()
    }

    /// Makes the ids of saved contexts work again. Each that has run code is told at its next run what it has lost.
    pub fn restore(&self, saved: &[u8]) -> serde_json::Result<()> {
        for saved in serde_json::from_slice::<Vec<Saved>>(saved)? {
            let context = self.get_or_add(Context::new(saved.context));
            if saved.has_run {
                context.lose_variables();
            }
        }
        Ok(())
    }

    /// The last save may be from before any code ran.
    pub fn note_restart(&self) {
        if !lock(&self.0).iter().any(|context| context.has_run.load(Ordering::Relaxed)) {
            self.default_for(language::PYTHON).lose_variables();
        }
    }
}

pub struct Context {
    pub identity: wire::Context,
    kernel: tokio::sync::Mutex<Option<Kernel>>,
    /// Why the last kernel went, if no caller was there to be told.
    untold_loss: Mutex<Option<String>>,
    has_run: AtomicBool,
    retired: CancellationToken,
}

impl Context {
    pub fn new(identity: wire::Context) -> Arc<Self> {
        Arc::new(Self {
            identity,
            kernel: tokio::sync::Mutex::default(),
            untold_loss: Mutex::default(),
            has_run: AtomicBool::new(false),
            retired: CancellationToken::new(),
        })
    }

    fn lose_variables(&self) {
        self.has_run.store(true, Ordering::Relaxed);
        *lock(&self.untold_loss) = Some(FILES_ONLY.into());
    }

    fn default_for(language: &str) -> Arc<Self> {
        let id = format!("{DEFAULT_CONTEXT_PREFIX}{language}");
        Self::new(wire::Context { id, language: language.into(), cwd: HOME.into() })
    }

    pub async fn start(&self, agent: &Agent) -> Result<(), String> {
        self.live_kernel(&mut *self.kernel.lock().await, agent).await.map(drop)
    }

    async fn live_kernel<'a>(&self, seat: &'a mut Option<Kernel>, agent: &Agent) -> Result<&'a mut Kernel, String> {
        let kernel = match seat.take() {
            Some(kernel) => match kernel.exit() {
                None => kernel,
                Some(exit) => {
                    *lock(&self.untold_loss) = Some(Lost::Died(exit).to_string());
                    Kernel::start(agent, &self.identity).await?
                }
            },
            None => Kernel::start(agent, &self.identity).await?,
        };
        Ok(seat.insert(kernel))
    }

    /// Runs `code` when its turn comes. Everything that happens, failures included, goes to `sink`.
    pub async fn run(&self, agent: &Agent, code: &str, variables: StringMap, sink: &Sink) {
        if self.retired.run_until_cancelled(self.take_turn(agent, code, variables, sink)).await.is_none() {
            sink.error(
                ExecutionError::CONTEXT_RESTARTING,
                "The context was restarted or removed, and its state is gone",
            );
        }
    }

    async fn take_turn(&self, agent: &Agent, code: &str, variables: StringMap, sink: &Sink) {
        let mut seat = self.kernel.lock().await;
        let kernel = match self.live_kernel(&mut seat, agent).await {
            Ok(kernel) => kernel,
            Err(cause) => return sink.error("KernelStartError", &cause),
        };
        if sink.is_abandoned() {
            return;
        }
        self.has_run.store(true, Ordering::Relaxed);
        if let Some(cause) = lock(&self.untold_loss).take() {
            sink.note(&format!("The context was restarted before this run, and its state is gone: {cause}."));
        }

        let memory_kills = agent.children.memory_kills();
        let mut environment = agent.environment();
        environment.extend(variables);
        let outcome = kernel.run(code, environment, sink, agent).await;
        let memory_advice =
            memory_kills.has_changed().unwrap_or(false).then(|| advice::on_memory_kill(&agent.setup.limits));
        match outcome {
            Ok(()) => memory_advice.iter().for_each(|advice| sink.note(advice)),
            Err(lost) => {
                *seat = None;
                *lock(&self.untold_loss) = sink.is_abandoned().then(|| lost.to_string());
                let advice = memory_advice.unwrap_or_default();
                let message = format!("The context was restarted, and its state is gone: {lost}. {advice}");
                sink.error(ExecutionError::CONTEXT_RESTARTING, message.trim_end());
            }
        }
    }
}
