//! The flags that say where code runs, and within which limits.

use std::path::PathBuf;
use std::time::Duration;

use naftiko_e2b::{Folder, Public, Settings};

use crate::error::{Error, Result};
use crate::values;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Choice {
    /// On E2B if the file's key is set, or E2B_API_URL is. Otherwise on this machine
    Auto,
    /// On E2B, or wherever E2B_API_URL and E2B_SANDBOX_URL point
    E2b,
    /// In a jail on this machine, which reaches only the hosts of --sandbox-allow. Linux only
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum PublicSandboxes {
    /// All but code mode's. Whoever has a sandbox's URL or id can then run code in it
    All,
    /// Only desktops, whose stream has a password
    Desktops,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Running code")]
pub struct SandboxFlags {
    /// Where code runs
    #[arg(long = "sandbox", value_name = "WHERE", default_value = "auto")]
    pub choice: Choice,
    /// Leave the sandboxes made on E2B to expire, in place of killing them on the way out
    #[arg(long)]
    pub keep_sandboxes: bool,
    /// Open every port of new sandboxes on E2B to the internet, so that a browser can reach their servers
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub sandbox_public: Option<PublicSandboxes>,
    /// The most live sandboxes that this process may have made
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_sandboxes: u32,
    /// How long a sandbox lives past its last use
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_time)]
    sandbox_life: Duration,
    /// How long code or a command may run, unless the call gives a `timeout`
    #[arg(long, value_name = "TIME", default_value = "55s", value_parser = parse_time)]
    run_time: Duration,
    /// The longest `timeout` that a call may give for a run
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = parse_time)]
    max_run_time: Duration,
    /// The most text in a sandbox's result over MCP, and in any result under --results compact. The head, the tail and the error are kept
    #[arg(long, value_name = "SIZE", default_value = "64KiB", value_parser = parse_result_size)]
    pub result_size: usize,
    /// Let callers upload files and folders from this folder to a sandbox, and download them into it
    #[arg(long, value_name = "DIR")]
    files: Option<PathBuf>,
    #[command(flatten)]
    pub limits: super::local::Limits,
    /// The process ends with its first call, so a spare sandbox would never be used.
    #[arg(skip)]
    pub is_one_call: bool,
}

impl SandboxFlags {
    pub fn settings(&self, stateless: bool) -> Result<Settings> {
        let open = |path: &PathBuf| {
            let unusable = |error| format!("--files cannot use {}: {error}. Name a folder that exists", path.display());
            Folder::open(path).map_err(|error| Error::Usage(unusable(error)))
        };
        Ok(Settings {
            life: self.sandbox_life,
            run_time: self.run_time,
            max_run_time: self.max_run_time,
            result_size: self.result_size,
            max_sandboxes: self.max_sandboxes as usize,
            stateless,
            keeps_sandboxes: self.keep_sandboxes || self.is_one_call,
            public: self.sandbox_public.map(|which| match which {
                PublicSandboxes::All => Public::All,
                PublicSandboxes::Desktops => Public::Desktops,
            }),
            folder: self.files.as_ref().map(open).transpose()?,
        })
    }
}

/// E2B counts in whole seconds.
fn parse_time(text: &str) -> Result<Duration, &'static str> {
    values::period(text)
        .ok()
        .filter(|time| time.as_secs() > 0)
        .ok_or("give a time of a second or more, such as 90s or 10m")
}

fn parse_result_size(text: &str) -> Result<usize, &'static str> {
    values::size(text).ok().filter(|size| *size >= 1024).ok_or("give a size of 1KiB or more, such as 64KiB")
}
