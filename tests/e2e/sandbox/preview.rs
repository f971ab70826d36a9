//! Preview addresses. `packages.rs` has a real browser use one.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use reqwest::Method;
use serde_json::json;

use crate::sandbox_service::{Sandbox, Service};
use crate::support::{Folder, assert_contains, client};

/// Answers a request with its line and one header. After a switch of protocols it echoes one line.
const SERVER: &str = r#"
import http.server, socket, threading
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    def do_GET(self):
        if self.headers["Upgrade"]:
            self.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
            self.wfile.write(self.rfile.readline().upper())
            return
        body = f"{self.path} {self.headers['X-API-Key']}".encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
threading.Thread(target=http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Handler).serve_forever).start()"#;

fn host(sandbox: &Sandbox, port: u16) -> String {
    format!("{port}-{}.{}", sandbox.member("sandboxID"), sandbox.member("domain"))
}

#[test]
fn a_preview_leads_to_its_own_server_and_nowhere_else() {
    let service = Service::ready(&[]);
    let (sandbox, other) = (service.create(), service.create());
    sandbox.printed("python", SERVER);
    let get = |host: &str, path: &str| {
        let request = service.api(Method::GET, path).header("host", host);
        let reply = request.header("e2b-sandbox-id", other.member("sandboxID")).send().unwrap();
        (reply.status().as_u16(), reply.text().unwrap())
    };
    // The key here stands for one of the previewed application's own.
    let key = &service.settings["E2B_API_KEY"];
    assert_eq!(get(&host(&sandbox, 8000), "/v2/sandboxes"), (200, format!("/v2/sandboxes {key}")));
    assert_eq!(get(&format!("8000-{}.{}", sandbox.member("sandboxID"), other.member("domain")), "/").0, 404);
    for port in [0, 49980, 49983, 49999] {
        assert_eq!(get(&host(&sandbox, port), "/health").0, 403, "{port}");
    }
    let (status, page) = get(&host(&sandbox, 8001), "/");
    assert_eq!(status, 502);
    assert_contains(&page, "Nothing answers on port 8001");
}

#[test]
fn a_preview_carries_a_switch_of_protocols() {
    let service = Service::ready(&[]);
    let sandbox = service.create();
    sandbox.printed("python", SERVER);
    let mut socket = TcpStream::connect(service.url().strip_prefix("http://").unwrap()).unwrap();
    let host = host(&sandbox, 8000);
    write!(socket, "GET / HTTP/1.1\r\nHost: {host}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n").unwrap();
    let mut lines = BufReader::new(socket.try_clone().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "HTTP/1.1 101 Switching Protocols");
    lines.find(String::is_empty).unwrap();
    writeln!(socket, "ping").unwrap();
    assert_eq!(lines.next().unwrap(), "PING");
}

#[test]
fn a_previewed_page_cannot_use_the_servers_other_listeners() {
    let server = Folder::with(&[]).serve(&["builtin:code-interpreter-execute"], &[8080, 9090, 8081]);
    let page = format!("8000-i1.0a1b.localhost:{}", server.port(8080));
    for header in [("origin", format!("http://{page}")), ("host", page)] {
        let request = client().post(server.url(8080, "/v1/execute")).json(&json!({"code": "1"}));
        assert_eq!(request.header(header.0, header.1).send().unwrap().status(), 403);
    }
}
