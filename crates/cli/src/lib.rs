//! The command line: flags, files, the environment, and the wiring of the other crates.
//!
//! This crate is internal to naftiko-rs: its interface may change in any release.

mod audit;
pub mod builtin;
mod commands;
pub mod connectors;
mod engine;
pub mod error;
pub mod load;
pub mod logs;
pub mod output;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod python_steps;
pub mod report;
pub mod runtime;
pub mod sandboxes;
pub mod signals;
mod stderr;
pub mod values;

use std::process::ExitCode;

use clap::Parser;

const EXAMPLES: &str = "\
Examples:
  naftiko-rs new weather                   Write weather.yaml, a capability to start from
  naftiko-rs validate weather.yaml         Find its mistakes
  naftiko-rs list weather.yaml             See its tools, routes and secrets
  naftiko-rs serve weather.yaml            Serve them
  naftiko-rs call builtin:code-interpreter-execute e2b-run-code code='1+1'

Exit status: 0 fine, 1 the work failed, 2 bad usage.";

/// Serves Naftiko capability files as MCP tools, REST endpoints and Agent Skills
#[derive(Parser)]
#[command(name = "naftiko-rs", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    logs: logs::LogFlags,
}

pub fn main() -> ExitCode {
    #[cfg(all(feature = "local-sandbox", target_os = "linux"))]
    if let Some(status) = naftiko_sandbox::run_if_helper() {
        return status;
    }
    let cli = Cli::parse();
    cli.logs.install(matches!(cli.command, commands::Command::Serve(_)));
    let status =
        commands::run(cli.command).and(audit::finish()).map_or_else(error::Error::report, |()| ExitCode::SUCCESS);
    stderr::finish();
    status
}
