//! `naftiko-rs import mcp`.

use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use globset::{Glob, GlobSet};
use naftiko_engine::{Connector, Engine};
use naftiko_mcp::Mcp;
use naftiko_mcp::import::{Bound, Draft, Entry, Offer, capability, probe, read_config};
use naftiko_plan::Purpose;

use crate::commands::new::write_capability;
use crate::engine::UpstreamFlags;
use crate::error::{Error, Result};
use crate::load::{Disk, LoadFlags, Loaded, Loading};
use crate::logs;
use crate::output::{Overwrite, count, print, print_aside};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("source").required(true), after_help = "\
Examples:
  naftiko-rs import mcp https://tickets.example/mcp --header 'Authorization: Bearer ${TICKETS_TOKEN}' -o tickets.yaml
  naftiko-rs import mcp -o everything.yaml -- npx -y @modelcontextprotocol/server-everything
  naftiko-rs import mcp --config .mcp.json --allow-command 'npx *' -o team.yaml")]
pub struct Args {
    /// The endpoint of a server
    #[arg(group = "source")]
    url: Option<String>,
    /// A command that starts a server
    #[arg(group = "source", last = true)]
    command: Vec<String>,
    /// Import each server under `mcpServers` or `servers` in a client's configuration
    #[arg(group = "source", long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Write the capability here, and not to stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The namespace, and the prefix of variables. The default comes from the URL or the command
    #[arg(long)]
    name: Option<String>,
    /// Send this header to the URL. `${NAME}` in it reads a variable. Repeatable
    #[arg(long = "header", value_name = "NAME: VALUE", value_parser = parse_header, conflicts_with_all = ["command", "config"])]
    headers: Vec<(String, String)>,
    /// Give the command this variable: ours of that name, or with this value. Repeatable
    #[arg(long = "env", value_name = "NAME[=VALUE]", conflicts_with_all = ["url", "config"])]
    variables: Vec<String>,
    /// Pass on the questions of the tools whose name matches. Repeatable
    #[arg(long, value_name = "GLOB")]
    may_elicit: Vec<Glob>,
    /// Run the commands of --config that match, with their arguments. Repeatable
    #[arg(long = "allow-command", value_name = "GLOB")]
    allowed_commands: Vec<Glob>,
    /// Read variables from NAME=VALUE lines. The real environment wins
    #[arg(long = "env-file", value_name = "FILE")]
    env_files: Vec<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    upstream: UpstreamFlags,
}

pub async fn run(mut args: Args) -> Result<()> {
    args.output.iter().try_for_each(|path| args.overwrite.check(path))?;
    let may_elicit = GlobSet::new(&args.may_elicit).map_err(|error| Error::Usage(error.to_string()))?;
    if !args.command.is_empty() {
        // To type a command is to allow it.
        args.allowed_commands.extend(Glob::new("*"));
    }
    let (drafts, mut servers) = (drafts(&args)?, Vec::new());
    let asked = drafts.into_iter().map(|(name, draft)| async {
        let with_offer = async { Ok::<_, Error>((ask(draft.as_ref().map_err(String::clone)?, &args).await?, draft?)) };
        (name, with_offer.await)
    });
    for (name, answer) in join_all(asked).await {
        match answer {
            Ok((offer, draft)) => servers.push((draft, offer)),
            Err(Error::Failed(cause)) if args.config.is_some() => {
                logs::warning(&format!("`{name}` is left out: {cause}"))
            }
            Err(Error::Failed(cause)) => return Err(format!("cannot import `{name}`: {cause}").into()),
            Err(other) => return Err(other),
        }
    }
    let folder = Path::new(".").join(args.output.as_deref().and_then(Path::parent).unwrap_or(Path::new("")));
    servers.iter_mut().for_each(|(draft, _)| draft.will_be_kept_in(&folder));
    let name = match (servers.as_slice(), &args.name) {
        ([], _) => return Err("no server is left to import".to_owned().into()),
        (_, Some(name)) => naftiko_openapi::kebab(name, "servers"),
        ([(only, _)], None) => only.name.clone(),
        _ => "servers".to_owned(),
    };
    let imported = capability(&name, &servers, &may_elicit)?;
    match &args.output {
        Some(path) => write_capability(path, &imported.yaml, args.overwrite)?,
        None => print(&imported.yaml)?,
    }
    imported.warnings.iter().for_each(|warning| logs::warning(warning));
    errors(&load(&imported.yaml, &LoadFlags::default(), Purpose::Validate, &[])?).for_each(|it| logs::warning(&it));
    let place = args.output.map(|path| format!(" into {}", path.display())).unwrap_or_default();
    print_aside(format!("Imported {} of {}{place}.\n", count(imported.tools, "tool"), count(servers.len(), "server")));
    servers.iter().for_each(|(draft, _)| say_what_it_needs(draft));
    Ok(())
}

