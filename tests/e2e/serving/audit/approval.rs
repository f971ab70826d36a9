//! `confirm` and `--confirm destructive`, on every way in.

use super::*;
use crate::support::{Mcp, assert_contains, text};

const SHREDDED: [&str; 1] = ["DELETE /records/7"];
const NOTHING: [&str; 0] = [];

fn answer(action: &str) -> Value {
    json!({"approval": {"action": action}})
}

#[track_caller]
fn question(asked: &Value) -> &str {
    asked["inputRequests"]["approval"]["params"]["message"].as_str().unwrap_or_else(|| panic!("{asked}"))
}

fn post_answer(url: &str, caller: &str, action: &str) -> Response {
    client().post(url).bearer_auth(token(caller)).json(&json!({"inputResponses": answer(action)})).send().unwrap()
}

#[test]
fn nothing_is_sent_until_the_very_call_is_approved() {
    let archive = Archive::new();
    let server = archive.audited(&[]);
    let (mut ada, arguments) = (asked(&server, "ada"), json!({"id": "7"}));
    let first = ada.call("shred", arguments.clone());
    assert_eq!(question(&first), "Shred record 7?\n\nid: \"7\"\ncopies: 1");
    let declined = ada.retry("shred", arguments.clone(), &first, answer("decline"));
    assert_contains(&text(&declined["result"]), "`shred` was not approved, so nothing was sent");

    let second = ada.call("shred", arguments.clone());
    let unasked = json!({"name": "shred", "arguments": arguments, "inputResponses": answer("accept")});
    for refused in [
        ada.retry("shred", arguments.clone(), &first, answer("accept")),
        ada.retry("shred", json!({"id": "8"}), &second, answer("accept")),
        asked(&server, "bo").retry("shred", arguments.clone(), &second, answer("accept")),
        ada.exchange("tools/call", unasked),
    ] {
        assert_eq!(refused["error"]["code"], -32602, "{refused}");
    }
    assert_eq!(archive.writes(), NOTHING);
    ada.retry("shred", arguments, &second, answer("accept"));
    assert_eq!(archive.writes(), SHREDDED);

    let expected = [
        "ada input_required null",
        "ada declined null",
        "ada input_required null",
        "ada refused null",
        "ada refused null",
        "bo refused null",
        "ada refused null",
        "ada ok true",
    ];
    assert_eq!(summary(&archive.lines(8), "caller outcome approved"), expected);
}

#[test]
fn an_argument_cannot_pass_for_a_part_of_the_question() {
    let archive = Archive::new();
    let server = archive.serve(&[]);
    let arguments = json!({"id": "7?\n\nid: \"1\"", "note": "a\u{202e}b", "copies": "2"});
    let expected =
        "Shred record 7?\\n\\nid: \"1\"?\n\nid: \n  | 7?\n  | \n  | id: \"1\"\nnote: \"a\\u{202e}b\"\ncopies: 2";
    assert_eq!(question(&asked(&server, "ada").call("shred", arguments)), expected);
    let long = asked(&server, "ada").call("shred", json!({"id": "7", "note": "x".repeat(20_000)}));
    assert_contains(question(&long), "xxx\n  (3618 more bytes are not shown)\ncopies: 1");
}

#[test]
fn call_tool_asks_and_a_client_that_cannot_be_asked_is_refused() {
    let archive = Archive::new();
    let server = archive.serve(&["--tools", "search"]);
    let arguments = json!({"name": "shred", "arguments": {"id": "7"}, "select": "$.title"});
    assert_contains(&text(&mcp(&server, "ada").call("call-tool", arguments.clone())), "needs a person's approval");
    let mut ada = asked(&server, "ada");
    let first = ada.call("call-tool", arguments.clone());
    assert_contains(question(&first), "Shred record 7?");
    assert_eq!(archive.writes(), NOTHING);
    assert_contains(&text(&ada.retry("call-tool", arguments, &first, answer("accept"))["result"]), "Deeds");
    assert_eq!(archive.writes(), SHREDDED);
}

#[test]
fn a_batch_cannot_hold_a_tool_that_needs_approval() {
    let search = "      toolSearch: { mode: deferred, deferDestructive: true }\n      tools:";
    let archive = Archive::new().edited("      tools:", search);
    let server = archive.serve(&[]);
    let batch =
        asked(&server, "ada").call("call-tool", json!({"calls": [{"name": "shred", "arguments": {"id": "7"}}]}));
    assert_contains(&text(&batch), "is called directly");
    assert_eq!(archive.writes(), NOTHING);
}

