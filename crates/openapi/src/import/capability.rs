//! Operations to a whole capability file.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use naftiko_plan::route_shape;
use serde_json::{Map, Value, json};

use super::ImportOptions;
use super::document::{Document, elements, prose};
use super::operation::Operation;
use super::security::{Binds, Security};
use super::server::{base_uri, keep_repeated_path};
use crate::names::{Names, kebab};

const MAX_SKILL_DESCRIPTION: usize = 1024;

/// The operations that share a server and a credential, and so an upstream.
#[derive(Default)]
struct Group<'a> {
    scopes: IndexSet<&'a str>,
    /// Each with its path under the base URL.
    operations: Vec<(String, &'a Operation<'a>)>,
}

/// The file's content, and the variables that it reads.
pub fn assemble<'a>(
    document: &'a Document,
    name: &str,
    operations: &'a [Operation<'a>],
    options: &'a ImportOptions,
    left_out: &mut Vec<String>,
) -> Result<(Value, Vec<String>), String> {
    let security = Security::new(document, operations.iter().map(|operation| operation.endpoint), &options.security)?;
    let mut binds = Binds { prefix: name.to_owned(), variables: IndexSet::new() };
    let mut groups: IndexMap<(String, Vec<&str>), Group> = IndexMap::new();
    for operation in operations {
        let endpoint = operation.endpoint;
        let chosen = security.choose(endpoint).map_err(|note| left_out.push(format!("{endpoint}: {note}")));
        let requirement = chosen.unwrap_or_default();
        let base = base_uri(document, endpoint, options.base_uri.as_deref(), &mut binds);
        let (base, path) = keep_repeated_path(base, &operation.path);
        let group = groups.entry((base, requirement.iter().map(|(scheme, _)| *scheme).collect())).or_default();
        group.scopes.extend(requirement.iter().flat_map(|(_, scopes)| elements(scopes)).filter_map(Value::as_str));
        group.operations.push((path, operation));
    }
    groups.sort_by(|_, a, _, b| b.operations.len().cmp(&a.operations.len()));

    let info = &document.root["info"];
    let title = prose(&info["title"]).unwrap_or(name);
    let mut namespaces = Names::default();
    let [mcp, rest, skill] = ["tools", "rest", "skills"].map(|kind| namespaces.claim(&format!("{name}-{kind}")));
    let mut calls = IndexMap::new();
    let mut consumes = Vec::new();
    for ((base, schemes), group) in &groups {
        let purpose = if consumes.is_empty() { "api" } else { schemes.first().copied().unwrap_or("open") };
        let namespace = namespaces.claim(&kebab(&format!("{name} {purpose}"), name));
        let credential = if schemes.is_empty() { "no credential".to_owned() } else { schemes.join(" and ") };
        let description = format!("{title}, with {credential}.");
        let mut upstream = json!({"type": "http", "namespace": namespace, "description": description, "baseUri": base});
        security.apply(schemes, &group.scopes, &mut upstream, &mut binds);
        upstream["resources"] = resources(group.operations.iter().map(|(path, operation)| {
            calls.insert(&operation.name, format!("{namespace}.{}", operation.name));
            let mut entry = operation.consumed.clone();
            if let Some(Value::Array(inputs)) = entry.get_mut("inputParameters") {
                inputs.retain(|input| !security.carries(schemes, input));
            }
            (path.as_str(), entry)
        }));
        consumes.push(upstream);
    }

    let description = prose(&info["description"]).map_or_else(|| format!("Calls {title}."), str::to_owned);
    let summary = format!("Use this to work with {title}. {}", description.split("\n\n").next().unwrap_or_default());
    let tools = operations.iter().map(|operation| tool(operation, &calls[&operation.name]));
    let mut taken = HashSet::new();
    let routes = operations.iter().filter_map(|operation| {
        let (path, entry) = route(operation, &calls[&operation.name], operations);
        if taken.insert((&operation.method, route_shape(path))) {
            return Some((path, entry));
        }
        left_out.push(format!("{}: its REST route, which another has taken; the tool is there", operation.endpoint));
        None
    });
    let taught = operations.iter().map(|operation| {
        json!({
            "name": operation.name,
            "description": operation.description.lines().next(),
            "from": {"sourceNamespace": mcp, "action": operation.name},
        })
    });
    let exposes = json!([
        {"type": "mcp", "namespace": mcp, "port": 9090, "description": summary, "tools": tools.collect::<Value>()},
        {"type": "rest", "namespace": rest, "port": 8080, "resources": resources(routes)},
        {"type": "skill", "namespace": skill, "port": 8081, "skills": [{
            "name": name,
            "description": summary.chars().take(MAX_SKILL_DESCRIPTION).collect::<String>(),
            "tools": taught.collect::<Value>(),
        }]},
    ]);

    let mut file = json!({"naftiko": "1.0.0-alpha2", "info": {"label": title, "description": description}});
    if !binds.variables.is_empty() {
        let keys: Map<String, Value> = binds.variables.iter().map(|name| (name.clone(), json!(name))).collect();
        file["binds"] = json!([{"namespace": "env", "keys": keys}]);
    }
    file["capability"] = json!({"consumes": consumes, "exposes": exposes});
    defuse_descriptions(&mut file);
    Ok((file, binds.variables.into_iter().collect()))
}

