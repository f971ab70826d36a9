//! From the command line to a catalogue: what every command with a `PATH` shares.

mod disk;
mod environment;
mod flags;
mod loaded;
pub mod paths;
mod read;

use std::path::PathBuf;
use std::sync::Arc;

use globset::{Glob, GlobSet};
use naftiko_plan::{AdapterKind, AllowedHosts, BuiltInTools, Fence, Filter, Options, Purpose, StandIn, UpstreamFacts};
use naftiko_spec::model::Capability;
use naftiko_spec::{Diagnostics, Files, Sources};

pub use disk::Disk;
pub use environment::Environment;
pub use flags::{CheckFlags, LoadFlags, parse_code};
pub use loaded::Loaded;

use crate::error::{Error, Result};

pub type ChooseStandIn<'a> = &'a (dyn Fn(&UpstreamFacts<'_>) -> Option<StandIn> + Sync);

/// One load. Make it with [`Loading::new`], set what differs, and [`run`](Loading::run) it.
pub struct Loading<'a> {
    paths: &'a [PathBuf],
    flags: &'a LoadFlags,
    purpose: Purpose,
    pub disk: Disk,
    pub environment: Environment,
    pub stand_in: ChooseStandIn<'a>,
    pub expose: Vec<(AdapterKind, u16)>,
    pub control_port: Option<u16>,
    pub built_in: Option<BuiltInTools<'a>>,
    pub moved_ports: Vec<u16>,
    /// All MCP tools on one listener, with no port and no guard.
    pub stdio: bool,
    pub strict: bool,
}

/// Loads files in order to show or export them, which needs no secret, and says on stderr what is wrong.
pub fn describe(paths: &[PathBuf], flags: &LoadFlags) -> Result<Loaded> {
    Loading::new(paths, flags, Purpose::Describe)?.run()?.accept()
}

impl<'a> Loading<'a> {
    pub fn new(paths: &'a [PathBuf], flags: &'a LoadFlags, purpose: Purpose) -> Result<Self> {
        let disk = Disk::new(&flags.check);
        let environment = Environment::read(&flags.env_files, &disk)?;
        let stand_in = &|_: &UpstreamFacts<'_>| None;
        Ok(Loading {
            paths,
            flags,
            purpose,
            disk,
            environment,
            stand_in,
            expose: vec![],
            control_port: None,
            built_in: None,
            moved_ports: vec![],
            stdio: false,
            strict: false,
        })
    }

    /// Mistakes in the files are no failure yet: [`Loaded::accept`] judges them.
    pub fn run(&self) -> Result<Loaded> {
        self.run_with(self.stand_in)
    }

    /// As `run`, with `stand_in` to say where E2B's upstreams go.
    pub fn run_with(&self, stand_in: ChooseStandIn<'_>) -> Result<Loaded> {
        let (flags, sources) = (self.flags, Sources::default());
        let reading = read::read(self.paths, &flags.check, self.strict, &sources, &self.disk)?;
        let mut diagnostics = Diagnostics(reading.diagnostics);
        let ((catalogue, secrets), allowed_hosts) = self.with_options(&sources, &self.disk, stand_in, |options| {
            (naftiko_plan::compile(&reading.capabilities, &options, &mut diagnostics), options.fence.hosts)
        })?;
        discard(reading.capabilities);
        Ok(Loaded {
            catalogue: Arc::new(catalogue),
            secrets: Arc::new(secrets),
            allowed_hosts,
            is_focused: false,
            diagnostics: diagnostics.0,
            sources,
            files: reading.files,
            passed_over: reading.passed_over,
            bad_overlay: reading.bad_overlay,
            flags: flags.clone(),
        })
    }

    /// Gives `work` the options for compiling. The language server reads its own `files` with them.
    pub fn with_options<T>(
        &self,
        sources: &Sources,
        files: &dyn Files,
        stand_in: ChooseStandIn<'_>,
        work: impl FnOnce(Options<'_>) -> T,
    ) -> Result<T> {
        let stand_in = &|facts: &UpstreamFacts<'_>| match self.purpose {
            Purpose::Describe => stand_in(facts).or_else(|| crate::sandboxes::described(facts, &self.environment)),
            Purpose::Run | Purpose::Validate => stand_in(facts),
        };
        let flags = self.flags;
        let options = Options {
            sources,
            files,
            environment: &|name| self.environment.get(name),
            purpose: self.purpose,
            offered: &|_| naftiko_e2b::operations(),
            protocols: crate::connectors::PROTOCOLS,
            stand_in,
            check_format: &naftiko_engine::formats::check,
            check_javascript: &naftiko_engine::script::check_javascript,
            filter: Filter { only: set_of(&flags.only)?, exclude: set_of(&flags.exclude)?, read_only: flags.read_only },
            fence: Fence {
                variables: set_of(&flags.check.allowed_variables)?,
                hosts: AllowedHosts(set_of(&flags.check.allowed_hosts)?),
                commands: set_of(&flags.allowed_commands)?,
            },
            confirms_destructive: flags.confirm.is_some(),
            expose: self.expose.clone(),
            control_port: self.control_port,
            built_in: self.built_in,
            moved_ports: self.moved_ports.clone(),
            stdio: self.stdio,
            strict: self.strict,
        };
        Ok(work(options))
    }
}

/// Freeing thousands of models takes long enough to notice, so it happens on the side.
fn discard(capabilities: Vec<Capability>) {
    if capabilities.len() > 100 {
        rayon::spawn(move || drop(capabilities));
    }
}

fn set_of(globs: &[Glob]) -> Result<Option<GlobSet>> {
    (!globs.is_empty()).then(|| GlobSet::new(globs)).transpose().map_err(|error| Error::Usage(error.to_string()))
}
