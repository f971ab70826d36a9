//! The tools that one MCP endpoint would list, kept behind the toolbox.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use http::StatusCode;
use indexmap::IndexMap;
use naftiko_engine::CallError;
use naftiko_plan::{Action, Binding, Credential, Operation, PathPart, Request, Target};
use naftiko_template::Redactor;

use crate::code::signature::{function_name, loose};
use crate::search::{Document, Index, wording};

pub(crate) type Tool<'a> = (&'a Arc<str>, &'a Arc<Operation>);

/// What all shelves of one catalogue share.
pub(crate) struct Surroundings {
    pub redactor: Redactor,
    pub sandbox_origin: Option<String>,
}

pub(crate) struct Shelf {
    tools: IndexMap<Arc<str>, Arc<Operation>>,
    /// Each tool's position by its loose name. None where several share one.
    functions: HashMap<String, Option<usize>>,
    /// With the position of the tool that each document stands for.
    index: OnceLock<(Index, Vec<usize>)>,
    surroundings: Arc<Surroundings>,
}

impl Shelf {
    pub(crate) fn new(tools: IndexMap<Arc<str>, Arc<Operation>>, surroundings: Arc<Surroundings>) -> Self {
        let mut functions = HashMap::new();
        for (position, name) in tools.keys().enumerate() {
            functions.entry(loose(name)).and_modify(|shared| *shared = None).or_insert(Some(position));
        }
        Shelf { tools, functions, index: OnceLock::new(), surroundings }
    }

    pub(crate) fn operations(&self) -> impl ExactSizeIterator<Item = &Arc<Operation>> {
        self.tools.values()
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        &self.surroundings.redactor
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Tool<'_>, CallError> {
        self.tools.get_key_value(name).ok_or_else(|| {
            let near: Vec<String> = self.search(name, 3).iter().map(|(name, _)| format!("`{name}`")).collect();
            let near = if near.is_empty() { String::new() } else { format!(", or try {}", near.join(", ")) };
            let name = name.get(..name.floor_char_boundary(100)).unwrap_or(name);
            let message = format!("there is no tool named `{name}`: find one with `search-tools`{near}");
            CallError::Refused { status: StatusCode::NOT_FOUND, message }
        })
    }

    /// A tool by its name, or as code spells it.
    pub(crate) fn function(&self, name: &str) -> Result<Tool<'_>, CallError> {
        let position = self.tools.get_index_of(name).or_else(|| *self.functions.get(&loose(name))?);
        position.and_then(|position| self.tools.get_index(position)).map_or_else(|| self.tool(name), Ok)
    }

    /// The name after `tools.` that leads to this tool and no other.
    pub(crate) fn function_name(&self, tool: &str) -> Option<String> {
        function_name(tool).filter(|name| self.function(name).is_ok_and(|(found, _)| **found == *tool))
    }

    /// Code that could make or enter a sandbox could leave its own, which has no internet.
    pub(crate) fn is_open_to_code(&self, operation: &Operation) -> bool {
        operation.flow.targets().iter().all(|target| {
            let upstream = target.upstream();
            let is_sandbox_service =
                upstream.stands_in || self.surroundings.sandbox_origin.as_ref() == Some(&upstream.origin);
            matches!(target, Target::Http(_)) && !is_sandbox_service
        })
    }

    pub(crate) fn search(&self, query: &str, limit: usize) -> Vec<Tool<'_>> {
        let (index, positions) = self.index();
        let named = self.tools.get_index_of(query.trim());
        let ranked = index.search(query, limit).into_iter().filter_map(|document| positions.get(document).copied());
        let found = named.into_iter().chain(ranked.filter(|position| Some(*position) != named));
        found.take(limit).filter_map(|position| self.tools.get_index(position)).collect()
    }

    /// The method and path of a tool that makes exactly one request.
    pub(crate) fn request_line(&self, operation: &Operation) -> Option<(String, String)> {
        let request = sole_request(operation)?;
        let part = |part: &PathPart| match part {
            PathPart::Literal(text) => text.to_string(),
            PathPart::Value(field) => format!("{{{}}}", field.name),
        };
        let path: String = request.path.iter().map(part).collect();
        Some((request.method.name().to_owned(), self.redactor().mask(&path).into_owned()))
    }

    /// Published files repeat one operation under many names and slightly different words. Copies would crowd out
    /// all else, so only the one that says most, and then has the shortest name, is indexed.
    pub(crate) fn index(&self) -> &(Index, Vec<usize>) {
        self.index.get_or_init(|| {
            let words = |operation: &Operation| wording(operation.description.as_deref().unwrap_or(&operation.name));
            let mut order: Vec<_> = self.tools.iter().enumerate().map(|(at, tool)| (at, tool, words(tool.1))).collect();
            order.sort_by_key(|(_, (name, _), words)| (Reverse(words.len()), name.len(), *name));
            let mut seen: HashMap<String, Vec<(_, HashSet<String>)>> = HashMap::new();
            let (mut documents, mut positions) = (Vec::new(), Vec::new());
            for (position, (name, operation), words) in order {
                let request = self.request_line(operation);
                if let Some((key, credential)) = likeness(operation, &request) {
                    let alike = seen.entry(key).or_default();
                    if alike.iter().any(|(other, fuller)| *other == credential && words.is_subset(fuller)) {
                        continue;
                    }
                    alike.push((credential, words));
                }
                let description = operation.description.as_deref().or(operation.title.as_deref()).unwrap_or_default();
                let tags = operation.tags.iter().chain(&operation.title).chain([&operation.namespace]);
                let tags = tags.map(|tag| &**tag).collect::<Vec<_>>().join(" ");
                documents.push(Document { name: name.to_string(), description: description.to_owned(), tags, request });
                positions.push(position);
            }
            (Index::new(&documents), positions)
        })
    }
}

fn sole_request(operation: &Operation) -> Option<Arc<Request>> {
    match operation.flow.targets().as_slice() {
        [Target::Http(request)] => Some(request.clone()),
        _ => None,
    }
}

/// Equal for tools that send the same request as the same account, and shape its reply alike.
fn likeness(operation: &Operation, line: &Option<(String, String)>) -> Option<(String, Option<Credential>)> {
    let Action::Call(Target::Http(request)) = &operation.flow.action else { return None };
    let bindings = operation.flow.with.iter().chain(&request.fixed);
    let constants: Vec<_> = bindings.filter(|(_, binding)| !matches!(binding, Binding::Copy(_))).collect();
    let (origin, shape) = (&request.upstream.origin, &operation.flow.shape);
    Some((format!("{origin} {shape:?} {line:?} {constants:?}"), request.upstream.credential.clone()))
}
