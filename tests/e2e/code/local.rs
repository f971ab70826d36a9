//! Runs in real kernels, in the local sandbox.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::stand_in::{KEY, StandIn};
use super::{EXECUTE, RUN, Tools, WORKSPACE, printed};
use crate::support::{Folder, Mcp, Reply, StdioMcp, Upstream, assert_contains, client, wait_until};

fn last_value(result: &Value) -> &str {
    result["results"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}"))
}

/// A server and a sandbox whose Python kernel is warm, with `kept` set.
fn warm() -> (StdioMcp, Value) {
    let mut mcp = Folder::with(&[]).stdio(&[EXECUTE, WORKSPACE]);
    let id = mcp.ok(RUN, json!({"code": "kept = 1"}))["sandboxID"].take();
    (mcp, id)
}

#[test]
fn a_run_past_its_deadline_is_interrupted_and_a_stubborn_one_restarted() {
    let (mut mcp, id) = warm();
    let spin = json!({"code": "print('begun', flush=True)\nwhile True: pass", "sandboxID": id, "timeout": 2});
    let result = mcp.fails(RUN, spin, "ExecutionTimeout");
    assert_eq!((printed(&result, "stdout"), &result["sandboxID"]), ("begun\n".into(), &id));
    assert_eq!(last_value(&mcp.ok(RUN, json!({"code": "kept + 1", "sandboxID": id}))), "2");

    let deaf = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass";
    mcp.fails(RUN, json!({"code": deaf, "sandboxID": id, "timeout": 1}), "its state is gone");
    mcp.fails(RUN, json!({"code": "kept", "sandboxID": id}), "NameError");
}

#[test]
fn code_that_ends_its_kernel_is_told_and_the_next_run_works() {
    let (mut mcp, id) = warm();
    let cell = |code: &str| json!({"code": code, "sandboxID": id});
    assert_eq!(last_value(&mcp.ok(RUN, cell("if not kept: exit()\nkept + 1"))), "2");
    assert_eq!(last_value(&mcp.ok(RUN, cell("_ + kept"))), "3");
    for code in ["print('bye'); exit()", "print('bye'); quit()"] {
        let result = mcp.fails(RUN, cell(code), "its state is gone");
        assert_eq!(
            (&result["error"]["name"], printed(&result, "stdout")),
            (&json!("ContextRestarting"), "bye\n".into())
        );
        assert_eq!(last_value(&mcp.ok(RUN, cell("'kept' in dir()"))), "False");
    }
}

#[test]
fn a_call_does_not_outwait_its_limit_for_an_install_which_goes_on() {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    let index = Upstream::start(move |_| {
        held.lock().unwrap().recv().ok();
        Reply::new("text/plain", "no such package").status(404)
    });
    let folder = Folder::with(&[]);
    let cache = folder.path("cache");
    let settings =
        [("XDG_CACHE_HOME", cache.to_str().unwrap()), ("PIP_CONFIG_FILE", "/dev/null"), ("PIP_TIMEOUT", "600")];
    let indexes = ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX"].map(|name| (name, &*index.url));
    let folder = settings.into_iter().chain(indexes).fold(folder, |folder, (name, value)| folder.env(name, value));
    let mut mcp = folder.stdio(&[EXECUTE]);
    mcp.fails(RUN, json!({"code": "1", "timeout": 10}), "The install goes on");
    // No call is waiting now.
    wait_until("the install asks for a package", || !index.requests().is_empty());
    drop(release);
}

#[test]
fn output_comes_as_progress_and_cancelling_interrupts() {
    let (mut mcp, id) = warm();
    let arguments = json!({"code": "print('begun', flush=True)\nimport time; time.sleep(600)", "sandboxID": id});
    let params = json!({"name": RUN, "arguments": arguments, "_meta": {"progressToken": "p"}});
    mcp.send(&json!({"jsonrpc": "2.0", "id": 90, "method": "tools/call", "params": params}));
    assert_contains(mcp.receive()["params"]["message"].as_str().unwrap(), "begun");
    mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 90}}));
    assert_eq!(last_value(&mcp.ok(RUN, json!({"code": "kept + 1", "sandboxID": id}))), "2");
}

