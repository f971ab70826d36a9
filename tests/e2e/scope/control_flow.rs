//! Control flow as it runs: what goes on at once, limits, and what a failure says. `tests/cases/control` has the rest.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{desk, joined, step};
use crate::support::{Folder, Mcp, Reply, Run, Upstream, assert_contains, repository, run, wait_until};

fn operations() -> Value {
    let id = json!([{"name": "id", "in": "query"}]);
    json!([{"name": "look", "inputParameters": id}, {"name": "drop", "method": "DELETE", "inputParameters": id}])
}

fn tool(base_uri: &str, steps: Value) -> Folder {
    let inputs = json!([{"name": "ids", "type": "array", "required": false}]);
    desk(base_uri, operations(), json!({"inputParameters": inputs, "steps": steps}), json!({}))
}

fn each(operation: &str, more: Value) -> Value {
    let body = json!({"call": format!("desk.{operation}")});
    joined(json!({"type": "forEach", "name": "each", "items": "ids", "as": "id", "do": body}), more)
}

fn poll(more: Value) -> Value {
    joined(json!({"type": "repeat", "name": "job", "do": {"call": "desk.look"}, "until": "job.done"}), more)
}

fn call(folder: &Folder, count: usize, flags: &[&str]) -> Run {
    let ids = format!("ids={}", json!(Vec::from_iter(0..count)));
    folder.run(&[&["call", "desk.yaml", "t", &ids], flags].concat())
}

