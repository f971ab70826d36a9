//! What becomes of unfinished tasks when a catalogue begins to be served.

use std::sync::Arc;

use http::{HeaderMap, StatusCode};
use naftiko_engine::{Call, Caller, Entrance, Refusal, RefusedBy};
use naftiko_plan::{Catalogue, Guard, Listener, NamedCaller, Surface};

use super::super::view::View;
use super::adapter_of;
use super::run::{CHANGED, settle};
use crate::Endpoints;
use crate::lifecycle::Runner;
use crate::tasks::{State, Store, Task};

const CUT_SHORT: &str = "the server stopped while this task ran";
const REMOVED: &str = "the caller who began this task has been removed; its finished steps stand";

/// Goes on with the tasks that the last process left at work, and stops those of callers who are no longer named.
pub(crate) fn resume_tasks(catalogue: &Catalogue, runner: &Runner, endpoints: &Arc<Endpoints>) {
    let stores: Vec<_> = runner.lifecycle.stores.all().values().cloned().collect();
    for store in &stores {
        for running in store.running().values() {
            if let Standing::Removed = standing(catalogue, &running.adapter, running.owner.as_deref()) {
                running.cancel.cancel();
            }
        }
    }
    let tasks: Vec<_> =
        stores.iter().flat_map(|it| it.take_interrupted().into_iter().map(move |task| (it, task))).collect();
    if tasks.is_empty() {
        return;
    }
    let view_of = |surface: &Surface| match surface {
        Surface::Mcp(surface) => Some(Arc::new(View::new(&surface.all, runner, endpoints))),
        _ => None,
    };
    let views: Vec<_> = catalogue.listeners.iter().filter_map(|listener| view_of(&listener.surface)).collect();
    for (store, task) in tasks {
        let view = views.iter().find(|view| view.tool_for(&task).is_some());
        match (view, standing(catalogue, &task.adapter, task.owner.as_deref())) {
            (_, Standing::Removed) => abandon(runner, store, task, REMOVED),
            (None, _) if task.work.is_some() => abandon(runner, store, task, CHANGED),
            (None, _) => abandon(runner, store, task, CUT_SHORT),
            (Some(view), Standing::Unknown) => view.go_on(store.clone(), &task, HeaderMap::new(), None),
            (Some(view), Standing::Named(NamedCaller { name, claims })) => {
                let caller = Caller { name: name.clone(), claims: claims.clone(), token: None };
                view.go_on(store.clone(), &task, HeaderMap::new(), Some(Arc::new(caller)));
            }
        }
    }
}

/// What the files now say of a task's owner.
enum Standing<'c> {
    Named(&'c NamedCaller),
    Removed,
    /// Its adapter does not name its callers.
    Unknown,
}

fn standing<'c>(catalogue: &'c Catalogue, adapter: &str, owner: Option<&str>) -> Standing<'c> {
    let Some(owner) = owner else { return Standing::Unknown };
    let serves_it = |listener: &&Listener| {
        matches!(listener.surface, Surface::Mcp(_)) && listener.operations().any(|it| adapter_of(it) == adapter)
    };
    match catalogue.listeners.iter().find(serves_it).and_then(|listener| listener.guard.as_ref()) {
        Some(Guard::Bearer(keys) | Guard::ApiKey { keys, .. }) => {
            let mut callers = keys.iter().filter_map(|key| key.caller.as_ref());
            callers.find(|caller| caller.name == owner).map_or(Standing::Removed, Standing::Named)
        }
        _ => Standing::Unknown,
    }
}

fn abandon(runner: &Runner, store: &Arc<Store>, task: Task, cause: &'static str) {
    let (engine, store) = (runner.engine.clone(), store.clone());
    tokio::spawn(async move {
        let caller = task.owner.map(|name| Arc::new(Caller { name, claims: Default::default(), token: None }));
        let call = Call::new(Entrance::Mcp, HeaderMap::new(), caller);
        let refusal = Refusal::of_call(&call, "", RefusedBy::Guard, StatusCode::GONE);
        let operation = task.work.as_ref().map(|work| &*work.tool);
        engine.record_refusal(Refusal { cause: Some(cause), operation, ..refusal }).await;
        settle(store, task.id, State::Failed(cause.to_owned()), None).await;
    });
}
