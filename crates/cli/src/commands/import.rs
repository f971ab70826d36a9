//! `naftiko-rs import`: a capability from another description of an API.

use std::path::PathBuf;

use naftiko_openapi::ImportOptions;
use naftiko_spec::MAX_FILE_BYTES;

use super::new::write_capability;
use crate::error::{Error, Result};
use crate::load::Disk;
use crate::logs;
use crate::output::{Overwrite, count, print, print_aside};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Format {
    /// From Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1, in JSON or YAML
    Openapi(OpenApi),
}

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs import openapi openapi.json -o shop.yaml
  naftiko-rs import openapi openapi.json --tag orders --operation getCustomer
  naftiko-rs import openapi openapi.json --base-uri http://127.0.0.1:8000 -o shop.yaml")]
struct OpenApi {
    /// The document. Files that it names in `$ref` are read too
    file: PathBuf,
    /// Write the capability here, and not to stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Keep the operations with this tag. Repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Keep the operation with this id. Repeatable
    #[arg(long = "operation", value_name = "ID")]
    operations: Vec<String>,
    /// The prefix of namespaces and variables. The default comes from the document's title
    #[arg(long)]
    name: Option<String>,
    /// Write this URL in place of the document's servers
    #[arg(long, value_name = "URL", value_parser = parse_base_uri)]
    base_uri: Option<String>,
    /// Use this security scheme, or `none`, wherever an operation offers it. Repeatable
    #[arg(long, value_name = "SCHEME")]
    security: Vec<String>,
    #[command(flatten)]
    overwrite: Overwrite,
}

pub fn run(Args { format: Format::Openapi(args) }: Args) -> Result<()> {
    let OpenApi { file, output, tags, operations, name, base_uri, security, overwrite } = args;
    let failed = |cause: &str| Error::Failed(format!("cannot import {}: {cause}", file.display()));
    if file.to_string_lossy().contains("://") {
        return Err(failed("this takes a file; download the document first"));
    }
    let options = ImportOptions { name, base_uri, tags, operations, security };
    let imported = naftiko_openapi::import(&file, &Disk::default(), &options).map_err(|cause| failed(&cause))?;
    if imported.yaml.len() as u64 > MAX_FILE_BYTES {
        return Err(failed("the capability would be over 16 MiB; import parts of it with --tag or --operation"));
    }
    match &output {
        Some(path) => write_capability(path, &imported.yaml, overwrite)?,
        None => print(&imported.yaml)?,
    }
    for part in &imported.left_out {
        logs::warning(&format!("left out of {part}"));
    }
    let place = output.map(|path| format!(" into {}", path.display())).unwrap_or_default();
    print_aside(format!("Imported {}{place}.\n", count(imported.tools.len(), "operation")));
    if !imported.variables.is_empty() {
        print_aside(format!("It reads these variables: {}\n", imported.variables.join(", ")));
    }
    Ok(())
}

fn parse_base_uri(text: &str) -> Result<String, &'static str> {
    let is_http = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    is_http.then(|| text.to_owned()).ok_or("it must be a URL that starts with http:// or https://")
}
