use std::sync::{Arc, Barrier, RwLock};

use super::*;

const MEGABYTE: usize = 1 << 20;

/// `hold` keeps a megabyte while the gate is locked.
fn holder(gate: &Arc<RwLock<()>>) -> (Upstream, Folder) {
    let (gate, large) = (gate.clone(), json!({"pad": "x".repeat(MEGABYTE)}));
    let upstream = Upstream::start(move |request| {
        if request.path() == "/gate" {
            drop(gate.read());
            return Reply::json(json!({}));
        }
        Reply::json(large.clone())
    });
    let steps =
        json!([{"type": "call", "name": "a", "call": "up.large"}, {"type": "call", "name": "b", "call": "up.gate"}]);
    let tools = json!({
        "hold": {"steps": steps, "mappings": [{"targetName": "pad", "value": "$.a.pad"}]},
        "whole": {"call": "up.large"},
        "write": {"call": "up.write"},
        "hello": hello(),
    });
    let folder =
        depot(&upstream.url, json!({"large": {}, "gate": {"method": "POST"}, "write": {"method": "POST"}}), tools);
    (upstream, folder)
}

#[test]
fn a_call_waits_for_memory_and_is_then_told_to_come_back() {
    let gate = Arc::default();
    let (upstream, folder) = holder(&gate);
    let (server, closed) = (open(&folder, &["--max-memory", "3.5MiB"]), gate.write().unwrap());
    let count = |path: &str| upstream.requests().iter().filter(|request| request.path() == path).count();
    let mut holders = Vec::new();
    for begun in 1..=2 {
        holders.push(begin(&server, "hold"));
        wait_until("it holds its part", || count("/gate") == begun);
    }
    assert!((2 * MEGABYTE..3 * MEGABYTE).contains(&held(&server)));

    let mut mcp = server.mcp(MCP);
    let over_mcp = std::thread::spawn(move || mcp.call("whole", json!({})));
    let refused = post(&server, "whole");
    assert_eq!(refused.headers()["retry-after"], "1");
    assert_problem(refused, 503, "--max-memory");
    assert_contains(&text(&over_mcp.join().unwrap()), "try again soon, or raise `--max-memory`");
    assert_eq!(post(&server, "hello").status(), 200);

    let mut patient = begin(&server, "whole");
    wait_until("its reply is on the way", || count("/large") == 5);
    holders.clear();
    assert_contains(&read_until(&mut patient, "\r\n"), " 200 ");
    drop((closed, patient));
    assert_all_given_back(&server);
}

#[test]
fn calls_that_each_hold_a_part_do_not_wait_for_each_other() {
    // Each has its first reply before any asks for the second, and then no second one fits.
    let together = Barrier::new(3);
    let upstream = Upstream::start(move |request| {
        let is_second = request.path() == "/second";
        if is_second {
            together.wait();
        }
        Reply::json(json!({"pad": "x".repeat(if is_second { 3 * MEGABYTE } else { MEGABYTE })}))
    });
    let steps = json!([
        {"type": "call", "name": "a", "call": "up.first"},
        {"type": "call", "name": "b", "call": "up.second"},
    ]);
    let tools = json!({"both": {"steps": steps, "mappings": [{"targetName": "pad", "value": "$.a.pad"}]}});
    let folder = depot(&upstream.url, json!({"first": {}, "second": {"method": "POST"}}), tools);
    let server = open(&folder, &["--max-memory", "5.5MiB"]);
    let mut calls = Vec::new();
    for begun in 1..=3 {
        calls.push(begin(&server, "both"));
        wait_until("it has asked again", || upstream.requests().len() == 2 * begun);
    }
    let statuses: Vec<String> = calls.iter_mut().map(|call| read_until(call, "\r\n")[9..12].to_owned()).collect();
    assert_eq!(statuses[0], "200", "the oldest gets on: {statuses:?}");
    assert_eq!(statuses[2], "503", "the youngest gives way: {statuses:?}");
    drop(calls);
    assert_all_given_back(&server);
}

