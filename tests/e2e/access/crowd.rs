//! Many callers at once, each of whom tries what belongs to the next.

use std::sync::{Barrier, Mutex};

use super::*;

const NAMES: [&str; 4] = ["first", "second", "third", "fourth"];

/// Each caller makes something in each round. `check` gets it, and the next caller's.
fn crowd(
    flags: &[&str],
    rounds: usize,
    make: impl Fn(&mut Visitor) -> Value + Sync,
    check: impl Fn(&mut Visitor, &Value, &Value) + Sync,
) {
    let (upstream, people) = (reached(), NAMES.map(|name| (name, &["keys"][..], json!({}))));
    let server = serve(&office(&upstream, &named_guard(&people), &json!({"scopes": ["keys"]})), flags);
    for _ in 0..rounds {
        let (made, start) = (Mutex::new(NAMES.map(|_| Value::Null)), Barrier::new(NAMES.len()));
        let together = |work: &(dyn Fn(usize, &mut Visitor) + Sync)| {
            std::thread::scope(|scope| {
                for (at, name) in NAMES.iter().enumerate() {
                    let (start, mut visitor) = (&start, Visitor::new(&server, name));
                    scope.spawn(move || {
                        start.wait();
                        work(at, &mut visitor);
                    });
                }
            });
        };
        together(&|at, visitor| {
            let own = make(visitor);
            made.lock().unwrap()[at] = own;
        });
        let made = made.lock().unwrap().clone();
        together(&|at, visitor| check(visitor, &made[at], &made[(at + 1) % NAMES.len()]));
    }
}

#[test]
fn no_caller_gets_anothers_task() {
    let start = |it: &mut Visitor| json!({"taskId": it.call("vault-later", json!({}))["taskId"], "inputResponses": {}});
    crowd(&[], 15, start, |visitor, own, other| {
        for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
            assert_contains(&visitor.exchange(method, other.clone()).to_string(), "you have no task of this id");
        }
        wait_until("its own task ends", || visitor.request("tasks/get", own.clone())["status"] == "completed");
    });
}

#[test]
fn no_caller_answers_anothers_question() {
    let ask = |it: &mut Visitor| {
        let (state, yes) =
            (it.call("vault-asks", json!({}))["requestState"].take(), json!({"action": "accept", "content": {}}));
        json!({"name": "vault-asks", "arguments": {}, "requestState": state, "inputResponses": {"sure": yes}})
    };
    crowd(&[], 15, ask, |visitor, own, other| {
        assert_contains(&visitor.exchange("tools/call", other.clone()).to_string(), "was not issued for this call");
        assert_contains(&text(&visitor.request("tools/call", own.clone())), "reached");
    });
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn no_caller_gets_anothers_sandbox() {
    let start = |it: &mut Visitor| {
        let run = it.call("run-code", json!({"code": format!("owner = 'of-{}'", it.name)}));
        json!({"code": "owner", "sandboxID": run["structuredContent"]["sandboxID"]})
    };
    crowd(&["--tools=code", "--sandbox=local", "--task-after=1h"], 1, start, |visitor, own, other| {
        for _ in 0..10 {
            assert_contains(&text(&visitor.call("run-code", other.clone())), "belongs to another caller");
            assert_contains(&text(&visitor.call("run-code", own.clone())), &format!("of-{}", visitor.name));
        }
    });
}
