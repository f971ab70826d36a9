//! Certificates on both sides, HTTP/2 and SOCKS, against nginx and Node.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use super::*;

/// What openssl makes with the commands that people copy: `server` signs itself, and `client` has no extensions.
fn keys() -> Folder {
    let keys = Folder::with(&[]);
    let new = "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for line in [
        format!("{new} -x509 -subj /CN=localhost -keyout server.key -out server.pem"),
        format!("{new} -x509 -subj /CN=clients -keyout ca.key -out ca.pem"),
        format!("{new} -subj /CN=harbour -keyout client.key -out client.csr"),
        "x509 -req -in client.csr -CA ca.pem -CAkey ca.key -CAcreateserial -out client.pem".to_owned(),
        "pkey -in client.key -aes256 -passout pass:words -out locked.key".to_owned(),
    ] {
        openssl(&keys, &line);
    }
    keys
}

fn openssl(keys: &Folder, line: &str) {
    let mut openssl = Command::new("openssl");
    openssl.args(line.split(' ')).current_dir(keys.root());
    Run::of(openssl).exits(0);
}

/// One port for each of `sites`, in which `PORT0`, `PORT1` and so on stand for them. Each tells what it saw.
fn nginx(keys: &Folder, sites: &[&str]) -> (Server, Vec<u16>) {
    let ports = free_ports(sites.len());
    let seen =
        r#"return 200 '{"client": "$ssl_client_s_dn", "http": "$server_protocol", "key": "$http_authorization"}';"#;
    let site =
        |(site, port): (&&str, &u16)| format!("server {{ listen 127.0.0.1:{port} {site}; location / {{ {seen} }} }}");
    let sites: String = sites.iter().zip(&ports).map(site).collect();
    let sites =
        ports.iter().enumerate().fold(sites, |text, (at, port)| text.replace(&format!("PORT{at}"), &port.to_string()));
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let tls = "ssl_certificate server.pem; ssl_certificate_key server.key; ssl_client_certificate ca.pem;";
    let http = format!("access_log off; default_type application/json; {} {tls} {sites}", folders.concat());
    keys.write("nginx.conf", format!("daemon off; master_process off; pid pid; events {{}} http {{ {http} }}"));
    let mut nginx =
        Command::new(if std::path::Path::new("/usr/sbin/nginx").exists() { "/usr/sbin/nginx" } else { "nginx" });
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(keys.root());
    let server = Server::spawn(nginx);
    wait_until("nginx listens", || ports.iter().all(|port| TcpStream::connect(("127.0.0.1", *port)).is_ok()));
    (server, ports)
}

fn read(keys: &Folder, url: &str, settings: Value) -> Run {
    keys.write("api.yaml", capability(url, settings, Value::Null).to_string());
    keys.run(&["call", "api.yaml", "read", "--ca-file", "server.pem"])
}

fn certificate(key_file: &str) -> Value {
    json!({"clientCertificate": {"certificateFile": "client.pem", "keyFile": key_file}})
}

#[test]
fn nginx_takes_our_certificate_and_refuses_a_call_without_it() {
    let keys = keys();
    let onward = "ssl; ssl_verify_client on; return 307 https://localhost:PORT2/";
    let (_nginx, ports) = nginx(&keys, &["ssl; ssl_verify_client on", onward, "ssl; ssl_verify_client optional"]);
    let url = |site: usize| format!("https://localhost:{}", ports[site]);
    assert_eq!(read(&keys, &url(0), certificate("client.key")).exits(0).json()["client"], "CN=harbour");
    read(&keys, &url(0), json!({})).exits(1).says("No required SSL certificate");
    assert_eq!(read(&keys, &url(1), certificate("client.key")).exits(0).json()["client"], "", "another origin");

    let (pem, key) = (keys.read("client.pem"), keys.read("client.key"));
    keys.write("both.pem", format!("\u{feff}{key}{pem}").replace('\n', "\r\n"));
    let keys = keys.env("PEM", &pem).env("KEY", &key);
    for written in [json!({"certificateFile": "both.pem"}), json!({"certificate": "{{env.PEM}}", "key": "{{env.KEY}}"})]
    {
        assert_eq!(read(&keys, &url(0), json!({"clientCertificate": written})).exits(0).json()["client"], "CN=harbour");
    }
    for (key_file, cause) in [
        ("ca.key", "belongs to another certificate"),
        ("locked.key", "passphrase"),
        ("ca.pem", "no PEM private key"),
        ("absent.key", "cannot read"),
    ] {
        let run = read(&keys, &url(0), certificate(key_file)).exits(1).says(cause);
        assert!(!run.stderr.contains("BEGIN"), "{}", run.stderr);
        keys.run(&["call", "api.yaml", "read", "--dry-run"]).exits(0);
    }
}

