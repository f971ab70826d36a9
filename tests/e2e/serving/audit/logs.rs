//! The ordinary log: causes, refusals, and a reader that falls behind.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use super::super::{read_until, send_raw};
use super::*;
use crate::support::{assert_contains, free_ports, repository, wait_until};

const CONTROL: u16 = 9199;

fn logged(server: &Server, message: &str) -> Vec<Value> {
    let lines = server.stderr().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>();
    lines.into_iter().filter(|line| line["message"] == message).collect()
}

fn metric(url: &str, series: &str) -> Option<u64> {
    let text = client().get(url).send().unwrap().text().unwrap();
    text.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
}

#[test]
fn each_failure_of_an_upstream_logs_its_cause() {
    let archive = Archive::new();
    let mut python = Command::new("python3");
    python.arg(repository("tests/clients/tls_upstream.py")).current_dir(archive.folder.root()).stdout(Stdio::piped());
    let mut tls = Server::spawn(python);
    let untrusted = BufReader::new(tls.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let closed = format!("http://127.0.0.1:{}", free_ports(1)[0]);
    for (url, id, outcome, cause) in [
        (&archive.upstream.url, "long", "bad_reply", "larger than `--max-reply-size`"),
        (&archive.upstream.url, "garbled", "bad_reply", "not valid JSON"),
        (&untrusted, "7", "unreachable", "invalid peer certificate"),
        (&closed, "7", "unreachable", "Connection refused"),
    ] {
        let server = archive.serve(&["--base-uri", url, "--max-reply-size", "1KiB", "--log-format", "json"]);
        assert_eq!(rest(&server, "ada", &format!("GET /records/{id}")).status(), 502);
        let line = &logged(&server, "call")[0];
        assert_eq!(line["outcome"], outcome);
        assert_contains(line["cause"].as_str().unwrap(), cause);
        assert!(!server.stderr().contains("private-reply"));
    }
}

#[test]
fn refusals_are_all_counted_and_logged_only_now_and_then() {
    let archive = Archive::new();
    let flags = ["archive.yaml", "--control-port", "9199", "--log-format", "json", "--max-connections", "8"];
    let server = archive.folder.serve(&flags, &[MCP, REST, CONTROL]);
    let count = |labels: &str| metric(&server.url(CONTROL, "/metrics"), &format!("naftiko_refused_total{{{labels}}}"));
    let mut stranger = send_raw(&server, REST, &"GET /records/7 HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(50));
    wait_until("all are counted", || count(r#"refused_by="guard",status="401""#) == Some(50));
    read_until(&mut stranger, "401");
    read_until(&mut send_raw(&server, REST, "GET / HTTP/1.1\r\nhost: elsewhere.example\r\n\r\n"), "403");
    assert_eq!(count(r#"refused_by="origin",status="403""#), Some(1));
    let _held: Vec<_> = (0..9).map(|_| TcpStream::connect(("127.0.0.1", server.port(MCP))).unwrap()).collect();
    wait_until("the limit is counted", || count(r#"refused_by="limit",status="503""#).is_some());
    server.wait_for_log("--max-connections raises that");

    let mut lines = summary(&logged(&server, "refused"), "refused_by status peer");
    assert!(lines.len() < 10, "{lines:?}");
    lines.dedup();
    assert_eq!(lines, ["guard 401 127.0.0.1", "origin 403 127.0.0.1", "limit 503 127.0.0.1"]);
}

#[test]
fn a_reader_that_has_stopped_holds_up_no_call_no_reload_and_no_exit() {
    // Long lines fill the pipe and the queue with few calls.
    let route =
        format!("- {{ name: {}, method: GET, outputParameters: [{{ name: a, value: b }}] }}", "n".repeat(20_000));
    let archive = Archive::new().edited("- { name: get-record, method: GET, call: archive.get }", &route);
    for reads_at_last in [false, true] {
        let ports = free_ports(3);
        let mut command = archive.folder.command(&["serve", "archive.yaml", "--control-port", "9199"]);
        command
            .args([MCP, REST, CONTROL].iter().zip(&ports).map(|(declared, free)| format!("--port={declared}={free}")));
        let (mut reader, writer) = std::io::pipe().unwrap();
        let mut server = Server::spawn_with_stderr(command, writer);
        read_until(&mut reader, "Serving");
        let (http, url) = (client(), |port: usize, path: &str| format!("http://127.0.0.1:{}{path}", ports[port]));
        let call = || assert_eq!(http.get(url(1, "/records/7")).bearer_auth(token("bo")).send().unwrap().status(), 200);
        (0..150).for_each(|_| call());
        let dropped = metric(&url(2, "/metrics"), r#"naftiko_log_lines_dropped_total{log="stderr"}"#).unwrap();
        if reads_at_last {
            let seen = read_until(&mut reader, &format!("its reader fell behind dropped={dropped}\n"));
            assert_eq!(seen.matches("outcome=ok").count() as u64 + dropped, 150);
        } else {
            server.signal("HUP");
            call();
        }
        assert_eq!(server.stop(), Some(0));
    }
}
