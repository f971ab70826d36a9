//! Swagger 2.0 and OpenAPI 3 documents to capability files.

mod body;
mod capability;
mod document;
mod operation;
mod parameter;
mod schema;
mod security;
mod server;

use std::path::Path;

use naftiko_spec::{Files, suggest};

use self::document::{Document, Endpoint};
use self::operation::Operation;
use crate::names::{Names, kebab};

#[derive(Debug, Default)]
pub struct ImportOptions {
    /// The namespace, and the prefix of the variables. The default comes from the title.
    pub name: Option<String>,
    pub base_uri: Option<String>,
    /// An operation is kept if it has one of the tags or is one of the operations. With neither, all are.
    pub tags: Vec<String>,
    pub operations: Vec<String>,
    /// The schemes to prefer where an operation offers a choice, or `none`.
    pub security: Vec<String>,
}

#[derive(Debug)]
pub struct Imported {
    pub yaml: String,
    pub tools: Vec<String>,
    /// The environment variables that the capability reads.
    pub variables: Vec<String>,
    /// Each thing that was left out, and why.
    pub left_out: Vec<String>,
}

pub fn import(path: &Path, files: &dyn Files, options: &ImportOptions) -> Result<Imported, String> {
    let document = Document::read(path, files)?;
    let name = kebab(options.name.as_deref().or(document.root["info"]["title"].as_str()).unwrap_or(""), "api");
    let mut left_out = Vec::new();
    let endpoints = document.endpoints(&mut left_out);
    // Named before filtering, so that a filter never changes a name.
    let mut names = Names::default();
    let named: Vec<_> = endpoints.iter().map(|endpoint| (names.claim(&endpoint.tool_name()), endpoint)).collect();
    let chosen = select(named, options)?;

    let mut operations = Vec::new();
    for (tool, endpoint) in chosen {
        let mut notes = Vec::new();
        match Operation::read(&document, endpoint, tool, &mut notes) {
            Ok(operation) => operations.push(operation),
            Err(reason) => notes = vec![format!("the whole operation, because {reason}")],
        }
        notes.dedup();
        left_out.extend(notes.iter().map(|note| format!("{endpoint}: {note}")));
    }
    if operations.is_empty() {
        let reasons: String = left_out.iter().map(|reason| format!("\n  {reason}")).collect();
        return Err(format!("it has no operation under `paths` that can be imported{reasons}"));
    }
    let tools = operations.iter().map(|operation| operation.name.clone()).collect();
    let (capability, variables) = capability::assemble(&document, &name, &operations, options, &mut left_out)?;
    Ok(Imported { yaml: naftiko_spec::to_yaml(&capability)?, tools, variables, left_out })
}

type Named<'a> = (String, &'a Endpoint<'a>);

fn select<'a>(mut all: Vec<Named<'a>>, options: &ImportOptions) -> Result<Vec<Named<'a>>, String> {
    let has_tag = |(_, endpoint): &Named, tag: &str| endpoint.tags().any(|own| own.eq_ignore_ascii_case(tag));
    let is_called = |(tool, endpoint): &Named, name: &str| tool == name || endpoint.operation["operationId"] == name;
    if let Some(tag) = options.tags.iter().find(|tag| !all.iter().any(|named| has_tag(named, tag))) {
        let known: indexmap::IndexSet<&str> = all.iter().flat_map(|(_, endpoint)| endpoint.tags()).collect();
        return Err(format!("no operation has the tag `{tag}`; {}", suggest(tag, known.iter().copied())));
    }
    if let Some(name) = options.operations.iter().find(|name| !all.iter().any(|named| is_called(named, name))) {
        let known = all.iter().map(|(tool, _)| tool.as_str());
        return Err(format!("there is no operation `{name}`; {}", suggest(name, known)));
    }
    if !options.tags.is_empty() || !options.operations.is_empty() {
        all.retain(|named| {
            options.tags.iter().any(|tag| has_tag(named, tag))
                || options.operations.iter().any(|name| is_called(named, name))
        });
    }
    Ok(all)
}
