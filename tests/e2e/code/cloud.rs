//! Ways in which E2B's cloud differs from the local service, which hides them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::stand_in::{CREATE, EXECUTION, StandIn, frames, refusal, started};
use super::{COMMAND, EXECUTE, RUN, Tools, WORKSPACE};
use crate::support::{Reply, client};

const OLD_CREATE: &str = "POST /sandboxes";
const START: &str = "POST /process.Process/Start";

fn fresh() -> Value {
    json!({"code": "1+1"})
}

fn within(id: &str) -> Value {
    json!({"code": "1+1", "sandboxID": id})
}

/// Answers the first requests to `path` with `replies`.
fn at_first(path: &'static str, replies: Vec<Reply>) -> StandIn {
    let count = AtomicUsize::new(0);
    StandIn::with(move |request| {
        (request.path() == path).then(|| replies.get(count.fetch_add(1, Ordering::SeqCst)).cloned())?
    })
}

fn gateway_timeout() -> Reply {
    Reply::new("text/html", "<html>\n<h1>Gateway Time-out</h1></html>").status(504)
}

#[track_caller]
fn assert_ends(result: &Value, end: SystemTime) {
    let told = humantime::parse_rfc3339(result["endsAt"].as_str().unwrap_or_default()).unwrap();
    let apart = told.duration_since(end).unwrap_or_else(|early| early.duration());
    assert!(apart < Duration::from_secs(30), "{result} is {apart:?} out");
}

#[test]
fn a_life_over_the_plans_limit_is_cut_to_it_and_its_end_is_told() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, WORKSPACE, "--sandbox-life=1h"]);
    let result = mcp.ok(RUN, fresh());
    assert_ends(&result, e2b.cloud().sandbox("s1").end);
    mcp.ok(RUN, within("s1"));
    let created = mcp.ok("e2b-create-sandbox", json!({"timeout": 86_400}));
    assert!((3570..=3600).contains(&created["timeout"].as_u64().unwrap()), "{created}");
    // The limit is met once, and then remembered.
    assert_eq!(e2b.seen(), [CREATE, CREATE, EXECUTION, EXECUTION, CREATE]);
}

#[test]
fn an_extension_that_e2b_cuts_in_silence_is_told() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, WORKSPACE]);
    let extend = |timeout: u32| json!({"sandboxID": "theirs", "timeout": timeout});
    e2b.cloud().sandbox("theirs").started -= Duration::from_secs(3000);
    assert_eq!(mcp.ok("e2b-extend-sandbox", extend(400)), extend(400));
    for asked in [1800, 7200] {
        let result = mcp.ok("e2b-extend-sandbox", extend(asked));
        assert!((540..=602).contains(&result["timeout"].as_u64().unwrap()), "{result}");
        assert_ends(&result, e2b.cloud().sandbox("theirs").end);
    }
    assert_ends(&mcp.ok(RUN, within("theirs")), e2b.cloud().sandbox("theirs").end);

    let spent = at_first("/v2/sandboxes/theirs/connect", vec![refusal(400, "Max instance length exceeded")]);
    spent.folder().stdio(&[EXECUTE]).fails(RUN, within("theirs"), "the longest life on its E2B plan");
}

#[test]
fn a_first_cell_may_start_with_a_cell_magic_also_after_a_restart() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE, "builtin:extras/contexts"]);
    mcp.ok(RUN, json!({"code": "%%time\n1+1"}));
    // The stand-in refuses a POST that states no length.
    mcp.ok("e2b-restart-context", json!({"sandboxID": "s1", "contextID": "c1"}));
    mcp.ok("e2b-run-in-context", json!({"code": "%%time\n1+1", "sandboxID": "s1", "contextID": "c1"}));
}

#[test]
fn code_that_ends_its_kernel_does_not_cost_the_next_run() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    mcp.fails(RUN, json!({"code": "exit()"}), "its state is gone");
    mcp.ok(RUN, within("s1"));
}

#[test]
fn a_command_that_is_cut_short_is_stopped_by_its_mark_and_as_root() {
    let e2b = StandIn::with(|request| {
        let is_the_command = request.path() == "/process.Process/Start" && started(request)["args"][2] == "make";
        is_the_command.then(|| frames(&[json!({"start": {"pid": 41}})]))
    });
    e2b.folder().stdio(&[WORKSPACE]).fails(COMMAND, json!({"command": "make"}), "cut short");
    let [.., command, stop] = &e2b.sent(START)[..] else { panic!("{:?}", e2b.seen()) };
    let mark = &started(command)["envs"]["NAFTIKO_COMMAND_ID"];
    assert_eq!(started(stop)["args"].as_array().unwrap()[4..7], [json!("stop_tree"), mark.clone(), json!("41")]);
    assert_eq!((command.header("authorization"), stop.header("authorization")), (None, Some("Basic cm9vdDo=")));
}

