//! One endpoint as a consumed operation.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::body::{Body, Encoding, reply_format};
use super::document::{Document, Endpoint, elements, members, prose};
use super::parameter::Parameter;
use crate::names::{Names, identifier};

/// Headers that the HTTP client writes itself.
const RESERVED_HEADERS: &[&str] =
    &["content-type", "content-length", "host", "accept-encoding", "transfer-encoding", "connection"];

pub struct Operation<'a> {
    pub endpoint: &'a Endpoint<'a>,
    pub name: String,
    pub method: String,
    /// With each placeholder under its parameter's name.
    pub path: String,
    pub description: String,
    /// Its entry under `operations`.
    pub consumed: Value,
}

impl<'a> Operation<'a> {
    pub fn read(
        document: &'a Document,
        endpoint: &'a Endpoint<'a>,
        name: String,
        notes: &mut Vec<String>,
    ) -> Result<Self, String> {
        let sources = parameter_sources(document, endpoint)?;
        let mut parameters = plain_parameters(document, &sources, notes);
        let body = if document.is_swagger {
            Body::read_swagger(document, endpoint, &sources, notes)
        } else {
            Body::read(document, &endpoint.operation["requestBody"], notes)?
        };
        let callbacks = members(&endpoint.operation["callbacks"]);
        notes.extend(callbacks.map(|(name, _)| format!("the callback `{name}`, which the API sends")));

        let method = endpoint.method.to_ascii_uppercase();
        let mut consumed = json!({"name": name, "method": method});
        let mut headers = Map::new();
        let (accept, raw_format) = reply_format(document, endpoint);
        let takes_accept =
            parameters.iter().any(|own| own.place == "header" && own.name.eq_ignore_ascii_case("accept"));
        headers.extend(accept.filter(|_| !takes_accept).map(|accept| ("Accept".to_owned(), accept.into())));
        if let Some(body) = body {
            headers.extend(body.content_type.map(|media_type| ("Content-Type".to_owned(), media_type.into())));
            if body.encoding != Encoding::Json {
                consumed["bodyEncoding"] = body.encoding.word().into();
            }
            parameters.extend(body.parameters);
        }
        if !headers.is_empty() {
            consumed["headers"] = headers.into();
        }
        if let Some(format) = raw_format {
            consumed["outputRawFormat"] = format.into();
        }
        let (path, inputs) = name_inputs(endpoint.path, parameters, notes)?;
        if !inputs.is_empty() {
            consumed["inputParameters"] = inputs.into();
        }
        Ok(Operation { endpoint, name, method, path, description: describe(endpoint), consumed })
    }
}

/// The path's parameters and the operation's, which override them.
fn parameter_sources<'a>(document: &'a Document, endpoint: &Endpoint<'a>) -> Result<Vec<&'a Value>, String> {
    let mut sources = IndexMap::new();
    for source in elements(&endpoint.item["parameters"]).chain(elements(&endpoint.operation["parameters"])) {
        let source = document.resolve(source)?;
        let name = prose(&source["name"]).ok_or("one of its parameters has no name")?;
        let key = if source["in"] == "header" { name.to_ascii_lowercase() } else { name.to_owned() };
        sources.insert((source["in"].as_str(), key), source);
    }
    Ok(sources.into_values().collect())
}

fn plain_parameters(document: &Document, sources: &[&Value], notes: &mut Vec<String>) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for source in sources {
        let name = source["name"].as_str().unwrap_or_default();
        match ["path", "query", "header", "cookie"].into_iter().find(|place| source["in"] == *place) {
            Some("header") if RESERVED_HEADERS.contains(&name.to_ascii_lowercase().as_str()) => {
                notes.push(format!("the header `{name}`, which callers cannot set"));
            }
            Some(place) => parameters.push(Parameter::read(document, source, place, notes)),
            None if document.is_swagger && (source["in"] == "body" || source["in"] == "formData") => {}
            None => notes.push(format!("the parameter `{name}`, because its `in` is {}", source["in"])),
        }
    }
    parameters
}

/// A tool's arguments share one set of names, where HTTP has a set for each place.
fn name_inputs(
    template: &str,
    mut parameters: Vec<Parameter>,
    notes: &mut Vec<String>,
) -> Result<(String, Vec<Value>), String> {
    let mut names = Names::default();
    names.claim("body");
    let mut inputs = Vec::new();
    let mut claim = |parameter: Parameter| {
        let mut name = identifier(&parameter.name, "value");
        if !parameter.is_whole_body {
            name = names.claim(&if names.has(&name) {
                identifier(&format!("{name}_{}", parameter.place), "")
            } else {
                name
            });
        }
        inputs.push(parameter.entry(&name));
        name
    };

    let mut renamed: IndexMap<&str, String> = IndexMap::new();
    let mut pieces = template.split('{');
    let first = pieces.next().unwrap_or_default();
    let mut path = format!("/{}", first.strip_prefix('/').unwrap_or(first));
    for piece in pieces {
        let (variable, rest) = piece.split_once('}').ok_or("its path has a `{` that is not closed")?;
        let name = renamed.entry(variable).or_insert_with(|| {
            let declared = parameters.iter().position(|own| own.place == "path" && own.name == variable);
            claim(declared.map_or_else(|| undeclared(variable), |index| parameters.remove(index)))
        });
        path.push_str(&format!("{{{name}}}{rest}"));
    }
    for parameter in parameters {
        if parameter.place == "path" {
            notes.push(format!("the path parameter `{}`, which the path does not hold", parameter.name));
        } else {
            claim(parameter);
        }
    }
    // Some documents tell operations on one path apart by a fragment, which is never sent.
    Ok((path.split('#').next().unwrap_or_default().replace(' ', "%20"), inputs))
}

fn undeclared(variable: &str) -> Parameter {
    let schema = Map::from_iter([("type".to_owned(), json!("string"))]);
    Parameter { name: variable.to_owned(), place: "path", required: true, schema, ..Parameter::default() }
}

fn describe(endpoint: &Endpoint) -> String {
    let text = |key: &str| prose(&endpoint.operation[key]).or_else(|| prose(&endpoint.item[key]));
    let description = match (text("summary"), text("description")) {
        (Some(summary), Some(description)) if !description.starts_with(summary) => {
            format!("{summary}\n\n{description}")
        }
        (_, Some(text)) | (Some(text), None) => text.to_owned(),
        (None, None) => endpoint.to_string(),
    };
    if endpoint.operation["deprecated"] == true { format!("Deprecated. {description}") } else { description }
}
