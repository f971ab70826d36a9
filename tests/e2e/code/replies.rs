//! What comes back from a run, however the sandbox behaves.

use serde_json::{Value, json};

use super::stand_in::{EXECUTION, KEY, StandIn, finished, frames, lines, refusal};
use super::{EXECUTE, RUN, Tools, WORKSPACE, printed};
use crate::support::{Mcp, Reply, assert_contains, client, text};

fn code() -> Value {
    json!({"code": "work()"})
}

fn stdout(text: &str) -> Value {
    json!({"type": "stdout", "text": text})
}

fn raised() -> Value {
    json!({"type": "error", "name": "ValueError", "value": "late", "traceback": "\u{1b}[31mValueError\u{1b}[0m: late"})
}

fn over_rest(e2b: &StandIn) -> (u16, Value) {
    let server = e2b.folder().serve(&[EXECUTE], &[9090, 8080, 8081]);
    let response = client().post(server.url(8080, "/v1/execute")).json(&code()).send().unwrap();
    (response.status().as_u16(), response.json().unwrap())
}

#[test]
fn an_exception_is_an_error_that_keeps_the_rest() {
    let e2b = StandIn::running(finished(&[stdout("\u{1b}[3"), stdout("2mgreen\r\n"), raised(), stdout("after")]));
    let result = e2b.folder().stdio(&[EXECUTE]).fails(RUN, code(), "ValueError");
    assert_eq!(result["error"], json!({"name": "ValueError", "value": "late", "traceback": "ValueError: late"}));
    assert_eq!(printed(&result, "stdout"), "green\r\nafter");
    let (status, body) = over_rest(&e2b);
    assert_eq!((status, &body["error"]["value"]), (200, &json!("late")));
    assert_eq!(e2b.folder().run(&["call", EXECUTE, RUN, "code=x"]).exits(1).json()["error"]["name"], "ValueError");
}

#[test]
fn a_flood_is_cut_and_the_exception_kept() {
    let flood = format!("first{}last", "x".repeat(22_000_000));
    let e2b = StandIn::running(finished(&[stdout(&flood), json!({"type": "stderr", "text": "note"}), raised()]));
    let result = e2b.folder().stdio(&[EXECUTE]).fails(RUN, code(), "bytes cut");
    assert!((60_000..=65_536).contains(&result.to_string().len()), "{}", result.to_string().len());
    let shown = printed(&result, "stdout");
    assert!(shown.starts_with("firstxxx") && shown.ends_with("xxxlast"));
    assert_eq!([&result["error"]["value"], &result["truncated"]], [&json!("late"), &json!(true)]);
    assert_eq!(printed(&result, "stderr"), "note");
}

#[test]
fn every_shape_of_result_keeps_to_the_size() {
    let many = |event: fn(usize) -> Value| (0..3000).map(event).collect::<Vec<_>>();
    let table = json!({"type": "result", "text": "a table", "html": "<td>".repeat(9000), "data": {"a": vec![1; 9000]}});
    let error = json!({"type": "error", "name": "E", "value": "\"".repeat(9000), "traceback": "\n".repeat(9000)});
    for (events, kept) in [
        (many(|n| stdout(&format!("{n}\n"))), "2999"),
        (many(|n| json!({"type": "result", "text": format!("item {n}")})), "item 2999"),
        (many(|n| json!({"type": "result", "text": format!("{} {n}", "é".repeat(400))})), "é 2999"),
        (vec![table], r#""text":"a table""#),
        (vec![json!({"type": "result", "html": format!("{}</p>", "<p>".repeat(9000))})], "</p>"),
        (vec![error], r#""name":"E""#),
    ] {
        let e2b = StandIn::running(finished(&events));
        let shown = text(&e2b.folder().stdio(&[EXECUTE, "--result-size=4KiB"]).call(RUN, code()));
        assert!(shown.len() <= 4096, "{} bytes: {shown}", shown.len());
        assert_contains(&shown, kept);
        assert_contains(&shown, r#""truncated":true"#);
    }
}

#[test]
fn an_image_is_sent_once_with_or_without_chart_data() {
    let e2b =
        StandIn::running(finished(&[json!({"type": "result", "text": "<Figure>", "png": "iVBORw0K\n", "chart": {}})]));
    let result = e2b.folder().stdio(&[EXECUTE]).call(RUN, code());
    assert_eq!(result["content"][1], json!({"type": "image", "data": "iVBORw0K", "mimeType": "image/png"}));
    assert_eq!(result.to_string().matches("iVBORw0K").count(), 1);
    assert_eq!(result["structuredContent"]["results"][0]["text"], "<Figure>");
    assert_eq!(over_rest(&e2b).1["results"][0]["png"], "iVBORw0K");
}

#[test]
fn a_stream_without_its_end_is_an_error_and_is_not_repeated() {
    let e2b = StandIn::running(lines(&[stdout("so far")]));
    let result = e2b.folder().stdio(&[EXECUTE]).fails(RUN, code(), "ExecutionCutShort");
    assert_eq!((printed(&result, "stdout"), &result["sandboxID"]), ("so far".into(), &json!("s1")));
    assert_eq!(e2b.count(EXECUTION), 1);
}

#[test]
fn a_closed_port_points_at_the_template() {
    let e2b = StandIn::running(Reply::json(json!({"code": 502, "message": "port closed", "port": 49999})).status(502));
    e2b.folder().stdio(&[EXECUTE]).fails(RUN, code(), "template");
}

#[test]
fn a_gateways_502_is_not_taken_for_an_expiry() {
    let e2b = StandIn::running(Reply::new("text/plain", "upstream reset").status(502));
    e2b.folder().stdio(&[EXECUTE]).fails(RUN, code(), "(HTTP 502): upstream reset");
    assert_eq!(e2b.count(EXECUTION), 1);
}

#[test]
fn a_bad_key_says_what_to_do_and_is_not_shown() {
    let e2b = StandIn::with(|_| Some(refusal(401, &format!("unknown key {KEY}"))));
    let run = e2b.folder().run(&["call", EXECUTE, RUN, "code=1"]).exits(1).says("E2B_API_KEY").says("--sandbox local");
    assert!(!format!("{run:?}").contains(KEY));
}

#[test]
fn a_variable_that_e2b_would_garble_is_refused_by_name() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, WORKSPACE]);
    mcp.fails(RUN, json!({"code": "1", "envs": {"MOTTO": "it's"}}), "MOTTO");
    mcp.fails("e2b-create-sandbox", json!({"envs": {"MOTTO": "a\nb"}}), "MOTTO");
    mcp.fails(RUN, json!({"code": "%%bash\nls", "envs": {"MOTTO": "plain"}}), "MOTTO");
    mcp.fails(RUN, json!({"code": "1", "envs": {"A'B": "c"}}), "A'B");
    assert!(e2b.seen().is_empty());
    mcp.ok(RUN, json!({"code": "1", "envs": {"A": "b c", "N": 7}}));
    assert_eq!(e2b.0.last().json()["env_vars"], json!({"A": "b c", "N": "7"}));
}

