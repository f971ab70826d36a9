//! `naftiko-rs lsp`: the checks of `validate`, for the text in an editor.

use naftiko_lsp::{Settings, WithOptions};
use naftiko_plan::Purpose;
use naftiko_spec::Code;

use crate::error::Result;
use crate::load::{LoadFlags, Loading, parse_code};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
An editor starts this command, and speaks the Language Server Protocol with it on stdin and stdout.
It needs no secret and no network, and leaves YAML files that are not capabilities alone.")]
pub struct Args {
    /// Also report every dialect form, extension and unknown key that the official schema forbids
    #[arg(long)]
    strict: bool,
    /// Silence the diagnostics with this code. Repeatable
    #[arg(long = "allow", value_name = "CODE", value_parser = parse_code, value_delimiter = ',')]
    allowed_codes: Vec<Code>,
    /// Some editors pass this to every language server.
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let flags = LoadFlags::default();
    let mut loading = Loading::new(&[], &flags, Purpose::Validate)?;
    loading.strict = args.strict;
    // Only a glob among the flags can make this fail, and there is none.
    let with_options: WithOptions<'_> =
        &|sources, files, work| _ = loading.with_options(sources, files, &|_| None, |options| work(&options));
    Ok(naftiko_lsp::serve(Settings { with_options, strict: args.strict, allowed: &args.allowed_codes })?)
}
