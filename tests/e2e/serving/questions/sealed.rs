//! Clients of 2026-07-28, who hold the state of their call.

use serde_json::{Value, json};

use super::{HELD, KEY, Library, Modern, WITHDRAWN, accept, assert_refused, control, withdrawn};
use crate::support::{Mcp, assert_contains, text};

fn book() -> Value {
    json!({"id": "7"})
}

#[test]
fn another_replica_goes_on_and_repeats_no_step() {
    let by_bind = Library::with(&control("{sealingKey: '{{env.SEAL}}'}")).env("SEAL", KEY);
    for library in [Library::new().env("NAFTIKO_SEALING_KEY", KEY), by_bind] {
        let (first, second) = (library.serve(&["--stateless"]), library.serve(&["--stateless"]));
        let asked = Modern::new(&first).call("withdraw", book());
        assert_eq!(asked["resultType"], "input_required");
        let question = &asked["inputRequests"]["confirm"]["params"];
        assert_eq!(question["message"], "Withdraw Dune?");
        assert_eq!(
            question["requestedSchema"]["properties"]["copies"],
            json!({"type": "integer", "minimum": 1, "default": 1})
        );
        assert_eq!(library.writes(), HELD);
        let reply = Modern::new(&second).retry("withdraw", book(), &asked, json!({"confirm": accept()}));
        assert_eq!(reply["result"]["structuredContent"], withdrawn(), "{reply}");
        assert_eq!(library.writes(), WITHDRAWN);
        assert_eq!(library.upstream.requests().len(), 3);
    }
}

#[test]
fn a_state_is_good_once_and_only_for_its_own_call() {
    let library = Library::new();
    let (server, stranger) = (library.serve(&[]), library.serve(&[]));
    let (mut mcp, yes) = (Modern::new(&server), || json!({"confirm": accept()}));
    let asked = mcp.call("withdraw", book());
    let state = asked["requestState"].as_str().unwrap();
    let flipped = format!("{}{}{}", &state[..40], if &state[40..41] == "A" { "B" } else { "A" }, &state[41..]);
    for forged in [&flipped, &state[..state.len() - 4], "", "AQ", "é"] {
        assert_refused(&mcp.retry("withdraw", book(), &json!({"requestState": forged}), yes()), "not issued");
    }
    assert_refused(&mcp.retry("withdraw", json!({"id": "8"}), &asked, yes()), "not issued");
    assert_refused(&mcp.retry("withdraw-later", book(), &asked, yes()), "not issued");
    assert_refused(&Modern::new(&stranger).retry("withdraw", book(), &asked, yes()), "not issued");
    let stateless = json!({"name": "withdraw", "arguments": book(), "inputResponses": yes()});
    assert_refused(&mcp.exchange("tools/call", stateless), "send the `requestState`");
    let misfit = json!({"confirm": {"action": "accept", "content": {"reason": "bored"}}});
    assert_refused(&mcp.retry("withdraw", book(), &asked, misfit), "`reason`");
    assert_eq!(library.writes(), HELD);

    assert_eq!(mcp.retry("withdraw", book(), &asked, yes())["result"]["isError"], false);
    assert_refused(&mcp.retry("withdraw", book(), &asked, yes()), "answered already");
    assert_eq!(library.writes(), WITHDRAWN);
}

#[test]
fn a_refusal_ends_the_call_for_good_whatever_its_criteria() {
    let library = Library::new();
    let server = library.serve(&[]);
    let mut mcp = Modern::new(&server);
    let first = mcp.call("withdraw-each", json!({}));
    let second = mcp.retry("withdraw-each", json!({}), &first, json!({"each[0]/confirm": accept()}))["result"].take();
    let declined = mcp.retry("withdraw-each", json!({}), &second, json!({"each[1]/confirm": {"action": "decline"}}));
    assert_eq!(declined["result"]["isError"], true, "{declined}");
    for part in ["step `each[1]/confirm`: the question was declined", "`each[0]/gone` wrote", "`each[1]/hold` wrote"] {
        assert_contains(&text(&declined["result"]), part);
    }
    assert_refused(&mcp.retry("withdraw-each", json!({}), &second, json!({"each[1]/confirm": accept()})), "already");
    assert_eq!(library.writes(), ["POST /holds/a", "DELETE /books/a", "POST /holds/b"]);
}

