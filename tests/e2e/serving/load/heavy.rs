use super::*;

/// It has 10^10 ways through the reply of [`endless`], and finds nothing on any.
const ENDLESS: &str = "$..*..*..*..*..*..*..*..*..*..none";

/// The server has one async worker, which a mapping in the wrong place would keep for ever.
fn endless() -> (Upstream, Folder) {
    let upstream = Upstream::start(|request| {
        let pad = "x".repeat(if request.path() == "/large" { 100_000 } else { 0 });
        Reply::new("application/json", format!(r#"{{"deep":{}{},"pad":"{pad}"}}"#, "[".repeat(60), "]".repeat(60)))
    });
    let steps = json!([{"type": "call", "name": "a", "call": "up.large"}]);
    let tools = json!({
        "mapped": mapped("large", ENDLESS),
        "stepped": {"steps": steps, "mappings": [{"targetName": "x", "value": ENDLESS.replace('$', "$.a")}]},
        "small": {"call": "up.small"},
        "hello": hello(),
    });
    let folder = depot(&upstream.url, json!({"large": {}, "small": {}}), tools).env("TOKIO_WORKER_THREADS", "1");
    (upstream, folder)
}

fn assert_responsive(server: &Server) {
    for _ in 0..10 {
        assert_eq!(get(server, CONTROL, "/health/live").status(), 200);
        assert_eq!(server.mcp(MCP).exchange("ping", json!({}))["result"], json!({}));
        assert_eq!(post(server, "hello").status(), 200);
    }
}

#[test]
fn a_long_mapping_holds_up_nothing_and_stops_when_its_caller_hangs_up() {
    let (_upstream, folder) = endless();
    let server = open(&folder, &[]);
    for tool in ["mapped", "stepped"] {
        let caller = begin(&server, tool);
        wait_until("the reply has come", || held(&server) > 0);
        assert_responsive(&server);
        assert!(held(&server) > 0, "the mapping has ended by itself");
        drop(caller);
        assert_all_given_back(&server);
    }
}

#[test]
fn a_long_mapping_does_not_hold_up_the_exit() {
    let (_upstream, folder) = endless();
    let mut server = open(&folder, &["--grace-period", "100ms"]);
    let mut caller = begin(&server, "mapped");
    wait_until("the reply has come", || held(&server) > 0);
    assert_eq!(server.stop(), Some(0));
    read_until(&mut caller, "the server stopped before the call finished");
}

#[test]
fn a_callers_own_path_holds_up_nothing_however_small_the_reply() {
    let (upstream, folder) = endless();
    let server = open(&folder, &["--tools", "search"]);
    let arguments = json!({"name": "small", "select": ENDLESS});
    let call = message(1, "tools/call", json!({"name": "call-tool", "arguments": arguments})).to_string();
    let head = format!("POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n", call.len());
    let _caller = send_raw(&server, MCP, &(head + &call));
    wait_until("the upstream was asked", || !upstream.requests().is_empty());
    assert_responsive(&server);
}

/// Compiling this pattern for each name would take many times longer than any test waits.
#[test]
fn a_pattern_is_compiled_once() {
    let upstream = Upstream::json(json!({"items": ships(5000)}));
    let pattern = r"ship 77|\w{60}";
    let condition = format!("a.items.filter(it, it.name.matches(r'^({pattern})$')).size() == 1 && matches('a', 'a')");
    let steps = json!([
        {"type": "call", "name": "a", "call": "up.ships"},
        {"type": "call", "name": "b", "call": "up.ships", "onlyIf": condition},
    ]);
    let tools = json!({
        "jayway": mapped("ships", &format!("$.items[?(@.name =~ /{pattern}/)].id")),
        "standard": mapped("ships", r"$.items[?search(@.name, 'p 77$|\\w{60}')].id"),
        "condition": {"steps": steps, "mappings": [{"targetName": "id", "value": "$.b.items[77].id"}]},
    });
    let folder = depot(&upstream.url, json!({"ships": {}}), tools);
    let server = open(&folder, &[]);
    for (tool, found) in [("jayway", json!([77])), ("standard", json!([77])), ("condition", json!({"id": 77}))] {
        assert_eq!(post(&server, tool).json::<Value>().unwrap(), found);
    }
}
