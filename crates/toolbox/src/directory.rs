//! The tools that one MCP endpoint would list to a caller, kept behind the toolbox.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use http::StatusCode;
use indexmap::IndexMap;
use naftiko_engine::{Arguments, Call, CallError, Engine, Entrance};
use naftiko_plan::{Callee, Catalogue, Expr, HttpTemplate, Operation, Secrets, Shape};
use naftiko_template::Redactor;
use serde_json::Value;

use crate::code::signature::{function_name, loose};
use crate::returns::outline;
use crate::search::{Document, Index, Inputs, wording};

pub(crate) type Tool<'a> = (&'a Arc<str>, &'a Arc<Operation>);

type Tools = IndexMap<Arc<str>, Arc<Operation>>;

/// What all the directories of one catalogue share.
pub(crate) struct Shared {
    pub catalogue: Arc<Catalogue>,
    pub secrets: Arc<Secrets>,
    pub sandbox_origin: Option<String>,
}

pub(crate) struct Directory {
    tools: Tools,
    /// Those that the caller may not use.
    withheld: Tools,
    /// Each tool's position by its loose name. None where several share one.
    functions: HashMap<String, Option<usize>>,
    /// With the position of the tool that each document stands for.
    index: OnceLock<(Index, Vec<usize>)>,
    shared: Arc<Shared>,
}

impl Directory {
    pub(crate) fn new(tools: Tools, withheld: Tools, shared: Arc<Shared>) -> Self {
        let mut functions = HashMap::new();
        for (position, name) in tools.keys().enumerate() {
            functions.entry(loose(name)).and_modify(|shared| *shared = None).or_insert(Some(position));
        }
        Directory { tools, withheld, functions, index: OnceLock::new(), shared }
    }

    /// Whether the rules leave the caller no tool at all.
    pub(crate) fn is_closed(&self) -> bool {
        self.tools.is_empty() && !self.withheld.is_empty()
    }

    /// A call to a tool that is withheld goes to the engine, so that it is refused and recorded as any other is.
    pub(crate) async fn refuse_withheld(&self, name: &str, engine: &Engine, call: &Call) -> Result<(), CallError> {
        if self.withheld.is_empty() {
            return Ok(());
        }
        let spelt = loose(name);
        let in_code = || self.withheld.iter().find(|(own, _)| loose(own) == spelt).map(|(_, tool)| tool);
        let tool = self.withheld.get(name).or_else(|| (!self.functions.contains_key(&spelt)).then(in_code)?);
        let Some(tool) = tool else { return Ok(()) };
        let call = Call { entrance: Entrance::Nested, ..call.clone() };
        Box::pin(engine.invoke(tool, Arguments::new(), &call)).await.map(drop)
    }

    pub(crate) fn redactor(&self) -> &Redactor {
        self.shared.secrets.redactor()
    }

    pub(crate) fn tool(&self, name: &str) -> Result<Tool<'_>, CallError> {
        self.tools.get_key_value(name).ok_or_else(|| {
            let near: Vec<String> = self.search(name, 3).iter().map(|(name, _)| format!("`{name}`")).collect();
            let near = if near.is_empty() { String::new() } else { format!(", or try {}", near.join(", ")) };
            let name = name.get(..name.floor_char_boundary(100)).unwrap_or(name);
            let message = format!("there is no tool named `{name}`: find one with `search-tools`{near}");
            CallError::refused(StatusCode::NOT_FOUND, message)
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
        let mut upstreams = self.shared.catalogue.callees(operation).map(|(upstream, _)| upstream);
        !operation.runs_code
            && !upstreams.any(|it| it.stands_in || self.shared.sandbox_origin.as_ref() == Some(&it.origin))
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = Tool<'_>> + Clone {
        self.tools.iter()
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
        let (_, request) = self.sole_request(operation)?;
        Some((request.method.name().to_owned(), self.redactor().mask(&request.written_path()).into_owned()))
    }

    /// The schema of a tool's result: its own, or in short that of the reply which it passes on.
    pub(crate) fn result_schema(&self, operation: &Operation) -> Option<Value> {
        let passed_on = operation.flow.sole_callee().filter(|_| operation.flow.shape == Shape::PassThrough);
        let returns = passed_on.and_then(|id| self.shared.catalogue.tables.callees[id].signature.returns.as_ref());
        returns.map(outline).or_else(|| operation.output_schema.clone())
    }

    fn sole_request(&self, operation: &Operation) -> Option<(&Callee, &HttpTemplate)> {
        let [only] = operation.callees.as_slice() else { return None };
        let callee = &self.shared.catalogue.tables.callees[*only];
        Some((callee, callee.request.as_http()?))
    }

    /// Equal for tools that send the same request as the same account, and shape its reply alike.
    fn likeness(&self, operation: &Operation, line: &Option<(String, String)>) -> Option<String> {
        let (callee, request) = operation.flow.sole_callee().and(self.sole_request(operation))?;
        let given =
            operation.flow.invokes().flat_map(|invoke| callee.signature.parameters.iter().zip(&invoke.arguments));
        let given = given.map(|(parameter, argument)| (&parameter.name, &argument.value));
        let is_fixed = |(_, value): &(&Arc<str>, &Expr)| {
            matches!(value, Expr::Const(_) | Expr::Bind(_) | Expr::Claim(_) | Expr::Template(_) | Expr::Tree(_))
        };
        let fixed: Vec<_> =
            given.chain(request.fields().map(|field| (&field.name, &field.value))).filter(is_fixed).collect();
        let upstream = &self.shared.catalogue.tables.upstreams[callee.upstream];
        let account =
            upstream.credential.as_ref().map(|credential| credential.map(|name| self.shared.secrets.get(name)));
        Some(format!("{:?}", (&upstream.origin, account, &upstream.connection, line, fixed, &operation.flow.shape)))
    }

    /// Published files repeat one operation under many names and slightly different words. Copies would crowd out
    /// all else, so only the one that says most, and then has the shortest name, is indexed.
    pub(crate) fn index(&self) -> &(Index, Vec<usize>) {
        self.index.get_or_init(|| {
            let words = |operation: &Operation| wording(operation.description.as_deref().unwrap_or(&operation.name));
            let mut order: Vec<_> = self.tools.iter().enumerate().map(|(at, tool)| (at, tool, words(tool.1))).collect();
            order.sort_by_key(|(_, (name, _), words)| (Reverse(words.len()), name.len(), *name));
            let mut seen: HashMap<String, Vec<HashSet<String>>> = HashMap::new();
            let (mut documents, mut positions) = (Vec::new(), Vec::new());
            for (position, (name, operation), words) in order {
                let request = self.request_line(operation);
                if let Some(key) = self.likeness(operation, &request) {
                    let alike = seen.entry(key).or_default();
                    if alike.iter().any(|fuller| words.is_subset(fuller)) {
                        continue;
                    }
                    alike.push(words);
                }
                let description = operation.description.as_deref().or(operation.title.as_deref()).unwrap_or_default();
                let tags = operation.tags.iter().chain(&operation.title).chain([&operation.namespace]);
                let tags = tags.map(|tag| &**tag).collect::<Vec<_>>().join(" ");
                let (name, description, inputs) =
                    (name.to_string(), description.to_owned(), Inputs::of(&operation.inputs));
                documents.push(Document { name, description, tags, request, inputs });
                positions.push(position);
            }
            (Index::new(&documents), positions)
        })
    }
}
