use super::*;
use crate::support::{Mcp, text, wait_until};

#[test]
fn a_large_or_deep_body_is_refused() {
    let (server, upstream, _folder) = harbour(&["--max-request-size", "1KiB", "--max-json-depth", "8"]);
    for (port, path) in [(REST, "/boats"), (MCP, "/mcp")] {
        let post = |body: String| client().post(server.url(port, path)).body(body).send().unwrap();
        assert_problem(post(json!({"a": "x".repeat(1024)}).to_string()), 413, "--max-request-size");
        assert_problem(post("[".repeat(9) + &"]".repeat(9)), 400, "--max-json-depth");
        let chunked = format!("POST {path} HTTP/1.1\r\nhost: localhost\r\ntransfer-encoding: chunked\r\n\r\n800\r\n");
        read_until(&mut send_raw(&server, port, &(chunked + &"x".repeat(0x800))), "--max-request-size");
    }
    assert!(upstream.requests().is_empty());
    let brackets = json!({"a": "\"[[[[[[[[[["});
    assert_eq!(client().post(server.url(REST, "/boats")).json(&brackets).send().unwrap().status(), 201);
}

#[test]
fn slow_and_idle_connections_are_closed() {
    let (server, _upstream, _folder) = harbour(&["--idle-timeout", "3s"]);
    let silent = send_raw(&server, REST, "");
    let half_head = send_raw(&server, REST, "GET /boats/1 HTTP/1.1\r\nho");
    let idle = send_raw(&server, REST, "GET /boats/1 HTTP/1.1\r\nhost: localhost\r\n\r\n");
    let half_body = send_raw(&server, REST, "POST /boats HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{");
    for (mut stream, said) in [(silent, ""), (half_head, ""), (idle, "Tern"), (half_body, "--idle-timeout")] {
        let mut all = String::new();
        stream.read_to_string(&mut all).expect("the connection stayed open");
        assert_contains(&all, said);
    }
}

#[test]
fn a_caller_who_stops_reading_loses_the_connection() {
    let upstream = Upstream::start(|_| Reply::new("image/png", vec![0; 9 << 20]));
    let folder = folder(&upstream.url);
    let server = serve(&folder, &["--idle-timeout", "3s", "--max-connections", "1"]);
    let request = "GET /boats/1 HTTP/1.1\r\nhost: localhost\r\n\r\n";
    let mut readers = Vec::new();
    wait_until("a reply starts", || {
        readers.push(send_raw(&server, REST, &request.repeat(8)));
        read_until(readers.last_mut().unwrap(), "\r\n").contains(" 200 ")
    });
    wait_until("its place is free", || get(&server, REST, "/berths").status() == 404);
}

#[test]
fn sessions_connections_and_calls_are_capped() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let server = serve(&folder, &["--max-sessions", "1", "--max-calls", "1", "--max-connections", "8"]);
    let mut mcp = server.mcp(MCP);
    let greeting =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "b", "version": "1"}});
    assert_problem(mcp.post(&message(1, "initialize", greeting)), 503, "--max-sessions");

    let mut first = send_raw(&server, REST, "GET /boats/1 HTTP/1.1\r\nhost: localhost\r\n\r\n");
    let held = upstream.next_call();
    assert_problem(get(&server, REST, "/boats/2"), 503, "--max-calls");
    assert_contains(&text(&mcp.call("list-boats", json!({}))), "--max-calls");
    held.answer();
    read_until(&mut first, "Tern");

    let open: Vec<_> = (0..8).map(|_| send_raw(&server, SKILLS, "")).collect();
    assert_problem(get(&server, SKILLS, "/skills"), 503, "--max-connections");
    drop(open);
    wait_until("a place is free", || get(&server, SKILLS, "/skills").status() == 200);
}

#[test]
fn a_size_counts_in_the_unit_that_it_names() {
    for (size, bytes) in [("1kb", 1000), ("1K", 1024), ("1.5 KiB", 1536), ("700", 700)] {
        let (server, _upstream, _folder) = harbour(&["--max-request-size", size]);
        let reply = client().post(server.url(REST, "/boats")).body("x".repeat(2000)).send().unwrap();
        assert_problem(reply, 413, &format!("over {bytes} bytes"));
    }
}
