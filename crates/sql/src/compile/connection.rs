//! `connection`: where a database is, and who we are to it.

use std::collections::BTreeMap;
use std::time::Duration;

use naftiko_plan::protocol::Checker;
use naftiko_plan::{Checked, Purpose, SecretName, all, is_loopback};
use naftiko_spec::model::SqlConnection;
use naftiko_spec::{Code, Span, Text};
use naftiko_template::Secret;
use url::Url;

use crate::address::{Address, Dialect, TlsMode};
use crate::database::{KEY, PASSWORD, Place, Server, USER};
use crate::mistake::Mistake;
use crate::sqlite::IN_MEMORY;
use crate::tls;

#[derive(Default)]
pub struct Connection {
    pub dialect: Option<Dialect>,
    pub place: Option<Place>,
    /// The place, for people to read.
    pub shown: String,
    pub secrets: BTreeMap<String, SecretName>,
    pub read_only: bool,
}

pub fn compile(spec: &SqlConnection, patience: Duration, checker: &mut Checker<'_>) -> Checked<Connection> {
    let (url, span) = (checker.setting(&spec.url), spec.url.span);
    let user = spec.username.as_ref().map(|text| checker.credential(text)).transpose();
    let password = spec.password.as_ref().filter(|it| !it.is_empty()).map(|text| checker.secret(text)).transpose();
    let values = all(spec.properties.0.iter().map(|(_, value)| checker.setting(value)));
    let (url, user, password, values) = (url?, user?, password?, values?);

    let mut connection = Connection::default();
    connection.secrets.extend(user.map(|name| (USER.to_owned(), name)));
    connection.secrets.extend(password.map(|name| (PASSWORD.to_owned(), name)));
    let Some(url) = url else {
        // The rest of what is written may hold a password.
        connection.shown = "a database that a bind names".to_owned();
        if !spec.url.split(':').take(2).any(|part| part.contains("{{") && !part.starts_with("//")) {
            connection.dialect = Some(reported(Dialect::of(&spec.url), span, checker)?.0);
        }
        return Ok(connection);
    };
    let mut address = reported(Address::parse(&url), span, checker)?;
    for ((name, _), value) in spec.properties.0.iter().zip(values) {
        let Some(value) = value else { continue };
        reported(address.properties.set(address.dialect, name, &format!("`{name}`"), &value), name.span, checker)?;
    }
    if !address.properties.ignored.is_empty() {
        let message = format!("these properties do nothing here: {}", address.properties.ignored.join(", "));
        checker.report.warn(Code::NoEffect, span, message, "remove them, unless another program reads this URL too");
    }
    if let Some(password) = &address.properties.password {
        warn_if_written(password, spec, checker);
        let name = checker.hide(PASSWORD, &Secret::new(password));
        connection.secrets.entry(PASSWORD.to_owned()).or_insert(name);
    }
    (connection.dialect, connection.read_only) = (Some(address.dialect), address.properties.read_only);
    let (scheme, make): (_, fn(Server) -> Place) = match address.dialect {
        Dialect::Postgres => ("postgresql", Place::Postgres),
        Dialect::MySql => ("mysql", Place::MySql),
        Dialect::Sqlite => {
            connection.shown = format!("sqlite:{}", address.database);
            connection.place = Some(file(&Text::new(&address.database, span), checker)?);
            return Ok(connection);
        }
    };
    let server = server(address, patience, span, &mut connection.secrets, checker)?;
    let hosts = server
        .socket
        .clone()
        .unwrap_or_else(|| server.hosts.iter().map(ToString::to_string).collect::<Vec<_>>().join(","));
    connection.shown = format!("{scheme}://{hosts}/{}", server.database);
    connection.place = Some(make(server));
    Ok(connection)
}

fn reported<T>(result: Result<T, Mistake>, span: Span, checker: &mut Checker<'_>) -> Checked<T> {
    result.or_else(|mistake| checker.report.fail(Code::BadConnection, span, mistake.message, mistake.help))
}

