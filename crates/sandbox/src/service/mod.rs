//! The listener, which is both E2B's control plane and its proxy to sandboxes.

mod control;
mod describe;
mod fleet;
mod jails;
mod listing;
mod metrics;
mod preview;
mod proxy;
mod record;
mod sandbox;
mod signature;
mod snapshots;
mod store;
mod transfer;
mod upkeep;

use std::sync::Arc;

use axum::{middleware, serve::ListenerExt};
use tokio::{net::TcpListener, task::JoinHandle};

use self::fleet::Fleet;
use crate::{Config, Error, host::Host, token};

/// A running service. Dropping it ends every jail.
pub struct Service {
    url: String,
    fleet: Arc<Fleet>,
    listener: JoinHandle<()>,
}

impl Service {
    /// Opens the listener and the state folder. Nothing else is checked, installed or started until a sandbox is asked for.
    pub async fn start(config: Config) -> Result<Self, Error> {
        let unavailable = |error: std::io::Error| Error::Listen { address: config.listen, cause: error.to_string() };
        let listener = TcpListener::bind(config.listen).await.map_err(unavailable)?;
        let address = listener.local_addr().map_err(unavailable)?;
        let url = format!("http://{address}");
        let key = match &config.key {
            Some(key) => key.clone(),
            None => format!("e2b_{}", token::random::<20>()?),
        };
        let fleet = Fleet::open(config, key, address.port())?;
        let routes = control::routes(fleet.clone()).layer(middleware::from_fn_with_state(fleet.clone(), proxy::divert));
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let listener = tokio::spawn(async move { drop(axum::serve(listener, routes).await) });
        Ok(Self { url, fleet, listener })
    }

    /// The value for both `E2B_API_URL` and `E2B_SANDBOX_URL`.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn key(&self) -> &str {
        &self.fleet.key
    }

    pub fn config(&self) -> &Config {
        &self.fleet.jails.config
    }

    /// A few sentences for a model, on the libraries and the network that its code will find.
    pub fn summary(&self) -> String {
        crate::host::summary(self.config())
    }

    /// Waits until `language` can run, installing its kernel if need be. A run would wait for that too, but within
    /// its own deadline. The install carries on if this future is dropped.
    pub async fn prepare(&self, language: &str) -> Result<(), Error> {
        self.fleet.jails.host().await?.prepare(language).await
    }

    /// Checks that this machine can make a sandbox, by making one. Installs nothing.
    pub async fn check(&self) -> Result<(), Error> {
        Host::inspect().await?.start_jail(self.config(), Vec::new()).await?.stop().await;
        Ok(())
    }

    /// Stops listening, saves what is to outlive the service, ends every jail and waits until their processes are gone.
    pub async fn shutdown(&self) {
        self.listener.abort();
        self.fleet.close().await;
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.listener.abort();
        self.fleet.jails.closing.cancel();
    }
}
