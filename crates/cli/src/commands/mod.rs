//! The commands. Each is a file with its `Args` and a `run`.

mod completions;
mod schema;
mod validate;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report every mistake in capability files. Needs no secret and no network
    #[command(aliases = ["val", "v"])]
    Validate(validate::Args),
    /// Print the JSON Schema of capability files, for editors
    Schema(schema::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Validate(args) => validate::run(args),
        Command::Schema(args) => schema::run(args),
        Command::Completions(args) => completions::run(args),
    }
}