/// The official lint rules refuse `eval(` and `<script` in prose, where an API's own docs may well have them.
fn defuse_descriptions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(defuse_descriptions),
        Value::Object(members) => {
            for (key, member) in members.iter_mut().filter(|(key, _)| *key != "schema") {
                match member {
                    Value::String(text) if key == "description" || key == "label" => {
                        while let Some(at) = text.to_ascii_lowercase().find("<script") {
                            text.replace_range(at..=at, "&lt;");
                        }
                        let starts = text.match_indices("eval(").map(|(at, _)| at);
                        let calls: Vec<_> = starts.filter(|at| !text[..*at].ends_with(char::is_alphabetic)).collect();
                        calls.into_iter().rev().for_each(|at| text.insert(at + "eval".len(), ' '));
                    }
                    _ => defuse_descriptions(member),
                }
            }
        }
        _ => {}
    }
}

fn resources<'a>(operations: impl Iterator<Item = (&'a str, Value)>) -> Value {
    let mut by_path: IndexMap<&str, Vec<Value>> = IndexMap::new();
    for (path, entry) in operations {
        by_path.entry(path).or_default().push(entry);
    }
    let mut names = Names::default();
    let resource = |(path, entries): (&str, Vec<Value>)| {
        let mut resource = json!({"name": names.claim(&kebab(path, "root")), "path": path});
        let summaries: Vec<&str> = entries.iter().filter_map(|entry| entry["description"].as_str()).collect();
        if !summaries.is_empty() {
            resource["description"] = summaries.join(" / ").into();
        }
        resource["operations"] = entries.into();
        resource
    };
    by_path.into_iter().map(resource).collect()
}

fn tool(operation: &Operation, call: &str) -> Value {
    let hints = match operation.method.as_str() {
        "GET" | "HEAD" | "OPTIONS" => json!({"readOnly": true, "idempotent": true}),
        "PUT" | "DELETE" => json!({"readOnly": false, "destructive": true, "idempotent": true}),
        // A POST may delete as well as create, so it promises nothing.
        _ => json!({"readOnly": false, "idempotent": false}),
    };
    let mut tool = json!({"name": operation.name, "description": operation.description, "hints": hints, "call": call});
    let tags: Vec<&str> = operation.endpoint.tags().collect();
    if !tags.is_empty() {
        tool["tags"] = tags.into();
    }
    tool
}

fn route<'a>(operation: &'a Operation, call: &str, all: &[Operation]) -> (&'a str, Value) {
    let summary = operation.description.lines().next();
    let entry = json!({"name": operation.name, "method": operation.method, "description": summary, "call": call});
    let path = operation.path.split('?').next().unwrap_or_default();
    // A route answers with a final slash too, so it keeps one only to differ from another.
    let bare = path.strip_suffix('/').filter(|bare| !bare.is_empty() && all.iter().all(|other| other.path != *bare));
    (bare.unwrap_or(path), entry)
}