#[test]
fn an_upstream_does_not_borrow_the_connection_of_one_with_a_certificate() {
    let keys = keys();
    let (_nginx, ports) = nginx(&keys, &["ssl http2; ssl_verify_client optional"]);
    let url = format!("https://localhost:{}", ports[0]);
    let mut file = capability(&url, certificate("client.key"), Value::Null);
    let bare = capability(&url, json!({"namespace": "bare"}), Value::Null)["capability"]["consumes"][0].clone();
    file["capability"]["consumes"].as_array_mut().unwrap().push(bare);
    file["capability"]["exposes"][0]["tools"][1]["call"] = "bare.write".into();
    keys.write("api.yaml", file.to_string());
    let mut mcp = keys.stdio(&["api.yaml", "--ca-file", "server.pem"]);
    for _ in 0..2 {
        assert_contains(&text(&mcp.call("read", json!({}))), r#""client":"CN=harbour""#);
        assert_contains(&text(&mcp.call("write", json!({}))), r#""client":"""#);
    }
}

#[test]
fn a_servers_own_certificate_is_trusted_for_its_name_and_its_time() {
    let keys = keys();
    let call = |host: &str, trusted: &str| {
        let (_nginx, ports) = nginx(&keys, &["ssl"]);
        keys.write(
            "api.yaml",
            capability(&format!("https://{host}:{}", ports[0]), json!({"retry": false}), Value::Null).to_string(),
        );
        keys.run(&["call", "api.yaml", "read", "--ca-file", trusted])
    };
    call("localhost", "server.pem").exits(0);
    call("localhost", "ca.pem").exits(1).says("--ca-file");
    call("127.0.0.1", "server.pem").exits(1).says("not valid for name");
    openssl(&keys, "req -x509 -key server.key -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 -out server.pem");
    call("127.0.0.1", "server.pem").exits(0);
    call("localhost", "server.pem").exits(1).says("not valid for name");
    // This one is valid for the second in which it is made.
    openssl(&keys, "x509 -in server.pem -signkey server.key -days 0 -out server.pem");
    wait_until("the certificate has expired", || call("127.0.0.1", "server.pem").stderr.contains("expired"));
}

#[test]
fn a_redirect_to_https_on_the_same_host_keeps_the_credential() {
    let keys = keys().env("TOKEN", "harbour-token");
    let [up, down] = ["; return 308 https://localhost:PORT0/", "ssl; return 308 http://localhost:PORT3/"];
    let (_nginx, ports) = nginx(&keys, &["ssl", up, down, ""]);
    let key_seen = |url: String| {
        read(&keys, &url, json!({"authentication": {"type": "bearer", "token": "{{env.TOKEN}}"}})).exits(0).json()["key"].clone()
    };
    assert_eq!(key_seen(format!("http://localhost:{}", ports[1])), "Bearer harbour-token");
    let only_plain = format!("--allow-host=localhost:{}", ports[1]);
    keys.run(&["call", "api.yaml", "read", &only_plain]).exits(1).says("`--allow-host` does not allow");
    assert_eq!(key_seen(format!("http://127.0.0.1:{}", ports[1])), "");
    assert_eq!(key_seen(format!("https://localhost:{}", ports[2])), "");
}

#[test]
fn http2_is_agreed_on_demanded_or_declined() {
    let keys = keys();
    let only_http2 = "const read = require('node:fs').readFileSync;
        const server = require('node:http2').createSecureServer({key: read('server.key'), cert: read('server.pem')},
            (request, response) => response.end(JSON.stringify({http: `HTTP/${request.httpVersion}`})));
        server.listen(0, '127.0.0.1', () => console.log(`${server.address().port}`));";
    let mut node = Command::new("node");
    node.args(["-e", only_http2]).current_dir(keys.root()).stdout(Stdio::piped());
    let mut node = Server::spawn(node);
    let port = BufReader::new(node.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (_nginx, ports) = nginx(&keys, &["ssl http2", "http2"]);
    let either = format!("https://localhost:{}", ports[0]);
    for (url, settings, version) in [
        (&format!("https://localhost:{port}"), json!({}), "HTTP/2.0"),
        (&format!("http://127.0.0.1:{}", ports[1]), json!({"http2": true}), "HTTP/2.0"),
        (&either, json!({"http2": false}), "HTTP/1.1"),
        (&either, json!({"headers": {"Host": "inner.test"}}), "HTTP/1.1"),
    ] {
        assert_eq!(read(&keys, url, settings).exits(0).json()["http"], version, "{url}");
    }
}

#[test]
fn writes_go_on_when_an_http2_server_retires_its_connections() {
    let keys = keys();
    let (_nginx, ports) = nginx(&keys, &["ssl http2; keepalive_requests 10"]);
    let url = format!("https://localhost:{}", ports[0]);
    keys.write("api.yaml", capability(&url, json!({}), Value::Null).to_string());
    let server = keys.serve(&["api.yaml", "--ca-file", "server.pem"], &[9090, 8080]);
    let write = || {
        let mut mcp = server.mcp(9090);
        (0..30).for_each(|_| assert_contains(&text(&mcp.call("write", json!({}))), "HTTP/2.0"));
    };
    std::thread::scope(|scope| (0..6).for_each(|_| _ = scope.spawn(write)));
}

#[test]
fn all_proxy_may_name_a_socks_proxy() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("socks5h://{}", proxy.local_addr().unwrap());
    // It agrees to connect, and then answers in the upstream's place with the host that it was asked for.
    std::thread::spawn(move || {
        let (mut client, mut heard) = (proxy.accept().unwrap().0, [0; 1024]);
        let mut answer = |reply: &[u8]| {
            let length = client.read(&mut heard).unwrap();
            client.write_all(reply).unwrap();
            heard[..length].to_vec()
        };
        answer(&[5, 0]);
        let asked = answer(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
        let host = str::from_utf8(&asked[5..asked.len() - 2]).unwrap();
        answer(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{host}", host.len()).as_bytes());
    });
    let folder = folder(&capability("http://api.invalid", json!({}), Value::Null));
    let mut call = folder.command(&["call", "api.yaml", "read"]);
    for name in ["HTTP_PROXY", "http_proxy", "all_proxy", "NO_PROXY", "no_proxy"] {
        call.env_remove(name);
    }
    call.env("ALL_PROXY", address);
    assert_eq!(Run::of(call).exits(0).stdout, "api.invalid");
}
