//! MCP's tasks extension, and the stores behind it.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::{HELD, Library, MCP, Modern, WITHDRAWN, accept, assert_refused, control, withdrawn};
use crate::support::{Mcp, Reply, Server, Upstream, assert_contains, text, wait_until};

const LOCAL: &str = "{mode: local, store: {type: h2, path: state/tasks.db}, retention: P2DT1H}";
const STOCKTAKE: [&str; 4] = ["POST /holds/a", "POST /holds/b", "POST /holds/c", "DELETE /books/c"];

impl Modern {
    /// The params that name the new task.
    #[track_caller]
    fn start(&mut self, tool: &str, arguments: Value) -> Value {
        let created = self.call(tool, arguments);
        assert_eq!(created["resultType"], "task", "{created}");
        json!({"taskId": created["taskId"]})
    }

    #[track_caller]
    fn settled(&mut self, task: &Value, status: &str) -> Value {
        let mut state = Value::Null;
        wait_until("the task has settled", || {
            state = self.request("tasks/get", task.clone());
            state["status"] != "working"
        });
        assert_eq!(state["status"], status, "{state}");
        state
    }

    fn answer(&mut self, task: &Value, result: Value) -> Value {
        self.exchange("tasks/update", json!({"taskId": task["taskId"], "inputResponses": {"confirm": result}}))
    }
}

/// Starts `stocktake`, and waits until its first writes are behind it.
fn polling(library: &Library, server: &Server) -> Value {
    let (mut mcp, note) = (Modern::new(server), |state: Value| state["statusMessage"].to_string());
    let task = mcp.start("stocktake", json!({}));
    wait_until("the task polls", || note(mcp.request("tasks/get", task.clone())).contains("poll"));
    assert_eq!(library.writes(), STOCKTAKE[..3]);
    task
}

#[test]
fn a_local_task_survives_a_kill_and_a_stop_and_repeats_no_step() {
    for signal in ["KILL", "TERM"] {
        let library = Library::with(&control(LOCAL));
        let mut server = library.serve(&["--grace-period=1h"]);
        let task = polling(&library, &server);
        server.signal(signal);
        server.wait();
        library.job_is_done.store(true, Ordering::SeqCst);
        let server = library.serve(&[]);
        let done = Modern::new(&server).settled(&task, "completed");
        assert_eq!(done["result"]["structuredContent"]["holds"].as_array().map(Vec::len), Some(3), "{done}");
        assert_eq!(done["ttlMs"], 49 * 3_600_000);
        assert_eq!(library.writes(), STOCKTAKE);
        assert_eq!(library.folder.path("state/tasks.db").metadata().unwrap().permissions().mode() & 0o777, 0o600);

        drop(server);
        assert_eq!(Modern::new(&library.serve(&[])).request("tasks/get", task), done);
    }
}

#[test]
fn a_question_of_a_task_waits_through_a_restart() {
    let library = Library::with(&control(LOCAL));
    let server = library.serve(&[]);
    let task = Modern::new(&server).start("withdraw-later", json!({"id": "7"}));
    Modern::new(&server).settled(&task, "input_required");
    drop(server);

    let server = library.serve(&[]);
    let mut mcp = Modern::new(&server);
    assert_refused(&mcp.answer(&task, json!({"action": "accept"})), "`reason` is required");
    assert_eq!(mcp.settled(&task, "input_required")["inputRequests"]["confirm"]["params"]["message"], "Withdraw Dune?");
    (0..3).for_each(|_| assert_eq!(mcp.answer(&task, accept())["result"]["resultType"], "complete"));
    assert_eq!(mcp.settled(&task, "completed")["result"]["structuredContent"], withdrawn());
    assert_eq!(library.writes(), WITHDRAWN);
}

