//! `naftiko-rs export`: capabilities in the formats of other programs.

mod client;
mod openapi;
mod skill;

use std::path::Path;

use crate::builtin;
use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Format {
    /// Describe the REST adapters in OpenAPI 3.1
    Openapi(openapi::Args),
    /// Write Agent Skill folders, even for capabilities that declare no skill
    Skill(skill::Args),
    /// Print the configuration with which an MCP client starts these capabilities
    Client(client::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.format {
        Format::Openapi(args) => openapi::run(args),
        Format::Skill(args) => skill::run(args),
        Format::Client(args) => client::run(args),
    }
}

/// Other programs run ours from a folder of their own choosing. Links are kept, as their targets may move.
fn absolute(path: &Path) -> Result<String> {
    if let Some(name) = path.to_str().filter(|name| name.starts_with(builtin::PREFIX)) {
        return Ok(name.to_owned());
    }
    let full = std::path::absolute(path).map_err(|error| format!("cannot find {}: {error}", path.display()))?;
    Ok(full
        .to_str()
        .ok_or_else(|| format!("{} is not UTF-8, so no other program can name it", full.display()))?
        .to_owned())
}
