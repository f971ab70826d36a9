use super::*;
use crate::support::{Mcp, wait_until};

const GET_BOAT: &str = "GET /boats/1 HTTP/1.1\r\nhost: localhost\r\n\r\n";

fn raw_call(accept: &str, params: Value) -> String {
    let body = message(1, "tools/call", params).to_string();
    format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\naccept: {accept}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

#[test]
fn a_taken_port_says_what_to_do() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let moved = format!("--port=8080={}", taken.local_addr().unwrap().port());
    let upstream = registry();
    let run = folder(&upstream.url).run(&["serve", "harbour.yaml", "--port=9090=0", "--port=8081=0", &moved]);
    run.exits(1).says("already in use").says("--port 8080=0");
}

#[test]
fn hanging_up_cancels_the_upstream_request() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let server = serve(&folder, &[]);
    for (port, request) in [
        (REST, GET_BOAT.to_owned()),
        (REST, "GET /survey HTTP/1.1\r\nhost: localhost\r\naccept: text/event-stream\r\n\r\n".to_owned()),
        (MCP, raw_call("application/json", json!({"name": "list-boats"}))),
        (MCP, raw_call("text/event-stream", json!({"name": "survey", "_meta": {"progressToken": 1}}))),
    ] {
        let caller = send_raw(&server, port, &request);
        let held = upstream.next_call();
        drop(caller);
        held.assert_dropped();
    }
}

#[test]
fn a_stop_lets_calls_finish_and_ends_streams() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let mut server = serve(&folder, &["--grace-period", "1h"]);
    let _listening =
        modern(&server, "subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})).send().unwrap();
    let _idle = send_raw(&server, SKILLS, "");
    let callers =
        [send_raw(&server, REST, GET_BOAT), send_raw(&server, MCP, &raw_call("*/*", json!({"name": "list-boats"})))];
    let held = [upstream.next_call(), upstream.next_call()];
    server.signal("TERM");
    wait_until("the port closes", || TcpStream::connect(("127.0.0.1", server.port(REST))).is_err());
    held.into_iter().for_each(HeldCall::answer);
    for mut caller in callers {
        assert_contains(&read_until(&mut caller, "Tern"), "connection: close");
    }
    assert_eq!(server.wait(), Some(0));
}

#[test]
fn a_call_that_outlasts_the_grace_period_gets_a_refusal() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let mut server = serve(&folder, &["--grace-period", "100ms"]);
    let mut caller = send_raw(&server, REST, GET_BOAT);
    let _held = upstream.next_call();
    assert_eq!(server.stop(), Some(0));
    assert_contains(&read_until(&mut caller, "stopped before"), " 503 ");
}

#[test]
fn a_reload_drops_no_call_and_tells_every_kind_of_client() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let server = serve(&folder, &[]);
    let (mut mcp, mut stdio) = (server.mcp(MCP), folder.stdio(&["harbour.yaml"]));
    let stream = client().get(server.url(MCP, "/mcp")).header("accept", "text/event-stream");
    let mut older =
        mcp.headers.iter().fold(stream, |request, (name, value)| request.header(name, value)).send().unwrap();
    let mut newer =
        modern(&server, "subscriptions/listen", json!({"notifications": {"toolsListChanged": true}})).send().unwrap();
    read_until(&mut newer, "acknowledged");
    let mut caller = send_raw(&server, REST, GET_BOAT);
    let held = upstream.next_call();

    folder.write("harbour.yaml", capability(&upstream.url).replace("list-boats", "all-boats"));
    server.signal("HUP");
    stdio.server.signal("HUP");
    read_until(&mut older, "notifications/tools/list_changed");
    read_until(&mut newer, "notifications/tools/list_changed");
    assert_eq!(stdio.receive()["method"], "notifications/tools/list_changed");
    assert!(mcp.tool_names().contains(&"all-boats".to_owned()));
    assert_eq!(stdio.tool_names(), mcp.tool_names());
    held.answer();
    read_until(&mut caller, "Tern");
}
