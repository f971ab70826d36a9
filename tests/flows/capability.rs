//! Writes flows as one capability file, in which the flow at position 7 is the tool `tool7`.

use serde_json::{Map, Value, json};

use crate::flow::*;
use crate::upstream;

pub const ADAPTER: &str = "desk";
pub const SCRIPT_FILE: &str = "context.js";

pub fn tool_name(position: usize) -> String {
    format!("tool{position}")
}

/// The document. It reads the secret from `FLOW_SECRET`, and the bound `baseUri` from `FLOW_ADDRESS`.
pub fn document(flows: &[Flow], base_uri: &str) -> Value {
    let mut writer = Writer::default();
    let mut tools = Vec::new();
    for (position, flow) in flows.iter().enumerate() {
        writer.flow = position;
        tools.push(writer.action(&tool_name(position), &flow.tool));
    }
    let upstreams = [("api", base_uri, writer.resources), ("vault", "{{address}}", writer.bound_resources)];
    let upstreams = upstreams.into_iter().filter(|(.., resources)| !resources.is_empty());
    let consumes = upstreams.map(|(namespace, base_uri, resources)| {
        json!({"type": "http", "namespace": namespace, "description": "x", "baseUri": base_uri, "resources": resources})
    });
    let aggregate = json!({"namespace": "shared", "label": "x", "functions": writer.functions});
    json!({
        "naftiko": "1.0.0-alpha2",
        "binds": [{"namespace": "env", "keys": {BIND: "FLOW_SECRET", "address": "FLOW_ADDRESS"}}],
        "capability": without_empty(json!({
            "consumes": consumes.collect::<Vec<_>>(),
            "aggregates": if writer.functions.is_empty() { json!([]) } else { json!([aggregate]) },
            "exposes": [{"type": "mcp", "namespace": ADAPTER, "port": 9090, "tools": tools}],
        })),
    })
}

/// YAML with each small part on one line. A diagnostic quotes its line, so long lines would make loading slow.
pub fn yaml(value: &Value) -> String {
    fn lines(value: &Value) -> Vec<String> {
        let indent = |first: &str, lines: Vec<String>| -> Vec<String> {
            let starts = [first].into_iter().chain(std::iter::repeat("  "));
            starts.zip(lines).map(|(start, line)| format!("{start}{line}")).collect()
        };
        let is_short = |value: &Value| value.to_string().len() <= 110;
        let member = |(key, value): (&String, &Value)| match is_short(value) {
            true => vec![format!("{key}: {value}")],
            false => [vec![format!("{key}:")], indent("  ", lines(value))].concat(),
        };
        match value {
            Value::Array(items) if !is_short(value) => {
                items.iter().flat_map(|item| indent("- ", lines(item))).collect()
            }
            Value::Object(members) if !is_short(value) => members.iter().flat_map(member).collect(),
            _ => vec![value.to_string()],
        }
    }
    lines(value).join("\n") + "\n"
}

#[derive(Default)]
struct Writer {
    flow: usize,
    resources: Vec<Value>,
    bound_resources: Vec<Value>,
    functions: Vec<Value>,
}

impl Writer {
    fn action(&mut self, name: &str, action: &Action) -> Value {
        let inputs: Vec<_> = action.inputs.iter().map(input).collect();
        let mut written = json!({"name": name, "description": "x", "inputParameters": inputs});
        written["with"] = with(&action.with);
        match &action.body {
            Body::Call(operation) => written["call"] = self.operation(operation).into(),
            Body::Steps(steps) => written["steps"] = steps.iter().map(|step| self.step(step)).collect(),
            Body::Ref(function) => {
                let name = format!("{name}-function");
                let function = self.action(&name, function);
                self.functions.push(function);
                written["ref"] = format!("shared.{name}").into();
            }
        }
        match &action.output {
            Some(Output::Templates(paths)) => {
                let property = |(key, path)| (key, json!({"type": "string", "value": tag(path)}));
                let properties: Map<_, _> = output_members(paths).map(property).collect();
                written["outputParameters"] = json!([{"type": "object", "properties": properties}]);
            }
            Some(Output::Mappings(paths)) => {
                let mapping = |(key, path)| json!({"targetName": key, "value": format!("$.{}", dotted(path))});
                written["mappings"] = output_members(paths).map(mapping).collect();
            }
            None => {}
        }
        without_empty(written)
    }

