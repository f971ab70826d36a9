//! Where an operation is sent.

use serde_json::Value;

use super::binds::Binds;
use super::document::{Document, Endpoint};

const MAX_NAMED_SERVERS: usize = 3;

/// The `baseUri`. What the document leaves open comes from `given`, or else from the environment.
pub fn base_uri(endpoint: &Endpoint, given: Option<&str>, binds: &mut Binds) -> String {
    if let Some(given) = given {
        return given.trim_end_matches('/').to_owned();
    }
    let declared = if endpoint.operation.document.is_swagger { swagger_url(endpoint) } else { server_url(endpoint) };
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

/// A sentence on the servers that are not used, if there are any.
pub fn other_servers(document: &Document) -> Option<String> {
    let urls: Vec<&str> = document.root().get("servers").elements().filter_map(|it| it.get("url").text()).collect();
    let (first, others) = urls.split_first().filter(|(_, others)| !others.is_empty())?;
    let more = if others.len() > MAX_NAMED_SERVERS { " and others" } else { "" };
    let named = others.iter().take(MAX_NAMED_SERVERS).copied().collect::<Vec<_>>().join(", ");
    Some(format!("It calls {first}. The document also has {named}{more}; pick one with --base-uri."))
}

fn server_url(endpoint: &Endpoint) -> String {
    let levels = [endpoint.operation, endpoint.item, endpoint.operation.document.root()];
    let Some(server) = levels.into_iter().find_map(|level| level.get("servers").elements().next()) else {
        return String::new();
    };
    let url = server.get("url").text().unwrap_or_default().to_owned();
    server.get("variables").members().fold(url, |url, (name, variable)| match variable.get("default").value() {
        Value::String(default) => url.replace(&format!("{{{name}}}"), default),
        Value::Number(default) => url.replace(&format!("{{{name}}}"), default.as_str()),
        _ => url,
    })
}

fn swagger_url(endpoint: &Endpoint) -> String {
    let root = endpoint.operation.document.root();
    let path = root.get("basePath").text().unwrap_or_default().trim_start_matches('/');
    let offers = |scheme: &str| endpoint.inherited("schemes").texts().any(|own| own == scheme);
    let scheme = if offers("http") && !offers("https") { "http" } else { "https" };
    match root.get("host").text() {
        Some(host) if host.contains("://") => format!("{}/{path}", host.trim_end_matches('/')),
        Some(host) => format!("{scheme}://{}/{path}", host.trim_end_matches('/')),
        None => format!("/{path}"),
    }
}
