//! `naftiko-rs serve`: open what the files declare, reload it on request, and stop cleanly.

mod console;
mod exposure;
mod flags;
mod listing;
mod machine;
mod summary;
mod tools;
mod waits;
mod watch;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use naftiko_engine::Engine;
use naftiko_engine::memory;
use naftiko_plan::{BuiltInTools, McpView, Purpose, Surface};
use naftiko_serve::{Endpoints, Server};
use naftiko_spec::Code;
use tokio::task::AbortHandle;

use self::console::WebConsole;
use self::flags::ListenFlags;
pub use self::listing::ListingFlags;
use self::tools::ToolFlags;
use self::waits::WaitFlags;
use self::watch::Watch;
use crate::engine::{self, UpstreamFlags};
use crate::error::{Error, Result};
use crate::load::{LoadFlags, Loaded, Loading};
use crate::logs;
use crate::sandboxes::{SandboxFlags, Sandboxes};
use crate::signals::{Signal, Signals};

/// What the official engines serve when they are given no file.
const USUAL_FILES: [&str; 2] = ["naftiko.yaml", "ikanos.yaml"];
/// A script that pipes requests in still wants their replies, but a client that has quit should not be outlived for long.
const GRACE_AFTER_STDIN: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs serve builtin:code-interpreter-execute
  naftiko-rs serve weather.yaml --watch --console 0 --env-file .env
  naftiko-rs serve --stdio weather.yaml --results compact    For an MCP client that starts its own servers
  naftiko-rs serve github --base-uri https://api.github.com --read-only --port 8080=8000

SIGHUP reloads the files. SIGINT and SIGTERM let calls in flight finish, and a second one does not.")]
pub struct Args {
    /// Files, folders or builtin:NAME [default: naftiko.yaml or ikanos.yaml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Reload when a file changes. After a broken edit, the last good version keeps serving
    #[arg(long)]
    watch: bool,
    /// Open the web console on this port of loopback, to try tools and watch calls. 0 picks a free port
    #[arg(long, value_name = "PORT")]
    console: Option<u16>,
    #[command(flatten)]
    listen: ListenFlags,
    #[command(flatten)]
    tools: ToolFlags,
    #[command(flatten)]
    waits: WaitFlags,
    #[command(flatten)]
    audit: crate::audit::AuditFlags,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    upstream: UpstreamFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

/// An error by its file, code and message, which stay the same when lines move.
type Mistake = (String, Code, String);

/// What lasts from one load to the next.
struct Service {
    args: Args,
    engine: naftiko_engine::Settings,
    sandboxes: Sandboxes,
    watch: Option<Watch>,
    console: Option<WebConsole>,
    /// The errors of the version being served. An edit that adds none is good.
    tolerated: BTreeSet<Mistake>,
    /// The engine being served, and the work that its connectors do at the start.
    serving: Option<(Arc<Engine>, AbortHandle)>,
}

pub async fn run(mut args: Args) -> Result<()> {
    if args.paths.is_empty() {
        let usual = USUAL_FILES.into_iter().find(|name| Path::new(name).exists());
        let usage = || Error::Usage("name a file, a folder or builtin:NAME to serve; see --help".to_owned());
        args.paths.push(usual.ok_or_else(usage)?.into());
    }
    machine::raise_file_limit();
    memory::set_limit(args.listen.limits.max_memory.unwrap_or_else(|| machine::memory_budget(Path::new("/"))));
    let mut engine = args.upstream.settings()?;
    engine.limits.max_calls_in_flight = args.listen.limits.max_calls;
    engine.limits.max_json_depth = args.listen.limits.max_json_depth;
    let environment = Loading::new(&args.paths, &args.load, Purpose::Run)?.environment;
    let waits = args.waits.settings(environment.get("NAFTIKO_SEALING_KEY"))?;
    let sandboxes = Sandboxes::new(&args.sandbox, &environment, args.upstream.network()?, args.listen.stateless)?;
    engine.connectors.push(sandboxes.connector());
    let watch = args.watch.then(|| Watch::new(&args.paths));
    engine.audit_log = args.audit.open()?;
    let console = args.console.map(|port| WebConsole::bind(port, &args.load, &engine)).transpose()?;
    let mut service = Service { args, engine, sandboxes, watch, console, tolerated: BTreeSet::new(), serving: None };

    let loaded = service.load()?.accept()?;
    if loaded.catalogue.listeners.iter().any(|listener| listener.port.is_none()) {
        service.args.audit.keep_off_stdout()?;
    }
    let mut signals = Signals::listen()?;
    crate::stderr::stop_waiting();
    let mcp = service.args.tools.settings(service.args.sandbox.result_size);
    let settings = naftiko_serve::Settings { mcp, waits, ..service.args.listen.settings() };
    let engine = service.engine_for(&loaded);
    let mut server = Server::open(&loaded.catalogue, engine.clone(), settings).map_err(Error::failed)?;
    service.adopt("Serving", loaded, engine, &server);
    service.sandboxes.check_local();

    let grace = service.args.listen.limits.grace_period;
    let grace = loop {
        match service.next_request(&mut signals, &server).await {
            Some(Signal::Reload) => {}
            Some(Signal::Stop) => break grace,
            None => {
                tracing::debug!("stdin has ended");
                break grace.min(GRACE_AFTER_STDIN);
            }
        }
        if let Err(error) = tokio::task::block_in_place(|| service.reload(&mut server)) {
            service.console.iter_mut().for_each(|console| console.show_refusal(&error));
            error.report();
            logs::warning("the last good version keeps serving");
        }
    };
    tokio::select! {
        finished = server.drain(grace) => if !finished {
            logs::warning("some calls outlasted the grace period, and were cut short");
        },
        () = signals.stop() => logs::warning("asked again to stop, so calls in flight were cut short"),
    }
    if let Some((engine, start)) = &service.serving {
        start.abort();
        engine.close().await;
    }
    service.sandboxes.close().await;
    Ok(())
}

impl Service {
    fn load(&mut self) -> Result<Loaded> {
        let Args { paths, listen, load, .. } = &self.args;
        let mode = self.args.tools.mode();
        let tools = |view: &McpView| {
            mode.map_or_else(|| naftiko_toolbox::deferred_tools(view), |mode| naftiko_toolbox::tools(view, mode))
        };
        let mut loading = Loading::new(paths, load, Purpose::Run)?;
        loading.built_in =
            Some(BuiltInTools { protocol: naftiko_toolbox::PROTOCOL, replaces: mode.is_some(), tools: &tools });
        loading.control_port = listen.control_port;
        loading.stdio = listen.stdio;
        loading.expose = listen.expose.clone();
        loading.moved_ports = listen.moved_ports();
        let loaded = self.sandboxes.load(&loading, |listener| exposure::is_exposed(listener, &listen.settings()));
        if let Some(watch) = &mut self.watch {
            watch.include(loading.disk.asked_paths());
        }
        let mut loaded = loaded?;
        let is_exposed = |listener: &_| exposure::is_exposed(listener, &listen.settings());
        self.args.tools.check(&loaded.catalogue, &self.sandboxes, &loading.environment, is_exposed)?;
        exposure::check(&mut loaded, &listen.settings(), listen.allow_unauthenticated)?;
        let mut listeners =
            loaded.catalogue.listeners.iter().filter(|listener| !matches!(listener.surface, Surface::Control(_)));
        if let Some(port) = listen.control_port.filter(|port| listeners.any(|listener| listener.port == Some(*port))) {
            return Err(Error::Usage(format!("a file uses port {port} already: give --control-port another")));
        }
        Ok(loaded)
    }

