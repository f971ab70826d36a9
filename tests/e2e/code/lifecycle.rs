//! When sandboxes are made, extended, evicted and killed.

use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use super::stand_in::{CREATE, EXECUTION, KEY, StandIn};
use super::{EXECUTE, RUN, Tools, WORKSPACE};
use crate::support::{Reply, client, wait_until};

fn fresh() -> Value {
    json!({"code": "1+1"})
}

fn within(id: &str) -> Value {
    json!({"code": "1+1", "sandboxID": id})
}

#[test]
fn a_new_sandbox_is_closed_to_the_public_and_reused_with_one_request() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    let result = mcp.ok(RUN, json!({"code": "1+1", "sandboxID": "", "language": " Python3"}));
    let logs = json!({"stdout": [], "stderr": []});
    assert_eq!(
        result,
        json!({"sandboxID": "s1", "results": [{"text": "2", "is_main_result": true}], "logs": logs, "error": null})
    );
    mcp.ok(RUN, within("s1"));
    assert_eq!(e2b.seen(), [CREATE, EXECUTION, EXECUTION]);

    let requests = e2b.0.requests();
    let (create, run) = (&requests[0], &requests[1]);
    assert_eq!(create.json()["network"], json!({"allowPublicTraffic": false}));
    assert!(create.json()["timeout"].as_u64().unwrap() >= 600 + 55);
    assert_eq!((create.header("x-api-key"), run.header("x-api-key")), (Some(KEY), None));
    assert_eq!(run.header("e2b-traffic-access-token"), Some("traffic-s1"));
    assert_eq!(run.json()["language"], "python");
}

#[test]
fn a_life_is_only_extended_and_covers_the_run() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, WORKSPACE]);
    mcp.ok("e2b-create-sandbox", json!({"timeout": 1800, "template": "mine", "envs": {"A": "b"}}));
    let create = e2b.0.last().json();
    assert_eq!(
        [&create["timeout"], &create["templateID"], &create["envVars"]],
        [&json!(1800), &json!("mine"), &json!({"A": "b"})]
    );
    mcp.ok(RUN, within("s1"));
    mcp.ok(RUN, json!({"code": "1", "sandboxID": "s1", "timeout": 1500}));
    mcp.ok("e2b-extend-sandbox", json!({"sandboxID": "s1", "timeout": 5}));
    let connect = "POST /v2/sandboxes/s1/connect";
    assert_eq!(e2b.seen(), [CREATE, EXECUTION, connect, EXECUTION, connect]);
    assert!(e2b.0.requests()[2].json()["timeout"].as_u64().unwrap() >= 1500 + 600);
    mcp.fails(RUN, json!({"code": "1", "timeout": 60_000}), "is in seconds");
}

#[test]
fn a_failed_first_run_kills_only_a_sandbox_of_ours() {
    let e2b = StandIn::running(Reply::new("text/plain", "no such kernel").status(500));
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    mcp.fails(RUN, fresh(), "no such kernel");
    assert_eq!(e2b.killed(), ["s1"]);
    mcp.fails(RUN, within("theirs"), "HTTP 500");
    mcp.close();
    assert_eq!((e2b.killed(), e2b.count(EXECUTION)), (vec!["s1".to_owned()], 2));
}

#[test]
fn a_call_that_is_cancelled_leaks_no_sandbox() {
    for held in ["/v2/sandboxes", "/execute"] {
        let (release, gate) = mpsc::channel::<()>();
        let gate = Mutex::new(gate);
        let e2b = StandIn::with(move |request| {
            (request.path() == held).then(|| gate.lock().unwrap().recv());
            None
        });
        let mut mcp = e2b.folder().stdio(&[EXECUTE]);
        mcp.send(
            &json!({"jsonrpc": "2.0", "id": 90, "method": "tools/call", "params": {"name": RUN, "arguments": fresh()}}),
        );
        wait_until("the request is held", || e2b.count(&format!("POST {held}")) == 1);
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 90}}));
        mcp.server.wait_for_log("cancelled");
        drop(release);
        wait_until("the sandbox is killed", || e2b.killed() == ["s1"]);
    }
}

#[test]
fn an_expired_sandbox_is_never_replaced_in_silence() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    mcp.ok(RUN, fresh());
    e2b.expire("s1");
    for id in ["s1", "s1", "unheard"] {
        mcp.fails(RUN, within(id), "it and its state are gone");
    }
    mcp.fails(RUN, within("../keys"), "`sandboxID` must be");
    assert_eq!((e2b.count(CREATE), e2b.count(EXECUTION)), (1, 2));
}

