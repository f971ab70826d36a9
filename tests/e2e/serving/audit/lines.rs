//! What the audit log holds.

use std::os::unix::fs::PermissionsExt;

use super::super::{Held, send_raw};
use super::*;
use crate::support::{Mcp, assert_contains};

#[test]
fn each_call_has_one_line_with_its_caller_and_its_writes() {
    let archive = Archive::new();
    let server = archive.audited(&[]);
    let (mut ada, mut bo) = (mcp(&server, "ada"), mcp(&server, "bo"));
    ada.call("read", json!({"id": "private-7"}));
    bo.call("refile", json!({"id": "locked"}));
    bo.call("read", json!({}));
    for line in ["PUT /records/7", "GET /raw/records", "PATCH /raw/records/7"] {
        assert_eq!(rest(&server, "ada", line).status(), 200);
    }

    let lines = archive.lines(6);
    let expected = [
        "1 ada mcp records read ok",
        "1 bo mcp records refile upstream_error",
        "1 bo mcp records read bad_arguments",
        "1 ada rest api put-record ok",
        "1 ada rest api raw ok",
        "1 ada rest api raw ok",
    ];
    assert_eq!(summary(&lines, "format caller via namespace operation outcome"), expected);
    let writes: Vec<_> = lines.iter().map(|line| writes_of(line, "method outcome status").join(", ")).collect();
    assert_eq!(writes, ["", "POST ok 200, PUT upstream_error 423", "", "PUT ok 200", "", "PATCH ok 200"]);
    assert_eq!(writes_of(&lines[3], "operation type host"), [format!("archive.replace http {}", archive.host())]);
    humantime::parse_rfc3339(lines[0]["time"].as_str().unwrap()).unwrap();
    assert!(!archive.folder.read("audit.log").contains("private-7"));
    assert_eq!(archive.folder.path("audit.log").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let id = format!("request_id={}", lines[1]["id"].as_str().unwrap());
    assert_contains(server.stderr().lines().find(|line| line.contains(&id)).unwrap(), r#"caller="bo""#);
}

#[test]
fn what_is_turned_away_before_a_call_has_a_line_too() {
    let archive = Archive::new();
    let server = archive.audited(&["--max-request-size", "1KiB"]);
    assert_eq!(rest(&server, "nobody", "DELETE /records/private-7").status(), 401);
    assert_eq!(client().post(server.url(MCP, "/mcp")).header("x-request-id", "theirs-1").send().unwrap().status(), 401);
    let put = || client().put(server.url(REST, "/records/7")).bearer_auth(token("bo"));
    assert_eq!(put().header("origin", "https://elsewhere.example").send().unwrap().status(), 403);
    assert_eq!(put().body("x".repeat(2000)).send().unwrap().status(), 413);
    assert_eq!(rest(&server, "bo", "GET /favicon.ico").status(), 404);
    assert_eq!(mcp(&server, "ada").call("shred", json!({"id": "7"}))["isError"], true);

    let lines = archive.lines(5);
    let expected = [
        "null delete-record refused 401 guard 127.0.0.1",
        "null null refused 401 guard 127.0.0.1",
        "null null refused 403 origin 127.0.0.1",
        "bo null refused 413 limit 127.0.0.1",
        "ada shred refused 400 null null",
    ];
    assert_eq!(summary(&lines, "caller operation outcome status refused_by peer"), expected);
    assert_eq!(lines[1]["id"], "theirs-1");
    let all = archive.folder.read("audit.log");
    assert!(!all.contains("private-7") && !all.contains("token-of"), "{all}");
    assert!(archive.upstream.requests().is_empty());
}

#[test]
fn arguments_are_kept_on_request_and_never_a_secret() {
    let archive = Archive::new();
    let server = archive.audited(&["--audit-arguments", "--tools", "search"]);
    let details = json!({"owners": [{"name": "Ann", "db_password": "private-1"}], "note": format!("key={KEY}")});
    let arguments = json!({"title": "Deeds\n{\"caller\":\"bo\"}", "pin": "private-2", "details": details});
    let mut ada = mcp(&server, "ada");
    ada.call("call-tool", json!({"name": "file", "arguments": arguments}));
    ada.call("call-tool", json!({"name": "file", "arguments": {"title": "é".repeat(500_000)}}));

    let lines = archive.lines(4);
    let details = json!({"owners": [{"name": "Ann", "db_password": "***"}], "note": "key=***"});
    assert_eq!(lines[0]["arguments"], json!({"title": arguments["title"], "pin": "***", "details": details}));
    assert_eq!(lines[1]["arguments"], json!({"name": "file"}));
    assert!(lines[2]["arguments"]["title"].as_str().unwrap().ends_with("éé…"));
    assert!(archive.folder.read("audit.log").len() < 20_000);
}

#[test]
fn a_nested_call_has_its_own_line_under_the_outer_id() {
    let archive = Archive::new();
    let server = archive.audited(&["--tools", "search"]);
    mcp(&server, "bo").call("call-tool", json!({"name": "replace", "arguments": {"id": "7"}}));
    let lines = archive.lines(2);
    assert_eq!(summary(&lines, "caller via operation outcome"), ["bo nested replace ok", "bo mcp call-tool ok"]);
    assert_eq!(lines[0]["id"], lines[1]["id"]);
    assert_eq!([writes_of(&lines[0], "method"), writes_of(&lines[1], "method")], [vec!["PUT"], vec![]]);
}

#[test]
fn a_write_that_is_cut_short_is_recorded_as_unknown() {
    for ending in ["hang-up", "second signal"] {
        let (archive, held) = (Archive::new(), Held::start());
        let mut server = archive.audited(&["--base-uri", &held.url, "--grace-period", "10m"]);
        let head =
            format!("PUT /records/7 HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n\r\n", token("bo"));
        let (connection, _call) = (send_raw(&server, REST, &head), held.next_call());
        if ending == "hang-up" {
            drop(connection);
        } else {
            server.signal("INT");
            assert_eq!(server.stop(), Some(0));
        }
        let lines = archive.lines(1);
        assert_eq!(summary(&lines, "caller operation outcome"), ["bo put-record cancelled"], "{ending}");
        assert_eq!(writes_of(&lines[0], "method outcome"), ["PUT unknown"]);
    }
}

#[test]
fn a_line_written_ahead_outlasts_a_kill() {
    let (archive, held) = (Archive::new(), Held::start());
    let mut server = archive.audited(&["--base-uri", &held.url, "--audit-ahead"]);
    let head = format!("PUT /records/7 HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n\r\n", token("bo"));
    let (_connection, _call) = (send_raw(&server, REST, &head), held.next_call());
    server.signal("KILL");
    server.wait();
    let lines = archive.lines(1);
    assert_eq!(summary(&lines, "caller operation outcome"), ["bo put-record sending"]);
    assert_eq!(writes_of(&lines[0], "operation method"), ["archive.replace PUT"]);
}

#[test]
fn a_redirected_write_names_each_host() {
    let archive = Archive::new();
    let location = format!("{}/records/7", archive.upstream.url);
    let moved = Upstream::start(move |_| Reply::json(json!({})).status(307).header("location", &location));
    let server = archive.audited(&["--base-uri", &moved.url]);
    assert_eq!(rest(&server, "ada", "PUT /records/7").status(), 200);
    let write = &archive.lines(1)[0]["writes"][0];
    assert_eq!(write["host"], moved.url.trim_start_matches("http://"));
    assert_eq!(write["redirected_to"], json!([archive.host()]));
}

#[test]
fn the_call_command_appends_too() {
    let archive = Archive::new();
    archive.folder.write("audit.log", "{\"format\":1,\"torn");
    archive.folder.run(&[&["call", "archive.yaml", "replace", "id=7"], &AUDITED[..]].concat()).exits(0);
    let text = archive.folder.read("audit.log");
    let line: Value = serde_json::from_str(text.lines().nth(1).unwrap()).unwrap();
    assert_eq!(summary(&[line], "caller via operation outcome"), ["null command replace ok"]);
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn code_is_audited_call_by_call_and_cannot_pass_round_an_approval() {
    let archive = Archive::new();
    let server = archive.audited(&["--tools", "code", "--sandbox", "local"]);
    let run = asked(&server, "bo").call("run-code", json!({"code": "tools.replace(id='7')\ntools.shred(id='7')"}));
    assert_contains(&run.to_string(), "`shred` needs a person's approval");
    assert_eq!(archive.writes(), ["PUT /records/7"]);
    let lines = archive.lines(3);
    let expected = ["bo nested replace ok", "bo nested shred refused", "bo mcp run-code failed"];
    assert_eq!(summary(&lines, "caller via operation outcome"), expected);
    assert!(lines.iter().all(|line| line["id"] == lines[0]["id"]));
}

#[test]
fn a_forward_keeps_where_it_went_and_an_unreadable_message_has_a_line() {
    let archive = Archive::new();
    let server = archive.audited(&["--audit-arguments"]);
    assert_eq!(rest(&server, "ada", "DELETE /raw/records/7?force=1&token=private").status(), 200);
    assert_eq!(client().post(server.url(MCP, "/mcp")).bearer_auth(token("bo")).body("{").send().unwrap().status(), 400);
    let lines = archive.lines(2);
    assert_eq!(lines[0]["arguments"], json!({"path": "records/7", "query": {"force": "1", "token": "***"}}));
    assert_eq!(summary(&lines[1..], "caller outcome refused_by"), ["bo refused format"]);
}

#[test]
fn a_write_whose_reply_finds_no_room_is_not_called_refused() {
    let (archive, vast) = (Archive::new(), Upstream::json(json!("x".repeat(1 << 20))));
    let server = archive.audited(&["--base-uri", &vast.url, "--max-memory=512KiB"]);
    assert_eq!(rest(&server, "ada", "PUT /records/7").status(), 507);
    let lines = archive.lines(1);
    assert_eq!(lines[0]["cause"], "`--max-memory` is reached");
    assert_eq!(writes_of(&lines[0], "method outcome"), ["PUT unknown"]);
}

#[test]
fn the_tasks_of_a_removed_caller_end_at_a_reload_and_at_a_restart() {
    for signal in ["HUP", "KILL"] {
        let (archive, held) = (Archive::new().edited("clear-out, confirm: true", "clear-out"), Held::start());
        let flags = ["--base-uri", &held.url, "--task-store=tasks.db"];
        let mut server = archive.audited(&flags);
        assert_eq!(asked(&server, "bo").call("clear-out", json!({"id": "7"}))["resultType"], "task");
        let call = held.next_call();
        let archive = archive.edited(r#", { name: bo, token: "{{BO}}" }"#, "");
        server.signal(signal);
        call.assert_dropped();
        if signal == "KILL" {
            server.wait();
            server = archive.audited(&flags);
        }
        let outcome = if signal == "KILL" { "bo clear-out refused" } else { "bo clear-out cancelled" };
        assert_eq!(summary(&archive.lines(1), "caller operation outcome"), [outcome]);
        assert_eq!(server.stop(), Some(0));
        assert!(held.connections.try_recv().is_err());
    }
}
