//! What a failure at run time says: its step, its line and the writes before it.

use std::sync::{Mutex, mpsc};

use serde_json::json;

use super::{desk, line_of, step};
use crate::support::{Mcp, Reply, Upstream, assert_contains, client, text};

#[test]
fn a_failure_names_its_step_its_line_and_the_writes_before_it() {
    let upstream = Upstream::start(|request| match request.path() {
        "/pay" => Reply::json(json!("no funds")).status(402),
        _ => Reply::json(json!({})),
    });
    let operations = json!([{"name": "look"}, {"name": "add", "method": "POST"}, {"name": "pay", "method": "POST"}]);
    let tool = json!({"steps": [step("seen", "look"), step("order", "add"), step("paid", "pay")]});
    let folder = desk(&upstream.url, operations, tool, json!({}));
    let server = folder.serve(&["desk.yaml", "--expose=rest=8080"], &[9090, 8080]);
    let line = line_of(&folder, "name: paid") - 1;
    let place = format!("at desk.yaml:{line}, after step `order` wrote with `desk.add`");

    let message = text(&server.mcp(9090).call("t", json!({})));
    assert_eq!(message, format!("step `paid`: the upstream answered 402 Payment Required: \"no funds\" ({place})"));
    server.wait_for_log(&format!("step=paid at=desk.yaml:{line}"));

    let reply = client().post(server.url(8080, "/tools/t")).json(&json!({})).send().unwrap();
    assert_eq!(reply.headers()["naftiko-notice"], format!("step `paid` failed {place}"));
    assert_eq!((reply.status().as_u16(), reply.text().unwrap().as_str()), (402, "\"no funds\""));
}

#[test]
fn a_write_is_reported_over_rest_whatever_letters_its_step_has() {
    let upstream = Upstream::start(|it| Reply::json(json!({})).status(if it.path() == "/add" { 200 } else { 404 }));
    let operations = json!([{"name": "look"}, {"name": "add", "method": "POST"}]);
    let tool = json!({"steps": [step("créé", "add"), step("seen", "look")]});
    let folder = desk(&upstream.url, operations, tool, json!({}));
    let server = folder.serve(&["desk.yaml", "--expose=rest=8080"], &[9090, 8080]);
    let reply = client().post(server.url(8080, "/tools/t")).json(&json!({})).send().unwrap();
    assert_contains(reply.headers()["naftiko-notice"].to_str().unwrap(), "step `cr%C3%A9%C3%A9` wrote with `desk.add`");
}

#[test]
fn a_reply_that_will_not_parse_is_the_upstreams_fault() {
    let upstream = Upstream::start(|_| Reply::new("application/json", "{broken"));
    let folder =
        desk(&upstream.url, json!([{"name": "add", "method": "POST"}]), json!({"call": "desk.add"}), json!({}));
    let server = folder.serve(&["desk.yaml", "--expose=rest=8080"], &[9090, 8080]);
    let reply = client().post(server.url(8080, "/tools/t")).json(&json!({})).send().unwrap();
    assert_eq!(reply.status(), 502);
    let place = format!("(at desk.yaml:{}, after `desk.add` wrote)", line_of(&folder, "call: desk.add"));
    assert_contains(&reply.text().unwrap(), &place);
    server.wait_for_log("outcome=bad_reply");
}