    fn engine_for(&self, loaded: &Loaded) -> Arc<Engine> {
        let mut settings = self.engine.clone();
        settings.connectors.extend(self.args.tools.connector(loaded, &self.sandboxes));
        settings.subscribers.extend(self.console.iter().map(|console| console.subscriber(loaded)));
        Arc::new(engine::engine(loaded, settings))
    }

    /// The server holds all that it needs by now, so the files' texts are let go, unless the console shows them.
    fn adopt(&mut self, verb: &str, loaded: Loaded, engine: Arc<Engine>, server: &Server) {
        summary::announce(verb, &loaded, &server.bound());
        tools::suggest_search(&loaded.catalogue);
        self.tolerated = mistakes(&loaded).collect();
        if let Some(console) = &mut self.console {
            let endpoints = Endpoints::bound(&loaded.catalogue, &self.args.listen.settings(), &server.bound());
            console.show(loaded, engine.clone(), endpoints);
        }
        let starting = engine.clone();
        let start = tokio::spawn(async move { starting.start().await }).abort_handle();
        self.serving.replace((engine, start)).into_iter().for_each(|(_, earlier)| earlier.abort());
    }

    /// None at the end of stdin.
    async fn next_request(&mut self, signals: &mut Signals, server: &Server) -> Option<Signal> {
        let edited = async {
            match &mut self.watch {
                Some(watch) => watch.changed().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            signal = signals.next() => Some(signal),
            () = server.input_ended() => None,
            () = edited => Some(Signal::Reload),
        }
    }

    fn reload(&mut self, server: &mut Server) -> Result<()> {
        let loaded = self.load()?;
        self.console.iter_mut().for_each(|console| console.consider(&loaded));
        if mistakes(&loaded).any(|mistake| !self.tolerated.contains(&mistake)) {
            loaded.explain(true);
            return Err(Error::Reported);
        }
        let loaded = loaded.accept()?;
        let engine = self.engine_for(&loaded);
        server.swap(&loaded.catalogue, engine.clone()).map_err(Error::failed)?;
        self.adopt("Reloaded", loaded, engine, server);
        Ok(())
    }
}

fn mistakes(loaded: &Loaded) -> impl Iterator<Item = Mistake> {
    let errors = loaded.findings().into_iter().filter(|found| found.diagnostic.is_error());
    errors.map(|found| (found.at.file, found.diagnostic.code, found.diagnostic.message.clone()))
}
