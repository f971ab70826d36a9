//! The properties of a connection, under the names that JDBC drivers and native clients have for them.

use naftiko_spec::loose;
use serde::{Deserialize, Serialize};

use super::Dialect;
use crate::mistake::Mistake;

/// Each asks for more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum TlsMode {
    Disable,
    /// Encrypted if the server offers it, with any certificate.
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

#[derive(Default)]
pub struct Properties {
    pub user: Option<String>,
    pub password: Option<String>,
    /// For PostgreSQL, the folder that holds it.
    pub socket: Option<String>,
    pub root_certificate: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
    /// What PostgreSQL's session starts with, such as `-c search_path=shop`.
    pub options: Vec<String>,
    pub application_name: Option<String>,
    pub time_zone: Option<String>,
    /// Of several PostgreSQL hosts, whether one that takes writes is wanted, or one that does not.
    pub wants_primary: Option<bool>,
    pub demands_channel_binding: bool,
    pub read_only: bool,
    /// Those that mean nothing here, and that no harm comes of passing over.
    pub ignored: Vec<String>,
    stated_mode: Option<TlsMode>,
    /// The most that older switches such as `useSSL` ask for.
    implied_mode: Option<TlsMode>,
}

/// They have a JDBC driver load code, or read or write files for the server.
const REFUSED: &[&str] = &[
    "allowloadlocalinfile",
    "allowloadlocalinfileinpath",
    "allowlocalinfile",
    "allowurlinlocalinfile",
    "autodeserialize",
    "enableloadextension",
    "init",
    "loggerfile",
    "socketfactory",
    "sslfactory",
    "sslhostnameverifier",
];

/// To pass over a property with one of these in its name could weaken the connection, or lead it elsewhere.
const WEIGHTY_PARTS: &[&str] = &["ssl", "tls", "cert", "trust", "gss", "auth", "pass", "host", "service", "dbname"];

impl Properties {
    /// `shown` is what messages call it.
    pub fn set(&mut self, dialect: Dialect, name: &str, shown: &str, value: &str) -> Result<(), Mistake> {
        use Dialect::{MySql, Postgres, Sqlite};
        if !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)) {
            return Err(Mistake::new("a property has a name that no driver knows", "write `?name=value&name=value`"));
        }
        let (key, word, text) = (loose(name), loose(value), Some(value.to_owned()));
        let is_on = !matches!(&*word, "false" | "0" | "no" | "off");
        let unfit = |help: &str| Mistake::new(format!("a property, {shown}, has a value that it cannot take"), help);
        match (&*key, dialect) {
            (key, _) if REFUSED.contains(&key) && is_on => {
                return Err(Mistake::new(format!("a property, {shown}, loads code or files"), "remove it"));
            }
            (key, _) if REFUSED.contains(&key) => {}
            ("user" | "username", Postgres | MySql) => self.user = text,
            ("password", Postgres | MySql) => self.password = text.filter(|password| !password.is_empty()),
            ("host", Postgres) if value.starts_with('/') => self.socket = text,
            ("socket" | "localsocket" | "unixsocket", MySql) => self.socket = text,
            ("sslmode", Postgres | MySql) => {
                let help = "use `disable`, `prefer`, `require`, `verify-ca` or `verify-full`";
                self.stated_mode = Some(tls_mode(&word).ok_or_else(|| unfit(help))?);
            }
            ("ssl", Postgres | MySql) => self.imply(if is_on { TlsMode::VerifyFull } else { TlsMode::Disable }),
            ("usessl", MySql) => self.imply(if is_on { TlsMode::Require } else { TlsMode::Disable }),
            ("requiressl", MySql) if is_on => self.imply(TlsMode::Require),
            ("verifyservercertificate", MySql) if is_on => self.imply(TlsMode::VerifyCa),
            ("requiressl" | "verifyservercertificate", MySql) => {}
            ("sslrootcert" | "sslca" | "serversslcert", Postgres | MySql) if word == "system" => {
                self.imply(TlsMode::VerifyFull);
            }
            ("sslrootcert" | "sslca" | "serversslcert", Postgres | MySql) => self.root_certificate = text,
            ("sslcert", Postgres | MySql) => self.certificate = text,
            ("sslkey", Postgres | MySql) => self.key = text,
            ("channelbinding", Postgres) => self.demands_channel_binding = word == "require",
            ("gssencmode", Postgres) if word != "require" => {}
            ("options", Postgres) => self.options.push(value.to_owned()),
            ("currentschema" | "searchpath" | "schema", Postgres) => self.options.push(option("search_path", value)),
            ("timezone", Postgres) => self.options.push(option("timezone", value)),
            ("timezone", MySql) => self.time_zone = text,
            ("applicationname", Postgres) => self.application_name = text,
            ("targetsessionattrs" | "targetservertype", Postgres) => {
                self.wants_primary = match &*word {
                    "any" => None,
                    "readwrite" | "primary" | "master" => Some(true),
                    "readonly" | "standby" | "secondary" => Some(false),
                    _ => return Err(unfit("use `any`, `read-write` or `read-only`")),
                }
            }
            ("readonly", _) => self.read_only = is_on,
            ("mode", Sqlite) if matches!(&*word, "ro" | "rw" | "rwc") => self.read_only = word == "ro",
            (key, _) if WEIGHTY_PARTS.iter().any(|part| key.contains(part)) => {
                let help = "remove it; TLS is set with `sslmode`, `sslrootcert`, `sslcert` and `sslkey`";
                return Err(Mistake::new(
                    format!("a property, {shown}, is not supported, and is not safe to ignore"),
                    help,
                ));
            }
            _ => self.ignored.push(shown.to_owned()),
        }
        Ok(())
    }

    fn imply(&mut self, mode: TlsMode) {
        self.implied_mode = self.implied_mode.filter(|earlier| *earlier > mode).or(Some(mode));
    }

    /// None if nothing says. A root certificate is never named in vain.
    pub fn tls_mode(&self) -> Option<TlsMode> {
        match (self.stated_mode.or(self.implied_mode), &self.root_certificate) {
            (None, Some(_)) => Some(TlsMode::VerifyFull),
            (Some(TlsMode::Prefer | TlsMode::Require), Some(_)) => Some(TlsMode::VerifyCa),
            (mode, _) => mode,
        }
    }
}

fn tls_mode(word: &str) -> Option<TlsMode> {
    Some(match word {
        "disable" | "disabled" => TlsMode::Disable,
        "allow" | "prefer" | "preferred" => TlsMode::Prefer,
        "require" | "required" | "trust" => TlsMode::Require,
        "verifyca" => TlsMode::VerifyCa,
        "verifyfull" | "verifyidentity" => TlsMode::VerifyFull,
        _ => return None,
    })
}

fn option(name: &str, value: &str) -> String {
    format!("-c {name}={}", value.replace('\\', "\\\\").replace(' ', "\\ "))
}
