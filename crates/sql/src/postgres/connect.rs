//! Opens connections to PostgreSQL.

use std::collections::HashMap;

use async_trait::async_trait;
use tokio::sync::OnceCell;
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::PostgresSession;
use crate::address::TlsMode;
use crate::database::{Login, Server};
use crate::failure::Failure;
use crate::session::{Driver, Session};
use crate::tls::Tls;

pub struct Postgres {
    config: Config,
    tls: Tls,
    connector: OnceCell<MakeRustlsConnect>,
}

impl Postgres {
    pub fn new(server: &Server, login: Login) -> Postgres {
        let mut config = Config::new();
        for host in &server.hosts {
            // A name that starts with `/` is the folder of a socket.
            config.host(server.socket.as_ref().unwrap_or(&host.name)).port(host.port);
        }
        if let Some(user) = &login.user {
            config.user(user.reveal());
        }
        if let Some(password) = &login.password {
            config.password(password.reveal());
        }
        if !server.database.is_empty() {
            config.dbname(&server.database);
        }
        if !server.options.is_empty() {
            config.options(server.options.join(" "));
        }
        if server.demands_channel_binding {
            config.channel_binding(ChannelBinding::Require);
        }
        config.application_name(server.application_name.as_deref().unwrap_or("naftiko-rs"));
        config.keepalives_idle(Server::KEEPALIVE).connect_timeout(server.time_for_each_host);
        config.target_session_attrs(match server.wants_primary {
            None => TargetSessionAttrs::Any,
            Some(true) => TargetSessionAttrs::ReadWrite,
            Some(false) => TargetSessionAttrs::ReadOnly,
        });
        config.ssl_mode(match login.tls.mode {
            TlsMode::Disable => SslMode::Disable,
            TlsMode::Prefer => SslMode::Prefer,
            TlsMode::Require | TlsMode::VerifyCa | TlsMode::VerifyFull => SslMode::Require,
        });
        Postgres { config, tls: login.tls, connector: OnceCell::new() }
    }
}

#[async_trait]
impl Driver for Postgres {
    async fn connect(&self) -> Result<Box<dyn Session>, Failure> {
        let make = || async { self.tls.client_config().await.map(MakeRustlsConnect::new) };
        let tls = self.connector.get_or_try_init(make).await?.clone();
        let (client, connection) = self.config.connect(tls.clone()).await?;
        // Its error reaches the statement that was under way, if one was.
        let socket = tokio::spawn(async move { drop(connection.await) });
        Ok(Box::new(PostgresSession { client, socket, tls, prepared: HashMap::new(), has_transaction: false }))
    }
}
