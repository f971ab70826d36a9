//! What one call of a tool sends and returns.

use serde_json::{Map, Value};

use super::encode::text;
use super::inputs::{self, Slot};
use super::scope::*;
use super::secrets::is_secret;
use super::values::{Values, reads_step};
use crate::capability::output_members;
use crate::flow::*;
use crate::upstream::{self, Received};

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// A required input of the tool or of a function has no value.
    Input(String),
    /// A required parameter has no value, whatever the steps may find.
    BeforeSteps(String),
    /// A required parameter has no value when its request is due.
    Parameter(String),
    NotFound,
}

pub struct Prediction {
    /// The result, or each failure that the call may report. Reads run together, so any of them may fail first.
    pub outcome: Result<Value, Vec<Failure>>,
    pub requests: Vec<Received>,
    /// The reads that ran beside a step that failed. Each may or may not have left.
    pub possible_requests: Vec<Received>,
    pub missed_a_lookup: bool,
}

pub fn predict(tool: &Action, arguments: &Map<String, Value>) -> Prediction {
    let mut run = Run::default();
    let outcome = run.action(tool, Map::new(), &|name| arguments.get(name).filter(|value| !value.is_null()).cloned());
    let Run { mut requests, mut running, missed_a_lookup } = run;
    if outcome.is_ok() {
        requests.append(&mut running);
    }
    Prediction { outcome, requests, possible_requests: running, missed_a_lookup }
}

#[derive(Default)]
struct Run {
    requests: Vec<Received>,
    /// The reads since the last write or script.
    running: Vec<Received>,
    missed_a_lookup: bool,
}

type Outcome<T> = Result<T, Vec<Failure>>;

impl Run {
    fn action(
        &mut self,
        action: &Action,
        caller: Map<String, Value>,
        given: &dyn Fn(&str) -> Option<Value>,
    ) -> Outcome<Value> {
        let names = inputs::names(action).unwrap();
        let scope = Scope::new(action, &names);
        let mut values = Values { inputs: fill_inputs(action, given)?, steps: Map::new(), caller };
        let result = match &action.body {
            Body::Call(operation) => self.call(&values, scope, operation, &action.with)?,
            Body::Ref(function) => {
                // A function is given each name that it uses, and a script may use any. So its scripts see all that the caller holds.
                let mut caller = context(&values, scope, &Vec::new());
                caller.retain(|name, _| !function.declares(name));
                self.action(function, caller, &|name| values.fill(scope, &Filling::of(name, &action.with)))?
            }
            Body::Steps(steps) => {
                check_before_steps(&values, scope)?;
                self.steps(&mut values, scope)?;
                values.steps.get(&steps.last().unwrap().name).cloned().unwrap_or_default()
            }
        };
        let read = |form, path: &Path| values.read(scope.in_output(), &Reference { form, path: path.clone() });
        Ok(match &action.output {
            None => result,
            Some(Output::Templates(paths)) => output_members(paths)
                .map(|(key, path)| (key, text(&read(Form::Template, path).unwrap_or_default())))
                .collect(),
            Some(Output::Mappings(paths)) => {
                output_members(paths).filter_map(|(key, path)| Some((key, read(Form::Mapping, path)?))).collect()
            }
        })
    }