#[test]
fn a_character_split_between_frames_is_whole() {
    // The two bytes of `é`. An exit code of 0 is left out, as Protobuf's JSON does.
    let events = [
        json!({"start": {"pid": 5}}),
        json!({"data": {"stdout": "ww=="}}),
        json!({"data": {"stdout": "qQ=="}}),
        json!({"end": {"exited": true}}),
    ];
    let reply = frames(&events);
    let e2b = StandIn::with(move |request| (request.path() == "/process.Process/Start").then(|| reply.clone()));
    let result = e2b.folder().stdio(&[WORKSPACE]).ok("e2b-run-command", json!({"command": "greet"}));
    assert_eq!(result, json!({"sandboxID": "s1", "exitCode": 0, "stdout": "é", "stderr": "", "error": null}));
}

#[test]
fn a_print_too_large_to_read_is_a_cut() {
    let e2b = StandIn::running(finished(&[stdout(&"x".repeat(60_000_000)), stdout("after")]));
    let result = e2b.folder().stdio(&[EXECUTE]).ok(RUN, code());
    assert_eq!((&result["truncated"], printed(&result, "stdout")), (&json!(true), "after".into()));
}

#[test]
fn a_failed_bash_cell_has_a_name() {
    let e2b = StandIn::running(finished(&[json!({"type": "error", "name": "", "value": "3", "traceback": ""})]));
    e2b.folder().stdio(&[EXECUTE]).fails(RUN, code(), r#""name":"NonZeroExit","value":"3""#);
}

#[test]
fn whatever_a_sandbox_sends_keeps_to_the_size() {
    let e2b = StandIn::with(|request| match request.path() {
        "/contexts" => Some(Reply::json(json!(vec![json!({"id": "c", "language": "python", "cwd": "/"}); 900]))),
        "/files" if request.method == "POST" => Some(Reply::json(json!([{"name": "", "path": "p".repeat(90_000)}]))),
        "/files" => Some(Reply::new("text/html", "\u{1}é".repeat(90_000)).status(500)),
        _ => None,
    });
    let mut mcp = e2b.folder().stdio(&[WORKSPACE, "builtin:extras/contexts", "--result-size=1KiB"]);
    for (tool, arguments, kept) in [
        ("e2b-list-contexts", json!({"sandboxID": "theirs"}), r#""total":900"#),
        ("e2b-write-file", json!({"path": "p", "content": ""}), r#""truncated":true"#),
        ("e2b-read-file", json!({"sandboxID": "theirs", "path": "p"}), "HTTP 500"),
    ] {
        let shown = text(&mcp.call(tool, arguments));
        assert!(shown.len() <= 1024, "{tool}: {} bytes", shown.len());
        assert_contains(&shown, kept);
    }
}
