//! Runs a task apart from any request, until it ends or waits for an answer.

use super::super::handler::Answer;
use super::super::tools::Era;
use super::super::view::View;
use super::{Order, adapter_of, describe, internal, new_task};
use crate::tasks::{State, Store, Task, Work};
use async_trait::async_trait;
use futures_util::future::BoxFuture;
use http::{HeaderMap, StatusCode};
use naftiko_engine::{
    Arguments, Call, CallError, Caller, Entrance, ErrorKind, Journal, Keeper, Notes, Outcome, Progress,
};
use naftiko_plan::Operation;
use rmcp::model::{CallToolResponse, CreateTaskResult, ProgressToken};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

pub(super) const CHANGED: &str =
    "the tool has changed since this task began, so the task cannot go on; its finished steps stand";
/// How much of a task's latest output is shown.
const NOTE_BYTES: usize = 200;

/// A call that is under way.
struct Job {
    view: Arc<View>,
    tool: Arc<Operation>,
    call: Call,
    ending: BoxFuture<'static, Result<Outcome, CallError>>,
    progress: mpsc::Receiver<Progress>,
}

struct StepKeeper {
    store: Arc<Store>,
    id: String,
}

#[async_trait]
impl Keeper for StepKeeper {
    async fn keep(&self, path: &str, record: &str) -> Result<(), CallError> {
        let (id, path, record) = (self.id.clone(), path.to_owned(), record.to_owned());
        self.store.with(move |database| database.put_step(&id, &path, &record)).await.map_err(CallError::internal)
    }
}

impl View {
    /// The tool that a task was started on, if it still does the same.
    pub(super) fn tool_for(&self, task: &Task) -> Option<&Arc<Operation>> {
        let work = task.work.as_ref()?;
        self.tool_named(&work.tool).filter(|tool| {
            let target = self.target(tool, Some(&work.arguments));
            adapter_of(target) == task.adapter && self.runner.engine.catalogue().fingerprint(target) == work.fingerprint
        })
    }

    /// Runs a task from where the store says that it is. The headers and the token of its request are never stored,
    /// so after a restart its `caller` is made from the claims that were.
    pub(super) fn go_on(
        self: &Arc<Self>,
        store: Arc<Store>,
        task: &Task,
        headers: HeaderMap,
        caller: Option<Arc<Caller>>,
    ) {
        let (view, id, cancel) = (self.clone(), task.id.clone(), CancellationToken::new());
        store.note_running(task, cancel.clone());
        self.runner.lifecycle.work.spawn(async move {
            let wanted = id.clone();
            let (task, steps) = match store.with(move |it| Ok((it.get(&wanted)?, it.steps(&wanted)?))).await {
                Ok((task, steps)) => (task.filter(|task| task.state == State::Working).unwrap_or_default(), steps),
                Err(cause) => return settle(store, id, State::Failed(cause), None).await,
            };
            let (Some(tool), Some(work)) = (view.tool_for(&task), task.work) else {
                return settle(store, id, State::Failed(CHANGED.to_owned()), None).await;
            };
            let Work { arguments, claims, agent, compact, dialogue, .. } = work;
            let keeper = Box::new(StepKeeper { store: store.clone(), id: id.clone() });
            let journal = Some(Journal::new(Notes { steps, dialogue }, Some(keeper)));
            let caller = caller.or_else(|| task.owner.map(|name| Arc::new(Caller { name, claims, token: None })));
            // With no owner it was started on stdio, or on a listener that can have no rules.
            let is_local = caller.is_none();
            let agent = agent.map(|name| naftiko_engine::Agent(name.into()));
            let call = Call { agent, cancel, compact, journal, is_local, ..Call::new(Entrance::Mcp, headers, caller) };
            Job::new(&view, tool, arguments, call).finish(store, id).await;
        });
    }

