//! `naftiko-rs new`: a capability to start from.

use std::path::{Path, PathBuf};

use crate::builtin;
use crate::error::{Error, Result};
use crate::load::paths;
use crate::output::{Overwrite, print_aside};

const STARTER: &str = include_str!("starter.yaml");
const SCHEMA_FILE: &str = "capability.schema.json";
const SCHEMA_COMMENT: &str = "# yaml-language-server: $schema=";

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs new weather
  naftiko-rs new tools/python --from builtin:code-interpreter-execute

It also writes capability.schema.json beside the file, for editors, unless that is there.")]
pub struct Args {
    /// The file to write, without `.yaml`
    name: PathBuf,
    /// Copy a bundled capability
    #[arg(long, value_name = "builtin:NAME")]
    from: Option<String>,
    #[command(flatten)]
    overwrite: Overwrite,
}

pub fn run(args: Args) -> Result<()> {
    let is_yaml = args.name.extension().is_some_and(|end| end == "yaml" || end == "yml");
    let path = if is_yaml { args.name.clone() } else { args.name.with_added_extension("yaml") };
    if args.name.file_name().is_none() || paths::is_test_cases(&path) {
        let name = args.name.display();
        return Err(Error::Usage(format!("`{name}` cannot name a capability: give a word, such as `weather`")));
    }
    let text = match &args.from {
        Some(from) => builtin::text(from.strip_prefix(builtin::PREFIX).unwrap_or(from))?.to_owned(),
        None => {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            STARTER.replace("@NAME@", &naftiko_openapi::kebab(&stem, "tools"))
        }
    };
    write_capability(&path, &text, args.overwrite)?;
    let file = path.display().to_string();
    let is_plain = file.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
    let file = if is_plain { file } else { format!("'{}'", file.replace('\'', r"'\''")) };
    let first = if args.from.is_some() { format!("list {file}") } else { format!("call {file} greet name=world") };
    print_aside(format!("Wrote {}. Next:\n  naftiko-rs {first}\n  naftiko-rs serve {file}\n", path.display()));
    Ok(())
}

/// Writes a capability that points editors at a schema beside it.
pub(super) fn write_capability(path: &Path, text: &str, overwrite: Overwrite) -> Result<()> {
    let body: String = text.split_inclusive('\n').filter(|line| !line.starts_with(SCHEMA_COMMENT)).collect();
    overwrite.write(path, format!("{SCHEMA_COMMENT}{SCHEMA_FILE}\n{body}"))?;
    let schema = path.with_file_name(SCHEMA_FILE);
    if overwrite.check(&schema).is_ok() {
        overwrite.write(&schema, format!("{:#}\n", naftiko_spec::json_schema()))?;
    }
    Ok(())
}
