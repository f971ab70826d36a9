//! Swagger 2.0 and OpenAPI 3 documents to capability files.

mod adapters;
mod aws;
mod binds;
mod body;
mod bundle;
mod capability;
mod document;
mod filter;
mod form;
mod losses;
mod media;
mod operation;
mod parameter;
mod part;
mod reply;
mod schema;
mod security;
mod server;

use std::path::Path;

use naftiko_plan::AdapterKind;
use naftiko_spec::Files;

pub use self::bundle::MAX_DOCUMENT_BYTES;
use self::document::Document;
pub use self::losses::{Loss, summarise};
use self::operation::Operation;
use self::schema::Schemas;
use crate::names::{Names, kebab};

#[derive(Debug, Default)]
pub struct ImportOptions {
    /// The namespace, and the prefix of the variables. The default comes from the title.
    pub name: Option<String>,
    pub base_uri: Option<String>,
    /// An operation is kept if it has one of the tags or is one of the operations. With neither, all are.
    pub tags: Vec<String>,
    pub operations: Vec<String>,
    /// Operations, tags and paths that are not kept.
    pub excluded: Vec<String>,
    /// The schemes to prefer where an operation offers a choice, or `none`.
    pub security: Vec<String>,
    /// The media types to prefer where a body has several.
    pub body_types: Vec<String>,
    pub adapters: Vec<AdapterKind>,
}

#[derive(Debug, Default)]
pub struct Imported {
    pub yaml: String,
    pub tools: Vec<String>,
    /// The environment variables that the capability reads.
    pub variables: Vec<String>,
    /// Each thing that was left out, and why.
    pub losses: Vec<Loss>,
    /// Sentences on what was chosen where the document offers a choice.
    pub choices: Vec<String>,
}

pub fn import(path: &Path, files: &dyn Files, options: &ImportOptions) -> Result<Imported, String> {
    let document = Document::read(path, files)?;
    let title = document.root().get("info").get("title").text();
    let name = kebab(options.name.as_deref().or(title).unwrap_or(""), "api");
    let mut imported = Imported { losses: document.losses("`info`").collect(), ..Imported::default() };
    let endpoints = document.endpoints(&mut imported.losses);
    // Named before filtering, so that a filter never changes a name.
    let mut names = Names::default();
    let named: Vec<_> = endpoints.iter().map(|endpoint| (names.claim(&endpoint.tool_name()), endpoint)).collect();
    let chosen = filter::select(named, options)?;
    imported.losses.extend(document.losses("`paths`"));

    let (mut schemas, mut operations) = (Schemas::new(&document), Vec::new());
    for (tool, endpoint) in chosen {
        match Operation::read(endpoint, tool, &mut schemas, options) {
            Ok(operation) => operations.push(operation),
            Err(reason) => document.lose(format!("the whole operation, because {reason}")),
        }
        imported.losses.extend(document.losses(endpoint));
    }
    if operations.is_empty() {
        let reasons: String = summarise(&imported.losses).iter().map(|reason| format!("\n  {reason}")).collect();
        return Err(format!("it has no operation under `paths` that can be imported{reasons}"));
    }
    imported.tools = operations.iter().map(|operation| operation.name.clone()).collect();
    let capability = capability::assemble(&document, &name, operations, schemas, options, &mut imported)?;
    imported.losses.extend(document.losses("the document"));
    // The document is the largest thing in memory, and writing needs room of its own.
    drop(endpoints);
    drop(document);
    Ok(Imported { yaml: naftiko_spec::to_yaml(&capability)?, ..imported })
}
