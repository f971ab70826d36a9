//! MCP's tasks extension: making a task, and `tasks/get`, `tasks/update` and `tasks/cancel`.

mod resume;
mod run;

use super::handler::{Answer, Context};
use super::questions::{input_requests, refusal};
use super::result;
use super::view::View;
use crate::seal::{now_ms, random};
use crate::tasks::{State, Store, Task, Work};
use http::StatusCode;
use http::request::Parts;
use naftiko_engine::{Arguments, Call, CallError, Caller, Dialogue};
use naftiko_plan::Operation;
use rmcp::ErrorData;
use rmcp::model::{
    self, CallToolResponse, CreateTaskResult, DetailedTask, GetTaskResult, TaskPayload, TaskStatus, UpdateTaskParams,
};
use serde_json::json;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub(crate) use resume::resume_tasks;

const POLL_INTERVAL_MS: u64 = 1000;
const KEPT_IN_MEMORY: Duration = Duration::from_secs(3600);
const KEPT_IN_FILE: Duration = Duration::from_secs(86_400);

/// A call that is to be a task.
pub(super) struct Order<'o> {
    /// As the client called it.
    pub name: String,
    pub tool: &'o Arc<Operation>,
    pub target: &'o Operation,
    pub arguments: Arguments,
    pub call: Call,
}

/// Each store that an endpoint's tasks may be in, with an adapter whose tasks it serves from there.
pub(super) type Homes = Vec<(Arc<Store>, String)>;

/// It leaves out the file's folder, so that a task is still found when the server is started from another.
fn adapter_of(operation: &Operation) -> String {
    let file = Path::new(&*operation.about.file).file_name().unwrap_or_default();
    format!("{}#{}", file.display(), operation.namespace)
}

fn caller_of(context: &Context) -> Option<&Arc<Caller>> {
    context.extensions.get::<Parts>()?.extensions.get()
}

fn internal(cause: String) -> ErrorData {
    ErrorData::internal_error(cause, None)
}

impl View {
    pub(super) fn store_of(&self, operation: &Operation) -> Option<Arc<Store>> {
        let lifecycle = &self.runner.lifecycle;
        lifecycle.stores.of(operation, &lifecycle.settings)
    }

    pub(super) fn homes(&self) -> &Homes {
        self.homes.get_or_init(|| {
            let mut homes = Homes::new();
            for tool in self.offer.tools.values().chain(self.offer.unlisted.iter().flat_map(|it| it.tools.values())) {
                let Some(store) = self.store_of(tool) else { continue };
                let adapter = adapter_of(tool);
                if !homes.iter().any(|(known, name)| Arc::ptr_eq(known, &store) && *name == adapter) {
                    homes.push((store, adapter));
                }
            }
            homes
        })
    }

    /// `dialogue` holds the answers to the questions that opened the call.
    pub(super) async fn start_task(
        self: &Arc<Self>,
        store: &Arc<Store>,
        order: Order<'_>,
        dialogue: Dialogue,
    ) -> Answer<CallToolResponse> {
        let mut task = new_task(store, &order)?;
        let Order { name, target, arguments, call, .. } = order;
        task.work = Some(Work {
            tool: name,
            arguments,
            claims: call.caller.as_ref().map(|caller| caller.claims.clone()).unwrap_or_default(),
            agent: call.agent.as_ref().map(|agent| agent.0.to_string()),
            compact: call.compact,
            fingerprint: self.runner.engine.catalogue().fingerprint(target),
            dialogue,
        });
        let (view, own_store, most) = (self.clone(), store.clone(), self.runner.lifecycle.settings.waits.most_tasks);
        let original = call.clone();
        let created = store.with(move |database| {
            database.sweep()?;
            if database.count_unfinished()? >= most {
                return Ok(None);
            }
            database.put(&mut task)?;
            view.go_on(own_store, &task, call.headers, call.caller);
            Ok(Some(task))
        });
        Ok(match created.await.map_err(internal)? {
            Some(task) => CreateTaskResult::new(describe(&task)).into(),
            None => {
                let message = format!("{most} tasks are unfinished; try again later, or raise `--max-tasks`");
                let refusal =
                    CallError::refused(StatusCode::SERVICE_UNAVAILABLE, message).because("`--max-tasks` is reached");
                result::failure(self.runner.engine.refuse(target, &original, refusal).await).into()
            }
        })
    }

