//! `naftiko-rs import openapi`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use naftiko_openapi::{ImportOptions, MAX_DOCUMENT_BYTES, summarise};
use naftiko_plan::AdapterKind;
use naftiko_spec::{Files, MAX_FILE_BYTES};

use crate::commands::new::write_capability;
use crate::error::{Error, Result};
use crate::logs;
use crate::output::{Overwrite, count, print, print_aside};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs import openapi openapi.json -o shop.yaml
  naftiko-rs import openapi openapi.json --tag orders --operation 'getCustomer*' --exclude 'DELETE /*'
  naftiko-rs import openapi openapi.json --base-uri http://127.0.0.1:8000 -o shop.yaml")]
pub struct OpenApi {
    /// The document. Files that it names in `$ref` are read too
    file: PathBuf,
    /// Write the capability here, and not to stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Keep the operations with this tag, which may be a glob. Repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Keep the operations with this id, `/path` or `METHOD /path`, which may be a glob. Repeatable
    #[arg(long = "operation", value_name = "ID")]
    operations: Vec<String>,
    /// Leave out the operations with this id, tag, `/path` or `METHOD /path`, which may be a glob. Repeatable
    #[arg(long = "exclude", value_name = "GLOB")]
    excluded: Vec<String>,
    /// The adapters to write
    #[arg(long, value_name = "KINDS", value_delimiter = ',', default_value = "mcp,rest,skill")]
    expose: Vec<Adapter>,
    /// The prefix of namespaces and variables. The default comes from the document's title
    #[arg(long)]
    name: Option<String>,
    /// Write this URL in place of the document's servers
    #[arg(long, value_name = "URL", value_parser = parse_base_uri)]
    base_uri: Option<String>,
    /// Use this security scheme, or `none`, wherever an operation offers it. `bearer` and `basic` serve a document that
    /// lacks its scheme. Repeatable
    #[arg(long, value_name = "SCHEME")]
    security: Vec<String>,
    /// Send this media type wherever a body offers it. Repeatable
    #[arg(long = "body-type", value_name = "TYPE")]
    body_types: Vec<String>,
    /// Print a warning for each thing that is left out, and not one for all of a kind
    #[arg(long)]
    all_warnings: bool,
    #[command(flatten)]
    overwrite: Overwrite,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Adapter {
    Mcp,
    Rest,
    Skill,
}

/// The disk, for documents, which may be larger than a capability.
struct Documents;

impl Files for Documents {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_DOCUMENT_BYTES + 1).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }
}

pub fn run(args: OpenApi) -> Result<()> {
    let OpenApi {
        file,
        output,
        tags,
        operations,
        excluded,
        mut expose,
        name,
        base_uri,
        security,
        body_types,
        all_warnings,
        overwrite,
    } = args;
    let failed = |cause: &str| Error::Failed(format!("cannot import {}: {cause}", file.display()));
    if file.to_string_lossy().contains("://") {
        return Err(failed("this takes a file; download the document first"));
    }
    if expose.iter().all(|adapter| *adapter == Adapter::Skill) {
        logs::warning("a skill teaches the tools of another adapter, so `mcp` is exposed too");
        expose.push(Adapter::Mcp);
    }
    let adapters = expose.into_iter().map(|adapter| match adapter {
        Adapter::Mcp => AdapterKind::Mcp,
        Adapter::Rest => AdapterKind::Rest,
        Adapter::Skill => AdapterKind::Skill,
    });
    let options = ImportOptions {
        name,
        base_uri,
        tags,
        operations,
        excluded,
        security,
        body_types,
        adapters: adapters.collect(),
    };
    let imported = naftiko_openapi::import(&file, &Documents, &options).map_err(|cause| failed(&cause))?;
    if imported.yaml.len() as u64 > MAX_FILE_BYTES {
        return Err(failed("the capability would be over 16 MiB; take less with --tag, --exclude or --expose mcp"));
    }
    match &output {
        Some(path) => write_capability(path, &imported.yaml, overwrite)?,
        None => print(&imported.yaml)?,
    }
    let losses = &imported.losses;
    let warnings = if all_warnings { losses.iter().map(ToString::to_string).collect() } else { summarise(losses) };
    warnings.iter().for_each(|warning| logs::warning(warning));
    if warnings.len() < losses.len() {
        print_aside(format!("--all-warnings lists all {}.\n", losses.len()));
    }
    let place = output.map(|path| format!(" into {}", path.display())).unwrap_or_default();
    print_aside(format!("Imported {}{place}.\n", count(imported.tools.len(), "operation")));
    imported.choices.iter().for_each(|sentence| print_aside(format!("{sentence}\n")));
    if !imported.variables.is_empty() {
        print_aside(format!("It reads these variables: {}\n", imported.variables.join(", ")));
    }
    Ok(())
}

fn parse_base_uri(text: &str) -> Result<String, &'static str> {
    let is_http = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    is_http.then(|| text.to_owned()).ok_or("it must be a URL that starts with http:// or https://")
}
