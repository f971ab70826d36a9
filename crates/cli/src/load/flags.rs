//! The flags that say how files are loaded.

use std::path::PathBuf;

use globset::Glob;
use naftiko_spec::{Code, Diagnostic, closest};

/// How files are read and judged. None of it needs a secret.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Loading")]
pub struct CheckFlags {
    /// Replace the baseUri of each HTTP upstream whose namespace, file path or host matches; all, without a glob
    #[arg(long = "base-uri", value_name = "[GLOB=]URL")]
    pub base_uris: Vec<String>,
    /// Set fields of upstreams and adapters from a list of {match, consumes, exposes}. Later ones win
    #[arg(long = "overlay", value_name = "FILE")]
    pub overlays: Vec<PathBuf>,
    /// Fail on any warning, and when anything is left out
    #[arg(long, value_name = "warnings", value_parser = ["warnings"], hide_possible_values = true)]
    pub deny: Option<String>,
    /// Silence the diagnostics with this code. Repeatable
    #[arg(long = "allow", value_name = "CODE", value_parser = parse_code, value_delimiter = ',')]
    pub allowed_codes: Vec<Code>,
    /// Let files read only these environment variables, and no file outside their own folder. Repeatable
    #[arg(long = "allow-env", value_name = "GLOB")]
    pub allowed_variables: Vec<Glob>,
    /// Let files reach only these hosts, and read no file outside their own folder. Repeatable
    #[arg(long = "allow-host", value_name = "GLOB")]
    pub allowed_hosts: Vec<Glob>,
}

/// What the commands that run or show operations take.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Loading")]
pub struct LoadFlags {
    /// Read values for binds from NAME=VALUE lines. The real environment wins, and then the last file
    #[arg(long = "env-file", value_name = "FILE")]
    pub env_files: Vec<PathBuf>,
    /// Keep only the operations whose name matches, before or after any prefix. Repeatable
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<Glob>,
    /// Leave out the operations whose name matches. Repeatable
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<Glob>,
    /// Leave out every operation that may write, by its HTTP method or its hints
    #[arg(long)]
    pub read_only: bool,
    /// Ask a person's approval before each operation that may destroy, as `confirm: true` does
    #[arg(long, value_name = "destructive", value_parser = ["destructive"], hide_possible_values = true)]
    pub confirm: Option<String>,
    /// Let files start the MCP servers whose command, with its arguments, matches. Without it none runs. Repeatable
    #[arg(long = "allow-command", value_name = "GLOB")]
    pub allowed_commands: Vec<Glob>,
    #[command(flatten)]
    pub check: CheckFlags,
}

impl CheckFlags {
    pub fn denies_warnings(&self) -> bool {
        self.deny.is_some()
    }

    pub fn is_fenced(&self) -> bool {
        !(self.allowed_variables.is_empty() && self.allowed_hosts.is_empty())
    }

    pub fn shows(&self, diagnostic: &Diagnostic) -> bool {
        !self.allowed_codes.contains(&diagnostic.code)
    }
}

pub fn parse_code(name: &str) -> Result<Code, String> {
    Code::parse(name).ok_or_else(|| match closest(name, Code::ALL.iter().map(|code| code.name())) {
        Some(meant) => format!("no such code; did you mean `{meant}`?"),
        None => "no such code; `naftiko-rs validate --codes` lists them".to_owned(),
    })
}
