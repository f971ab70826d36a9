//! `naftiko-rs export client`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use naftiko_plan::{Catalogue, Purpose};
use serde_json::{Map, Value, json};

use super::{absolute, loading_arguments};
use crate::error::Result;
use crate::load::{LoadFlags, Loading};
use crate::output::{print, print_aside};
use crate::{builtin, logs};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs export client claude-code shop.yaml > .mcp.json
  naftiko-rs export client claude-desktop shop.yaml --env-file shop.env
  naftiko-rs export client codex builtin:code-interpreter-execute >> ~/.codex/config.toml

The loading flags are passed on to the server that the client starts.")]
pub struct Args {
    /// The client
    #[arg(value_name = "NAME")]
    client: Client,
    /// Files, folders or builtin:NAME
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// What the client calls the server. The default comes from the first PATH
    #[arg(long, value_name = "WORD")]
    name: Option<String>,
    #[command(flatten)]
    load: LoadFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Windsurf,
    Cline,
    Continue,
    Codex,
    Zed,
}

/// How a client is to start the server.
struct Launch {
    name: String,
    command: String,
    arguments: Vec<String>,
    /// Those that the client is to pass on from its own environment.
    variables: BTreeSet<String>,
}

pub fn run(args: Args) -> Result<()> {
    let mut loading = Loading::new(&args.paths, &args.load, Purpose::Describe)?;
    loading.stdio = true;
    let catalogue = loading.run()?.accept()?.catalogue;
    let first = args.paths.first().map_or(Path::new("."), PathBuf::as_path);

    let mut variables = variables(&catalogue);
    let mut env_files = args.load.env_files.clone();
    // A built-in connector can run without its key, and should not fail for want of a file.
    let needs_one = catalogue.upstreams().any(|own| !own.origin.is_empty() && !own.variables.is_empty());
    if env_files.is_empty() && !args.client.passes_variables() && needs_one && !variables.is_empty() {
        let path = if first.is_dir() { first.join(".env") } else { first.with_file_name(".env") };
        let names = variables.iter().cloned().collect::<Vec<_>>().join(", ");
        print_aside(format!("Before it starts, write NAME=VALUE lines for {names} in {}\n", absolute(&path)?));
        env_files.push(path);
    }
    if !env_files.is_empty() || !args.client.passes_variables() {
        variables.clear();
    }

    let stem = Path::new(&absolute(first)?).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let wanted = args.name.as_deref().unwrap_or(stem.trim_start_matches(builtin::PREFIX));
    let launch = Launch {
        name: naftiko_openapi::kebab(wanted, "naftiko"),
        command: own_path()?,
        arguments: serve_arguments(&args, env_files)?,
        variables,
    };
    print_aside(format!("This goes in {}\n", args.client.file()));
    print(args.client.configuration(&launch)?)
}

fn variables(catalogue: &Catalogue) -> BTreeSet<String> {
    let all = catalogue.upstreams().flat_map(|upstream| upstream.variables.iter());
    all.filter(|variable| variable.file.is_none()).map(|variable| variable.name.to_string()).collect()
}

fn own_path() -> Result<String> {
    let path = std::env::current_exe().map_err(|error| format!("cannot find this program's own path: {error}"))?;
    if path.ancestors().any(|folder| folder.ends_with("uv") && folder.join("CACHEDIR.TAG").exists()) {
        logs::warning("this program is in uv's cache, which may be cleaned: install it with `uv tool install`");
    }
    absolute(&path)
}

fn serve_arguments(args: &Args, env_files: Vec<PathBuf>) -> Result<Vec<String>> {
    let mut arguments = vec!["serve".to_owned(), "--stdio".to_owned()];
    for path in &args.paths {
        arguments.push(absolute(path)?);
    }
    arguments.extend(loading_arguments(&LoadFlags { env_files, ..args.load.clone() })?);
    Ok(arguments)
}

impl Client {
    fn passes_variables(self) -> bool {
        matches!(self, Client::ClaudeCode | Client::Cursor | Client::Vscode | Client::Windsurf | Client::Codex)
    }

    fn file(self) -> &'static str {
        match self {
            Client::ClaudeDesktop => "claude_desktop_config.json (Settings, Developer, Edit Config)",
            Client::ClaudeCode => ".mcp.json",
            Client::Cursor => ".cursor/mcp.json or ~/.cursor/mcp.json",
            Client::Vscode => ".vscode/mcp.json",
            Client::Windsurf => "~/.codeium/windsurf/mcp_config.json",
            Client::Cline => "cline_mcp_settings.json (MCP Servers, Configure)",
            Client::Continue => "a YAML file of its own in .continue/mcpServers/",
            Client::Codex => "~/.codex/config.toml",
            Client::Zed => "Zed's settings.json",
        }
    }

    fn configuration(self, Launch { name, command, arguments, variables }: &Launch) -> Result<String> {
        let mut server = match self {
            Client::Continue => json!({"name": name}),
            Client::ClaudeCode | Client::Cursor | Client::Vscode => json!({"type": "stdio"}),
            _ => json!({}),
        };
        server["command"] = json!(command);
        server["args"] = json!(arguments);
        // The empty default keeps Claude Code going where a variable is unset.
        let reference =
            |name| if self == Client::ClaudeCode { format!("${{{name}:-}}") } else { format!("${{env:{name}}}") };
        let references: Map<String, Value> =
            variables.iter().map(|name| (name.clone(), reference(name).into())).collect();
        if !references.is_empty() {
            server["env"] = references.into();
        }
        let section = match self {
            Client::Continue => {
                let block = json!({"name": name, "version": "0.0.1", "schema": "v1", "mcpServers": [server]});
                return Ok(naftiko_spec::to_yaml(&block)?);
            }
            // JSON's strings, and lists of them, are TOML's too.
            Client::Codex => {
                let passed =
                    if variables.is_empty() { String::new() } else { format!("env_vars = {}\n", json!(variables)) };
                return Ok(format!(
                    "\n[mcp_servers.{name}]\ncommand = {}\nargs = {}\n{passed}",
                    server["command"], server["args"]
                ));
            }
            Client::Vscode => "servers",
            Client::Zed => "context_servers",
            _ => "mcpServers",
        };
        Ok(format!("{:#}\n", json!({section: {name: server}})))
    }
}
