//! Opens connections to MySQL and MariaDB.

use async_trait::async_trait;
use mysql_async::prelude::Queryable;
use mysql_async::{ClientIdentity, Conn, DriverError, Error, Opts, OptsBuilder, SslOpts};
use tokio::sync::OnceCell;

use super::MySqlSession;
use crate::address::{Host, TlsMode};
use crate::database::{Login, Server};
use crate::failure::Failure;
use crate::session::{Driver, Session};

pub struct MySql {
    server: Server,
    login: Login,
    tls: OnceCell<SslOpts>,
}

impl MySql {
    pub fn new(server: &Server, login: Login) -> MySql {
        MySql { server: server.clone(), login, tls: OnceCell::new() }
    }

    async fn tls_options(&self) -> Result<SslOpts, Failure> {
        let tls = &self.login.tls;
        let bytes = |pem: &str| pem.as_bytes().to_vec().into();
        let identity = tls.identity.as_ref().map(|(chain, key)| ClientIdentity::new(bytes(chain), bytes(key.reveal())));
        Ok(SslOpts::default()
            .with_root_certs(tls.roots().await?.iter().map(|root| root.to_vec().into()).collect())
            .with_disable_built_in_roots(tls.verifies())
            .with_danger_accept_invalid_certs(!tls.verifies())
            .with_danger_skip_domain_validation(tls.mode != TlsMode::VerifyFull)
            // The driver forgives a wrong name only if the error's text has this word. rustls no longer writes the word,
            // but it does quote the name that was expected.
            .with_danger_tls_hostname_override((tls.mode == TlsMode::VerifyCa).then_some("NotValidForName"))
            .with_client_identity(identity))
    }

    async fn connect_to(&self, host: &Host) -> Result<Conn, Failure> {
        let (server, Login { user, password, tls }) = (&self.server, &self.login);
        let plain = OptsBuilder::default()
            .ip_or_hostname(&host.name)
            .tcp_port(host.port)
            .socket(server.socket.as_ref())
            // Otherwise the driver would move to whichever socket the server names.
            .prefer_socket(false)
            .user(user.as_ref().map(|user| user.reveal()))
            .pass(password.as_ref().map(|password| password.reveal()))
            .db_name(Some(&server.database).filter(|name| !name.is_empty()))
            // As in the other databases, an update counts the rows that it matched.
            .client_found_rows(true)
            .stmt_cache_size(64)
            .tcp_keepalive(Some(Server::KEEPALIVE));
        if tls.mode == TlsMode::Disable {
            return Ok(Conn::new(plain).await?);
        }
        let options = self.tls.get_or_try_init(|| self.tls_options()).await?;
        match Conn::new(Opts::from(plain.clone().ssl_opts(options.clone()))).await {
            Err(Error::Driver(DriverError::NoClientSslFlagFromServer)) if tls.mode == TlsMode::Prefer => {
                Ok(Conn::new(plain).await?)
            }
            Err(Error::Driver(DriverError::NoClientSslFlagFromServer)) => {
                Err(Failure::NoConnection("server does not support TLS".to_owned()))
            }
            connection => Ok(connection?),
        }
    }

    async fn connect_to_any(&self) -> Result<Conn, Failure> {
        let mut last = Failure::NoConnection("no answer".to_owned());
        for host in &self.server.hosts {
            match tokio::time::timeout(self.server.time_for_each_host, self.connect_to(host)).await {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(failure)) => last = failure,
                Err(_) => {}
            }
        }
        Err(last)
    }
}

#[async_trait]
impl Driver for MySql {
    async fn connect(&self) -> Result<Box<dyn Session>, Failure> {
        let mut connection = self.connect_to_any().await?;
        if let Some(zone) = &self.server.time_zone {
            connection.exec_drop("SET time_zone = ?", (zone,)).await?;
        }
        let facts = "SELECT @@version, IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)";
        let (version, zone): (String, String) = match connection.query_first(facts).await? {
            Some(row) => mysql_async::from_row_opt(row).unwrap_or_default(),
            None => Default::default(),
        };
        let offset = match zone.as_str() {
            "UTC" | "Etc/UTC" => "+00:00".to_owned(),
            _ if zone.len() == "+00:00".len() && zone.starts_with(['+', '-']) => zone,
            _ => String::new(),
        };
        let is_mariadb = version.contains("MariaDB");
        Ok(Box::new(MySqlSession { connection, is_mariadb, offset, has_transaction: false, is_busy: false }))
    }
}
