//! Where a database is, from a JDBC URL or a native one.
//!
//! A URL may hold a password, with characters that should have been escaped. So no message here quotes any of it
//! but a scheme and the names of properties.

mod properties;

use std::fmt;

use percent_encoding::percent_decode_str;
pub use properties::{Properties, TlsMode};
use serde::{Deserialize, Serialize};

use crate::mistake::Mistake;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Postgres,
    /// MariaDB too.
    MySql,
    Sqlite,
}

impl Dialect {
    /// From the scheme alone, so the rest of `url` may still hold placeholders.
    pub fn of(url: &str) -> Result<(Dialect, &str), Mistake> {
        let url = url.trim();
        let help = "start it with `postgresql://`, `mysql://`, `mariadb://` or `sqlite:`, with or without `jdbc:`";
        let (scheme, rest) = url.strip_prefix("jdbc:").unwrap_or(url).split_once(':').unwrap_or_default();
        // SQLAlchemy's URLs name a driver too, as in `postgresql+psycopg`.
        match scheme.split('+').next().unwrap_or(scheme).to_ascii_lowercase().as_str() {
            "postgresql" | "postgres" => Ok((Dialect::Postgres, rest)),
            "mysql" | "mariadb" => Ok((Dialect::MySql, rest)),
            "sqlite" | "sqlite3" => Ok((Dialect::Sqlite, rest)),
            _ if url.starts_with("jdbc:") && scheme.chars().all(|c| c.is_ascii_alphanumeric()) => {
                Err(Mistake::new(format!("there is no driver for `jdbc:{scheme}`"), help))
            }
            _ => Err(Mistake::new("the `url` is not that of a PostgreSQL, MySQL, MariaDB or SQLite database", help)),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Host {
    /// An IPv6 address has no brackets.
    pub name: String,
    pub port: u16,
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Host { name, port } = self;
        if name.contains(':') { write!(f, "[{name}]:{port}") } else { write!(f, "{name}:{port}") }
    }
}

/// It has no `Debug`, since it holds the password.
pub struct Address {
    pub dialect: Dialect,
    /// To be tried in turn. With a socket, only the port counts.
    pub hosts: Vec<Host>,
    /// For SQLite, the file.
    pub database: String,
    pub properties: Properties,
}

impl Address {
    pub fn parse(url: &str) -> Result<Address, Mistake> {
        let (dialect, rest) = Dialect::of(url)?;
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let mut address =
            Address { dialect, hosts: Vec::new(), database: String::new(), properties: Properties::default() };
        match (dialect, place.strip_prefix("//")) {
            (Dialect::Sqlite, _) => address.database = sqlite_file(place)?,
            (_, Some(place)) if query.contains('@') && !place.contains(['@', '/']) => return Err(unreadable()),
            (_, Some(place)) => address.read_server(place)?,
            (Dialect::Postgres, None) => address.read_server(&format!("/{place}"))?,
            (Dialect::MySql, None) => return Err(unreadable()),
        }
        let mut follows_password = false;
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, "true"));
            // What follows a password may be the rest of one that has a `&` in it.
            let shown = if follows_password { "one after the password".to_owned() } else { format!("`{name}`") };
            address.properties.set(dialect, name, &shown, &decoded(value))?;
            follows_password |= name.eq_ignore_ascii_case("password");
        }
        Ok(address)
    }

    fn read_server(&mut self, place: &str) -> Result<(), Mistake> {
        // The last `@`, so that a password may hold one, or a `/`.
        let (login, place) = place.rsplit_once('@').unwrap_or(("", place));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        self.properties.user = Some(decoded(user)).filter(|user| !user.is_empty());
        self.properties.password = Some(decoded(password)).filter(|password| !password.is_empty());
        let (hosts, database) = place.split_once('/').unwrap_or((place, ""));
        self.database = decoded(database);
        for host in hosts.split(',') {
            let (name, port) = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unzip();
            let usual_port = if self.dialect == Dialect::Postgres { 5432 } else { 3306 };
            let port = port.map_or(Ok(usual_port), str::parse).map_err(|_| unreadable())?;
            let name = match decoded(name.unwrap_or(host)) {
                name if name.starts_with('/') => {
                    self.properties.socket = Some(name);
                    String::new()
                }
                name => name,
            };
            self.hosts.push(Host { name: host_name(&name)?, port });
        }
        Ok(())
    }
}

/// As URLs spell it, so that `--allow-host` judges the very name that is looked up.
fn host_name(written: &str) -> Result<String, Mistake> {
    match url::Host::parse(if written.is_empty() { "localhost" } else { written }).map_err(|_| unreadable())? {
        url::Host::Ipv6(address) => Ok(address.to_string()),
        host => Ok(host.to_string()),
    }
}

/// `sqlite:stock.db` and `sqlite://stock.db` are relative, and `sqlite:///data/stock.db` is not.
fn sqlite_file(place: &str) -> Result<String, Mistake> {
    let path = match place.strip_prefix("file:") {
        Some(uri) => decoded(uri.strip_prefix("//").unwrap_or(uri)),
        None => place.strip_prefix("//").unwrap_or(place).to_owned(),
    };
    if path.is_empty() { Err(Mistake::new("the `url` names no file", "write `sqlite:stock.db`")) } else { Ok(path) }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn unreadable() -> Mistake {
    let help = "write `postgresql://HOST:PORT/DATABASE` or the like, and give a password with `?` in it as `password`";
    Mistake::new("the `url` has no host and port that can be read", help)
}