#[test]
fn a_reply_from_before_the_question_can_be_the_result() {
    let library = Library::new();
    let server = library.serve(&[]);
    let mut mcp = Modern::new(&server);
    let asked = mcp.call("hold-and-ask", book());
    let again = mcp.retry("hold-and-ask", book(), &asked, json!({"other": accept()}))["result"].take();
    assert_eq!(again["inputRequests"], asked["inputRequests"]);
    let reply = mcp.retry("hold-and-ask", book(), &again, json!({"steps/ask/sure": {"action": "accept"}}));
    assert_eq!(text(&reply["result"]), r#"{"number":12345678901234567890.50}"#);
    assert_eq!(library.writes(), HELD);
}

#[test]
fn a_state_expires_and_does_not_outlive_a_change_of_its_steps() {
    let library = Library::new();
    let (hasty, server) = (library.serve(&["--question-timeout=1ms"]), library.serve(&[]));
    let (mut late, mut mcp) = (Modern::new(&hasty), Modern::new(&server));
    let (expired, asked) = (late.call("withdraw", book()), mcp.call("withdraw", book()));
    library.edit("name: hold, call", "name: reserve, call");
    library.edit("$.hold.", "$.reserve.");
    server.signal("HUP");
    server.wait_for_log("Reloaded");
    assert_refused(&mcp.retry("withdraw", book(), &asked, json!({"confirm": accept()})), "has changed");
    assert_refused(&late.retry("withdraw", book(), &expired, json!({"confirm": accept()})), "expired");
    assert_eq!(library.writes(), [HELD, HELD].concat());
}

#[test]
fn a_client_that_cannot_be_asked_is_refused_before_the_first_step() {
    let library = Library::new();
    let (server, searching) = (library.serve(&[]), library.serve(&["--tools", "search"]));
    for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
        let through = json!({"name": "call-tool", "arguments": {"name": "withdraw", "arguments": book()}});
        for (server, params) in [(&server, json!({"name": "withdraw", "arguments": book()})), (&searching, through)] {
            let mut mcp = Modern { capabilities: capabilities.clone(), ..Modern::new(server) };
            let error = mcp.exchange("tools/call", params)["error"].take();
            assert_eq!((mcp.status, &error["code"]), (400, &json!(-32021)), "{error}");
            assert!(error["data"]["requiredCapabilities"]["elicitation"].is_object());
        }
    }
    let earlier = [
        server.mcp(super::MCP).call("withdraw", book()),
        library.folder.stdio(&["library.yaml"]).call("withdraw", book()),
    ];
    earlier.iter().for_each(|result| assert_contains(&text(result), "nothing was run"));
    assert_eq!(library.upstream.requests().len(), 0);
}

#[test]
fn a_question_passes_through_call_tool() {
    let library = Library::new();
    let server = library.serve(&["--tools", "search"]);
    let (mut mcp, call) = (Modern::new(&server), json!({"name": "withdraw", "arguments": book()}));
    let asked = mcp.call("call-tool", call.clone());
    let reply = mcp.retry("call-tool", call, &asked, json!({"confirm": accept()}));
    assert_eq!(reply["result"]["structuredContent"], withdrawn(), "{reply}");
    assert_eq!(library.writes(), WITHDRAWN);
}

#[test]
fn results_too_large_to_come_back_fail_the_question() {
    let library = Library::new();
    let server = library.serve(&["--max-request-size=64KiB"]);
    let result = Modern::new(&server).call("withdraw", json!({"id": "long"}));
    assert_contains(&text(&result), "raise `--max-request-size`");
    assert_contains(&text(&result), "step `hold` wrote");
    assert_eq!(library.writes(), ["POST /holds/long"]);
}

#[test]
fn a_files_tool_search_lists_what_its_batches_could_not_run() {
    let library = Library::new();
    library.edit("port: 9090", "port: 9090\n      toolSearch: {mode: deferred, deferDestructive: true}");
    let names = library.serve(&[]).mcp(super::MCP).tool_names();
    assert!(["withdraw", "stocktake"].iter().all(|name| names.contains(&name.to_string())), "{names:?}");
}
