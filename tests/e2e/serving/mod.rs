//! The listeners and their adapters, through one capability that uses all of them.

mod arguments;
mod audit;
mod compact;
mod guards;
mod later_versions;
mod lifecycle;
mod limits;
mod load;
mod mcp;
mod portable;
mod questions;
mod rest;
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod runs;
mod skills;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{Folder, PATIENCE, Reply, Server, Upstream, assert_contains, client};

const MCP: u16 = 9090;
const REST: u16 = 8080;
const SKILLS: u16 = 8081;
const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\xff";

fn capability(upstream: &str) -> String {
    include_str!("harbour.yaml").replace("UPSTREAM", upstream)
}

fn folder(upstream: &str) -> Folder {
    let folder = Folder::with(&[
        ("harbour.yaml", &capability(upstream)),
        ("rules/speed.md", "Five knots.\n"),
        ("rules/.env", "HIDDEN=1\n"),
        ("private.txt", "Not for callers.\n"),
    ]);
    folder.write("rules/charts/north quay.png", PICTURE);
    std::os::unix::fs::symlink(folder.path("private.txt"), folder.path("rules/link.txt")).unwrap();
    folder
}

fn registry() -> Upstream {
    Upstream::start(|request| match (request.method.as_str(), request.path()) {
        ("GET", "/boats") => Reply::json(json!([{"name": "Tern"}, {"name": "Skua"}])),
        ("POST", "/boats") => Reply::new("application/json", request.body.clone()).status(201),
        (_, "/boats/sunk") => Reply::json(json!({"reason": "sunk"})).status(404),
        (_, "/boats/picture") => Reply::new("image/png", PICTURE),
        (_, "/echo") => Reply::new("application/json", request.body.clone()),
        _ => Reply::json(json!({"name": "Tern"})),
    })
}

fn serve(folder: &Folder, flags: &[&str]) -> Server {
    folder.serve(&[&["harbour.yaml"], flags].concat(), &[MCP, REST, SKILLS])
}

fn harbour(flags: &[&str]) -> (Server, Upstream, Folder) {
    let upstream = registry();
    let folder = folder(&upstream.url);
    (serve(&folder, flags), upstream, folder)
}

/// A second capability, with the names and schemas that clients and models trip over.
fn shipyard(upstream: &Upstream) -> Folder {
    Folder::with(&[("shipyard.yaml", &include_str!("shipyard.yaml").replace("UPSTREAM", &upstream.url))])
        .env("YARD_KEY", "yard-secret-7731")
}

fn get(server: &Server, port: u16, path: &str) -> Response {
    client().get(server.url(port, path)).send().unwrap()
}

#[track_caller]
fn assert_problem(response: Response, status: u16, detail: &str) {
    assert_eq!(response.status(), status);
    assert_eq!(response.headers()["content-type"], "application/problem+json");
    let problem: Value = response.json().unwrap();
    assert_eq!(problem["status"], status);
    assert_contains(problem["detail"].as_str().unwrap(), detail);
}

fn message(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

/// A request of the 2026-07-28 revision.
fn modern(server: &Server, method: &str, mut params: Value) -> RequestBuilder {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    let mut request = client().post(server.url(MCP, "/mcp")).header("accept", "application/json, text/event-stream");
    if let Some(name) = params["name"].as_str().or(params["uri"].as_str()) {
        request = request.header("mcp-name", name);
    }
    request.header("mcp-protocol-version", "2026-07-28").header("mcp-method", method).json(&message(1, method, params))
}

/// A connection on which the request goes out exactly as written.
fn send_raw(server: &Server, port: u16, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", server.port(port))).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

#[track_caller]
fn read_until(stream: &mut impl Read, part: &str) -> String {
    let (mut seen, mut buffer) = (String::new(), [0; 4096]);
    while !seen.contains(part) {
        let count = stream.read(&mut buffer).unwrap();
        assert!(count > 0, "the stream ended without `{part}`:\n{seen}");
        seen += &String::from_utf8_lossy(&buffer[..count]);
    }
    seen
}

/// An upstream whose connections the test answers, or leaves waiting, by hand.
struct Held {
    url: String,
    connections: Receiver<TcpStream>,
}

impl Held {
    fn start() -> Held {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (sender, connections)) = (format!("http://{}", listener.local_addr().unwrap()), channel());
        std::thread::spawn(move || listener.incoming().flatten().try_for_each(|stream| sender.send(stream)));
        Held { url, connections }
    }

    fn next_call(&self) -> HeldCall {
        let mut stream = self.connections.recv_timeout(PATIENCE).unwrap();
        // Shorter than a call's own timeout, which would close the connection too.
        stream.set_read_timeout(Some(PATIENCE / 3)).unwrap();
        read_until(&mut stream, "\r\n\r\n");
        HeldCall(stream)
    }
}

struct HeldCall(TcpStream);

impl HeldCall {
    fn answer(mut self) {
        let head = "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\ncontent-length: 15";
        write!(self.0, "{head}\r\n\r\n{{\"name\":\"Tern\"}}").unwrap();
    }

    #[track_caller]
    fn assert_dropped(mut self) {
        assert_eq!(self.0.read(&mut [0]).expect("the upstream request was not cancelled"), 0);
    }
}
