//! The document, with the files that it refers to.

use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use naftiko_spec::{Files, MAX_FILE_BYTES, decode_text, yaml};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::names::{identifier, kebab};

const METHODS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options"];
const OTHER_METHODS: &[&str] = &["trace", "query", "additionalOperations"];
/// Where other files are kept in the root, so that every `$ref` is local.
const BUNDLE: &str = "x-referenced-files";
const MAX_REFERENCE_CHAIN: usize = 32;

pub struct Document {
    pub root: Value,
    pub is_swagger: bool,
}

/// One method of one path.
pub struct Endpoint<'a> {
    pub path: &'a str,
    pub method: &'a str,
    pub item: &'a Value,
    pub operation: &'a Value,
}

impl Document {
    pub fn read(path: &Path, files: &dyn Files) -> Result<Self, String> {
        let mut root = parse(path, files)?;
        let version = |key: &str| root.get(key).map(|value| value.to_string().trim_matches('"').to_owned());
        let is_swagger = match (version("openapi"), version("swagger")) {
            (Some(version), _) if version.starts_with('3') => false,
            (None, Some(version)) if version.starts_with('2') => true,
            (Some(version), _) | (_, Some(version)) => {
                return Err(format!("version {version} cannot be read; convert it to Swagger 2.0 or OpenAPI 3"));
            }
            _ => return Err(format!("it is not an OpenAPI document: {}", why_unrecognised(&root))),
        };
        bundle(&mut root, path, files);
        Ok(Document { root, is_swagger })
    }

    pub fn target(&self, reference: &str) -> Result<&Value, String> {
        let Some(pointer) = reference.strip_prefix('#') else {
            return Err(format!("`{reference}` is not a local file that can be read"));
        };
        let found = self.root.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        found.filter(|value| !value.is_null()).ok_or_else(|| format!("`{reference}` points at nothing"))
    }

    /// What `value` stands for, if it is a `$ref`.
    pub fn resolve<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            match value["$ref"].as_str() {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err(format!("{} refers only to itself", value["$ref"]))
    }

    pub fn endpoints(&self, left_out: &mut Vec<String>) -> Vec<Endpoint<'_>> {
        let webhooks = members(&self.root["webhooks"]);
        left_out.extend(webhooks.map(|(name, _)| format!("`webhooks`: `{name}`, which the API sends")));
        let mut endpoints = Vec::new();
        for (path, item) in members(&self.root["paths"]).filter(|(path, _)| !path.starts_with("x-")) {
            let Ok(item) = self.resolve(item).map_err(|reason| left_out.push(format!("{path}: {reason}"))) else {
                continue;
            };
            for (method, operation) in members(item) {
                if METHODS.contains(&method.to_ascii_lowercase().as_str()) {
                    endpoints.push(Endpoint { path, method, item, operation });
                } else if OTHER_METHODS.contains(&method) {
                    left_out.push(format!("{path}: `{method}`, because capabilities have no such method"));
                }
            }
        }
        endpoints
    }
}

impl Endpoint<'_> {
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        elements(&self.operation["tags"]).filter_map(Value::as_str)
    }

    pub fn tool_name(&self) -> String {
        let derived = kebab(&format!("{} {}", self.method, self.path.replace('{', " by ")), self.method);
        identifier(self.operation["operationId"].as_str().unwrap_or(""), &derived)
    }
}

impl fmt::Display for Endpoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method.to_ascii_uppercase(), self.path)
    }
}

pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, member)| (key.as_str(), member))
}

pub fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Text that says something.
pub fn prose(value: &Value) -> Option<&str> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty())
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

fn parse(path: &Path, files: &dyn Files) -> Result<Value, String> {
    let bytes = files.read(path).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err("it is larger than 16 MiB; split it into files joined by `$ref`".to_owned());
    }
    let text = decode_text(bytes)?;
    serde_json::from_str(&text).or_else(|_| yaml::to_json(&text))
}

fn bundle(root: &mut Value, path: &Path, files: &dyn Files) {
    let mut paths = IndexSet::from([files.real_path(path).unwrap_or_else(|| path.to_owned())]);
    localise(root, 0, &mut paths, files);
    let mut bundled = vec![Value::Null];
    while let Some(path) = paths.get_index(bundled.len()) {
        let mut file = parse(path, files).unwrap_or_default();
        localise(&mut file, bundled.len(), &mut paths, files);
        bundled.push(file);
    }
    root[BUNDLE] = bundled.into();
}

/// Points each `$ref` of file number `own` into the root, and notes the files that this takes.
fn localise(value: &mut Value, own: usize, paths: &mut IndexSet<PathBuf>, files: &dyn Files) {
    if let Some(Value::String(reference)) = value.get_mut("$ref") {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let index = if file.is_empty() {
            Some(own)
        } else {
            let beside = paths[own].with_file_name(&*percent_decode_str(file).decode_utf8_lossy());
            let is_relative = !file.contains(':') && !file.starts_with(['/', '\\']);
            is_relative.then(|| files.real_path(&beside)).flatten().map(|path| paths.insert_full(path).0)
        };
        match index {
            Some(0) => *reference = format!("#{pointer}"),
            Some(index) => *reference = format!("#/{BUNDLE}/{index}{pointer}"),
            None => {}
        }
    }
    match value {
        Value::Object(map) => map.values_mut().for_each(|member| localise(member, own, paths, files)),
        Value::Array(items) => items.iter_mut().for_each(|item| localise(item, own, paths, files)),
        _ => {}
    }
}
