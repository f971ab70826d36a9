//! The `exposes` of an imported capability.

use std::collections::HashSet;

use indexmap::IndexMap;
use naftiko_plan::{AdapterKind, route_shape};
use serde_json::{Value, json};

use super::losses::Loss;
use super::operation::Operation;
use crate::names::{Names, kebab};

const MAX_SKILL_DESCRIPTION: usize = 1024;

pub struct Adapters<'e> {
    pub name: &'e str,
    /// Those of the MCP, REST and skill adapters.
    pub namespaces: [String; 3],
    pub summary: String,
    /// Each with the `call` that reaches it.
    pub operations: Vec<(&'e Operation<'e>, String)>,
}

impl Adapters<'_> {
    /// A skill teaches the tools of another adapter, so `kinds` has one beside it.
    pub fn write(&self, kinds: &[AdapterKind], losses: &mut Vec<Loss>) -> Vec<Value> {
        let Adapters { name, namespaces: [mcp, rest, skill], summary, operations } = self;
        let (mut exposes, mut taught) = (Vec::new(), None);
        if kinds.contains(&AdapterKind::Mcp) {
            let tools: Value = operations.iter().map(|(operation, call)| tool(operation, call)).collect();
            exposes
                .push(json!({"type": "mcp", "namespace": mcp, "port": 9090, "description": summary, "tools": tools}));
            taught = Some((mcp, operations.iter().map(|(operation, _)| *operation).collect()));
        }
        if kinds.contains(&AdapterKind::Rest) {
            let routes = self.routes(losses);
            taught =
                taught.or_else(|| Some((rest, routes.iter().map(|(operation, ..)| *operation).collect::<Vec<_>>())));
            let resources = resources(routes.into_iter().map(|(_, path, entry)| (path, entry)));
            exposes.push(json!({"type": "rest", "namespace": rest, "port": 8080, "resources": resources}));
        }
        if let Some((source, operations)) = taught.filter(|_| kinds.contains(&AdapterKind::Skill)) {
            let teach = |Operation { name, description, .. }: &Operation| {
                let from = json!({"sourceNamespace": source, "action": name});
                json!({"name": name, "description": description.lines().next(), "from": from})
            };
            let description: String = summary.chars().take(MAX_SKILL_DESCRIPTION).collect();
            let tools: Value = operations.into_iter().map(teach).collect();
            let skills = json!([{"name": name, "description": description.trim_end(), "tools": tools}]);
            exposes.push(json!({"type": "skill", "namespace": skill, "port": 8081, "skills": skills}));
        }
        exposes
    }

    fn routes(&self, losses: &mut Vec<Loss>) -> Vec<(&Operation<'_>, &str, Value)> {
        let paths: HashSet<&str> = self.operations.iter().map(|(operation, _)| operation.path.as_str()).collect();
        let (mut routes, mut taken) = (Vec::new(), HashSet::new());
        for (operation, call) in &self.operations {
            let path = operation.path.split('?').next().unwrap_or_default();
            // A route answers with a final slash too, so it keeps one only to differ from another.
            let path = path.strip_suffix('/').filter(|bare| !bare.is_empty() && !paths.contains(bare)).unwrap_or(path);
            if taken.insert((&operation.method, route_shape(path))) {
                let (name, summary) = (&operation.name, operation.description.lines().next());
                let entry = json!({"name": name, "method": operation.method, "description": summary, "call": call});
                routes.push((*operation, path, entry));
            } else {
                let what = "its REST route, which another operation has taken".to_owned();
                losses.push(Loss { place: operation.endpoint.to_string(), what });
            }
        }
        routes
    }
}

/// Puts operations under their paths.
pub fn resources<'a>(operations: impl Iterator<Item = (&'a str, Value)>) -> Value {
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