#[test]
fn a_deadline_ends_the_step_that_is_running_and_starts_no_other() {
    // The reply to `slow` is held back until the test ends.
    let (_release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let upstream = Upstream::start(move |request| {
        if request.path() == "/slow" {
            held.lock().unwrap().recv().ok();
        }
        Reply::json(json!({}))
    });
    let operations = json!([{"name": "slow", "method": "POST"}, {"name": "add", "method": "POST"}]);
    let steps = json!([step("wait", "slow"), step("order", "add")]);
    let function = json!({"name": "f", "description": "Waits.", "deadline": "200ms", "steps": steps});
    let aggregates = json!({"aggregates": [{"namespace": "shared", "label": "Shared", "functions": [function]}]});
    for tool in [json!({"deadline": "200ms", "steps": steps}), json!({"deadline": "1h", "ref": "shared.f"})] {
        let folder = desk(&upstream.url, operations.clone(), tool, aggregates.clone());
        let server = folder.serve(&["desk.yaml", "--expose=rest=8080"], &[9090, 8080]);
        let reply = client().post(server.url(8080, "/tools/t")).json(&json!({})).send().unwrap();
        assert_eq!(reply.status(), 504);
        let text = reply.text().unwrap();
        assert_contains(&text, "step `wait`: the call passed its `deadline` of 200ms (at desk.yaml:");
        assert_contains(&text, "after step `wait` may have written with `desk.slow`");
    }
    assert!(upstream.requests().iter().all(|request| request.path() == "/slow"));
}

#[test]
fn a_retry_that_would_outlast_the_deadline_gives_the_upstreams_answer() {
    let upstream = Upstream::start(|_| Reply::json(json!("busy")).status(503).header("retry-after", "20"));
    let folder =
        desk(&upstream.url, json!([{"name": "look"}]), json!({"call": "desk.look", "deadline": "15s"}), json!({}));
    folder.run(&["call", "desk.yaml", "t"]).exits(1).says("answered 503");
    assert_eq!(upstream.requests().len(), 1);
}

#[test]
fn a_result_that_cannot_keep_its_schema_names_the_member() {
    let upstream = Upstream::json(json!({"rows": [{"size": 1}, {"size": "n/a"}]}));
    let item = json!({"type": "object", "properties": {"size": {"type": "number", "mapping": "$.size"}}});
    let outputs =
        json!([{"type": "object", "properties": {"rows": {"type": "array", "mapping": "$.rows", "items": item}}}]);
    let folder = desk(
        &upstream.url,
        json!([{"name": "look"}]),
        json!({"call": "desk.look", "outputParameters": outputs}),
        json!({}),
    );
    let complaint = "`rows[1].size` in the result must be of type number, and \"n/a\" came";

    let result = folder.stdio(&["desk.yaml"]).call("t", json!({}));
    assert_eq!((&result["isError"], result.get("structuredContent")), (&json!(true), None));
    assert_contains(&text(&result), complaint);
    assert_eq!(folder.run(&["call", "desk.yaml", "t"]).exits(0).says(complaint).json()["rows"][1]["size"], "n/a");

    let exchange = json!({"request": {"path": "/look"}, "reply": {"json": {"rows": [{"size": 1}, {"size": "n/a"}]}}});
    folder.write(
        "desk.test.yaml",
        json!({"cases": [{"name": "sizes", "tool": "t", "upstream": [exchange]}]}).to_string(),
    );
    folder.run(&["test", "desk.yaml"]).exits(1).says(complaint);
}

#[test]
fn a_case_may_expect_a_member_as_it_was_sent_or_as_it_is_declared() {
    let outputs = json!([{"type": "object", "properties": {"boss": {"type": "string", "mapping": "$.manager"}}}]);
    let tool = json!({"call": "desk.look", "outputParameters": outputs});
    let folder = desk("http://127.0.0.1:9", json!([{"name": "look"}]), tool, json!({}));
    for (boss, status) in [(json!(9), 0), (json!("9"), 0), (json!(8), 1)] {
        let exchange = json!({"request": {"path": "/look"}, "reply": {"json": {"manager": 9}}});
        let case = json!({"name": "boss", "tool": "t", "upstream": [exchange], "result": {"boss": boss}});
        folder.write("desk.test.yaml", json!({"cases": [case]}).to_string());
        folder.run(&["test", "desk.yaml"]).exits(status);
    }
}

#[test]
fn a_case_goes_through_retries_and_tokens_without_waiting_or_naming_a_line() {
    let upstream = Upstream::start(|request| match request.path() {
        "/token" => Reply::json(json!({"access_token": "issued-token-1"})),
        _ => Reply::json(json!("issued-token-1 is busy")).status(503),
    });
    let folder = desk(&upstream.url, json!([{"name": "look"}]), json!({"call": "desk.look"}), json!({}));
    let token_url = format!("{}/token", upstream.url);
    let oauth =
        format!("authentication: {{type: oauth2, tokenUrl: '{token_url}', clientId: a, clientSecret: '{{{{KEY}}}}'}}");
    folder.write("desk.yaml", folder.read("desk.yaml").replace("description: A help desk.", &oauth));
    folder.run(&["call", "desk.yaml", "t", "--record"]).exits(1);
    let (case, sent) = (folder.read("desk.test.yaml"), upstream.requests().len());
    assert_eq!((sent, case.matches("path: /look").count()), (4, 1), "{case}");
    assert!(!case.contains("issued-token-1") && !case.contains("desk.yaml:"), "{case}");

    // Twelve minutes of backoff pass at once, and lines may move.
    let patient = "timeout: 1h\n    retry: {max: 2, backoff: 4m}\n    namespace: desk";
    folder.write("desk.yaml", folder.read("desk.yaml").replace("namespace: desk", patient));
    folder.run(&["test", "desk.yaml"]).exits(0).says("1 passed");
    assert_eq!(upstream.requests().len(), sent);
}

#[test]
fn attachments_follow_a_tool_that_is_reached_through_call_tool() {
    let upstream = Upstream::json(json!({"id": 7}));
    let tool = json!({"call": "desk.look", "inputParameters": [{"name": "id", "type": "string"}], "attach": ["desk://notes/{{id}}"]});
    let folder = desk(&upstream.url, json!([{"name": "look"}]), tool, json!({}));
    let resource =
        "resources: [{name: note, uri: 'desk://notes/{id}', outputParameters: [{name: about, value: '{{id}}'}]}]";
    folder.write("desk.yaml", folder.read("desk.yaml").replace("port: 9090", &format!("port: 9090\n    {resource}")));
    let mut mcp = folder.stdio(&["desk.yaml", "--tools", "search"]);
    for select in [json!(null), json!("$.id")] {
        let result = mcp.call("call-tool", json!({"name": "t", "arguments": {"id": "7"}, "select": select}));
        assert_eq!(result["content"][1]["resource"]["text"], r#"{"about":"7"}"#, "{result}");
    }
}
