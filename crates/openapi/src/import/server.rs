//! Where an operation is sent.

use serde_json::Value;

use super::document::{Document, Endpoint, elements, members, prose};
use super::security::Binds;

/// The `baseUri`. What the document leaves open comes from `given`, or else from the environment.
pub fn base_uri(document: &Document, endpoint: &Endpoint, given: Option<&str>, binds: &mut Binds) -> String {
    if let Some(given) = given {
        return given.trim_end_matches('/').to_owned();
    }
    let declared = if document.is_swagger { swagger_url(document, endpoint) } else { server_url(document, endpoint) };
    let url = declared.trim_end_matches('/');
    // A variable without a default, or anything that would read as a template.
    if url.contains(['{', '}']) {
        return binds.template("base url");
    }
    match url.strip_prefix("//") {
        Some(rest) => format!("https://{rest}"),
        None if url.contains("://") => url.to_owned(),
        None if url.trim_matches(['.', '/']).is_empty() => binds.template("base url"),
        None => format!("{}/{}", binds.template("base url"), url.trim_start_matches(['.', '/'])),
    }
}

/// A capability's path that repeats the end of its `baseUri` loses one copy. OpenAPI means both, so both go in the path.
pub fn keep_repeated_path(base: String, path: &str) -> (String, String) {
    let host_start = base.find("://").map_or(0, |at| at + 3);
    let (origin, prefix) = base.split_at(base[host_start..].find('/').map_or(base.len(), |at| host_start + at));
    match path.strip_prefix(prefix) {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => (origin.to_owned(), format!("{prefix}{path}")),
        _ => (base, path.to_owned()),
    }
}

fn server_url(document: &Document, endpoint: &Endpoint) -> String {
    let levels = [endpoint.operation, endpoint.item, &document.root];
    let server = levels.into_iter().find_map(|level| level["servers"].get(0)).unwrap_or(&Value::Null);
    let url = prose(&server["url"]).unwrap_or_default().to_owned();
    members(&server["variables"]).fold(url, |url, (name, variable)| match &variable["default"] {
        Value::String(default) => url.replace(&format!("{{{name}}}"), default),
        Value::Number(default) => url.replace(&format!("{{{name}}}"), default.as_str()),
        _ => url,
    })
}

fn swagger_url(document: &Document, endpoint: &Endpoint) -> String {
    let path = prose(&document.root["basePath"]).unwrap_or_default().trim_start_matches('/');
    let schemes = endpoint.operation.get("schemes").unwrap_or(&document.root["schemes"]);
    let offers = |scheme: &str| elements(schemes).any(|own| own == scheme);
    let scheme = if offers("http") && !offers("https") { "http" } else { "https" };
    match prose(&document.root["host"]) {
        Some(host) => format!("{scheme}://{host}/{path}"),
        None => format!("/{path}"),
    }
}