    /// A run of code is answered as any call is, unless it takes long. Then it goes on as a task.
    pub(in crate::mcp) async fn run_or_promote(
        self: &Arc<Self>,
        store: &Arc<Store>,
        order: Order<'_>,
        token: Option<ProgressToken>,
        peer: &Peer<RoleServer>,
    ) -> Answer<CallToolResponse> {
        let (mut task, cancel) = (new_task(store, &order)?, CancellationToken::new());
        let request_ended = order.call.cancel.clone();
        let mut job = Job::new(self, order.tool, order.arguments, Call { cancel: cancel.clone(), ..order.call });
        let mut too_long = std::pin::pin!(tokio::time::sleep(self.runner.lifecycle.settings.waits.task_after));
        let mut count = 0.0;
        loop {
            tokio::select! {
                biased;
                () = request_ended.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
                () = &mut too_long, if !cancel.is_cancelled() => break,
                Some(progress) = job.progress.recv() => {
                    if let Some(token) = token.clone() {
                        peer.notify_progress(crate::mcp::tools::notification(token, progress, &mut count)).await.ok();
                    }
                }
                outcome = &mut job.ending => {
                    return Ok(self.tool_result(&job.tool, outcome, Era::Stateless, &job.call).await.into());
                }
            }
        }
        let (own_store, lifecycle) = (store.clone(), self.runner.lifecycle.clone());
        let created = store.with(move |database| {
            database.sweep()?;
            database.put(&mut task)?;
            own_store.note_running(&task, cancel);
            lifecycle.work.spawn(job.finish(own_store, task.id.clone()));
            Ok(task)
        });
        Ok(CreateTaskResult::new(describe(&created.await.map_err(internal)?)).into())
    }
}

impl Job {
    fn new(view: &Arc<View>, tool: &Arc<Operation>, arguments: Arguments, call: Call) -> Job {
        let (sender, progress) = mpsc::channel(16);
        let (runner, operation) = (view.runner.clone(), tool.clone());
        let reporting = Call { progress: Some(sender), ..call.clone() };
        let ending = Box::pin(async move { runner.invoke(&operation, arguments, &reporting).await });
        Job { view: view.clone(), tool: tool.clone(), call, ending, progress }
    }

    async fn finish(mut self, store: Arc<Store>, id: String) {
        let lifecycle = self.view.runner.lifecycle.clone();
        let journal = self.call.journal.take();
        let can_resume = store.survives_restart && journal.is_some();
        let mut may_pause = can_resume;
        let ended = loop {
            tokio::select! {
                biased;
                // The step under way may finish, and the rest is left to the next process.
                () = lifecycle.draining.cancelled(), if may_pause => {
                    journal.iter().for_each(|journal| journal.set_paused(true));
                    may_pause = false;
                }
                Some(progress) = self.progress.recv() => {
                    let text = progress.into_text();
                    let line = text.trim_end().lines().next_back().unwrap_or_default();
                    if let Some(running) = store.running().get_mut(&id).filter(|_| !line.is_empty()) {
                        running.note = line.get(..line.floor_char_boundary(NOTE_BYTES)).map(str::to_owned);
                    }
                }
                ended = &mut self.ending => break ended,
            }
        };
        let state = match ended {
            Err(error) if can_resume && (error.kind == ErrorKind::Paused || lifecycle.expired.is_cancelled()) => return,
            Err(error) if error.kind == ErrorKind::Waiting => State::Waiting,
            Err(error) if error.upstream.is_none() && error.status() == StatusCode::INTERNAL_SERVER_ERROR => {
                State::Failed(error.to_string())
            }
            ended => {
                let result = json!(self.view.tool_result(&self.tool, ended, Era::Stateless, &self.call).await);
                State::Completed(if let Value::Object(result) = result { result } else { Arguments::new() })
            }
        };
        settle(store, id, state, journal).await;
    }
}

pub(super) async fn settle(store: Arc<Store>, id: String, state: State, journal: Option<Arc<Journal>>) {
    store.running().remove(&id);
    let change = move |task: &mut Task| {
        task.state = state;
        if let Some((work, journal)) = task.work.as_mut().zip(journal) {
            work.dialogue = journal.notes().dialogue.clone();
        }
    };
    if let Err(cause) = store.with(move |database| database.change(&id, change)).await {
        tracing::error!("{cause}");
    }
}
