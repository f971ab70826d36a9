//! The commands. Each is a file with its `Args` and a `run`.

mod call;
mod completions;
mod control;
mod export;
mod import;
mod list;
mod lsp;
mod new;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
pub mod sandbox;
mod schema;
mod serve;
mod test;
mod validate;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve capabilities as MCP tools, REST routes and Agent Skills
    #[command(alias = "s")]
    Serve(Box<serve::Args>),
    /// Call one tool and print its result
    Call(Box<call::Args>),
    /// Report every mistake in capability files. Needs no secret and no network
    #[command(aliases = ["val", "v"])]
    Validate(validate::Args),
    /// Set up the local sandbox, or serve it to E2B's SDKs
    #[cfg(all(feature = "local-sandbox", target_os = "linux"))]
    #[command(subcommand)]
    Sandbox(sandbox::SandboxCommand),
    /// Show the tools, routes and skills of capabilities, and which secret goes to which host
    #[command(alias = "ls")]
    List(list::Args),
    /// Write a capability file to start from
    New(new::Args),
    /// Make a capability from an OpenAPI document
    Import(import::Args),
    /// Run the cases kept beside capabilities. Needs no secret and no network
    Test(test::Args),
    /// Write OpenAPI, Agent Skills or an MCP client's configuration
    Export(export::Args),
    /// Ask a running server's control adapter whether it is ready. Fails unless it is
    Health(control::Target),
    /// Show a running server's version, uptime and adapters
    Status(control::Target),
    /// Print a running server's Prometheus metrics
    Metrics(control::MetricsArgs),
    /// List a running server's recent traces, or show one
    Traces(control::TracesArgs),
    /// Show or change how a running server runs script steps
    Scripting(control::ScriptingArgs),
    /// Run the language server, for an editor
    Lsp(lsp::Args),
    /// Print the JSON Schema of capability files, for editors
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Serve(args) => crate::runtime::block_on(serve::run(*args)),
        Command::Call(args) => crate::runtime::block_on(call::run(*args)),
        Command::Validate(args) => validate::run(args),
        #[cfg(all(feature = "local-sandbox", target_os = "linux"))]
        Command::Sandbox(command) => crate::runtime::block_on(sandbox::run(command)),
        Command::List(args) => list::run(args),
        Command::New(args) => new::run(args),
        Command::Import(args) => import::run(args),
        Command::Test(args) => test::run(args),
        Command::Export(args) => export::run(args),
        Command::Health(target) => control::health(target),
        Command::Status(target) => control::status(target),
        Command::Metrics(args) => control::metrics(args),
        Command::Traces(args) => control::traces(args),
        Command::Scripting(args) => control::scripting(args),
        Command::Lsp(args) => lsp::run(&args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
