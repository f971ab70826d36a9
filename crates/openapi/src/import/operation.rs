//! One endpoint as a consumed operation.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::ImportOptions;
use super::body::Body;
use super::document::Endpoint;
use super::media::{Encoding, JSON};
use super::parameter::Parameter;
use super::part::Part;
use super::reply::Reply;
use super::schema::{Layout, SchemaId, Schemas};
use crate::names::{Names, argument_name, identifier};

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
    pub parameters: Vec<Parameter>,
    returns: Option<SchemaId>,
    /// Its entry under `operations`, but for what has a schema.
    entry: Value,
}

impl<'a> Operation<'a> {
    pub fn read(
        endpoint: &'a Endpoint<'a>,
        name: String,
        schemas: &mut Schemas<'a>,
        options: &ImportOptions,
    ) -> Result<Self, String> {
        let sources = parameter_sources(endpoint)?;
        let mut parameters = plain_parameters(&sources, schemas);
        let body = Body::read(endpoint, &sources, &options.body_types, schemas)?;
        for (name, _) in endpoint.operation.get("callbacks").members() {
            endpoint.operation.document.lose(format!("the callback `{name}`, which the API sends"));
        }

        let method = endpoint.method.to_ascii_uppercase();
        let mut entry = json!({"name": name, "method": method});
        let mut headers = Map::new();
        let reply = Reply::read(endpoint, &name, schemas);
        match parameters.iter_mut().find(|it| it.place == "header" && it.name.eq_ignore_ascii_case("accept")) {
            // Some `Accept` is always sent, and our usual one is not among the values that such a parameter lists.
            Some(own) if !own.required => own.facts.default = Some(reply.accept.unwrap_or(JSON).into()),
            Some(_) => {}
            None => headers.extend(reply.accept.map(|accept| ("Accept".to_owned(), accept.into()))),
        }
        if let Some(body) = body {
            headers.extend(body.content_type.map(|media_type| ("Content-Type".to_owned(), media_type.into())));
            if body.encoding != Encoding::Json {
                entry["bodyEncoding"] = body.encoding.word().into();
            }
            if body.is_optional {
                entry["optionalBody"] = true.into();
            }
            parameters.extend(body.parameters);
        }
        if !headers.is_empty() {
            entry["headers"] = headers.into();
        }
        if let Some(format) = reply.format {
            entry["outputRawFormat"] = format.into();
        }
        let (path, parameters) = name_arguments(endpoint, parameters)?;
        let description = describe(endpoint);
        Ok(Operation { endpoint, name, method, path, description, parameters, returns: reply.schema, entry })
    }

    pub fn schemas(&self) -> impl Iterator<Item = SchemaId> {
        self.parameters.iter().filter_map(|parameter| parameter.schema).chain(self.returns)
    }

    pub fn entry(&self, layout: &mut Layout) -> Value {
        let mut entry = self.entry.clone();
        if !self.parameters.is_empty() {
            entry["inputParameters"] = self.parameters.iter().map(|parameter| parameter.entry(layout)).collect();
        }
        if let Some(id) = self.returns {
            entry["returns"] = layout.write(id).schema;
        }
        entry
    }
}

/// The path's parameters and the operation's, which override them.
fn parameter_sources<'a>(endpoint: &Endpoint<'a>) -> Result<Vec<Part<'a>>, String> {
    let mut sources = IndexMap::new();
    for list in [endpoint.item.get("parameters"), endpoint.operation.get("parameters")] {
        list.checked()?;
        for element in list.elements() {
            // A reference in the list may stand for a list of its own.
            let group = if element.checked()?.is_array() { element.elements().collect() } else { vec![element] };
            for source in group {
                source.checked()?;
                let place = source.get("in").text();
                let name = source.get("name").text().or(place.filter(|place| *place == "body"));
                let Some(name) = name else {
                    source.document.lose("a parameter that has no name".to_owned());
                    continue;
                };
                let key = if place == Some("header") { name.to_ascii_lowercase() } else { name.to_owned() };
                sources.insert((place, key), source);
            }
        }
    }
    Ok(sources.into_values().collect())
}