fn drafts(args: &Args) -> Result<Vec<Entry>> {
    let name = args.name.as_deref();
    let draft = match (&args.config, &args.url) {
        (Some(path), _) => {
            let read = read_config(&Disk::default().read_text(path)?);
            return read.map_err(|cause| format!("cannot import {}: {cause}", path.display()).into());
        }
        (None, Some(url)) => Draft::of_url(name, url, &args.headers).map_err(Error::Usage)?,
        (None, None) => {
            let pair = |given: &String| match given.split_once('=') {
                Some((name, value)) => (name.to_owned(), value.to_owned()),
                None => (given.clone(), format!("${{{given}}}")),
            };
            Draft::of_command(name, &args.command, &args.variables.iter().map(pair).collect::<Vec<_>>(), None)
        }
    };
    Ok(vec![(draft.name.clone(), Ok(draft))])
}

async fn ask(draft: &Draft, args: &Args) -> Result<Offer> {
    let flags = LoadFlags {
        env_files: args.env_files.clone(),
        allowed_commands: args.allowed_commands.clone(),
        ..LoadFlags::default()
    };
    let loaded = load(&probe(draft, !args.may_elicit.is_empty())?, &flags, Purpose::Run, &draft.variables)?;
    if let Some(error) = errors(&loaded).next() {
        return Err(error.into());
    }
    let mcp = Mcp::new(&loaded.catalogue, &loaded.secrets, Default::default());
    let engine = Engine::new(loaded.catalogue.clone(), loaded.secrets.clone(), args.upstream.settings()?);
    let offer = mcp.offer(&engine).await;
    mcp.close().await;
    let offer = offer.map_err(|error| {
        let cure = match error.status().as_u16() {
            401 | 403 => "; give it a credential, such as the header `Authorization: Bearer ${TOKEN}`",
            404 | 405 => "; check the URL's path, which for most servers is `/mcp` or `/sse`",
            _ => "",
        };
        format!("{}{cure}", loaded.secrets.redactor().mask(error.cause().trim_end()))
    })?;
    if offer.is_empty() { Err("it has no tools".to_owned().into()) } else { Ok(offer) }
}

fn load(yaml: &str, flags: &LoadFlags, purpose: Purpose, variables: &[Bound]) -> Result<Loaded> {
    let file = tempfile::Builder::new().suffix(".yaml").tempfile();
    let file = file.and_then(|file| std::fs::write(&file, yaml).map(|()| file));
    let file = file.map_err(|error| format!("cannot write a temporary file: {error}"))?;
    let paths = [file.path().to_owned()];
    let mut loading = Loading::new(&paths, flags, purpose)?;
    for Bound { name, found } in variables {
        found.iter().for_each(|(value, _)| loading.environment.default_to(name, value));
    }
    loading.run()
}

fn errors(loaded: &Loaded) -> impl Iterator<Item = String> {
    let errors = loaded.diagnostics.iter().filter(|found| found.is_error());
    errors.map(|found| format!("{}; {}", found.message, found.help))
}

fn say_what_it_needs(draft: &Draft) {
    let name = &draft.name;
    for Bound { name: variable, found } in &draft.variables {
        let origin = found.as_ref().map(|(_, place)| format!(": set it to what was in {place}")).unwrap_or_default();
        print_aside(format!("`{name}` reads {variable}{origin}\n"));
    }
    draft.allowing_flag().into_iter().for_each(|flag| print_aside(format!("`{name}` runs only with {flag}\n")));
}

fn parse_header(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once(':').ok_or("write a header as `Name: value`")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
