//! TLS, logins and sockets.

use super::*;

/// `encrypted` is a query for a column `tls`, which says whether its own connection is.
fn connects_as_asked(kind: Kind, encrypted: &str) {
    let mut database = Database::new(kind, "select 1");
    let procedures = format!("procedures: {{tls: {{statement: \"{encrypted}\"}}}}");
    let call = |url: &str, flags: &[&str]| {
        let run = folder(url, &procedures).run(&[&["call", "db.yaml", "tls", "--log-level", "trace"], flags].concat());
        assert!(!format!("{run:?}").contains("Tr1cky"), "{run:?}");
        run
    };
    let tls = |url: &str, flags: &[&str]| call(url, flags).exits(0).json()["rows"][0]["tls"] == "yes";
    let (by_address, ca, stranger) = (database.url(), database.path("ca.pem"), database.path("stranger.pem"));
    let by_name = by_address.replace("127.0.0.1", "localhost");

    assert!(tls(&by_address, &[]));
    assert!(!tls(&format!("{by_address}?sslmode=disable"), &[]));
    assert!(tls(&format!("{by_address}?sslmode=require"), &[]));
    assert!(tls(&format!("{by_name}?sslmode=verify-full&sslrootcert={ca}"), &[]));
    assert!(tls(&format!("{by_name}?sslMode=VERIFY_IDENTITY"), &["--ca-file", &ca]));
    assert!(tls(&format!("{by_address}?sslmode=verify-ca&sslrootcert={ca}"), &[]));
    call(&format!("{by_address}?sslmode=verify-full&sslrootcert={ca}"), &[]).exits(1).says("not valid for name");
    call(&format!("{by_name}?ssl=true"), &["--ca-file", &stranger])
        .exits(1)
        .says("name a private CA with `sslrootcert`");
    call(&format!("{by_name}?sslmode=require&sslrootcert={stranger}"), &["--ca-file", &ca])
        .exits(1)
        .says("UnknownIssuer");

    let as_holder = by_name.replace(&format!("clerk:{PASSWORD}"), "holder");
    let (certificate, key) = (database.path("holder.pem"), database.path("holder.key"));
    assert!(tls(&format!("{as_holder}?sslrootcert={ca}&sslcert={certificate}&sslkey={key}"), &[]));
    call(&format!("{as_holder}?sslrootcert={ca}"), &[]).exits(1).says("cannot connect");
    call(&format!("{as_holder}?sslcert={certificate}&sslkey={certificate}"), &[])
        .exits(1)
        .says("holds no unencrypted key");

    call(&by_address.replace(PASSWORD, "Tr1cky-but-wrong"), &[]).exits(1).says("cannot connect").says("clerk");
    assert!(tls(&by_address.replace(PASSWORD, "Tr1cky%40pass%2Fword"), &["--allow-host", "127.0.0.1"]));
    call(&by_name, &["--allow-host", "127.0.0.1"]).exits(1).says("the host `localhost` is not allowed");
    let away = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    assert!(tls(&by_address.replace("@127", &format!("@{away},127")), &[]));
    let by_socket = match kind {
        Kind::Postgres => format!("{by_address}?host={}", database.path("")),
        _ => format!("{by_address}?socket={}", database.path("socket")),
    };
    assert!(!tls(&by_socket, &[]));
    call(&by_socket, &["--allow-host", "127.0.0.1"]).exits(1).says("own folder");

    database.kill();
    database.has_tls = false;
    database.start();
    assert!(!tls(&by_address, &[]));
    call(&format!("{by_address}?sslmode=require"), &[]).exits(1).says("server does not support TLS");
}

#[test]
fn in_postgres() {
    let query = "select case when ssl then 'yes' end as tls from pg_stat_ssl where pid = pg_backend_pid()";
    connects_as_asked(Kind::Postgres, query);
}

#[test]
fn in_mariadb() {
    let table = "information_schema.session_status where variable_name = 'ssl_cipher'";
    connects_as_asked(Kind::MariaDb, &format!("select if(variable_value = '', 'no', 'yes') as tls from {table}"));
}
