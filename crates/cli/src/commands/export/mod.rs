//! `naftiko-rs export`: capabilities in the formats of other programs.

mod client;
mod openapi;
mod serve_flags;
mod skill;
mod variables;

use std::path::Path;

use crate::builtin;
use crate::error::Result;
use crate::load::LoadFlags;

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

/// The flags with which another run of this program, from any folder, loads files as this one did.
fn loading_arguments(load: &LoadFlags) -> Result<Vec<String>> {
    let (check, mut arguments) = (&load.check, Vec::new());
    for (flag, paths) in [("--env-file", &load.env_files), ("--overlay", &check.overlays)] {
        for path in paths {
            arguments.extend([flag.to_owned(), absolute(path)?]);
        }
    }
    for (flag, globs) in [
        ("only", &load.only),
        ("exclude", &load.exclude),
        ("allow-env", &check.allowed_variables),
        ("allow-host", &check.allowed_hosts),
    ] {
        arguments.extend(globs.iter().map(|glob| format!("--{flag}={glob}")));
    }
    arguments.extend(check.base_uris.iter().map(|rule| format!("--base-uri={rule}")));
    arguments.extend(check.allowed_codes.iter().map(|code| format!("--allow={}", code.name())));
    arguments.extend(check.deny.iter().map(|what| format!("--deny={what}")));
    arguments.extend(load.read_only.then(|| "--read-only".to_owned()));
    Ok(arguments)
}
