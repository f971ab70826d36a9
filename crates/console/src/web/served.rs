//! One load of the files, with a key for each thing in it that the page lists.

use std::sync::Arc;

use http::HeaderMap;
use indexmap::IndexMap;
use naftiko_cases::Recorder;
use naftiko_engine::{Arguments, Call, Engine, Journal};
use naftiko_plan::{Catalogue, Operation, ResourceSource, Route, Skill, Surface};
use naftiko_serve::Endpoints;

use super::Files;

/// What the console borrows from the command line, so that both do it alike.
pub trait Workbench: Send + Sync {
    /// A call from a caller with these claims and headers.
    fn call_as(&self, claims: Arguments, headers: HeaderMap, operation: &Operation, is_dry: bool) -> Call;

    /// An engine that sends nothing of `operation`.
    fn dry_engine(&self, operation: &Operation) -> Engine;

    /// Adds a call to its capability's cases, and gives the name of their file. It may block.
    fn save_case(
        &self,
        recorder: Recorder,
        operation: &Operation,
        arguments: Arguments,
        failed: bool,
        journal: Option<&Journal>,
    ) -> Result<String, String>;
}

pub struct Served {
    pub(super) engine: Arc<Engine>,
    pub(super) files: Arc<Files>,
    pub(super) endpoints: Endpoints,
    pub(super) workbench: Box<dyn Workbench>,
    /// By a key such as `tool/get-ship`, which stays the same across edits.
    pub(super) items: IndexMap<String, Item>,
}

pub(super) enum Item {
    /// It has no port on stdio, or where clients reach it only through `call-tool`.
    Tool {
        name: Arc<str>,
        operation: Arc<Operation>,
        port: Option<u16>,
    },
    Route {
        route: Route,
        port: Option<u16>,
    },
    Resource {
        uri: String,
        operation: Arc<Operation>,
    },
    Skill(Arc<Skill>),
}

impl Served {
    pub fn new(engine: Arc<Engine>, files: Files, endpoints: Endpoints, workbench: Box<dyn Workbench>) -> Served {
        let mut items = IndexMap::new();
        for item in items_of(engine.catalogue()) {
            let plain = format!("{}/{}", item.kind(), item.name());
            // An MCP adapter lists the skills of a skill adapter again.
            if !matches!(item, Item::Skill(_)) || !items.contains_key(&plain) {
                let mut keys = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}~{number}")));
                let key = keys.find(|key| !items.contains_key(key)).unwrap_or_default();
                items.insert(key, item);
            }
        }
        Served { engine, files: Arc::new(files), endpoints, workbench, items }
    }

    /// What stands today for an operation that was called, perhaps before an edit.
    pub(super) fn find(&self, called: &Called) -> Option<(&String, &Item)> {
        let alike = self.items.iter().filter(|(_, item)| item.operation().is_some_and(|it| called.is_like(it)));
        alike.min_by_key(|(_, item)| item.operation().is_none_or(|it| it.id != called.id))
    }
}

/// Enough of an operation to find it again.
pub(super) struct Called {
    id: naftiko_plan::Id<Operation>,
    kind: naftiko_plan::OperationKind,
    pub name: Arc<str>,
    namespace: Arc<str>,
    pub file: Arc<str>,
}

impl Called {
    pub fn of(Operation { id, kind, name, namespace, about, .. }: &Operation) -> Called {
        Called { id: *id, kind: *kind, name: name.clone(), namespace: namespace.clone(), file: about.file.clone() }
    }

    fn is_like(&self, it: &Operation) -> bool {
        (&self.name, self.kind, &self.namespace, &self.file) == (&it.name, it.kind, &it.namespace, &it.about.file)
    }
}

impl Item {
    pub fn kind(&self) -> &'static str {
        match self {
            Item::Tool { .. } => "tool",
            Item::Route { .. } => "route",
            Item::Resource { .. } => "resource",
            Item::Skill(_) => "skill",
        }
    }

    pub fn name(&self) -> String {
        match self {
            Item::Tool { name, .. } => name.to_string(),
            Item::Route { route, .. } => format!("{} {}", route.method.map_or("ANY", |verb| verb.name()), route.path),
            Item::Resource { uri, .. } => uri.clone(),
            Item::Skill(skill) => skill.name.to_string(),
        }
    }

    pub fn operation(&self) -> Option<&Arc<Operation>> {
        match self {
            Item::Tool { operation, .. } | Item::Resource { operation, .. } => Some(operation),
            Item::Route { route, .. } => Some(&route.operation),
            Item::Skill(_) => None,
        }
    }

    /// A `forward` has no arguments: it passes on a request, which the console has none of.
    pub fn callable(&self) -> Option<&Arc<Operation>> {
        self.operation().filter(|_| !matches!(self, Item::Route { route, .. } if route.method.is_none()))
    }
}

fn items_of(catalogue: &Catalogue) -> Vec<Item> {
    let mut items = Vec::new();
    for listener in &catalogue.listeners {
        match &listener.surface {
            Surface::Mcp(mcp) => {
                let listed = mcp.all.tools.iter().map(|tool| (tool, listener.port));
                let unlisted = mcp.all.unlisted.iter().flat_map(|unlisted| &unlisted.tools);
                let unlisted = unlisted.filter(|(name, _)| !mcp.all.tools.contains_key(*name)).map(|tool| (tool, None));
                items.extend(listed.chain(unlisted).map(|((name, operation), port)| Item::Tool {
                    name: name.clone(),
                    operation: operation.clone(),
                    port,
                }));
                for resource in &mcp.all.resources {
                    if let ResourceSource::Operation(operation) = &resource.source {
                        items.push(Item::Resource { uri: resource.uri.clone(), operation: operation.clone() });
                    }
                }
                items.extend(mcp.all.skills.iter().cloned().map(Item::Skill));
            }
            Surface::Rest(rest) => {
                items.extend(rest.routes.iter().map(|route| Item::Route { route: route.clone(), port: listener.port }));
            }
            Surface::Skill(skills) => items.extend(skills.iter().cloned().map(Item::Skill)),
            Surface::Control(_) => {}
        }
    }
    items.sort_by_key(|item| ["tool", "route", "resource"].iter().position(|kind| *kind == item.kind()).unwrap_or(3));
    items
}
