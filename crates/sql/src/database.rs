//! What the catalogue keeps of a database, and the driver that is made from it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use naftiko_plan::{Secrets, Upstream};
use naftiko_template::Secret;
use serde::{Deserialize, Serialize};

use crate::address::{Host, TlsMode};
use crate::mysql::MySql;
use crate::pool::{Pool, PoolLimits};
use crate::postgres::Postgres;
use crate::session::Driver;
use crate::sqlite::Sqlite;
use crate::tls::Tls;

/// The names of its secrets.
pub const USER: &str = "user";
pub const PASSWORD: &str = "password";
pub const KEY: &str = "key";

#[derive(Serialize, Deserialize)]
pub struct Database {
    /// None if the URL is a bind with no value, which it can be unless the catalogue is to be run.
    pub place: Option<Place>,
    pub limits: PoolLimits,
    pub is_verified: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Place {
    Postgres(Server),
    MySql(Server),
    Sqlite(PathBuf),
}

/// See [`Properties`](crate::address::Properties). Certificates are PEM text here.
#[derive(Clone, Serialize, Deserialize)]
pub struct Server {
    pub hosts: Vec<Host>,
    pub socket: Option<String>,
    pub database: String,
    /// As the URL names it.
    pub user: Option<String>,
    pub time_for_each_host: Duration,
    pub tls_mode: TlsMode,
    pub root_certificates: Option<String>,
    pub certificate: Option<String>,
    pub options: Vec<String>,
    pub application_name: Option<String>,
    pub time_zone: Option<String>,
    pub wants_primary: Option<bool>,
    pub demands_channel_binding: bool,
}

impl Server {
    /// Often enough that a router does not forget an idle connection.
    pub const KEEPALIVE: Duration = Duration::from_secs(60);
}

pub struct Login {
    pub user: Option<Secret>,
    pub password: Option<Secret>,
    pub tls: Tls,
}

impl Database {
    /// Connects to nothing yet.
    pub fn pool(self, upstream: &Upstream, secrets: &Secrets, extra_roots: &str) -> Option<Arc<Pool>> {
        let secret = |name: &str| upstream.secrets.get(name).map(|name| secrets.get(name).clone());
        let login = |server: &Server| Login {
            user: secret(USER).or_else(|| server.user.as_ref().map(Secret::new)),
            password: secret(PASSWORD),
            tls: Tls {
                mode: server.tls_mode,
                own_roots: server.root_certificates.clone(),
                extra_roots: extra_roots.to_owned(),
                identity: server.certificate.clone().zip(secret(KEY)),
            },
        };
        let driver: Box<dyn Driver> = match self.place? {
            Place::Postgres(server) => Box::new(Postgres::new(&server, login(&server))),
            Place::MySql(server) => Box::new(MySql::new(&server, login(&server))),
            Place::Sqlite(path) => Box::new(Sqlite { path }),
        };
        Some(Pool::new(driver, self.limits))
    }
}
