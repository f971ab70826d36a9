//! `naftiko-rs export openapi`.

use std::path::PathBuf;

use naftiko_openapi::Described;
use naftiko_plan::Surface;

use crate::error::Result;
use crate::load::{self, LoadFlags};
use crate::logs;
use crate::output::{Overwrite, print};

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs export openapi shop.yaml > openapi.json
  naftiko-rs export openapi capabilities --public-url https://tools.shop.test -o openapi.yaml")]
pub struct Args {
    /// Files, folders or builtin:NAME
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Write here, and not to stdout. A name that ends in .yaml or .yml gets YAML
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The server's URL. The default is localhost, at the declared port
    #[arg(long, value_name = "URL")]
    public_url: Option<url::Url>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    load: LoadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let loaded = load::describe(&args.paths, &args.load)?;
    let listeners = loaded.catalogue.listeners.iter().filter_map(|listener| {
        let Surface::Rest(rest) = &listener.surface else { return None };
        let url = match &args.public_url {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None => format!("http://localhost:{}", listener.port?),
        };
        Some(Described { routes: &rest.routes, guard: listener.guard.as_ref(), url })
    });
    let listeners: Vec<_> = listeners.collect();
    if listeners.is_empty() {
        let cure = "add one, or run `serve --expose rest=PORT` and fetch /openapi.json";
        return Err(format!("there is no REST adapter to describe: {cure}").into());
    }
    let exported = naftiko_openapi::export(&listeners);
    for route in &exported.left_out {
        logs::warning(&format!("left out {route}, as another listener has that route: export its file by itself"));
    }
    if args.load.check.denies_warnings() && !exported.left_out.is_empty() {
        return Err("routes were left out, and --deny warnings forbids that".to_owned().into());
    }
    let json = format!("{:#}\n", exported.document);
    match &args.output {
        Some(path) if path.extension().is_some_and(|end| end == "yaml" || end == "yml") => {
            args.overwrite.write(path, naftiko_spec::to_yaml(&exported.document)?)
        }
        Some(path) => args.overwrite.write(path, json),
        None => print(json),
    }
}
