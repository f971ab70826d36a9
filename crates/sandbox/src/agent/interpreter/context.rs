//! A context: one kernel's place, which outlives the kernel, and runs one request at a time.

use std::sync::{Arc, Mutex};

use naftiko_e2b_wire::{
    StringMap,
    interpreter::{self as wire, ExecutionError},
};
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
        let fresh = Context::default_for(language);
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
}

pub struct Context {
    pub identity: wire::Context,
    seat: tokio::sync::Mutex<Seat>,
    retired: CancellationToken,
}

#[derive(Default)]
struct Seat {
    kernel: Option<Kernel>,
    /// Why the last kernel went, if no caller was there to be told.
    untold_loss: Option<String>,
}

impl Context {
    pub fn new(identity: wire::Context) -> Arc<Self> {
        Arc::new(Self { identity, seat: tokio::sync::Mutex::default(), retired: CancellationToken::new() })
    }

    fn default_for(language: &str) -> Arc<Self> {
        let id = format!("{DEFAULT_CONTEXT_PREFIX}{language}");
        Self::new(wire::Context { id, language: language.into(), cwd: HOME.into() })
    }

    pub async fn start(&self, agent: &Agent) -> Result<(), String> {
        self.live_kernel(&mut *self.seat.lock().await, agent).await.map(drop)
    }

    async fn live_kernel<'a>(&self, seat: &'a mut Seat, agent: &Agent) -> Result<&'a mut Kernel, String> {
        let kernel = match seat.kernel.take() {
            Some(kernel) => match kernel.exit() {
                None => kernel,
                Some(exit) => {
                    seat.untold_loss = Some(Lost::Died(exit).to_string());
                    Kernel::start(agent, &self.identity).await?
                }
            },
            None => Kernel::start(agent, &self.identity).await?,
        };
        Ok(seat.kernel.insert(kernel))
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
        let mut seat = self.seat.lock().await;
        if let Err(cause) = self.live_kernel(&mut seat, agent).await {
            return sink.error("KernelStartError", &cause);
        }
        let Seat { kernel: Some(kernel), untold_loss } = &mut *seat else { return };
        if sink.is_abandoned() {
            return;
        }
        if let Some(cause) = untold_loss.take() {
            sink.note(&format!("The context was restarted before this run, and its state is gone: {cause}."));
        }

        let memory_kills = agent.children.memory_kills();
        let mut environment = agent.environment();
        environment.extend(variables);
        let outcome = kernel.run(code, environment, sink, &agent.setup).await;
        let memory_advice =
            memory_kills.has_changed().unwrap_or(false).then(|| advice::on_memory_kill(&agent.setup.limits));
        match outcome {
            Ok(()) => memory_advice.iter().for_each(|advice| sink.note(advice)),
            Err(lost) => {
                seat.kernel = None;
                seat.untold_loss = sink.is_abandoned().then(|| lost.to_string());
                let advice = memory_advice.unwrap_or_default();
                let message = format!("The context was restarted, and its state is gone: {lost}. {advice}");
                sink.error(ExecutionError::CONTEXT_RESTARTING, message.trim_end());
            }
        }
    }
}