#[test]
fn a_changed_tool_fails_its_task() {
    let library = Library::with(&control(LOCAL));
    let task = polling(&library, &library.serve(&[]));
    library.edit("with: { id: c }", "with: { id: b }");
    library.job_is_done.store(true, Ordering::SeqCst);
    let failed = Modern::new(&library.serve(&[])).settled(&task, "failed");
    assert_contains(failed["error"]["message"].as_str().unwrap(), "has changed");
    assert_eq!(library.writes(), STOCKTAKE[..3]);
}

#[test]
fn a_cancelled_or_declined_task_writes_no_more() {
    let library = Library::with(&control("{mode: memory}"));
    let mut server = library.serve(&["--grace-period=1h"]);
    let (mut mcp, at_work) = (Modern::new(&server), polling(&library, &server));
    let [cancelled, declined] = [(); 2].map(|()| mcp.start("withdraw-later", json!({"id": "7"})));
    for task in [&cancelled, &declined] {
        mcp.settled(task, "input_required");
    }
    mcp.answer(&declined, json!({"action": "decline"}));
    assert_contains(&text(&mcp.settled(&declined, "completed")["result"]), "declined");
    for task in [&at_work, &cancelled] {
        mcp.request("tasks/cancel", task.clone());
        mcp.answer(task, accept());
        mcp.settled(task, "cancelled");
    }
    library.job_is_done.store(true, Ordering::SeqCst);
    // A stop waits for whatever still runs.
    assert_eq!(server.stop(), Some(0));
    assert_eq!(library.writes(), [&STOCKTAKE[..3], &HELD, &HELD].concat());
}

#[test]
fn a_task_and_a_state_serve_only_their_creator() {
    let issuer = Upstream::start(|request| match request.method.as_str() {
        "POST" => {
            let subject = if request.text().contains("ada") { "ada" } else { "bob" };
            Reply::json(
                json!({"active": true, "sub": subject, "aud": "https://books.invalid", "exp": 4_000_000_000_u64}),
            )
        }
        _ => {
            let own = format!("http://{}", request.header("host").unwrap());
            Reply::json(json!({"issuer": own, "introspection_endpoint": format!("{own}/introspect")}))
        }
    });
    let other = "    - {type: mcp, namespace: other, port: 9099, tools: [{ref: desk.withdraw-later}]}\n";
    let library = Library::with(other).env("CLIENT_SECRET", "hush");
    let guard = "type: oauth2, resource: 'https://books.invalid', tokenValidation: introspection";
    let client = "clientId: books, clientSecret: '{{env.CLIENT_SECRET}}'";
    let guard =
        format!("port: 9090\n      authentication: {{{guard}, {client}, authorizationServerUri: '{}'}}", issuer.url);
    library.edit("port: 9090", &guard);
    let server = library.serve(&["--task-store=memory"]);
    let [mut ada, mut bob] = ["ada", "bob"].map(|name| Modern { token: Some(name.into()), ..Modern::new(&server) });
    let mut unguarded = Modern { url: server.url(9099, "/mcp"), ..Modern::new(&server) };

    let task = ada.start("withdraw-later", json!({"id": "7"}));
    ada.settled(&task, "input_required");
    for stranger in [&mut bob, &mut unguarded] {
        assert_refused(&stranger.exchange("tasks/get", task.clone()), "no task");
        assert_refused(&stranger.exchange("tasks/cancel", task.clone()), "no task");
        assert_refused(&stranger.answer(&task, accept()), "no task");
    }
    ada.settled(&task, "input_required");
    let asked = ada.call("withdraw", json!({"id": "7"}));
    assert_refused(&bob.retry("withdraw", json!({"id": "7"}), &asked, json!({"confirm": accept()})), "not issued");
    assert_eq!(library.writes(), [HELD, HELD].concat());
}