    fn step(&mut self, Step { name, task, wrapping }: &Step) -> Value {
        let mut inner = self.task(name, task);
        let condition = |path: &Path| format!("{} != '{}'", dotted(path), upstream::LISTED_SECRET);
        match wrapping {
            None => inner,
            Some(Wrapping::OnlyIf(path)) => {
                inner["onlyIf"] = condition(path).into();
                inner
            }
            Some(Wrapping::Choice(path)) => {
                let fail = json!({"type": "fail", "message": tag(path)});
                json!({"type": "choice", "name": name, "if": format!("!({})", condition(path)), "then": fail, "else": inner})
            }
            Some(Wrapping::ForEach(item)) => {
                json!({"type": "forEach", "name": name, "items": "['ada', null]", "as": item, "do": inner})
            }
            Some(Wrapping::Repeat) => json!({"type": "repeat", "name": name, "until": "true", "do": inner}),
            Some(Wrapping::Parallel) => {
                let idle = json!({"type": "fail", "name": format!("{name}-idle"), "message": "x", "onlyIf": "false"});
                json!({"type": "parallel", "name": format!("{name}-tracks"), "tracks": [inner, idle]})
            }
        }
    }

    fn task(&mut self, name: &str, task: &Task) -> Value {
        without_empty(match task {
            Task::Call(operation, entries) => {
                json!({"type": "call", "name": name, "call": self.operation(operation), "with": with(entries)})
            }
            Task::Lookup { index, value } => {
                json!({"type": "lookup", "name": name, "index": index, "match": "owner", "lookupValue": expr(value)})
            }
            Task::Script(entries) => json!({
                "type": "script", "name": name, "language": "javascript", "location": ".", "file": SCRIPT_FILE,
                "with": with(entries),
            }),
        })
    }

    /// Adds the operation to its upstream, and returns what `call` names it by.
    fn operation(&mut self, operation: &Operation) -> String {
        let name = format!("op{}-{}", self.flow, operation.number);
        let in_path = operation.parameters.iter().filter(|parameter| parameter.place == Place::Path);
        let placeholders: String = in_path.map(|parameter| format!("/{{{}}}", parameter.name)).collect();
        let parameters: Vec<_> = operation.parameters.iter().map(parameter).collect();
        let (namespace, resources) = match operation.bound_address {
            true => ("vault", &mut self.bound_resources),
            false => ("api", &mut self.resources),
        };
        resources.push(json!({
            "path": format!("/{name}{placeholders}"),
            "operations": [without_empty(json!({"name": name, "method": operation.method, "inputParameters": parameters}))],
        }));
        format!("{namespace}.{name}")
    }
}

/// Each path of an output, with the name of the member that it fills.
pub fn output_members(paths: &[Path]) -> impl Iterator<Item = (String, &Path)> {
    paths.iter().enumerate().map(|(position, path)| (format!("out{position}"), path))
}

fn input(Input { name, kind, optional, default }: &Input) -> Value {
    let mut written = json!({"name": name, "type": kind, "required": optional.then_some(false)});
    written = without_empty(written);
    default.iter().for_each(|default| written["default"] = default.clone());
    written
}

fn parameter(Parameter { name, place, kind, required, default, fixed }: &Parameter) -> Value {
    let value = fixed.map(|fixed| match fixed {
        Fixed::Text => upstream::FIXED_TEXT.to_owned(),
        Fixed::Secret => format!("{{{{{BIND}}}}}"),
    });
    let required = required.then_some(true);
    let mut written = json!({"name": name, "in": place, "type": kind, "required": required, "value": value});
    written = without_empty(written);
    default.iter().for_each(|default| written["default"] = default.clone());
    written
}

fn with(entries: &With) -> Value {
    entries.iter().map(|(key, value)| (key.clone(), expr(value))).collect::<Map<_, _>>().into()
}

fn expr(expr: &Expr) -> Value {
    match expr {
        Expr::Name(path) => tag(path).into(),
        Expr::Prefixed { prefix, name } => format!("{prefix}.{name}").into(),
        Expr::JsonPath { path, brackets: false } => format!("$.{}", dotted(path)).into(),
        Expr::JsonPath { path, brackets: true } => format!("$['{}']{}", path.name, dot_member(path)).into(),
        Expr::Text { path, has_default: false } => format!("to-{}", tag(path)).into(),
        Expr::Text { path, has_default: true } => format!("to-{{{{{} | default(\"\")}}}}", dotted(path)).into(),
        Expr::List(path) => json!([tag(path), "last"]),
        Expr::Object(path) => json!({"id": tag(path)}),
        Expr::Escaped => "{{!}}$.id".into(),
        Expr::Constant(value) => value.clone(),
    }
}

fn tag(path: &Path) -> String {
    format!("{{{{{}}}}}", dotted(path))
}

fn dotted(path: &Path) -> String {
    format!("{}{}", path.name, dot_member(path))
}

fn dot_member(path: &Path) -> String {
    path.member.iter().map(|member| format!(".{member}")).collect()
}

/// Leaves out the keys that an author would not write.
fn without_empty(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|_, value| ![json!(null), json!([]), json!({})].contains(value));
    object
}
