//! `serve --console`: hands the web console each load, and lends it `call`'s caller, dry run and `--record`.

use std::sync::Arc;

use http::HeaderMap;
use naftiko_cases::Recorder;
use naftiko_console::{Console, Files, Refusal, Served, Workbench};
use naftiko_engine::{Arguments, Call, Engine, Entrance, Journal, Settings, Subscriber};
use naftiko_plan::Operation;
use naftiko_serve::Endpoints;

use crate::commands::call::record::Recording;
use crate::commands::call::{caller, dry_run};
use crate::error::{Error, Result};
use crate::load::{LoadFlags, Loaded};
use crate::logs;
use crate::output::print_aside;

pub struct WebConsole {
    console: Console,
    flags: LoadFlags,
    settings: Settings,
    /// The files of a load that may yet be refused.
    candidate: Option<Files>,
    is_announced: bool,
}

struct Lent {
    loaded: Loaded,
    flags: LoadFlags,
    settings: Settings,
}

impl WebConsole {
    pub fn bind(port: u16, flags: &LoadFlags, settings: &Settings) -> Result<WebConsole> {
        let console = Console::bind(port).map_err(|error| {
            format!(
                "the console cannot listen on port {port}: {error}; choose another, or `--console 0` for a free one"
            )
        })?;
        Ok(WebConsole {
            console,
            flags: flags.clone(),
            settings: settings.clone(),
            candidate: None,
            is_announced: false,
        })
    }

    pub fn subscriber(&self, loaded: &Loaded) -> Arc<dyn Subscriber> {
        self.console.subscriber(loaded.catalogue.clone(), files(loaded))
    }

    pub fn consider(&mut self, loaded: &Loaded) {
        self.candidate = Some(files(loaded));
    }

    pub fn show_refusal(&mut self, error: &Error) {
        let message = error.message().map(str::to_owned);
        self.console.show_refusal(Refusal { message, files: self.candidate.take() });
    }

    pub fn show(&mut self, loaded: Loaded, engine: Arc<Engine>, endpoints: Endpoints) {
        let files = self.candidate.take().unwrap_or_else(|| files(&loaded));
        let lent = Lent { loaded, flags: self.flags.clone(), settings: self.settings.clone() };
        self.console.show(Served::new(engine, files, endpoints, Box::new(lent)));
        if !std::mem::replace(&mut self.is_announced, true) {
            // There is no other way to learn the address, so a quiet log does not hide it.
            let line = format!("The console is at {}", self.console.address());
            if logs::is_json() { logs::warning(&line) } else { print_aside(line + "\n") }
        }
    }
}

fn files(loaded: &Loaded) -> Files {
    let shown = loaded.findings().into_iter().map(|found| found.diagnostic.clone()).collect();
    Files::new(&loaded.sources, &loaded.diagnostics, shown, loaded.secrets.clone())
}

impl Workbench for Lent {
    fn call_as(&self, claims: Arguments, headers: HeaderMap, operation: &Operation, is_dry: bool) -> Call {
        let headers = if is_dry { caller::masked(&headers, operation) } else { headers };
        Call { entrance: Entrance::Console, ..caller::described(claims, headers, operation) }
    }

    fn dry_engine(&self, operation: &Operation) -> Engine {
        dry_run::Recorder::engine(&Arc::default(), &self.loaded, operation, self.settings.limits.argument_check, None)
    }

    fn save_case(
        &self,
        recorder: Recorder,
        operation: &Operation,
        arguments: Arguments,
        failed: bool,
        journal: Option<&Journal>,
    ) -> Result<String, String> {
        let save = async {
            let recording = Recording::of(recorder, None, operation, arguments)?;
            recording.finish(&self.flags, &self.settings, failed, journal).await
        };
        let saved = tokio::runtime::Handle::current().block_on(save);
        let cause = |error: Error| error.message().unwrap_or("the server's log says why").to_owned();
        saved.map(|file| file.display().to_string()).map_err(cause)
    }
}
