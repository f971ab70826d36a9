//! `naftiko-rs schema`: the JSON Schema of the files that we accept.

use crate::error::Result;
use crate::output::print_json;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Example:
  naftiko-rs schema > capability.schema.json
  Then start a capability with the line: # yaml-language-server: $schema=capability.schema.json")]
pub struct Args {}

pub fn run(Args {}: Args) -> Result<()> {
    print_json(&naftiko_spec::json_schema())
}