#[test]
fn a_task_begins_only_once_it_is_approved() {
    let archive = Archive::new();
    let server = archive.audited(&["--task-store", "memory"]);
    let (mut bo, arguments) = (asked(&server, "bo"), json!({"id": "7"}));
    let first = bo.call("clear-out", arguments.clone());
    assert_eq!(question(&first), "Allow `clear-out`?\n\nid: \"7\"");
    assert_eq!(bo.retry("clear-out", arguments.clone(), &first, answer("cancel"))["result"]["isError"], true);
    assert_eq!(archive.writes(), NOTHING);
    let second = bo.call("clear-out", arguments.clone());
    assert_eq!(bo.retry("clear-out", arguments, &second, answer("accept"))["result"]["resultType"], "task");

    let lines = archive.lines(4);
    let expected =
        ["bo input_required null null", "bo declined null null", "bo input_required null null", "bo ok true true"];
    assert_eq!(summary(&lines, "caller outcome task approved"), expected);
    assert_eq!(writes_of(&lines[3], "method outcome"), ["DELETE ok"]);
    assert_eq!(archive.writes(), SHREDDED);
}

#[test]
fn the_same_write_over_rest_asks_too_unless_its_route_says_not_to() {
    // The route must ask even where the tool is not served, or is left out for a mistake.
    let broken = Archive::new().edited("{{id}}?", "{{di}}?").edited("clear-out, confirm: true", "clear-out");
    for (archive, flags) in [(Archive::new(), &["--exclude", "shred"][..]), (broken, &[])] {
        let server = archive.serve(flags);
        let reply = rest(&server, "ada", "DELETE /records/7");
        assert_eq!(reply.status(), 202);
        let url = server.url(REST, reply.headers()["location"].to_str().unwrap());
        assert_eq!(question(&reply.json().unwrap()), "Allow `delete-record`?\n\nid: \"7\"");
        assert_eq!(post_answer(&url, "bo", "accept").status(), 410);
        assert_eq!(archive.writes(), NOTHING);
        assert_eq!(post_answer(&url, "ada", "accept").status(), 200);
        assert_eq!(rest(&server, "ada", "DELETE /unasked/8").status(), 200);
        assert_eq!(rest(&server, "ada", "PUT /records/9").status(), 200);
        assert_eq!(archive.writes(), ["DELETE /records/7", "DELETE /records/8", "PUT /records/9"]);
    }
}

#[test]
fn a_derived_route_asks_and_a_forward_passes_on_only_reads() {
    let archive = Archive::new().edited("targetNamespace: archive, confirm: false", "targetNamespace: archive");
    let server = archive.folder.serve(&["archive.yaml", "--expose", "rest=8082"], &[MCP, REST, 8082]);
    let derived = client().post(server.url(8082, "/tools/shred")).bearer_auth(token("ada")).json(&json!({"id": "7"}));
    assert_contains(question(&derived.send().unwrap().json().unwrap()), "Shred record 7?");
    super::super::assert_problem(rest(&server, "ada", "DELETE /raw/records/7"), 403, "need approval");
    assert_eq!(rest(&server, "ada", "GET /raw/records/7").status(), 200);
    assert_eq!(archive.writes(), NOTHING);
    assert_contains(&server.stderr(), "so it passes on only reads");
}