#[test]
fn stopping_kills_what_we_made() {
    let ours = ["s1"].as_slice();
    for (stop, flags, killed) in [
        ("INT", [].as_slice(), ours),
        ("TERM", &[], ours),
        ("stdin", &[], ours),
        ("TERM", &["--keep-sandboxes"], &[]),
        ("TERM", &["--stateless"], &[]),
    ] {
        let e2b = StandIn::plain();
        let mut mcp = e2b.folder().stdio(&[&[EXECUTE], flags].concat());
        mcp.ok(RUN, fresh());
        mcp.ok(RUN, within("theirs"));
        if stop == "stdin" {
            mcp.close();
        } else {
            mcp.server.signal(stop);
        }
        assert_eq!(mcp.server.wait(), Some(0));
        assert_eq!(e2b.killed(), killed, "{stop} {flags:?}");
    }
}

#[test]
fn a_client_that_quits_during_a_run_leaves_no_sandbox() {
    // The run is answered only once the test is over.
    let (_release, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    let e2b = StandIn::with(move |request| {
        if request.text().contains("for ever") {
            held.lock().unwrap().recv().ok();
        }
        None
    });
    let mut mcp = e2b.folder().stdio(&[EXECUTE, "--log-level=debug"]);
    mcp.ok(RUN, fresh());
    let params = json!({"name": RUN, "arguments": {"code": "for ever", "sandboxID": "s1"}});
    mcp.send(&json!({"jsonrpc": "2.0", "id": 90, "method": "tools/call", "params": params}));
    crate::support::wait_until("the run", || e2b.count(EXECUTION) == 2);
    mcp.server.child.stdin = None;
    crate::support::wait_until("the end of stdin", || mcp.server.stderr().contains("stdin has ended"));
    mcp.server.signal("TERM");
    assert_eq!((mcp.server.wait(), e2b.killed()), (Some(0), vec!["s1".to_owned()]));
    assert!(!mcp.server.stderr().contains("outlasted"), "the signal did not end the wait");
}

#[test]
fn code_that_calls_tools_runs_only_where_there_is_no_internet() {
    let e2b = StandIn::plain();
    let replicas = [(); 2].map(|()| e2b.folder().stdio(&["builtin:operator/sandboxes", "--tools=code"]));
    let [mut first, mut second] = replicas;
    first.ok("run-code", fresh());
    let create = &e2b.0.requests()[0];
    assert_eq!((&create.json()["allow_internet_access"], create.header("x-api-key")), (&json!(false), Some(KEY)));
    second.ok("run-code", within("s1"));
    second.fails("run-code", within("theirs"), "may reach the internet");
}

#[test]
fn call_leaves_its_sandbox_for_the_next_call() {
    let e2b = StandIn::plain();
    assert_eq!(e2b.folder().run(&["call", EXECUTE, RUN, "code=1+1"]).exits(0).json()["sandboxID"], "s1");
    e2b.folder().run(&["call", EXECUTE, RUN, "code=1+1", "sandboxID=s1"]).exits(0);
    assert_eq!(e2b.seen(), [CREATE, EXECUTION, "POST /v2/sandboxes/s1/connect", "GET /sandboxes/s1", EXECUTION]);
}

#[test]
fn the_cap_drops_the_longest_idle_sandbox_that_was_never_reused() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, WORKSPACE, "--max-sandboxes=3"]);
    for arguments in [fresh(), within("s1"), fresh(), fresh(), within("theirs"), fresh()] {
        mcp.ok(RUN, arguments);
    }
    assert_eq!(e2b.killed(), ["s2"]);
    mcp.ok(RUN, within("s3"));
    mcp.ok(RUN, within("s4"));
    mcp.fails(RUN, fresh(), "--max-sandboxes");

    e2b.expire("s3");
    mcp.ok(RUN, fresh());
    assert_eq!(mcp.ok("e2b-kill-sandbox", json!({"sandboxID": "s1"}))["killed"], true);
    assert_eq!(mcp.ok("e2b-kill-sandbox", json!({"sandboxID": "s1"}))["killed"], false);
    mcp.ok(RUN, fresh());
    mcp.ok(RUN, within("s5"));
}

#[test]
fn the_cap_holds_for_calls_at_once_and_a_replica_never_evicts() {
    let e2b = StandIn::plain();
    let server = e2b.folder().serve(&[EXECUTE, "--max-sandboxes=2", "--stateless"], &[9090, 8080, 8081]);
    let post = || client().post(server.url(8080, "/v1/execute")).json(&fresh()).send().unwrap().status().as_u16();
    let mut statuses = std::thread::scope(|scope| [(); 6].map(|()| scope.spawn(post)).map(|call| call.join().unwrap()));
    statuses.sort();
    assert_eq!(statuses, [200, 200, 429, 429, 429, 429]);
    assert_eq!((e2b.count(CREATE), e2b.killed().len()), (2, 0));
}