#[test]
fn commands_and_git_can_write_what_code_made() {
    let e2b = StandIn::plain();
    let files = [EXECUTE, WORKSPACE, "builtin:extras/git"];
    let (mut mcp, mut replica) = (e2b.folder().stdio(&files), e2b.folder().stdio(&files));
    let touch = json!({"command": "touch made/new", "sandboxID": "s1"});
    mcp.ok(RUN, fresh());
    mcp.ok(COMMAND, touch.clone());
    mcp.ok(COMMAND, touch.clone());
    assert_eq!(e2b.count(START), 3, "files change hands only after code has run");
    mcp.ok(RUN, within("s1"));
    mcp.ok("e2b-git-commit", json!({"sandboxID": "s1", "path": "made", "message": "Add"}));
    for _ in 0..2 {
        mcp.ok(RUN, within("s1"));
        replica.ok(COMMAND, touch.clone());
    }
}

#[test]
fn a_create_is_repeated_under_one_key() {
    let busy = Reply::json(json!({"code": 409, "message": "wait", "error_code": "idempotency_in_progress"}));
    let e2b = at_first("/v2/sandboxes", vec![refusal(503, "no capacity"), gateway_timeout(), busy.status(409)]);
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    mcp.ok(RUN, fresh());
    mcp.ok(RUN, fresh());
    let keys: Vec<_> = e2b.sent(CREATE).iter().map(|it| it.header("idempotency-key").unwrap().to_owned()).collect();
    assert_eq!(keys.chunk_by(|a, b| a == b).map(<[_]>::len).collect::<Vec<_>>(), [4, 1]);

    let e2b = at_first("/v2/sandboxes", vec![refusal(503, "never").header("should-retry", "false")]);
    e2b.folder().stdio(&[EXECUTE]).fails(RUN, fresh(), "(HTTP 503): never");
    let e2b = StandIn::with(|_| Some(gateway_timeout()));
    e2b.folder().stdio(&[EXECUTE]).fails(RUN, within("theirs"), "(HTTP 504): <html> <h1>Gateway Time-out");
    assert_eq!(e2b.seen().len(), 4);
}

#[test]
fn with_no_key_a_create_is_repeated_only_if_e2b_says_that_it_failed() {
    let e2b = at_first("/sandboxes", vec![refusal(504, "placement timed out, please retry"), gateway_timeout()]);
    e2b.cloud().has_v2 = false;
    e2b.folder().stdio(&[EXECUTE]).fails(RUN, fresh(), "Gateway Time-out");
    assert_eq!(e2b.count(OLD_CREATE), 2);
}

#[test]
fn calls_that_come_together_wait_out_the_rate_limit() {
    let e2b = at_first("/v2/sandboxes", vec![refusal(429, "slow down").header("retry-after", "0"); 12]);
    let server = e2b.folder().serve(&[EXECUTE], &[9090, 8080, 8081]);
    let post = || client().post(server.url(8080, "/v1/execute")).json(&fresh()).send().unwrap().status().as_u16();
    let statuses = std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(post)).map(|call| call.join().unwrap()));
    assert_eq!((statuses, e2b.count(CREATE)), ([200; 3], 15));
}

#[test]
fn at_the_accounts_quota_an_idle_sandbox_gives_way() {
    let e2b = StandIn::plain();
    e2b.cloud().quota = 3;
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    for arguments in [fresh(), within("s1"), fresh(), fresh(), within("s3")] {
        mcp.ok(RUN, arguments);
    }
    mcp.fails(RUN, fresh(), "as many sandboxes as it may");
    assert_eq!((e2b.killed(), e2b.count(CREATE)), (vec!["s2".to_owned()], 5));
}

#[test]
fn a_sandbox_that_runs_is_never_called_gone() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    mcp.ok(RUN, fresh());
    e2b.cloud().sandbox("s1").is_paused = true;
    mcp.ok(RUN, within("s1"));

    // Another call has resumed it, so our connect gets 200, and the proxy is slow to hear of it.
    let unrouted = refusal(502, "The sandbox was not found");
    let e2b = at_first("/execute", vec![unrouted.clone(), refusal(409, "changing state"), unrouted.clone()]);
    e2b.folder().stdio(&[EXECUTE]).ok(RUN, within("theirs"));
    StandIn::running(unrouted).folder().stdio(&[EXECUTE]).fails(RUN, within("theirs"), "is running, but cannot be");
}

#[test]
fn a_cluster_without_the_v2_routes_is_asked_for_them_once() {
    let e2b = StandIn::plain();
    e2b.cloud().has_v2 = false;
    let mut mcp = e2b.folder().stdio(&[EXECUTE]);
    mcp.ok(RUN, fresh());
    mcp.ok(RUN, fresh());
    assert_eq!(e2b.seen(), [CREATE, OLD_CREATE, EXECUTION, OLD_CREATE, EXECUTION]);
    e2b.folder().stdio(&[EXECUTE]).ok(RUN, within("s1"));

    // A gateway's bare 404 for the route is not taken for the sandbox's.
    let e2b =
        at_first("/v2/sandboxes/theirs/connect", vec![Reply::new("text/plain", "404 page not found").status(404)]);
    e2b.folder().stdio(&[EXECUTE]).ok(RUN, within("theirs"));
}
