//! The audit log, approval, `trust` and the ordinary log, through one archive with two callers.

mod approval;
#[cfg(all(feature = "graphql", feature = "mcp-upstreams", feature = "sql", target_os = "linux"))]
mod connectors;
mod failures;
mod lines;
mod logs;
mod trust;

use reqwest::Method;
use reqwest::blocking::Response;
use serde_json::{Value, json};

use super::questions::Modern;
use super::{MCP, REST};
use crate::support::{Folder, HttpMcp, Reply, Server, Upstream, client};

const ARCHIVE: &str = include_str!("archive.yaml");
const KEY: &str = "archive-key-5521";
const AUDITED: [&str; 2] = ["--audit-log", "audit.log"];

struct Archive {
    upstream: Upstream,
    folder: Folder,
}

impl Archive {
    fn new() -> Archive {
        let upstream = Upstream::start(|request| match request.path() {
            "/records/locked" => Reply::json(json!({"reason": "locked"})).status(423),
            "/records/garbled" => Reply::new("application/json", "{private-reply"),
            "/records/long" => Reply::json(json!({"text": "x".repeat(5000)})),
            _ => Reply::json(json!({"title": "Deeds"})),
        });
        let folder = Folder::with(&[("archive.yaml", &ARCHIVE.replace("UPSTREAM", &upstream.url))]);
        Archive { upstream, folder: folder.env("ARCHIVE_KEY", KEY).env("ADA", &token("ada")).env("BO", &token("bo")) }
    }

    #[track_caller]
    fn edited(self, old: &str, new: &str) -> Archive {
        let text = self.folder.read("archive.yaml");
        assert!(text.contains(old), "{old}");
        self.folder.write("archive.yaml", text.replace(old, new));
        self
    }

    fn serve(&self, flags: &[&str]) -> Server {
        self.folder.serve(&[&["archive.yaml"], flags].concat(), &[MCP, REST])
    }

    fn audited(&self, flags: &[&str]) -> Server {
        self.serve(&[&AUDITED, flags].concat())
    }

    fn host(&self) -> &str {
        self.upstream.url.trim_start_matches("http://")
    }

    fn writes(&self) -> Vec<String> {
        let writes = self.upstream.requests().into_iter().filter(|request| request.method != "GET");
        writes.map(|request| format!("{} {}", request.method, request.path())).collect()
    }

    /// A reply follows its line unless the machine is very slow, and a hang-up has no reply.
    #[track_caller]
    fn lines_in(&self, file: &str, count: usize) -> Vec<Value> {
        let text = || std::fs::read_to_string(self.folder.path(file)).unwrap_or_default();
        crate::support::wait_until("the lines are written", || text().matches('\n').count() >= count);
        let lines: Vec<Value> = text().lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        assert_eq!(lines.len(), count, "{lines:#?}");
        lines
    }

    #[track_caller]
    fn lines(&self, count: usize) -> Vec<Value> {
        self.lines_in("audit.log", count)
    }
}

fn token(caller: &str) -> String {
    format!("token-of-{caller}-0193")
}

fn mcp(server: &Server, caller: &str) -> HttpMcp {
    HttpMcp::connect(&server.url(MCP, "/mcp"), &[("authorization", &format!("Bearer {}", token(caller)))])
}

/// A client that takes questions and tasks.
fn asked(server: &Server, caller: &str) -> Modern {
    let mut client = Modern::new(server);
    client.token = Some(token(caller));
    client
}

/// `line` is such as `GET /records/7`.
fn rest(server: &Server, caller: &str, line: &str) -> Response {
    let (method, path) = line.split_once(' ').unwrap();
    let request = client().request(Method::from_bytes(method.as_bytes()).unwrap(), server.url(REST, path));
    request.bearer_auth(token(caller)).send().unwrap()
}

/// Some members of each line, as in `ada read ok`.
fn summary(lines: &[Value], members: &str) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let words = |line: &Value| members.split(' ').map(|name| word(&line[name])).collect::<Vec<_>>().join(" ");
    lines.iter().map(words).collect()
}

fn writes_of(line: &Value, members: &str) -> Vec<String> {
    summary(line["writes"].as_array().unwrap(), members)
}