fn warn_if_written(password: &str, spec: &SqlConnection, checker: &mut Checker<'_>) {
    let mut texts = spec.properties.0.iter().map(|(_, value)| value).chain([&spec.url]);
    let spells_it = |text: &&Text| match text.contains("{{") {
        true => text.contains(&format!(":{password}@")) || text.contains(&format!("password={password}")),
        false => ***text == *password || Address::parse(text).is_ok_and(|it| it.properties.password.is_some()),
    };
    if let Some(text) = texts.find(spells_it) {
        let help = "write `password: \"{{env.NAME}}\"` under `connection`, and give the value in the environment";
        checker.report.warn(Code::WrittenSecret, text.span, "a secret is written into the file", help);
    }
}

fn file(location: &Text, checker: &mut Checker<'_>) -> Checked<Place> {
    if **location == *IN_MEMORY {
        return Ok(Place::Sqlite(IN_MEMORY.into()));
    }
    let path = checker.locate(location)?;
    // A link is followed now, since it is this place that the fence has allowed.
    Ok(Place::Sqlite(checker.options().files.real_path(&path).unwrap_or(path)))
}

fn server(
    address: Address,
    patience: Duration,
    span: Span,
    secrets: &mut BTreeMap<String, SecretName>,
    checker: &mut Checker<'_>,
) -> Checked<Server> {
    let Address { hosts, database, properties, .. } = address;
    let mut tls_mode = properties.tls_mode();
    if let Some(socket) = &properties.socket {
        // A socket is a file, and so is fenced as one. Nothing on it is encrypted.
        checker.locate(&Text::new(socket, span))?;
        tls_mode = Some(TlsMode::Disable);
    }
    for host in hosts.iter().filter(|_| properties.socket.is_none()) {
        let url = Url::parse(&format!("sql://{host}")).map_err(|_| Mistake::new("a host is no host name", "mend it"));
        let url = reported(url, span, checker)?;
        checker.check_host(&url, span)?;
        if tls_mode.is_none() && !is_loopback(&host.name) {
            let message =
                format!("the connection to `{}` may be unencrypted, and its certificate is not checked", host.name);
            let help = "add the property `sslmode=verify-full`, or `sslmode=prefer` if you trust the network";
            checker.report.warn(Code::UnverifiedTls, span, message, help);
        }
    }
    if properties.certificate.is_some() != properties.key.is_some() {
        return reported(Err(Mistake::new("`sslcert` and `sslkey` go together", "name both")), span, checker);
    }
    let has_certificate = |pem: &str| !tls::certificates(pem).is_empty();
    let root_certificates = pem(&properties.root_certificate, "certificate", has_certificate, span, checker)?;
    let certificate = pem(&properties.certificate, "certificate", has_certificate, span, checker)?;
    let key = pem(&properties.key, "unencrypted key", |pem| tls::private_key(pem).is_some(), span, checker)?;
    secrets.extend(key.map(|key| (KEY.to_owned(), checker.hide(KEY, &Secret::new(key)))));
    Ok(Server {
        time_for_each_host: patience / hosts.len().max(1) as u32,
        hosts,
        socket: properties.socket,
        database,
        user: properties.user,
        tls_mode: tls_mode.unwrap_or(TlsMode::Prefer),
        root_certificates,
        certificate,
        options: properties.options,
        application_name: properties.application_name,
        time_zone: properties.time_zone,
        wants_primary: properties.wants_primary,
        demands_channel_binding: properties.demands_channel_binding,
    })
}

/// It is read only to be used, since the machine that validates a file seldom has its keys.
fn pem(
    location: &Option<String>,
    wanted: &str,
    is_fit: fn(&str) -> bool,
    span: Span,
    checker: &mut Checker<'_>,
) -> Checked<Option<String>> {
    let Some(location) = location.as_ref().filter(|_| checker.options().purpose == Purpose::Run) else {
        return Ok(None);
    };
    match checker.read(&Text::new(location, span))? {
        text if is_fit(&text) => Ok(Some(text)),
        _ => {
            let mistake =
                Mistake::new(format!("{location} holds no {wanted} in PEM form"), "convert it with `openssl`");
            reported(Err(mistake), span, checker)
        }
    }
}
