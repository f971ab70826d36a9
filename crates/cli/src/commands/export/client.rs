//! `naftiko-rs export client`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use naftiko_plan::{Catalogue, Purpose};
use serde_json::{Map, Value, json};

use super::absolute;
use super::serve_flags::ServeFlags;
use super::variables::Variables;
use crate::error::Result;
use crate::load::Loading;
use crate::output::{print, print_aside};
use crate::{builtin, logs};

/// Cursor drops a tool whose name and its server's are longer than this together.
const CURSOR_NAME_ROOM: usize = 59;
const MIN_TOOL_NAME: usize = 24;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs export client claude-code shop.yaml > .mcp.json
  naftiko-rs export client claude-desktop shop.yaml --env-file shop.env
  naftiko-rs export client cursor github/ --tools search --read-only
  naftiko-rs export client codex builtin:code-interpreter-execute >> ~/.codex/config.toml

Every flag of `serve` is passed on to the server that the client starts. It gets --results compact unless you give
--results full.")]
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
    serve: ServeFlags,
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

pub fn run(Args { client, paths, name, mut serve }: Args) -> Result<()> {
    let load = serve.load.clone();
    let mut loading = Loading::new(&paths, &load, Purpose::Describe)?;
    loading.stdio = true;
    let catalogue = loading.run()?.accept()?.catalogue;
    let first = paths.first().map_or(Path::new("."), PathBuf::as_path);
    let stem = Path::new(&absolute(first)?).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = naftiko_openapi::kebab(name.as_deref().unwrap_or(stem.trim_start_matches(builtin::PREFIX)), "naftiko");

    let needed = Variables::of(&catalogue, &serve);
    let mut variables = BTreeSet::new();
    match (serve.has("env-file"), client.passes_variables()) {
        (true, _) => {}
        (false, true) => variables = needed.secrets(),
        (false, false) => choose_env_file(first, &needed, &mut serve)?,
    }
    if client == Client::Codex {
        variables.extend(needed.settings());
    }
    serve.default_to("results", "compact");
    if client == Client::Cursor {
        fit_tool_names(&catalogue, &name, &mut serve);
    }
    let launch = Launch { name, command: own_path()?, arguments: serve.arguments(&paths)?, variables };
    print_aside(format!("This goes in {}\n", client.file()));
    print(client.configuration(&launch)?)
}

/// A server fails for want of a file that it is told to read, so one that it can do without is named only if it exists.
fn choose_env_file(first: &Path, needed: &Variables, serve: &mut ServeFlags) -> Result<()> {
    let path = if first.is_dir() { first.join(".env") } else { first.with_file_name(".env") };
    let names = Vec::from_iter(needed.secrets()).join(", ");
    if !needed.required.is_empty() {
        print_aside(format!("Before it starts, write NAME=VALUE lines for {names} in {}\n", absolute(&path)?));
        serve.add_env_file(path);
    } else if names.is_empty() || serve.is("sandbox", "local") {
        // There is nothing to read.
    } else if path.is_file() {
        print_aside(format!("Code runs on E2B if {} sets {names}, and otherwise on this machine\n", absolute(&path)?));
        serve.add_env_file(path);
    } else {
        print_aside(format!("Code runs on this machine. To run it on E2B, give an --env-file that sets {names}\n"));
    }
    Ok(())
}

fn fit_tool_names(catalogue: &Catalogue, server: &str, serve: &mut ServeFlags) {
    let room = CURSOR_NAME_ROOM.saturating_sub(server.len());
    let lists_all = !serve.has("tools") || serve.is("tools", "all");
    if lists_all && catalogue.tools().any(|(name, _)| name.len() > room) {
        serve.default_to("max-tool-name", room.max(MIN_TOOL_NAME).to_string());
        if room < MIN_TOOL_NAME {
            logs::warning("Cursor drops a tool whose name and its server's are long together: give a shorter --name");
        }
    }
}

fn own_path() -> Result<String> {
    let path = std::env::current_exe().map_err(|error| format!("cannot find this program's own path: {error}"))?;
    if path.ancestors().any(|folder| folder.ends_with("uv") && folder.join("CACHEDIR.TAG").exists()) {
        logs::warning("this program is in uv's cache, which may be cleaned: install it with `uv tool install`");
    }
    absolute(&path)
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
