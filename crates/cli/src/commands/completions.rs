//! `naftiko-rs completions`: the script that makes a shell complete our flags.

use clap::CommandFactory;

use crate::error::Result;
use crate::output::print;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs completions bash > ~/.local/share/bash-completion/completions/naftiko-rs
  naftiko-rs completions zsh > \"${fpath[1]}/_naftiko-rs\"
  naftiko-rs completions fish > ~/.config/fish/completions/naftiko-rs.fish")]
pub struct Args {
    /// The shell to write it for
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<()> {
    // Into memory first, because the generator panics when a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "naftiko-rs", &mut script);
    print(script)
}