#[test]
fn the_manuals_tasks_are_those_whose_cases_pass() {
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    let (page, file) = (read("docs/control-flow.md"), read("docs/examples/tasks.yaml").replace("\n        ", "\n"));
    let shown: Vec<&str> = page.split("```yaml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let shown: Vec<&str> = shown.into_iter().filter(|block| block.starts_with("- name:")).collect();
    assert_eq!(shown.len(), 5);
    shown.into_iter().for_each(|tool| assert_contains(&file, tool));
    // Each stands alone, and they share a port.
    for example in ["bucket.yaml", "graphql", "tasks.yaml", "team.yaml"] {
        run(&["validate", "--deny", "warnings", &format!("docs/examples/{example}")]).exits(0);
    }
    run(&["test", "docs/examples"]).exits(0);
}

#[test]
fn items_run_together_and_keep_their_order() {
    let answered = Arc::new(AtomicUsize::new(0));
    let upstream = Upstream::start(move |request| {
        if request.target.ends_with("id=0") {
            wait_until("the other items are answered", || answered.load(Ordering::SeqCst) == 4);
        }
        answered.fetch_add(1, Ordering::SeqCst);
        Reply::json(json!(request.target))
    });
    let folder = tool(&upstream.url, json!([each("look", json!({"concurrency": 2}))]));
    let expected: Value = (0..5).map(|id| format!("/look?id={id}")).collect();
    assert_eq!(call(&folder, 5, &[]).exits(0).json(), expected);
}

#[test]
fn after_a_failure_no_item_begins_and_those_under_way_finish() {
    let upstream = Upstream::json(json!({}));
    // The first item fails before any reply can come, while the one that began beside it is still to write.
    let body = json!({"type": "sequence", "steps": [
        {"type": "fail", "name": "no", "message": "Not this one.", "onlyIf": "id == 1"},
        step("gone", "drop"),
    ]});
    let folder = tool(&upstream.url, json!([each("drop", json!({"concurrency": 2, "do": body}))]));
    call(&folder, 9, &[])
        .exits(1)
        .says("step `each[1]/no`: Not this one.")
        .says("`each[0]/gone` wrote with `desk.drop`");
    assert_eq!(upstream.requests().len(), 1);
}

#[test]
fn an_error_says_how_far_a_long_loop_got() {
    let upstream =
        Upstream::start(|it| Reply::json(json!({})).status(if it.target.ends_with("id=30") { 409 } else { 200 }));
    let run = call(&tool(&upstream.url, json!([each("drop", json!({}))])), 40, &[]).exits(1);
    run.says("step `each[30]`: the upstream answered 409").says("22 more writes").says("`each[29]` wrote");
}

#[test]
fn one_call_makes_only_so_many_requests() {
    let upstream = Upstream::json(json!({}));
    let folder = tool(&upstream.url, json!([each("drop", json!({}))]));
    call(&folder, 1001, &[]).exits(1).says("more than 1000 upstream requests").says("--max-upstream-requests");
    assert_eq!(upstream.requests().len(), 0, "a loop that cannot finish does not begin");
    call(&folder, 3, &["--max-upstream-requests", "3"]).exits(0);

    let accepts_all = json!({"call": "desk.look", "successCriteria": ["true"]});
    let folder = tool(&upstream.url, json!([poll(json!({"do": accepts_all, "every": "1ms"}))]));
    call(&folder, 0, &["--max-upstream-requests", "4"]).exits(1).says("step `job[4]`: this call needs more than 4");
    assert_eq!(upstream.requests().len(), 3 + 4);
}

#[test]
fn redirects_count_as_requests() {
    let upstream = Upstream::start(|_| Reply::json(json!({})).status(302).header("location", "/again"));
    let folder = tool(&upstream.url, json!([step("seen", "look")]));
    folder.run(&["call", "desk.yaml", "t", "--max-upstream-requests", "2"]).exits(1).says("more than 2 upstream");
    assert_eq!(upstream.requests().len(), 2);
}

#[test]
fn an_upstream_that_is_down_is_an_outcome_and_a_dry_run_is_not() {
    let port = crate::support::free_ports(1)[0];
    let first = joined(step("first", "drop"), json!({"successCriteria": ["outcome.first == 'unreachable'"]}));
    let steps = json!([first, {"type": "script", "name": "word", "source": "result = 'down'"}, step("last", "look")]);
    let folder = tool(&format!("http://127.0.0.1:{port}"), steps);
    call(&folder, 0, &[]).exits(1).says("step `last`");
    let shown = call(&folder, 0, &["--dry-run"]).exits(0).stdout;
    assert!(shown.starts_with("DELETE ") && !shown.contains("GET "), "{shown}");
}

#[test]
fn a_write_at_any_depth_counts_against_read_only() {
    let choice = |operation| json!({"type": "choice", "if": "true", "then": step("inner", operation)});
    for (operation, served) in [("look", vec!["fine", "t"]), ("drop", vec!["fine"])] {
        let folder = tool("http://127.0.0.1:9", json!([each("look", json!({"do": choice(operation)}))]));
        assert_eq!(folder.stdio(&["desk.yaml", "--read-only"]).tool_names(), served);
    }
}

#[test]
fn each_item_and_poll_reports_progress() {
    let polls = AtomicUsize::new(0);
    let upstream = Upstream::start(move |_| Reply::json(json!({"done": polls.fetch_add(1, Ordering::SeqCst) == 3})));
    let folder = tool(&upstream.url, json!([each("look", json!({})), poll(json!({"every": "1ms"}))]));
    let mut mcp = folder.stdio(&["desk.yaml"]);
    let params = json!({"name": "t", "arguments": {"ids": [1, 2]}, "_meta": {"progressToken": 1}});
    mcp.send(&json!({"jsonrpc": "2.0", "id": 99, "method": "tools/call", "params": params}));
    let notes = std::iter::repeat_with(|| mcp.receive()).take_while(|message| message["id"] != 99);
    let said: String = notes.map(|note| note["params"]["message"].as_str().unwrap().to_owned()).collect();
    for part in ["step `each`: item 1 of 2", "step `each`: item 2 of 2", "step `job`: poll 1", "step `job`: poll 2"] {
        assert_contains(&said, part);
    }
}

#[test]
fn waits_take_no_time_in_a_test_and_still_count() {
    let polling = json!({"steps": [poll(json!({"every": "1h", "timeout": "150m"}))]});
    for (more, polls, error) in [
        (json!({}), 3, "`job.done` did not hold within the `timeout` of 2h 30m, in 3 polls"),
        (json!({"deadline": "90m"}), 2, "passed its `deadline` of 1h 30m"),
    ] {
        let folder = desk("http://127.0.0.1:9", operations(), joined(polling.clone(), more), json!({}));
        let upstream = vec![json!({"request": {"path": "/look"}, "reply": {"json": {"done": false}}}); polls];
        let cases = json!({"cases": [{"name": "gives up", "tool": "t", "upstream": upstream, "error": error}]});
        folder.write("desk.test.yaml", cases.to_string());
        folder.run(&["test", "desk.yaml"]).exits(0);
    }
}

#[test]
fn a_condition_has_a_budget() {
    let end = json!({"type": "end", "name": "stop", "onlyIf": "ids.all(a, ids.all(b, a + b >= 0))"});
    let folder = tool("http://127.0.0.1:9", json!([end]));
    let control = "  exposes:\n  - {type: control, port: 9091, management: {guards: {evaluationLimit: 500}}}\n";
    folder.write("desk.yaml", folder.read("desk.yaml").replace("  exposes:\n", control));
    call(&folder, 20, &[]).exits(0);
    call(&folder, 30, &[]).exits(1).says("more than 500 turns");
}

#[test]
fn a_condition_on_claims_fails_without_a_token() {
    let end = json!({"type": "end", "name": "stop", "onlyIf": "auth.claims.role != 'admin'"});
    call(&tool("http://127.0.0.1:9", json!([end, step("gone", "drop")])), 0, &[]).exits(1).says("no OAuth token");
}

#[test]
fn steps_nested_as_deep_as_a_file_may_still_run() {
    let upstream = Upstream::json(json!(1));
    let nested = |levels: usize, innermost: Value| {
        (1..levels).fold(innermost, |body, _| json!({"type": "forEach", "name": "n", "items": "[1]", "do": body}))
    };
    let file = |levels: usize| {
        let innermost = joined(step("seen", "look"), json!({"onlyIf": "1 + ".repeat(21) + "1 > 0"}));
        let function = json!({"name": "f", "description": "x", "steps": [nested(levels - 10, innermost)]});
        let more = json!({"aggregates": [{"namespace": "own", "label": "x", "functions": [function]}]});
        desk(&upstream.url, operations(), json!({"steps": [nested(10, json!({"call": "own.f"}))]}), more)
    };
    let result = file(20).serve(&["desk.yaml"], &[9090]).mcp(9090).call("t", json!({}));
    assert_eq!(crate::support::text(&result).trim_matches(['[', ']']), "1");
    file(21).run(&["validate", "desk.yaml"]).exits(1).says("more than 20 levels");
}

#[test]
fn a_trace_has_each_item_within_its_loop() {
    let (upstream, collector) = (Upstream::json(json!({})), Upstream::json(json!({})));
    let folder = tool(&upstream.url, json!([each("look", json!({"concurrency": 2}))]))
        .env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url)
        .env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
        .env("OTEL_BSP_SCHEDULE_DELAY", "600000");
    let control = "  exposes:\n  - {type: control, port: 9091}\n";
    folder.write("desk.yaml", folder.read("desk.yaml").replace("  exposes:\n", control));
    let mut server = folder.serve(&["desk.yaml"], &[9090, 9091]);
    server.mcp(9090).call("t", json!({"ids": [1, 2]}));
    assert_eq!(server.stop(), Some(0));
    let export = collector.last().json();
    let spans = export["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
    let parents_of = |name: &str| -> Vec<&Value> {
        let parent = |span: &Value| spans.iter().find(|it| it["spanId"] == span["parentSpanId"]).unwrap();
        spans.iter().filter(|span| span["name"] == name).map(|span| &parent(span)["name"]).collect()
    };
    assert_eq!(parents_of("step.call"), ["step.forEach"; 2]);
    assert_eq!(parents_of("http.client.GET"), ["step.call"; 2]);
}
