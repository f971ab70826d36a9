//! What the toolbox's tools do.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use naftiko_engine::{
    Access, Arguments, Call, CallError, CodeRunner, Connector, Engine, Entrance, Invocation, Outcome, Reply,
};
use naftiko_plan::portable::{self, Schemas, ToolNames};
use naftiko_plan::{Catalogue, Id, Operation, Secrets, Surface, Unlisted, Upstream};
use naftiko_template::JsonPath;
use serde_json::{Value, json};

use crate::code::{Run, Turns, signature};
use crate::directory::{Directory, Shared};
use crate::endpoint::Endpoint;
use crate::operations::{CALL, DEFAULT_LIMIT, DESCRIBE, MAX_LIMIT, PROTOCOL, SEARCH};
use crate::{Mode, deferred, result};

/// How much of a description a search shows.
const SUMMARY_BYTES: usize = 300;

pub struct Settings {
    pub mode: Mode,
    pub schemas: Schemas,
    pub runner: Arc<dyn CodeRunner>,
    /// How many tools one run of code may call.
    pub max_calls: usize,
    /// Requests to this origin are closed to code.
    pub sandbox_origin: Option<String>,
}

pub struct Toolbox {
    settings: Settings,
    endpoints: HashMap<Id<Upstream>, Endpoint>,
    turns: Turns,
}

#[async_trait]
impl Connector for Toolbox {
    fn protocol(&self) -> &'static str {
        PROTOCOL
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let endpoint = self.endpoints.get(&invocation.callee.upstream);
        let endpoint = endpoint.ok_or_else(|| CallError::internal("this toolbox belongs to another catalogue"))?;
        let (directory, names) = (&*endpoint.directory(invocation.call.access()), &endpoint.names);
        let (request, arguments) = invocation.named()?;
        let call = || Call { outer_subscribers: invocation.subscribers.clone(), ..invocation.call.clone() };
        let outcome = match &*request.operation {
            SEARCH => Ok(search(directory, names, &arguments)),
            DESCRIBE if !text(&arguments, "member").is_empty() => describe_member(directory, names, &arguments),
            DESCRIBE => describe(directory, names, &self.settings, text(&arguments, "name")),
            deferred::SEARCH => Ok(deferred::search(directory, names, self.settings.schemas, &arguments)),
            deferred::CALL => deferred::call_each(invocation.engine, directory, names, arguments, call()).await,
            CALL => call_tool(invocation.engine, directory, names, arguments, call()).await,
            _ => self.run_code(invocation.engine, directory, arguments, &call()).await,
        };
        outcome.map(Reply::from)
    }
}

impl Toolbox {
    pub fn new(catalogue: &Arc<Catalogue>, secrets: &Arc<Secrets>, settings: Settings) -> Self {
        let (secrets, sandbox_origin) = (secrets.clone(), settings.sandbox_origin.clone());
        let shared = Arc::new(Shared { catalogue: catalogue.clone(), secrets, sandbox_origin });
        let entry = |Unlisted { tools, upstream }: &Unlisted| (*upstream, Endpoint::new(tools.clone(), shared.clone()));
        let mut endpoints = HashMap::new();
        for listener in &catalogue.listeners {
            let Surface::Mcp(surface) = &listener.surface else { continue };
            // The index of all tools is built now, so that no search waits for it. A namespace's is small.
            let all = surface.all.unlisted.iter().map(entry);
            endpoints.extend(all.inspect(|(_, all)| _ = all.directory(Access::Local).index()));
            endpoints.extend(surface.by_namespace.values().flat_map(|view| &view.unlisted).map(entry));
        }
        Toolbox { settings, endpoints, turns: Turns::default() }
    }

    async fn run_code(
        &self,
        engine: &Engine,
        directory: &Directory,
        arguments: Arguments,
        call: &Call,
    ) -> Result<Outcome, CallError> {
        if directory.is_closed() {
            return Err(CallError::refused(
                http::StatusCode::FORBIDDEN,
                "this caller may use no tool, so it may run no code",
            )
            .because("it may use no tool"));
        }
        let _turn = match text(&arguments, "sandboxID") {
            "" => None,
            sandbox => Some(self.turns.take(sandbox).await),
        };
        let Settings { runner, max_calls, .. } = &self.settings;
        Run { runner: &**runner, engine, directory, call, max_calls: *max_calls }.start(arguments).await
    }
}