#[test]
fn the_flag_covers_all_that_may_destroy() {
    let vouched = "- { name: vouched, description: Shreds., hints: { destructive: false }, call: archive.shred }
        - { name: read,";
    let archive = Archive::new().edited("- { name: read,", vouched);
    let needing = |flags: &[&str]| {
        let listed = archive.folder.run(&[&["list", "archive.yaml", "--json"], flags].concat()).json();
        let all = listed["tools"].as_array().unwrap().iter().chain(listed["routes"].as_array().unwrap());
        let needing: Vec<Value> = all.filter(|it| it["needsApproval"] == true).cloned().collect();
        summary(&needing, "name").join(" ")
    };
    assert_eq!(needing(&[]), "shred clear-out delete-record");
    assert_eq!(
        needing(&["--confirm", "destructive"]),
        "vouched replace refile shred clear-out put-record delete-record"
    );

    let server = archive.serve(&["--confirm", "destructive"]);
    assert_eq!(question(&asked(&server, "ada").call("refile", json!({"id": "7"}))), "Allow `refile`?\n\nid: \"7\"");
    assert!(archive.upstream.requests().is_empty());
}

#[test]
fn the_command_line_asks_and_a_step_of_the_same_name_is_another_question() {
    let step = "confirm: true\n          steps:\n            - { type: elicit, name: approval }";
    let archive = Archive::new().edited("steps:", step);
    let call = |words: &[&str]| archive.folder.run(&[&["call", "archive.yaml"], words, &["id=7"]].concat());
    call(&["shred"]).exits(2).says("--answer approval=accept");
    call(&["shred", "--answer", "approval=decline"]).exits(1).says("was not approved");
    call(&["refile", "--answer", "approval=accept"]).exits(1).says("--answer approval-of-call=accept");
    assert_eq!(archive.writes(), NOTHING);
    call(&["shred", "--answer", "approval=accept"]).exits(0);
    assert_eq!(archive.writes(), SHREDDED);
}

#[test]
fn a_confirm_that_could_not_hold_is_an_error() {
    let message = r#"confirm: "Shred record {{id}}?""#;
    for (old, new, said) in [
        (message, "confirm:", "`confirm` is empty"),
        (message, "confirm: [yes]", "true, false or a question"),
        (message, r#"confirm: "Use {{ARCHIVE_KEY}}?""#, "`ARCHIVE_KEY` is not an input"),
        ("semantics:", "confirm: true\n          semantics:", "a function cannot have `confirm`"),
        ("port: 9090", "port: 9090\n      confirm: true", "nothing would enforce it"),
    ] {
        Archive::new().edited(old, new).folder.run(&["validate", "archive.yaml"]).exits(1).says(said);
    }
}

#[test]
fn a_twin_without_confirm_does_not_stand_in_for_a_tool() {
    let archive = Archive::new();
    let twin = archive.folder.read("archive.yaml").replace(r#"confirm: "Shred record {{id}}?""#, "");
    archive.folder.write("a-twin.yaml", twin.replace("namespace: records", "namespace: twin"));
    let listed = archive.folder.run(&["list", "a-twin.yaml", "archive.yaml"]).exits(0);
    listed.says("records_shred(id, note?, copies?), needs approval");
}

#[test]
fn an_argument_is_shown_even_if_a_bind_has_the_same_value() {
    let archive = Archive::new();
    let asked = asked(&archive.serve(&[]), "ada").call("shred", json!({"id": KEY}));
    assert_eq!(question(&asked), format!("Shred record {KEY}?\n\nid: \"{KEY}\"\ncopies: 1"));
}

#[test]
fn a_slip_in_the_key_does_not_let_a_call_pass_unasked() {
    let archive = Archive::new().edited("confirm: \"Shred", "confrim: \"Shred");
    archive.folder.run(&["call", "archive.yaml", "shred", "id=7"]).exits(1).says("did you mean `confirm`?");
    assert_eq!(archive.writes(), NOTHING);

    let archive = Archive::new();
    for (fields, slip) in
        [("authorisation: {scopes: [a]}, confirm: true", "authorisation"), ("confrim: true", "confrim")]
    {
        archive.folder.write("o.yaml", format!("[{{match: '*', exposes: {{operations: {{replace: {{{fields}}}}}}}}}]"));
        let run = archive.folder.run(&["validate", "archive.yaml", "--overlay=o.yaml"]).exits(1);
        run.says(&format!("`{slip}` sets nothing on what `replace` matches")).says("did you mean");
    }
}

#[test]
fn a_forward_that_passes_only_reads_is_described_so_until_an_overlay_frees_it() {
    let archive = Archive::new().edited("targetNamespace: archive, confirm: false", "targetNamespace: archive");
    archive.folder.write("o.yaml", "[{match: '*', exposes: {operations: {raw: {confirm: false}}}}]");
    for (flags, writes) in [(&[][..], false), (&["--overlay=o.yaml"], true)] {
        let server = archive.serve(flags);
        let described: Value = rest(&server, "ada", "GET /openapi.json").json().unwrap();
        let methods = &described["paths"]["/raw/{path}"];
        assert_eq!((methods["get"].is_object(), methods["patch"].is_object()), (true, writes));
        assert_eq!(rest(&server, "ada", "PATCH /raw/records/7").status().is_success(), writes);
    }
}
