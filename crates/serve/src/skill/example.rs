//! Shell commands that call an operation, with given arguments or with some that its schema accepts.

use crate::endpoints::{Endpoint, Endpoints};
use crate::pattern::encode;
use naftiko_engine::Arguments;
use naftiko_plan::{Guard, Input, InputSource, Method, Operation, Placement, Route};
use naftiko_template::as_text;
use serde_json::{Map, Value, json};

/// The variable that examples read a credential from. For basic authentication it holds `user:password`.
pub(super) const CREDENTIAL: &str = "NAFTIKO_CREDENTIAL";

impl Endpoints {
    /// It is `curl`, or `naftiko-rs call` where no port serves the tool.
    pub fn tool_command(&self, port: Option<u16>, name: &str, operation: &Operation, given: &Arguments) -> String {
        match port.and_then(|port| self.get(port, operation)) {
            Some(endpoint) => mcp(name, operation, Some(given), endpoint),
            None => command(operation, Some(given), &self.call_flags),
        }
    }

    pub fn route_command(&self, port: u16, route: &Route, given: &Arguments) -> Option<String> {
        Some(rest(route, Some(given), self.get(port, &route.operation)?))
    }
}

pub(super) fn method(route: &Route) -> &'static str {
    route.method.unwrap_or(Method::Get).name()
}

pub(super) fn command(operation: &Operation, given: Option<&Arguments>, flags: &[String]) -> String {
    let mut words = vec![format!("naftiko-rs call {} {}", quote(&operation.about.file), quote(&operation.name))];
    words.extend(arguments(operation, given).into_iter().map(|(input, value)| match value {
        Value::String(text) => quote(&format!("{}={text}", input.name)),
        other => quote(&format!("{}:={other}", input.name)),
    }));
    words.extend(flags.iter().map(|flag| quote(flag)));
    words.join(" ")
}

pub(super) fn mcp(name: &str, operation: &Operation, given: Option<&Arguments>, endpoint: &Endpoint) -> String {
    let arguments: Map<_, _> =
        arguments(operation, given).into_iter().map(|(input, value)| (input.name.to_string(), value)).collect();
    let message =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    curl("POST", "/mcp", Vec::new(), Some(message), endpoint)
}

pub(super) fn rest(route: &Route, given: Option<&Arguments>, endpoint: &Endpoint) -> String {
    let (mut path, mut query, mut options) = (route.path.clone(), Vec::new(), Vec::new());
    let (mut fields, mut whole) = (Map::new(), None);
    let writes = matches!(route.method, Some(Method::Post | Method::Put | Method::Patch));
    for (input, value) in arguments(&route.operation, given) {
        let texts: Vec<String> = match &value {
            Value::Array(items) if !items.is_empty() => items.iter().map(|item| as_text(item).into_owned()).collect(),
            single => vec![as_text(single).into_owned()],
        };
        let usable = |source: &&InputSource| match source {
            InputSource::RouteVariable(name) => route.path.contains(&format!("{{{name}}}")),
            InputSource::BodyField(_) => writes,
            _ => true,
        };
        match input.sources.iter().find(usable).or(input.sources.first()) {
            Some(InputSource::RouteVariable(name)) => {
                path = path.replace(&format!("{{{name}}}"), &encode(&texts.join(",")))
            }
            Some(InputSource::Query(name)) => {
                query.extend(texts.iter().map(|text| format!("{}={}", encode(name), encode(text))))
            }
            Some(InputSource::Header(name)) => {
                options.push(format!("-H {}", quote(&format!("{name}: {}", texts.join(",")))))
            }
            Some(InputSource::Cookie(name)) => {
                options.push(format!("-b {}", quote(&format!("{name}={}", texts.join(",")))))
            }
            Some(InputSource::BodyField(name)) => fields.extend([(name.to_string(), value)]),
            Some(InputSource::BodyPath(at)) => nest(&mut fields, &at.keys().unwrap_or_default(), value),
            Some(InputSource::WholeBody) => whole = Some(value),
            None => {}
        }
    }
    // What is left are variables that no input reads.
    path = path.replace(['{', '}'], "");
    if !query.is_empty() {
        path = format!("{path}?{}", query.join("&"));
    }
    let body = match whole {
        Some(Value::Object(members)) => Some(members.into_iter().chain(fields).collect()),
        other => other.or_else(|| (!fields.is_empty()).then(|| fields.into())),
    };
    curl(method(route), &path, options, body, endpoint)
}

