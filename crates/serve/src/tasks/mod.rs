//! Where tasks are kept. The MCP adapter runs them.

mod store;

use crate::Settings;
use naftiko_engine::{Arguments, Dialogue};
use naftiko_plan::{Catalogue, Operation, OperationKind, TaskStore};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use store::Store;

/// It is stored as JSON, so a change to it is a change of the store's format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Task {
    pub id: String,
    /// The file and adapter that it was started through.
    pub adapter: String,
    /// Its creator's name, where the guard tells callers apart.
    pub owner: Option<String>,
    /// Milliseconds since 1970.
    pub created: u64,
    pub updated: u64,
    pub ttl_ms: u64,
    pub state: State,
    /// What it takes to go on. None for a run of code, which cannot, and once it has ended.
    pub work: Option<Work>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Work {
    pub tool: String,
    pub arguments: Arguments,
    pub claims: Arguments,
    #[serde(default)]
    pub agent: Option<String>,
    pub compact: Option<usize>,
    pub fingerprint: String,
    pub dialogue: Dialogue,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum State {
    #[default]
    Working,
    Waiting,
    /// With the tool's result, which may be an error of the tool.
    Completed(Arguments),
    Failed(String),
    Cancelled,
}

impl State {
    pub fn has_ended(&self) -> bool {
        !matches!(self, State::Working | State::Waiting)
    }
}

/// The stores that are open. They outlive a reload.
#[derive(Default)]
pub(crate) struct Stores(Mutex<HashMap<TaskStore, Arc<Store>>>);

/// A file's own store comes before the operator's.
fn place<'p>(operation: &'p Operation, settings: &'p Settings) -> Option<&'p TaskStore> {
    operation.durability.as_ref().and_then(|own| own.store.as_ref()).or(settings.waits.task_store.as_ref())
}

fn may_be_a_task(operation: &Operation) -> bool {
    operation.kind == OperationKind::Tool && (operation.task.is_some() || operation.runs_code)
}

impl Stores {
    /// Opens the stores that the catalogue needs, and refuses what replicas could not share.
    pub fn open(&self, catalogue: &Catalogue, settings: &Settings) -> Result<(), String> {
        for operation in catalogue.operations() {
            if settings.stateless {
                check_replica(operation, settings)?;
            }
            let Some(place) = place(operation, settings) else {
                if operation.task.is_some() && operation.kind == OperationKind::Tool && !settings.stateless {
                    let name = &operation.name;
                    tracing::warn!("`{name}` is declared a task, and its callers will wait: give `--task-store`");
                }
                continue;
            };
            if may_be_a_task(operation) && !self.all().contains_key(place) {
                let store = Store::open(place)?;
                self.all().insert(place.clone(), Arc::new(store));
            }
        }
        Ok(())
    }

    /// None unless the operation can be a task.
    pub fn of(&self, operation: &Operation, settings: &Settings) -> Option<Arc<Store>> {
        place(operation, settings).filter(|_| may_be_a_task(operation)).and_then(|place| self.all().get(place).cloned())
    }

    pub fn all(&self) -> MutexGuard<'_, HashMap<TaskStore, Arc<Store>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn check_replica(operation: &Operation, settings: &Settings) -> Result<(), String> {
    let (file, name) = (&operation.about.file, &operation.name);
    if place(operation, settings).is_some() {
        return Err(format!(
            "{file} keeps tasks in a store that other replicas cannot reach; \
             set `durability.mode` to `none`, or serve it without `--stateless`"
        ));
    }
    let has_key = operation.durability.as_ref().is_some_and(|own| own.sealing_key.is_some());
    if operation.asks && !has_key && settings.waits.sealing_key.is_none() {
        return Err(format!(
            "`{name}` asks its caller, and with `--stateless` another replica may get the answer; give all of them \
             one key in NAFTIKO_SEALING_KEY or `durability.sealingKey`: {}",
            naftiko_plan::SEALING_KEY_HELP
        ));
    }
    Ok(())
}
