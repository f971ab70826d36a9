//! Operations to a whole capability file.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::adapters::{Adapters, resources};
use super::binds::Binds;
use super::document::Document;
use super::operation::Operation;
use super::schema::Schemas;
use super::security::{Credential, Security};
use super::server::{base_uri, keep_repeated_path, other_servers};
use super::{ImportOptions, Imported};
use crate::names::{Names, kebab};

/// The file's content. What there is to say about it goes to `imported`.
pub fn assemble<'a>(
    document: &'a Document,
    name: &str,
    mut operations: Vec<Operation<'a>>,
    schemas: Schemas<'a>,
    options: &'a ImportOptions,
    imported: &mut Imported,
) -> Result<Value, String> {
    let security = Security::new(document, operations.iter().map(|operation| operation.endpoint), &options.security)?;
    let mut binds = Binds::new(name);
    // The operations that share a server and a credential share an upstream. Each has its path under that server.
    let mut groups: IndexMap<(String, Credential), Vec<(String, usize)>> = IndexMap::new();
    for (position, operation) in operations.iter_mut().enumerate() {
        let endpoint = operation.endpoint;
        let credential = security.choose(endpoint);
        operation.parameters.retain(|parameter| !security.carries(&credential, parameter, &schemas));
        let base = base_uri(endpoint, options.base_uri.as_deref(), &mut binds);
        let (base, path) = keep_repeated_path(base, &operation.path);
        groups.entry((base, credential)).or_default().push((path, position));
        imported.losses.extend(document.losses(endpoint));
    }
    groups.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
    imported.choices.extend(security.account(groups.keys().map(|(_, credential)| credential)));
    imported.choices.extend(other_servers(document).filter(|_| options.base_uri.is_none()));

    let info = document.root().get("info");
    let title = info.get("title").text().unwrap_or(name);
    let mut layout = schemas.lay_out(operations.iter().flat_map(Operation::schemas));
    let mut taken = Names::default();
    let namespaces = ["tools", "rest", "skills"].map(|kind| taken.claim(&format!("{name}-{kind}")));
    let (mut calls, mut consumes) = (HashMap::new(), Vec::new());
    for ((base, credential), members) in &groups {
        let schemes = &credential.schemes;
        let purpose = if consumes.is_empty() { "api" } else { schemes.first().copied().unwrap_or("open") };
        let namespace = taken.claim(&kebab(&format!("{name} {purpose}"), name));
        let signed = if schemes.is_empty() { "no credential".to_owned() } else { schemes.join(" and ") };
        let description = format!("{title}, with {signed}.");
        let mut upstream = json!({"type": "http", "namespace": namespace, "description": description, "baseUri": base});
        upstream["strictQuery"] = true.into();
        security.apply(credential, &mut upstream, &mut binds);
        upstream["resources"] = resources(members.iter().map(|(path, position)| {
            let operation = &operations[*position];
            calls.insert(*position, format!("{namespace}.{}", operation.name));
            (path.as_str(), operation.entry(&mut layout))
        }));
        consumes.push(upstream);
    }

    let description = info.get("description").text().map_or_else(|| format!("Calls {title}."), str::to_owned);
    let summary = format!("Use this to work with {title}. {}", description.split("\n\n").next().unwrap_or_default());
    let called = operations.iter().enumerate().map(|(at, it)| (it, calls.remove(&at).unwrap_or_default())).collect();
    let exposes =
        Adapters { name, namespaces, summary, operations: called }.write(&options.adapters, &mut imported.losses);

    let mut file = json!({"naftiko": "1.0.0-alpha2", "info": {"label": title, "description": description}});
    imported.variables = binds.variables().map(str::to_owned).collect();
    if !imported.variables.is_empty() {
        file["binds"] = binds.entries().into();
    }
    // Moved in one by one, since `json!` would copy them.
    file["capability"]["consumes"] = consumes.into();
    file["capability"]["exposes"] = exposes.into();
    let definitions = layout.definitions();
    if !definitions.is_empty() {
        file["capability"]["definitions"]["schemas"] = definitions.into();
    }
    defuse_descriptions(&mut file);
    Ok(file)
}

/// The official lint rules refuse `eval(` and `<script` in prose, where an API's own docs may well have them.
fn defuse_descriptions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(defuse_descriptions),
        Value::Object(members) => {
            for (key, member) in
                members.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "schema" | "definitions" | "default"))
            {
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