pub(crate) async fn call_tool(
    engine: &Engine,
    directory: &Directory,
    names: &ToolNames,
    mut given: Arguments,
    call: Call,
) -> Result<Outcome, CallError> {
    let name = names.served(text(&given, "name"));
    directory.refuse_withheld(name, engine, &call).await?;
    let (_, operation) = directory.tool(name)?;
    let room = call.compact.unwrap_or(result::MAX_BYTES);
    let select = Some(text(&given, "select")).filter(|path| !path.is_empty()).map(JsonPath::parse).transpose();
    let select =
        select.map_err(|error| CallError::bad_arguments(format!("`select`: {}; {}", error.message, error.help)))?;
    let arguments = match given.shift_remove("arguments") {
        Some(Value::Object(arguments)) => arguments,
        _ => Arguments::new(),
    };
    // `select` must see the whole result, so nothing may be cut before it.
    let entrance = if select.is_some() { Entrance::Nested } else { Entrance::CallTool };
    let outcome = engine.invoke(operation, arguments, &Call { entrance, ..call }).await?;
    // A sandbox's result has been cut to `--result-size` already, with its tail and its error kept.
    let is_cut = operation.runs_code && operation.flow.sole_callee().is_some() && select.is_none();
    if is_cut { Ok(outcome) } else { result::narrow(outcome, select.as_ref(), room).await }
}

fn text<'a>(arguments: &'a Arguments, name: &str) -> &'a str {
    arguments.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn search(directory: &Directory, names: &ToolNames, arguments: &Arguments) -> Outcome {
    let limit = arguments.get("limit").and_then(Value::as_f64).map_or(DEFAULT_LIMIT, |limit| limit as usize);
    let found = directory.search(names.served(text(arguments, "query")), limit.min(MAX_LIMIT));
    let entry = |(name, operation): (&Arc<str>, &Arc<Operation>)| {
        let whole = operation.description.as_deref().unwrap_or_default();
        let start = whole.get(..whole.floor_char_boundary(SUMMARY_BYTES)).unwrap_or(whole);
        json!({ "name": names.listed(name), "description": format!("{start}{}", if start == whole { "" } else { "…" }) })
    };
    Outcome::json(json!({ "tools": found.into_iter().map(entry).collect::<Vec<_>>() }))
}

fn describe(directory: &Directory, names: &ToolNames, settings: &Settings, name: &str) -> Result<Outcome, CallError> {
    let (name, operation) = directory.tool(names.served(name))?;
    let listed = portable::listed(operation, settings.schemas);
    let is_function = settings.mode == Mode::Code && directory.is_open_to_code(operation);
    let result = directory.result_schema(operation);
    Ok(Outcome::json(without_nulls(json!({
        "name": names.listed(name),
        "title": operation.title.as_deref(),
        "description": listed.description,
        "request": directory.request_line(operation).map(|(method, path)| format!("{method} {path}")),
        "inputSchema": listed.input_schema,
        "outputSchema": result,
        "annotations": annotations(operation),
        "signature": is_function.then(|| signature::signatures(name, directory.function_name(name).as_deref(), operation, result.as_ref())),
    }))))
}

/// What the tool's own schema is too large to show.
fn describe_member(directory: &Directory, names: &ToolNames, arguments: &Arguments) -> Result<Outcome, CallError> {
    let ((name, operation), path) = (directory.tool(names.served(text(arguments, "name")))?, text(arguments, "member"));
    let schema = portable::member(operation, path).map_err(CallError::bad_arguments)?;
    Ok(Outcome::json(json!({ "name": names.listed(name), "member": path, "schema": schema })))
}

pub(crate) fn annotations(Operation { hints, .. }: &Operation) -> Value {
    without_nulls(json!({
        "readOnlyHint": hints.read_only,
        "destructiveHint": hints.destructive,
        "idempotentHint": hints.idempotent,
        "openWorldHint": hints.open_world,
    }))
}

pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, member| !member.is_null());
    }
    object
}
