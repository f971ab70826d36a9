//! The flags of `serve`, taken from its own parser so that `export client` can pass on every one.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use super::absolute;
use crate::commands::serve;
use crate::error::{Error, Result};
use crate::load::LoadFlags;
use crate::logs::LogFlags;

#[derive(Debug)]
pub(super) struct ServeFlags {
    pub load: LoadFlags,
    given: Vec<Given>,
}

/// One use of a flag.
#[derive(Debug)]
struct Given {
    name: String,
    value: Option<OsString>,
    is_path: bool,
}

fn serve_command() -> Command {
    serve::Args::augment_args(Command::new("serve"))
}

fn with_log_flags() -> Command {
    LogFlags::augment_args(serve_command())
}

impl Args for ServeFlags {
    fn augment_args(command: Command) -> Command {
        // A client's server opens no listener, so those flags are taken and not shown.
        let shown = |flag: &Arg| flag.clone().hide(flag.is_hide_set() || flag.get_help_heading() == Some("Listening"));
        command.args(serve_command().get_arguments().filter(|flag| !flag.is_positional()).map(shown))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ServeFlags {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let mut given = Vec::new();
        for flag in with_log_flags().get_arguments() {
            let id = flag.get_id().as_str();
            let Some(name) = flag.get_long().filter(|_| matches.value_source(id) == Some(ValueSource::CommandLine))
            else {
                continue;
            };
            let is_path = flag.get_value_parser().type_id() == TypeId::of::<PathBuf>();
            let values = matches.get_raw(id).into_iter().flatten();
            let values = values.map(|value| flag.get_action().takes_values().then(|| value.to_owned()));
            given.extend(values.map(|value| Given { name: name.to_owned(), value, is_path }));
        }
        Ok(ServeFlags { load: LoadFlags::from_arg_matches(matches)?, given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> std::result::Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl ServeFlags {
    pub fn has(&self, name: &str) -> bool {
        self.given.iter().any(|given| given.name == name)
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.given.iter().any(|given| given.name == name && given.value.as_deref() == Some(value.as_ref()))
    }

    /// Adds a flag, unless the user gave it.
    pub fn default_to(&mut self, name: &str, value: impl Into<OsString>) {
        if !self.has(name) {
            self.given.push(Given { name: name.to_owned(), value: Some(value.into()), is_path: false });
        }
    }

    pub fn add_env_file(&mut self, path: PathBuf) {
        self.given.push(Given { name: "env-file".to_owned(), value: Some(path.into()), is_path: true });
    }

    /// What follows the program's name, to serve `paths` over stdio from any folder.
    pub fn arguments(&self, paths: &[PathBuf]) -> Result<Vec<String>> {
        let mut arguments = vec!["serve".to_owned(), "--stdio".to_owned()];
        for path in paths {
            arguments.push(absolute(path)?);
        }
        for Given { name, value, is_path } in self.given.iter().filter(|given| given.name != "stdio") {
            match value {
                Some(path) if *is_path => arguments.extend([format!("--{name}"), absolute(Path::new(path))?]),
                Some(value) => arguments.push(format!("--{name}={}", value.to_string_lossy())),
                None => arguments.push(format!("--{name}")),
            }
        }
        // Clients hide what a server says as it fails, so a flag that does not go with `--stdio` is refused now.
        with_log_flags().try_get_matches_from(&arguments).map_err(|error| {
            let said = error.to_string();
            let cause = said.lines().next().unwrap_or_default().trim_start_matches("error: ");
            Error::Usage(format!("the client starts `serve --stdio`, and there {cause}"))
        })?;
        Ok(arguments)
    }
}