    /// Another's task is as unknown as one that never was.
    async fn own_task(&self, id: &str, context: &Context) -> Answer<(Arc<Store>, Task)> {
        let owner = caller_of(context).map(|caller| caller.name.clone());
        for (store, adapter) in self.homes() {
            let id = id.to_owned();
            let found = store.with(move |database| database.get(&id)).await.map_err(internal)?;
            if let Some(task) = found.filter(|task| task.adapter == *adapter && task.owner == owner) {
                return Ok((store.clone(), task));
            }
        }
        Err(refusal("you have no task of this id here; it may have expired"))
    }

    pub(super) async fn get_task(&self, id: &str, context: &Context) -> Answer<GetTaskResult> {
        let (store, task) = self.own_task(id, context).await?;
        let mut described = describe(&task);
        let payload = match task.state {
            State::Working => {
                described.status_message = store.running().get(id).and_then(|running| running.note.clone());
                TaskPayload::Working
            }
            State::Waiting => TaskPayload::InputRequired {
                input_requests: input_requests(task.work.unwrap_or_default().dialogue.waiting())?,
            },
            State::Completed(result) => TaskPayload::Completed { result },
            State::Failed(cause) => {
                described.status_message = Some(cause.clone());
                TaskPayload::Failed { error: json!(internal(cause)).as_object().cloned().unwrap_or_default() }
            }
            State::Cancelled => TaskPayload::Cancelled,
        };
        Ok(GetTaskResult::new(DetailedTask::new(described, payload)))
    }

    pub(super) async fn update_task(self: &Arc<Self>, request: UpdateTaskParams, context: &Context) -> Answer<()> {
        let (store, Task { id, .. }) = self.own_task(&request.task_id, context).await?;
        let (view, own_store) = (self.clone(), store.clone());
        let headers = context.extensions.get::<Parts>().map(|head| head.headers.clone()).unwrap_or_default();
        let caller = caller_of(context).cloned();
        let updated = store.with(move |database| {
            // It is read again, since of two updates at once only one may set it going.
            let Some(mut task) = database.get(&id)?.filter(|task| task.state == State::Waiting) else {
                return Ok(Ok(()));
            };
            let dialogue = &mut task.work.get_or_insert_default().dialogue;
            if let Err(misfit) = dialogue.take_responses(&request.input_responses) {
                return Ok(Err(misfit));
            }
            if dialogue.waiting().is_empty() {
                task.state = State::Working;
                view.go_on(own_store, &task, headers, caller);
            }
            database.put(&mut task).map(Ok)
        });
        updated.await.map_err(internal)?.map_err(refusal)
    }

    pub(super) async fn cancel_task(&self, id: &str, context: &Context) -> Answer<()> {
        let (store, Task { id, .. }) = self.own_task(id, context).await?;
        let own_store = store.clone();
        let cancelled = store.with(move |database| {
            own_store.running().get(&id).inspect(|running| running.cancel.cancel());
            database.change(&id, |task| task.state = State::Cancelled)
        });
        cancelled.await.map_err(internal)
    }
}

fn new_task(store: &Store, Order { target, call, .. }: &Order<'_>) -> Answer<Task> {
    let usual = if store.survives_restart { KEPT_IN_FILE } else { KEPT_IN_MEMORY };
    let retention = target.durability.as_ref().and_then(|own| own.retention).unwrap_or(usual);
    Ok(Task {
        id: hex::encode(random::<16>().map_err(internal)?),
        adapter: adapter_of(target),
        owner: call.caller.as_ref().map(|caller| caller.name.clone()),
        created: now_ms(),
        ttl_ms: retention.as_millis() as u64,
        ..Task::default()
    })
}

fn describe(task: &Task) -> model::Task {
    let time = |ms| humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(ms)).to_string();
    model::Task::new(&task.id, TaskStatus::Working, time(task.created), time(task.updated))
        .with_ttl_ms(task.ttl_ms)
        .with_poll_interval_ms(POLL_INTERVAL_MS)
}