fn plain_parameters<'a>(sources: &[Part<'a>], schemas: &mut Schemas<'a>) -> Vec<Parameter> {
    let is_token = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
    let mut parameters = Vec::new();
    for source in sources {
        let [name, place] = ["name", "in"].map(|key| source.get(key).text().unwrap_or_default());
        match ["path", "query", "header", "cookie"].into_iter().find(|known| *known == place) {
            Some("header") if RESERVED_HEADERS.contains(&name.to_ascii_lowercase().as_str()) => {
                source.document.lose(format!("the header `{name}`, which callers cannot set"));
            }
            Some("header" | "cookie") if !is_token(name) => {
                source.document.lose(format!("the parameter `{name}`, since no {place} can have that name"));
            }
            Some(place) => parameters.push(Parameter::read(*source, place, schemas)),
            None if place == "body" || place == "formData" => {}
            None => source.document.lose(format!("the parameter `{name}`, because its `in` is `{place}`")),
        }
    }
    parameters
}

/// A tool's arguments share one set of names, where HTTP has a set for each place. Gives the path in those names.
fn name_arguments(endpoint: &Endpoint<'_>, mut rest: Vec<Parameter>) -> Result<(String, Vec<Parameter>), String> {
    let mut names = Names::default();
    names.claim("body");
    let mut named: Vec<Parameter> = Vec::new();
    let mut claim = |mut parameter: Parameter| {
        let mut name = if parameter.argument.is_empty() { argument_name(&parameter.name) } else { parameter.argument };
        if !parameter.is_whole_body {
            name = names.claim(&if names.has(&name) {
                identifier(&format!("{name}_{}", parameter.place), "")
            } else {
                name
            });
        }
        parameter.argument = name.clone();
        named.push(parameter);
        name
    };

    // Some documents tell operations on one path apart by a fragment, which is never sent.
    let template = endpoint.path.split('#').next().unwrap_or_default().trim();
    let mut renamed: IndexMap<&str, String> = IndexMap::new();
    let mut pieces = template.split('{');
    let first = pieces.next().unwrap_or_default();
    let mut path = format!("/{}", first.strip_prefix('/').unwrap_or(first));
    for piece in pieces {
        let (variable, after) = piece.split_once('}').ok_or("its path has a `{` that is not closed")?;
        // RFC 6570's `{?a,b}` only lists the query's parameters over again.
        if !variable.starts_with(['?', '&']) {
            let is_in_query = path.contains('?');
            let name =
                renamed.entry(variable).or_insert_with(|| claim(take_variable(variable, is_in_query, &mut rest)));
            path.push_str(&format!("{{{name}}}"));
        }
        path.push_str(after);
    }
    if path.split('?').next().is_some_and(|path| path.contains("//"))
        || path.matches('}').count() != path.matches('{').count()
    {
        return Err("its path has an empty segment or a stray `}`".to_owned());
    }
    for parameter in rest {
        if parameter.place == "path" {
            endpoint
                .operation
                .document
                .lose(format!("the path parameter `{}`, which the path does not hold", parameter.name));
        } else {
            claim(parameter);
        }
    }
    Ok((path.replace(char::is_whitespace, "%20"), named))
}

/// The parameter that fills a placeholder of the path, which need not have been declared.
fn take_variable(variable: &str, is_in_query: bool, parameters: &mut Vec<Parameter>) -> Parameter {
    // Google's `{+name}`, Amazon's `{key+}` and others' `{*rest}` may hold slashes.
    let bare = variable.trim_matches(['+', '*']);
    let find = |place| parameters.iter().position(|it| it.place == place && (it.name == variable || it.name == bare));
    let found = find("path").or_else(|| find("query").filter(|_| is_in_query));
    let declared = found.map_or_else(|| Parameter::text(bare, "path", true), |at| parameters.remove(at));
    let parameter = Parameter { place: "path", required: true, ..declared };
    if bare == variable { parameter } else { parameter.with("allowReserved", true) }
}

fn describe(endpoint: &Endpoint) -> String {
    let text = |key: &str| endpoint.operation.get(key).text().or_else(|| endpoint.item.get(key).text());
    let description = match (text("summary"), text("description")) {
        (Some(summary), Some(description)) if !description.starts_with(summary) => {
            format!("{summary}\n\n{description}")
        }
        (_, Some(text)) | (Some(text), None) => text.to_owned(),
        (None, None) => endpoint.to_string(),
    };
    if endpoint.operation.get("deprecated").is_true() { format!("Deprecated. {description}") } else { description }
}
