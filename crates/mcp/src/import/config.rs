//! The servers in a client's configuration.

use std::path::Path;

use naftiko_openapi::{Names, kebab};
use naftiko_template::as_text;
use regex_lite::Regex;
use serde_json::Value;

use super::Draft;

/// A server by the name that it was given, or why it cannot be imported.
pub type Entry = (String, Result<Draft, String>);

pub fn read_config(text: &str) -> Result<Vec<Entry>, String> {
    let root: Value = serde_json::from_str(&plain_json(text)?).map_err(|error| format!("it is not JSON: {error}"))?;
    // The second and third are VS Code's.
    let servers = ["/mcpServers", "/servers", "/mcp/servers"].iter().find_map(|at| root.pointer(at)?.as_object());
    let servers = servers.filter(|it| !it.is_empty()).ok_or("it has no server under `mcpServers` or `servers`")?;
    let mut names = Names::default();
    Ok(servers
        .iter()
        .map(|(name, entry)| (name.clone(), server(&names.claim(&kebab(name, "server")), entry)))
        .collect())
}

/// Editors allow comments and a final comma. They become spaces, so that an error keeps its line.
fn plain_json(text: &str) -> Result<String, String> {
    [r"//[^\n]*|/\*(?s:.*?)\*/", r",\s*[\]}]"].iter().try_fold(text.to_owned(), |text, extra| {
        let pattern = Regex::new(&format!(r#""(?:[^"\\]|\\.)*"|{extra}"#)).map_err(|error| error.to_string())?;
        let blank = |found: &regex_lite::Captures<'_>| match found[0].chars().next() {
            Some('"') => found[0].to_owned(),
            Some(',') => found[0].replace(',', " "),
            _ => found[0].replace(|c| c != '\n', " "),
        };
        Ok(pattern.replace_all(&text, blank).into_owned())
    })
}

fn server(name: &str, entry: &Value) -> Result<Draft, String> {
    if entry["disabled"] == true || entry["enabled"] == false {
        return Err("it is disabled".to_owned());
    }
    if let Some(key) = ["env", "headers"].into_iter().find(|key| !entry[key].is_null() && !entry[key].is_object()) {
        return Err(format!("its `{key}` must be an object, such as {{\"NAME\": \"value\"}}"));
    }
    if !entry["args"].is_null() && !entry["args"].is_array() {
        return Err("its `args` must be a list, such as [\"server.py\"]".to_owned());
    }
    let switched_off = ["disabledTools", "excludeTools"].into_iter().filter_map(|key| entry[key].as_array()).flatten();
    let mut draft = how_to_reach(name, entry)?;
    draft.disabled_tools = switched_off.filter_map(Value::as_str).map(str::to_owned).collect();
    Ok(draft)
}

fn how_to_reach(name: &str, entry: &Value) -> Result<Draft, String> {
    // Editors fill these in themselves. The import is run in the workspace.
    let filled = |value: &Value| as_text(value).replace("${workspaceFolder}", ".").replace("${userHome}", "${HOME}");
    let pairs = |key: &str| -> Vec<(String, String)> {
        let given = entry[key].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        given.map(|(name, value)| (name.clone(), filled(value))).collect()
    };
    if let Some(url) = ["url", "serverUrl", "httpUrl"].iter().find_map(|key| entry[key].as_str()) {
        return Draft::of_url(Some(name), url, &pairs("headers"));
    }
    let text_at = |key: &str| entry[key].is_string().then(|| filled(&entry[key]));
    let program = text_at("command").ok_or("it has neither a `url` nor a `command`")?;
    if !entry["envFile"].is_null() {
        return Err("its `envFile` is not read; name those variables under `env`, as `${NAME}`".to_owned());
    }
    let arguments = entry["args"].as_array().into_iter().flatten().map(filled);
    let words: Vec<String> = std::iter::once(program.trim().to_owned()).chain(arguments).collect();
    Ok(Draft::of_command(Some(name), &words, &pairs("env"), text_at("cwd").as_deref().map(Path::new)))
}
