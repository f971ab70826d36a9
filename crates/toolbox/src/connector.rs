//! What the toolbox's tools do.

use std::sync::{Arc, Weak};

use async_trait::async_trait;
use naftiko_engine::{Arguments, Call, CallError, CodeRunner, Connector, ConnectorRequest, Engine, Entrance, Outcome};
use naftiko_plan::{Action, Operation, Signature, Target};
use naftiko_template::JsonPath;
use serde_json::{Value, json};

use crate::code::{Run, Turns, signature};
use crate::operations::{self, CALL, DEFAULT_LIMIT, DESCRIBE, MAX_LIMIT, RESOURCE, RUN, SEARCH};
use crate::shelf::Shelf;
use crate::{Mode, result};

/// How much of a description a search shows.
const SUMMARY_BYTES: usize = 300;

pub struct Toolbox {
    /// Weak, since the engine holds us.
    engine: Weak<Engine>,
    runner: Arc<dyn CodeRunner>,
    max_calls: usize,
    turns: Turns,
}

#[async_trait]
impl Connector for Toolbox {
    fn signatures(&self) -> Vec<Signature> {
        let signature = |operation| Signature { resource: RESOURCE, operation, ..Signature::default() };
        [SEARCH, DESCRIBE, CALL, RUN].map(signature).into()
    }

    async fn call(&self, request: ConnectorRequest<'_>) -> Result<Outcome, CallError> {
        let Some((shelf, mode)) = operations::contents(request.target) else {
            return Err(CallError::Internal("a file cannot call the toolbox: use `--tools`".to_owned()));
        };
        let (arguments, call) = (request.arguments, request.call);
        match request.target.operation {
            SEARCH => Ok(search(shelf, &arguments)),
            DESCRIBE => describe(shelf, *mode, text(&arguments, "name")),
            CALL => self.call_tool(shelf, arguments, call).await,
            _ => self.run_code(shelf, arguments, call).await,
        }
    }
}

impl Toolbox {
    /// `max_calls` is how many tools one run of code may call.
    pub fn new(engine: Weak<Engine>, runner: Arc<dyn CodeRunner>, max_calls: usize) -> Self {
        Toolbox { engine, runner, max_calls, turns: Turns::default() }
    }

    fn engine(&self) -> Result<Arc<Engine>, CallError> {
        self.engine.upgrade().ok_or(CallError::Cancelled)
    }

    async fn call_tool(&self, shelf: &Shelf, mut given: Arguments, call: &Call) -> Result<Outcome, CallError> {
        let (_, operation) = shelf.tool(text(&given, "name"))?;
        let select = Some(text(&given, "select")).filter(|path| !path.is_empty()).map(JsonPath::parse).transpose();
        let select =
            select.map_err(|error| CallError::BadArguments(format!("`select`: {}; {}", error.message, error.help)))?;
        let arguments = match given.shift_remove("arguments") {
            Some(Value::Object(arguments)) => arguments,
            _ => Arguments::new(),
        };
        // `select` must see the whole result, so nothing may be cut before it.
        let entrance = if select.is_some() { Entrance::Nested } else { Entrance::Relayed };
        let call = Call { entrance, ..call.clone() };
        let outcome = self.engine()?.invoke(operation, arguments, &call).await?;
        match (&operation.flow.action, &select) {
            // A sandbox's result has been cut to `--result-size` already, with its tail and its error kept.
            (Action::Call(Target::Connector(_)), None) => Ok(outcome),
            _ => result::narrow(outcome, select.as_ref()),
        }
    }

    async fn run_code(&self, shelf: &Shelf, arguments: Arguments, call: &Call) -> Result<Outcome, CallError> {
        let _turn = match text(&arguments, "sandboxID") {
            "" => None,
            sandbox => Some(self.turns.take(sandbox).await),
        };
        Run { runner: &*self.runner, engine: &*self.engine()?, shelf, call, max_calls: self.max_calls }
            .start(arguments)
            .await
    }
}

fn text<'a>(arguments: &'a Arguments, name: &str) -> &'a str {
    arguments.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn search(shelf: &Shelf, arguments: &Arguments) -> Outcome {
    let limit = arguments.get("limit").and_then(Value::as_f64).map_or(DEFAULT_LIMIT, |limit| limit as usize);
    let found = shelf.search(text(arguments, "query"), limit.min(MAX_LIMIT));
    let entry = |(name, operation): (&Arc<str>, &Arc<Operation>)| {
        let whole = operation.description.as_deref().unwrap_or_default();
        let start = whole.get(..whole.floor_char_boundary(SUMMARY_BYTES)).unwrap_or(whole);
        json!({ "name": **name, "description": format!("{start}{}", if start == whole { "" } else { "…" }) })
    };
    Outcome::json(json!({ "tools": found.into_iter().map(entry).collect::<Vec<_>>() }))
}

fn describe(shelf: &Shelf, mode: Mode, name: &str) -> Result<Outcome, CallError> {
    let (name, operation) = shelf.tool(name)?;
    let is_function = mode == Mode::Code && shelf.is_open_to_code(operation);
    let hints = operation.hints;
    let annotations = without_nulls(json!({
        "readOnlyHint": hints.read_only,
        "destructiveHint": hints.destructive,
        "idempotentHint": hints.idempotent,
        "openWorldHint": hints.open_world,
    }));
    Ok(Outcome::json(without_nulls(json!({
        "name": **name,
        "title": operation.title.as_deref(),
        "description": operation.description.as_deref(),
        "request": shelf.request_line(operation).map(|(method, path)| format!("{method} {path}")),
        "inputSchema": operation.input_schema(),
        "outputSchema": operation.output_schema,
        "annotations": annotations,
        "signature": is_function.then(|| signature::signatures(name, shelf.function_name(name).as_deref(), operation)),
    }))))
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, member| !member.is_null());
    }
    object
}