    fn steps(&mut self, values: &mut Values, scope: Scope) -> Outcome<()> {
        let (mut failures, mut failed_steps) = (Vec::new(), Vec::new());
        for (position, step) in scope.action.steps().iter().enumerate() {
            let scope = scope.in_step(position);
            let runs_alone = match &step.task {
                Task::Call(operation, _) => operation.method != Method::Get,
                Task::Lookup { .. } => false,
                Task::Script(_) => true,
            };
            if runs_alone && !failures.is_empty() {
                break;
            }
            if runs_alone {
                self.requests.append(&mut self.running);
            }
            if steps_used(scope, step).iter().any(|name| failed_steps.contains(name)) {
                failed_steps.push(step.name.clone());
                continue;
            }
            match self.step(values, scope, step) {
                Ok(result) => values.steps.extend(result.map(|result| (step.name.clone(), result))),
                Err(found) if runs_alone => return Err(found),
                Err(found) => {
                    failures.extend(found);
                    failed_steps.push(step.name.clone());
                }
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }

    fn step(&mut self, values: &Values, scope: Scope, step: &Step) -> Outcome<Option<Value>> {
        Ok(match &step.task {
            Task::Call(operation, with) => Some(self.call(values, scope, operation, with)?),
            Task::Script(with) => Some(context(values, scope, with).into()),
            Task::Lookup { index, value } => {
                let entries = values.steps[index].as_array().unwrap();
                let find = |wanted: &Value| entries.iter().find(|entry| text(&entry["owner"]) == text(wanted)).cloned();
                let found = match values.evaluate(scope, value) {
                    Some(Value::Array(wanted)) => Some(wanted.iter().filter_map(find).collect()),
                    wanted => wanted.as_ref().and_then(find),
                };
                self.missed_a_lookup |= found.is_none();
                found
            }
        })
    }

    fn call(&mut self, values: &Values, scope: Scope, operation: &Operation, with: &With) -> Outcome<Value> {
        let request = values.request(scope, operation, with);
        let request = request.map_err(|names| names.into_iter().map(Failure::Parameter).collect::<Vec<_>>())?;
        if operation.method == Method::Get { &mut self.running } else { &mut self.requests }.push(request);
        upstream::reply(operation).ok_or(vec![Failure::NotFound])
    }
}

fn fill_inputs(action: &Action, given: &dyn Fn(&str) -> Option<Value>) -> Outcome<Map<String, Value>> {
    let (mut filled, mut missing) = (Map::new(), Vec::new());
    for Slot { name, required, default, .. } in inputs::of(action).unwrap() {
        let given = given(&name);
        let null_for_scripts = given.clone().filter(|_| !required);
        match given.filter(|value| !value.is_null()).or(default).or(null_for_scripts) {
            Some(value) => filled.extend([(name, value)]),
            None if required => missing.push(Failure::Input(name)),
            None => {}
        }
    }
    if missing.is_empty() { Ok(filled) } else { Err(missing) }
}

fn check_before_steps(values: &Values, scope: Scope) -> Outcome<()> {
    let mut missing = Vec::new();
    for (position, step) in scope.action.steps().iter().enumerate() {
        let (Task::Call(operation, with), scope) = (&step.task, scope.in_step(position)) else { continue };
        for parameter in operation.parameters.iter().filter(|parameter| parameter.is_required()) {
            let waits_for_step = reads_step(scope, &Filling::of(&parameter.name, with));
            if !waits_for_step && values.parameter(scope, parameter, with).is_none() {
                missing.push(Failure::BeforeSteps(parameter.name.clone()));
            }
        }
    }
    if missing.is_empty() { Ok(()) } else { Err(missing) }
}

/// The names of the steps whose results a call or a lookup needs.
fn steps_used(scope: Scope, step: &Step) -> Vec<String> {
    let (mut names, fillings) = match &step.task {
        Task::Call(operation, with) => {
            let open = operation.parameters.iter().filter(|parameter| parameter.fixed.is_none());
            (Vec::new(), open.map(|parameter| Filling::of(&parameter.name, with)).collect())
        }
        Task::Lookup { index, value } => (vec![index.clone()], vec![Filling::Written(value)]),
        Task::Script(_) => (Vec::new(), Vec::new()),
    };
    let from_steps = fillings.iter().filter(|filling| reads_step(scope, filling));
    names.extend(from_steps.map(|filling| filling.reference().unwrap().path.name));
    names
}

/// A script's `context`, with its keys sorted. A later layer hides an earlier one, even where it has no value.
fn context(values: &Values, scope: Scope, own_with: &With) -> Map<String, Value> {
    let outer = scope.in_action_with();
    let unless_secret = |expr| {
        let holds_bind = reference(expr).is_some_and(|name| is_secret(outer, &name, &[]));
        values.evaluate(outer, expr).filter(|_| !holds_bind)
    };
    let mut layers = std::collections::BTreeMap::new();
    layers.extend(values.caller.iter().chain(&values.inputs).map(|(name, value)| (name, Some(value.clone()))));
    layers.extend(scope.action.with.iter().map(|(key, expr)| (key, unless_secret(expr))));
    layers.extend(scope.earlier_steps().iter().map(|step| (&step.name, values.steps.get(&step.name).cloned())));
    layers.extend(own_with.iter().map(|(key, expr)| (key, values.evaluate(scope, expr))));
    layers.into_iter().filter_map(|(name, value)| Some((name.clone(), value?))).collect()
}