fn nest(object: &mut Map<String, Value>, keys: &[&str], value: Value) {
    match keys {
        [] => {}
        [last] => object.extend([((*last).to_owned(), value)]),
        [first, rest @ ..] => {
            if let Value::Object(inner) = object.entry(*first).or_insert_with(|| json!({})) {
                nest(inner, rest, value);
            }
        }
    }
}

fn curl(method: &str, path: &str, mut options: Vec<String>, body: Option<Value>, endpoint: &Endpoint) -> String {
    let credential = format!("\"${CREDENTIAL}\"");
    options.extend(endpoint.guard.as_ref().map(|guard| match guard {
        Guard::Bearer(_) | Guard::OAuth { .. } => format!("-H \"Authorization: Bearer ${CREDENTIAL}\""),
        Guard::Basic { .. } => format!("-u {credential}"),
        Guard::ApiKey { name, placement, .. } => match placement {
            Placement::Query => format!("--url-query {}{credential}", quote(&format!("{name}="))),
            Placement::Cookie => format!("-b {}{credential}", quote(&format!("{name}="))),
            Placement::Header | Placement::Body => format!("-H {}{credential}", quote(&format!("{name}: "))),
        },
    }));
    if let Some(body) = body {
        options.extend(["-H 'Content-Type: application/json'".to_owned(), format!("-d {}", quote(&body.to_string()))]);
    }
    let verb = if method == "HEAD" { "-I".to_owned() } else { format!("-X {method}") };
    options.insert(0, format!("curl -sS {verb} {}", quote(&format!("{}{path}", endpoint.url))));
    options.join(" \\\n  ")
}

fn quote(word: &str) -> String {
    if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=".contains(&byte)) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

fn arguments<'o>(operation: &'o Operation, given: Option<&Arguments>) -> Vec<(&'o Input, Value)> {
    let Some(given) = given else { return samples(operation).collect() };
    let value = |input: &Input| given.get(&*input.name).or_else(|| given.get(&*input.key)).cloned();
    operation.inputs.iter().filter_map(|input| Some((input, value(input)?))).collect()
}

/// The inputs that a call cannot do without.
fn samples(operation: &Operation) -> impl Iterator<Item = (&Input, Value)> {
    let is_body = |input: &Input| matches!(input.sources.first(), Some(InputSource::WholeBody));
    operation.inputs.iter().filter(move |input| input.required || is_body(input)).map(move |input| {
        let mut schema = input.schema();
        if is_body(input) {
            schema.entry("type").or_insert_with(|| "object".into());
        }
        let schema = Value::from(schema);
        (input, sample(&schema, &schema, 0))
    })
}

fn sample(schema: &Value, root: &Value, depth: usize) -> Value {
    // A required member may refer back to its own object.
    if depth > 8 {
        return Value::Null;
    }
    let inner = |schema: &Value| sample(schema, root, depth + 1);
    let stated = [&schema["const"], &schema["examples"][0], &schema["example"], &schema["default"], &schema["enum"][0]];
    if let Some(value) = stated.into_iter().find(|value| !value.is_null()) {
        return value.clone();
    }
    let referred = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    if let Some(other) = referred.or_else(|| ["oneOf", "anyOf", "allOf"].iter().find_map(|key| schema[key].get(0))) {
        return inner(other);
    }
    let count = |keyword: &str| schema[keyword].as_u64().map(|count| count.min(256) as usize);
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("boolean") => json!(true),
        Some("integer" | "number") => {
            let above = schema["exclusiveMinimum"].as_i64().map(|bound| json!(bound.saturating_add(1)));
            let highest = schema.get("maximum").filter(|bound| bound.as_f64().is_some_and(|bound| bound < 1.0));
            schema.get("minimum").or(highest).cloned().or(above).unwrap_or(json!(1))
        }
        Some("array") => vec![inner(&schema["items"]); count("minItems").unwrap_or(1).max(1)].into(),
        Some("object") => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required.map(|name| (name, inner(&schema["properties"][name]))).collect()
        }
        _ => match schema["format"].as_str() {
            Some("date") => json!("2026-01-31"),
            Some("date-time") => json!("2026-01-31T12:00:00Z"),
            Some("email") => json!("someone@example.com"),
            Some("uri" | "url") => json!("https://example.com/"),
            Some("uuid") => json!("00000000-0000-4000-8000-000000000000"),
            _ => {
                let length = count("minLength").unwrap_or(0).max(7).min(count("maxLength").unwrap_or(usize::MAX));
                "example".chars().cycle().take(length).collect::<String>().into()
            }
        },
    }
}
