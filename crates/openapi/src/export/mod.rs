//! REST listeners to an OpenAPI 3.1 document.

mod components;
mod operation;

use std::collections::HashMap;

use indexmap::IndexMap;
use naftiko_plan::{Guard, Method, Route};
use serde_json::{Map, Value, json};

use self::components::Components;
use crate::names::{Names, identifier};

/// What a `forward` is described under, as OpenAPI has no word for every method.
const FORWARDED: &[Method] = &[Method::Get, Method::Post, Method::Put, Method::Patch, Method::Delete];

/// One REST listener.
pub struct Described<'a> {
    pub routes: &'a [Route],
    pub guard: Option<&'a Guard>,
    /// Where callers find it. `/` means wherever the document came from.
    pub url: String,
}

pub struct Exported {
    pub document: Value,
    /// Routes whose method and path an earlier listener has too. A document can hold only one of them.
    pub left_out: Vec<String>,
}

pub fn export(listeners: &[Described<'_>]) -> Exported {
    let (mut paths, mut left_out) = (Map::new(), Vec::new());
    let mut components = Components::default();
    let mut ids = Names::default();
    // OpenAPI takes paths that differ only in their variables' names for one path.
    let mut spellings: HashMap<String, &str> = HashMap::new();
    for (index, listener) in listeners.iter().enumerate() {
        let security = listener.guard.map(|guard| components.add_guard(guard));
        let (named, forwards): (Vec<&Route>, Vec<&Route>) =
            listener.routes.iter().partition(|own| own.method.is_some());
        for route in named.into_iter().chain(forwards) {
            let path = *spellings.entry(shape(&route.path)).or_insert(&route.path);
            let item = paths.entry(path).or_insert_with(|| json!({}));
            // A `forward` cannot ask for approval, so where that is needed it passes on only reads.
            let forwarded = if route.operation.approval.question().is_some() { &[Method::Get] } else { FORWARDED };
            for method in route.method.as_ref().map_or(forwarded, std::slice::from_ref) {
                let key = method.name().to_ascii_lowercase();
                if item.get(&key).is_some() {
                    left_out.extend(route.method.map(|_| format!("{} {}{}", method.name(), listener.url, route.path)));
                    continue;
                }
                let id = ids.claim(&identifier(&route.operation.name, &key));
                let mut operation = operation::describe(route, *method, path, &id, &mut components);
                if let Some(security) = &security {
                    operation["security"] = json!([security]);
                    operation["responses"]["401"] = components::problem("The credential is missing or wrong.");
                }
                if let Some(rule) = &route.operation.authorization {
                    let schemes = operation.pointer_mut("/security/0").and_then(Value::as_object_mut);
                    schemes.into_iter().flatten().for_each(|(_, scopes)| *scopes = json!(rule.scopes));
                    operation["responses"]["403"] = components::problem("The caller lacks a scope or a claim.");
                }
                if index > 0 {
                    operation["servers"] = json!([{"url": listener.url}]);
                }
                item[key] = operation;
            }
        }
    }
    let document = json!({
        "openapi": "3.1.0",
        "info": info(listeners),
        "servers": listeners.first().map(|first| json!({"url": first.url})).as_slice(),
        "paths": paths,
        "components": components.into_value(),
    });
    Exported { document, left_out }
}

fn info(listeners: &[Described<'_>]) -> Value {
    let abouts = listeners.iter().flat_map(|listener| listener.routes).map(|route| &route.operation.about);
    let files: IndexMap<_, _> = abouts.map(|about| (&about.file, about)).collect();
    let only = files.first().filter(|_| files.len() == 1).map(|(_, about)| about);
    let mut info = json!({
        "title": only.and_then(|about| about.label.as_deref()).unwrap_or("Capabilities"),
        "version": only.and_then(|about| about.version.as_deref()).unwrap_or("unversioned"),
    });
    if let Some(description) = only.and_then(|about| about.description.as_deref()) {
        info["description"] = description.into();
    }
    info
}

fn variables(path: &str) -> impl Iterator<Item = &str> {
    path.split(['{', '}']).skip(1).step_by(2)
}

fn shape(path: &str) -> String {
    path.split(['{', '}']).step_by(2).collect::<Vec<_>>().join("{}")
}