#[test]
fn a_client_without_tasks_waits_unless_that_would_take_long() {
    let library = Library::new();
    let server = library.serve(&["--task-store=memory", "--max-tasks=1"]);
    let mut plain = Modern { capabilities: json!({"elicitation": {}}), ..Modern::new(&server) };
    assert_eq!(plain.exchange("tools/call", json!({"name": "stocktake"}))["error"]["code"], -32021);
    assert_contains(&text(&server.mcp(MCP).call("stocktake", json!({}))), "tasks extension");
    assert_eq!(plain.call("withdraw-later", json!({"id": "7"}))["resultType"], "input_required");

    let mut mcp = Modern::new(&server);
    assert_contains(&text(&mcp.call("withdraw-later", json!({}))), "`id`");
    mcp.start("withdraw-later", json!({"id": "7"}));
    assert_contains(&text(&mcp.call("stocktake", json!({}))), "--max-tasks");
}

#[test]
fn a_task_passes_through_call_tool_and_expires() {
    let library = Library::with(&control("{mode: memory, retention: 1s}"));
    library.job_is_done.store(true, Ordering::SeqCst);
    let server = library.serve(&["--tools", "search"]);
    let mut mcp = Modern::new(&server);
    let task = mcp.start("call-tool", json!({"name": "stocktake"}));
    wait_until("the task has expired", || mcp.exchange("tasks/get", task.clone())["error"]["code"] == -32602);
    assert_eq!(library.writes(), STOCKTAKE);
}

#[test]
fn a_file_that_is_not_ours_to_use_is_left_alone() {
    let library = Library::new();
    let serve = |file: &str| library.folder.run(&["serve", "--stdio", "library.yaml", "--task-store", file]).exits(1);
    let server = library.serve(&["--task-store=tasks.db"]);
    serve("tasks.db").says("another server uses it");
    drop(server);

    let before = library.folder.read("library.yaml");
    serve("library.yaml").says("holds something else");
    assert_eq!(library.folder.read("library.yaml"), before);
    let mut newer = std::fs::read(library.folder.path("tasks.db")).unwrap();
    // SQLite's header has `user_version` at 60, and `application_id` at 68.
    newer[63] = 2;
    library.folder.write("newer.db", &newer);
    serve("newer.db").says("its format is 2, and this version reads 1");
    newer[71] ^= 1;
    library.folder.write("other.db", &newer);
    serve("other.db").says("holds something else");
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn a_long_run_of_code_goes_on_as_a_task() {
    let (folder, code) = (crate::support::Folder::with(&[]), "builtin:code-interpreter-execute");
    let serve = |after: &str| {
        folder
            .serve(&[code, "--sandbox=local", "--task-store=memory", "--task-after", after], &[MCP, super::REST, 8081])
    };
    let (patient, server) = (serve("1h"), serve("1ms"));
    assert_eq!(Modern::new(&patient).call("e2b-run-code", json!({"code": "6 * 7"}))["resultType"], "complete");

    let mut mcp = Modern::new(&server);
    let task = mcp.start("e2b-run-code", json!({"code": "import time\ntime.sleep(0.2)\n6 * 7"}));
    let run = mcp.settled(&task, "completed")["result"]["structuredContent"].take();
    assert_eq!(run["results"][0]["text"], "42");
    let endless = json!({"code": "print('begun', flush=True)\ntime.sleep(3600)", "sandboxID": run["sandboxID"]});
    let task = mcp.start("e2b-run-code", endless);
    wait_until("its output shows", || mcp.request("tasks/get", task.clone())["statusMessage"] == "begun");
    mcp.request("tasks/cancel", task.clone());
    mcp.settled(&task, "cancelled");
    // The kernel is free again, and a client that takes no tasks waits as it always did.
    let after = server.mcp(MCP).call("e2b-run-code", json!({"code": "time.__name__", "sandboxID": run["sandboxID"]}));
    assert_eq!(after["structuredContent"]["results"][0]["text"], "time");
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn code_cannot_call_a_tool_that_asks() {
    let library = Library::new();
    let server = library.serve(&["--tools=code", "--sandbox=local"]);
    let run = Modern::new(&server).call("run-code", json!({"code": "tools.call('withdraw', {'id': '7'})"}));
    assert_contains(&text(&run), "none can be asked from here");
    assert_eq!(library.upstream.requests().len(), 0);
}