#[test]
fn rest_streams_events_and_hanging_up_interrupts() {
    let server = Folder::with(&[]).serve(&[EXECUTE], &[9090, 8080, 8081]);
    let post =
        |body: Value| client().post(server.url(8080, "/v1/execute")).timeout(crate::support::PATIENCE * 5).json(&body);
    let id = post(json!({"code": "kept = 1"})).send().unwrap().json::<Value>().unwrap()["sandboxID"].take();
    let slow = json!({"code": "print('begun', flush=True)\nimport time; time.sleep(600)", "sandboxID": id});
    let events = post(slow).header("accept", "text/event-stream").send().unwrap();
    assert!(BufReader::new(events).lines().any(|line| line.unwrap().contains("begun")));
    let result = post(json!({"code": "kept + 1", "sandboxID": id})).send().unwrap().json().unwrap();
    assert_eq!(last_value(&result), "2");
    assert_eq!(post(json!({"code": "1", "language": "cobol"})).send().unwrap().status(), 400);
}

#[test]
fn warnings_variables_and_charts_arrive() {
    let (mut mcp, id) = warm();
    let warned =
        mcp.ok(RUN, json!({"code": "import warnings; warnings.warn('mind')", "sandboxID": id, "language": "py"}));
    assert_contains(&printed(&warned, "stderr"), "mind");

    let motto = "it's \"so\"\n\\ $HOME";
    let code = "import os; print(os.environ['MOTTO'], end='')";
    assert_eq!(
        printed(&mcp.ok(RUN, json!({"code": code, "sandboxID": id, "envs": {"MOTTO": motto}})), "stdout"),
        motto
    );
    mcp.fails(RUN, json!({"code": code, "sandboxID": id}), "KeyError");

    let plots = "import matplotlib.pyplot as plt\n_, (a, b) = plt.subplots(2)\na.plot([1, 2]); b.imshow([[1]]); plt.show()\n\
                 plt.bar(['x'], [3]); plt.show()";
    let result = mcp.call(RUN, json!({"code": plots, "sandboxID": id}));
    assert_eq!([&result["content"][1]["mimeType"], &result["content"][2]["mimeType"]], ["image/png"; 2], "{result}");
    assert_eq!(result["structuredContent"]["results"][1]["chart"]["type"], "bar");
    mcp.fails(RUN, json!({"code": "1", "sandboxID": id, "language": "cobol"}), "no kernel for `cobol`");
}

#[test]
fn javascript_imports_and_awaits_even_when_a_key_is_set() {
    let e2b = StandIn::plain();
    let code = "import path from 'node:path'; console.log(await Promise.resolve(path.join('a', 'b')))";
    let run = e2b.folder().env("E2B_API_KEY", KEY).run(&[
        "call",
        EXECUTE,
        RUN,
        &format!("code={code}"),
        "language=js",
        "--sandbox=local",
    ]);
    let run = run.exits(0);
    assert_eq!(printed(&run.json(), "stdout"), "a/b\n");
    assert_contains(&run.stderr, "a/b\n");
    assert!(e2b.seen().is_empty());
}

#[test]
fn code_that_calls_tools_stays_closed_where_other_code_has_a_network() {
    let upstream = Upstream::json(json!("reached"));
    let host = upstream.url.replace("http://127.0.0.1", "host.sandbox.internal");
    let mut mcp = Folder::with(&[]).stdio(&[EXECUTE, "--tools=code", &format!("--sandbox-allow={host}")]);
    mcp.server.wait_for_log("reach only the hosts of --sandbox-allow");
    let code = format!("import urllib.request; urllib.request.urlopen('http://{host}/', timeout=20).read()");
    assert_eq!(mcp.call("run-code", json!({"code": code}))["isError"], true);
    assert!(upstream.requests().is_empty());

    let open = mcp.ok("call-tool", json!({"name": RUN, "arguments": {"code": code}}));
    assert_contains(last_value(&open), "reached");
    mcp.fails("run-code", json!({"code": "1", "sandboxID": open["sandboxID"]}), "may reach the internet");
}

#[test]
fn an_idle_sandbox_expires() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE, "builtin:operator/sandboxes", "--sandbox-life=1s"]);
    let id = mcp.ok("e2b-create-sandbox", json!({}))["sandboxID"].take();
    wait_until("it expires", || mcp.call("e2b-team-get", json!({"sandboxID": id}))["isError"] == true);
    mcp.fails("e2b-list-files", json!({"sandboxID": id}), "it and its state are gone");
}