#[test]
fn what_can_never_fit_is_not_told_to_come_back() {
    let (_upstream, folder) = holder(&Arc::default());
    let server = open(&folder, &["--max-memory", "512KiB"]);
    let refused = post(&server, "whole");
    assert!(!refused.headers().contains_key("retry-after"));
    assert_problem(refused, 507, "needs more than 524288 bytes of memory");
    assert_problem(post(&server, "write"), 507, "`up.write` may have written");
    // 40 KB of text would be a tree of more than a megabyte.
    let numbers = client().post(server.url(REST, "/hello")).json(&json!({"numbers": vec![1; 20_000]}));
    assert_problem(numbers.send().unwrap(), 413, "--max-memory");
    assert_all_given_back(&server);
}

#[test]
fn a_small_reply_cannot_grow_past_the_budget() {
    let headers: Vec<String> = (0..1000).map(|column| format!("c{column}")).collect();
    let table = headers.join(",") + &"\n1,2".repeat(1000);
    let upstream = Upstream::start(move |_| Reply::new("text/csv", table.clone()));
    let folder = depot(&upstream.url, json!({"wide": {}}), json!({"first": mapped("wide", "$[*].c0")}));
    assert_problem(post(&open(&folder, &["--max-memory", "4MiB"]), "first"), 507, "--max-memory");
}

#[test]
fn unfinished_uploads_count_as_they_arrive() {
    let (_upstream, folder) = holder(&Arc::default());
    let server = open(&folder, &["--max-memory", "2MiB"]);
    let start =
        format!("POST /hello HTTP/1.1\r\nhost: localhost\r\ncontent-length: {MEGABYTE}\r\n\r\n") + &"x".repeat(900_000);
    let mut uploads = Vec::new();
    for begun in 1..=2 {
        uploads.push(send_raw(&server, REST, &start));
        wait_until("it is counted", || held(&server) > begun * 850_000);
    }
    let refusal = read_until(&mut send_raw(&server, REST, &start), "--max-memory");
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("retry-after"), "{refusal}");
    drop(uploads);
    assert_all_given_back(&server);
}

#[test]
fn a_client_that_sends_everything_first_hears_why_it_was_refused() {
    let (_upstream, folder) = holder(&Arc::default());
    let (server, size) = (open(&folder, &[]), 17 * MEGABYTE);
    for (port, path, why) in [(REST, "/hello", "--max-request-size"), (MCP, "/mcp", " 413 "), (REST, "/none", " 404 ")]
    {
        let head = format!("POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {size}\r\n\r\n");
        read_until(&mut send_raw(&server, port, &(head + &"x".repeat(size))), why);
    }
}

#[test]
fn the_shipped_manifest_leaves_half_of_its_memory_outside_the_budget() {
    let manifest = std::fs::read_to_string(crate::support::repository("deploy/kubernetes/naftiko-rs.yaml")).unwrap();
    let deployment: Value = serde_yaml::from_str(manifest.split("\n---").next().unwrap()).unwrap();
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    let mut flags = container["args"].as_array().unwrap().iter().filter_map(Value::as_str);
    let flag = flags.find(|flag| flag.starts_with("--max-memory=")).unwrap();
    let limit = container["resources"]["limits"]["memory"].as_str().unwrap().strip_suffix("Mi").unwrap();
    let (_upstream, folder) = holder(&Arc::default());
    let metrics = get(&open(&folder, &[flag]), CONTROL, "/metrics").text().unwrap();
    assert_contains(&metrics, &format!("memory_budget_bytes {}\n", limit.parse::<usize>().unwrap() * MEGABYTE / 2));
}

#[cfg(target_os = "linux")]
#[test]
fn the_soft_limit_on_open_files_is_raised() {
    let (_upstream, folder) = holder(&Arc::default());
    let under_limit = || {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"ulimit -Sn 200 && ulimit -Hn 900 && exec "$@""#, "sh"]).current_dir(folder.root());
        shell.arg(folder.command(&[]).get_program()).args(["serve", "depot.json"]);
        shell
    };
    let server = Server::start(under_limit, &[MCP, REST]);
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.child.id())).unwrap();
    let files = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    assert_eq!(files.split_whitespace().collect::<Vec<_>>(), ["900", "900", "files"]);
}
