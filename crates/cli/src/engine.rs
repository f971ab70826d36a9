//! The flags that shape upstream calls, for each command that makes them.

use std::path::PathBuf;
use std::sync::Arc;

use naftiko_engine::{ArgumentCheck, Engine, Network, Settings};

use crate::error::Result;
use crate::load::{Disk, Loaded};
use crate::values::{positive, size};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Upstreams")]
pub struct UpstreamFlags {
    /// The largest upstream reply, after decoding [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_reply_size: Option<usize>,
    /// The most upstream requests of one call, with its pages and retries [default: 1000]
    #[arg(long, value_name = "N", value_parser = positive)]
    max_upstream_requests: Option<usize>,
    /// Trust the certificates in this PEM file, beside the system's. Repeatable
    #[arg(long = "ca-file", value_name = "FILE")]
    ca_files: Vec<PathBuf>,
    /// How deep into a call's arguments their schema is enforced
    #[arg(long, value_name = "DEPTH", default_value = "all")]
    check_arguments: Depth,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Depth {
    /// At every depth
    #[default]
    All,
    /// Leave what objects and lists hold to the upstream
    TopLevel,
}

impl UpstreamFlags {
    pub fn network(&self) -> Result<Network> {
        let mut network = Network::default();
        for path in &self.ca_files {
            let pem = Disk::default().read_text(path)?;
            network.trust(pem.as_bytes()).map_err(|cause| format!("cannot trust {}: {cause}", path.display()))?;
        }
        Ok(network)
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings { transport: Arc::new(self.network()?), ..Settings::default() };
        #[cfg(all(feature = "local-sandbox", target_os = "linux"))]
        settings.python.replace(Arc::new(crate::python_steps::FreshJail));
        for path in &self.ca_files {
            settings.extra_roots.extend([Disk::default().read_text(path)?.as_str(), "\n"]);
        }
        settings.limits.max_reply_bytes = self.max_reply_size.unwrap_or(settings.limits.max_reply_bytes);
        settings.limits.max_requests = self.max_upstream_requests.unwrap_or(settings.limits.max_requests);
        settings.limits.argument_check = self.argument_check();
        Ok(settings)
    }

    pub fn argument_check(&self) -> ArgumentCheck {
        match self.check_arguments {
            Depth::All => ArgumentCheck::All,
            Depth::TopLevel => ArgumentCheck::TopLevel,
        }
    }
}

/// An engine for what was loaded, with the connectors that depend on it. Those of `settings` come first.
pub fn engine(loaded: &Loaded, mut settings: Settings) -> Engine {
    let http = naftiko_http::Settings { allowed_hosts: loaded.allowed_hosts.clone() };
    #[cfg(feature = "mcp-upstreams")]
    settings.connectors.push(Arc::new(naftiko_mcp::Mcp::new(&loaded.catalogue, &loaded.secrets, http.clone())));
    settings.connectors.extend(crate::connectors::over_transport(&loaded.catalogue, http));
    #[cfg(feature = "sql")]
    settings.connectors.push(Arc::new(naftiko_sql::Sql::new(&loaded.catalogue, &settings.extra_roots)));
    Engine::new(loaded.catalogue.clone(), loaded.secrets.clone(), settings)
}
