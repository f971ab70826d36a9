//! The document and its operations.

use std::cell::RefCell;
use std::fmt;
use std::path::Path;

use indexmap::IndexSet;
use naftiko_spec::Files;
use serde_json::Value;

use super::bundle::Bundle;
use super::losses::Loss;
use super::part::Part;
use crate::names::{identifier, kebab};

const METHODS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options"];
const OTHER_METHODS: &[&str] = &["trace", "query", "additionalOperations", "x-amazon-apigateway-any-method"];

pub struct Document {
    pub bundle: Bundle,
    pub is_swagger: bool,
    /// What has been left out of the part that is being read.
    lost: RefCell<IndexSet<String>>,
}

/// One method of one path.
pub struct Endpoint<'a> {
    pub path: &'a str,
    pub method: &'a str,
    pub item: Part<'a>,
    pub operation: Part<'a>,
}

impl Document {
    pub fn read(path: &Path, files: &dyn Files) -> Result<Self, String> {
        let mut bundle = Bundle::open(path, files)?;
        let version = |key: &str| bundle.root.get(key).map(|value| value.to_string().trim_matches('"').to_owned());
        let is_swagger = match (version("openapi"), version("swagger")) {
            (Some(version), _) if version.starts_with('3') => false,
            (None, Some(version)) if version.starts_with('2') => true,
            (Some(version), _) | (_, Some(version)) => {
                return Err(format!("version {version} cannot be read; convert it to Swagger 2.0 or OpenAPI 3"));
            }
            _ => return Err(format!("it is not an OpenAPI document: {}", why_unrecognised(&bundle.root))),
        };
        bundle.gather(files);
        Ok(Document { bundle, is_swagger, lost: RefCell::default() })
    }

    pub fn root(&self) -> Part<'_> {
        Part { document: self, written: &self.bundle.root }
    }

    /// Notes that something is left out. `what` reads on from "left out:".
    pub fn lose(&self, what: String) {
        self.lost.borrow_mut().insert(what);
    }

    /// Takes what was left out since the last time, all of which belongs to `place`.
    pub fn losses(&self, place: impl fmt::Display) -> impl Iterator<Item = Loss> {
        self.lost.take().into_iter().map(move |what| Loss { place: place.to_string(), what })
    }

    pub fn endpoints(&self, losses: &mut Vec<Loss>) -> Vec<Endpoint<'_>> {
        let root = self.root();
        for (path, key) in &self.bundle.repeated_keys {
            self.lose(format!("the first of two equal keys, where the second is {key}"));
            losses.extend(self.losses(path.file_name().unwrap_or_default().display()));
        }
        for (name, _) in root.get("webhooks").members().chain(root.get("x-webhooks").members()) {
            self.lose(format!("`{name}`, which the API sends"));
        }
        losses.extend(self.losses("`webhooks`"));
        // Azure keeps the paths that differ only in their query under a key of its own.
        let paths: Vec<_> = root.get("paths").members().chain(root.get("x-ms-paths").members()).collect();
        losses.extend(self.losses("`paths`"));
        let mut endpoints = Vec::new();
        for (path, item) in paths.into_iter().filter(|(path, _)| !path.starts_with("x-")) {
            for (method, operation) in item.members() {
                if METHODS.contains(&method.to_ascii_lowercase().as_str()) {
                    match operation.checked() {
                        Ok(_) => endpoints.push(Endpoint { path, method, item, operation }),
                        Err(reason) => self.lose(format!("the whole operation `{method}`, because {reason}")),
                    }
                } else if OTHER_METHODS.contains(&method) {
                    self.lose(format!("`{method}`, because capabilities have no such method"));
                }
            }
            losses.extend(self.losses(path));
        }
        endpoints
    }
}

impl<'a> Endpoint<'a> {
    pub fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.operation.get("tags").texts()
    }

    pub fn id(&self) -> Option<&'a str> {
        self.operation.get("operationId").text()
    }

    pub fn tool_name(&self) -> String {
        let derived = kebab(&format!("{} {}", self.method, self.path.replace('{', " by ")), self.method);
        identifier(self.id().unwrap_or(""), &derived)
    }

    /// The operation's own `key`, or else the document's.
    pub fn inherited(&self, key: &str) -> Part<'a> {
        self.operation.get_or(key, self.operation.document.root())
    }
}

impl fmt::Display for Endpoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method.to_ascii_uppercase(), self.path)
    }
}

fn why_unrecognised(root: &Value) -> &'static str {
    // After either slip, YAML reads the opening lines as one text.
    let opening = root.as_str().unwrap_or_default();
    if root.is_null() {
        "it is empty"
    } else if opening.starts_with("//") || opening.starts_with("/*") {
        "it opens with a comment, which JSON does not allow; remove it"
    } else if opening.contains('\u{a0}') {
        "its first line holds a no-break space; replace it with an ordinary one"
    } else {
        "it has no `openapi` or `swagger` key"
    }
}
