//! `naftiko-rs sandbox`: installing the local sandbox's kernels, and serving it by itself.

use std::{io::Write, net::SocketAddr, path::PathBuf};

use clap::{Args, Subcommand};
use naftiko_sandbox::{AllowRule, ByteSize, Config, Extras, Limits, Preset, Service};
use naftiko_spec::{Kilobyte, parse_size};

use crate::{
    error::{Error, Result},
    logs,
    signals::Signals,
};

#[derive(Debug, Subcommand)]
pub enum SandboxCommand {
    /// Install kernels ahead of their first use, and check that this machine can make a jail
    Setup {
        /// Languages to prepare [default: python, javascript, typescript and bash]
        #[arg(value_name = "LANGUAGE")]
        languages: Vec<String>,
        /// Add a library from PyPI to the Python kernel. Repeatable
        #[arg(long, value_name = "PACKAGE")]
        pip: Vec<String>,
        /// Add a package from npm to the JavaScript and TypeScript kernels. Repeatable
        #[arg(long, value_name = "PACKAGE")]
        npm: Vec<String>,
        /// Add a whole set of Python libraries
        #[arg(long, value_name = "NAME")]
        preset: Option<PresetName>,
    },
    /// Serve the local sandbox to any E2B SDK, with the key in E2B_API_KEY or else a random one
    Serve {
        /// The address to listen on. Port 0 picks a free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        listen: SocketAddr,
        /// The most sandboxes, running or paused, to hold at once
        #[arg(long, value_name = "N", default_value_t = Config::default().max_sandboxes)]
        max_sandboxes: usize,
        #[command(flatten)]
        limits: SandboxLimits,
    },
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum PresetName {
    /// All that E2B's code interpreter has, at its versions
    E2b,
}

/// What each local sandbox may use.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "The local sandbox")]
pub struct SandboxLimits {
    /// Let code connect to this host, such as pypi.org or '*.github.com:443'. '*' is every public address, and
    /// host.sandbox.internal:PORT a port of this machine. Repeatable
    #[arg(long, value_name = "HOST[:PORT]")]
    sandbox_allow: Vec<AllowRule>,
    /// Set a variable in every local sandbox, such as PIP_INDEX_URL. Its code can read it. Repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_variable)]
    sandbox_env: Vec<(String, String)>,
    /// Keep local sandboxes' files and snapshots in this folder, so that they outlive a restart
    #[arg(long, value_name = "DIR")]
    sandbox_state: Option<PathBuf>,
    /// Memory for each process in a local sandbox, such as 512M or 4G
    #[arg(long, value_name = "SIZE", default_value_t = Limits::default().memory, value_parser = parse_memory)]
    sandbox_memory: ByteSize,
    /// Memory for all of a local sandbox's processes together [default: twice --sandbox-memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    sandbox_total_memory: Option<ByteSize>,
    /// Processes and threads in a local sandbox
    #[arg(long, value_name = "N", default_value_t = Limits::default().processes)]
    #[arg(value_parser = clap::value_parser!(u64).range(32..))]
    sandbox_processes: u64,
    /// Space for a local sandbox's files, which are held in RAM
    #[arg(long, value_name = "SIZE", default_value_t = Limits::default().disk, value_parser = parse_memory)]
    sandbox_disk: ByteSize,
}

impl SandboxLimits {
    /// A service with these limits, on a free loopback port and with a random key.
    pub fn config(&self) -> Config {
        let limits = Limits {
            memory: self.sandbox_memory,
            total_memory: self.sandbox_total_memory.unwrap_or(ByteSize(self.sandbox_memory.0.saturating_mul(2))),
            processes: self.sandbox_processes,
            disk: self.sandbox_disk,
        };
        Config {
            limits,
            allowed: self.sandbox_allow.clone(),
            variables: self.sandbox_env.iter().cloned().collect(),
            state: self.sandbox_state.clone(),
            ..Config::default()
        }
    }
}

/// The lower bound catches a forgotten unit, as in `--sandbox-memory 512`.
fn parse_memory(text: &str) -> Result<ByteSize, &'static str> {
    let bytes = parse_size(text, Kilobyte::Binary).filter(|bytes| (1 << 20..usize::MAX).contains(bytes));
    bytes.map(|bytes| ByteSize(bytes as u64)).ok_or("give a size of 1M or more, such as 512M or 2G")
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("give NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

pub async fn run(command: SandboxCommand) -> Result<()> {
    match command {
        SandboxCommand::Setup { languages, pip, npm, preset } => {
            let preset = preset.map(|PresetName::E2b| Preset::E2b);
            naftiko_sandbox::setup(&languages, Extras { preset, pip, npm }).await.map_err(Error::failed)?;
            logs::notice("The local sandbox is ready.");
            Ok(())
        }
        SandboxCommand::Serve { listen, max_sandboxes, limits } => {
            let key = std::env::var("E2B_API_KEY").ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
            serve(Config { listen, key, max_sandboxes, ..limits.config() }).await
        }
    }
}

async fn serve(config: Config) -> Result<()> {
    let mut signals = Signals::listen()?;
    if !config.listen.ip().is_loopback() {
        logs::warning(&format!("{} is beyond loopback, and the key and all code travel unencrypted", config.listen));
    }
    let key_is_ours = config.key.is_none();
    let service = Service::start(config).await.map_err(Error::failed)?;

    let mut settings = format!("E2B_API_URL={0}\nE2B_SANDBOX_URL={0}\n", service.url());
    if key_is_ours {
        settings += &format!("E2B_API_KEY={}\n", service.key());
    }
    logs::notice("The local sandbox is listening. Give an E2B SDK these variables:");
    std::io::stdout().write_all(settings.as_bytes()).map_err(|error| format!("cannot print the settings: {error}"))?;

    // It keeps serving: clients get the same message, and the cure needs no restart.
    let check_then_wait = async {
        if let Err(error) = service.check().await {
            logs::warning(&error.to_string());
        }
        std::future::pending().await
    };
    tokio::select! {
        () = signals.stop() => {}
        () = check_then_wait => {}
    }
    service.shutdown().await;
    Ok(())
}
