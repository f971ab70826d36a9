//! `rateLimit`, `maxConcurrency` and `Retry-After`.

use super::*;

#[test]
fn the_concurrency_cap_holds() {
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let upstream = Upstream::start(move |_| {
        seen.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(100));
        open.fetch_sub(1, SeqCst);
        Reply::json(json!([]))
    });
    folder(&upstream.url, "maxConcurrency: 1").run(&["call", "api.yaml", "flow"]).exits(0);
    assert_eq!((most.load(SeqCst), upstream.requests().len()), (1, 4));
}

#[test]
fn the_rate_limit_refuses_a_turn_beyond_the_timeout() {
    let upstream = Upstream::json(json!([1]));
    let folder = folder(&upstream.url, "rateLimit: 2/h");
    let mut mcp = folder.stdio(&["api.yaml"]);
    assert_eq!([read(&mut mcp, "x"), read(&mut mcp, "x")], ["[1]"; 2]);
    assert_contains(&read(&mut mcp, "x"), "`rateLimit` of 2 in 1h");
    assert_eq!(upstream.requests().len(), 2);
}

#[test]
fn our_own_rate_limit_tells_rest_callers_how_long_to_wait() {
    let upstream = Upstream::json(json!([1]));
    let server = folder(&upstream.url, "rateLimit: 1/h").serve(&["api.yaml", "--expose=rest=8080"], &[9090, 8080]);
    let post = |body: Value| client().post(server.url(8080, "/tools/read")).json(&body).send().unwrap();
    assert_eq!(post(json!({"at": "x"})).status(), 200);
    let seconds: u64 = post(json!({"at": "x"})).headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((3000..=3600).contains(&seconds), "{seconds}");
    assert_contains(&post(json!(["x"])).text().unwrap(), "must be a JSON object");
}

#[test]
fn a_reload_keeps_the_rate_limits_count() {
    let upstream = Upstream::json(json!([1]));
    let folder = folder(&upstream.url, "rateLimit: 1/h");
    let mut mcp = folder.stdio(&["api.yaml"]);
    assert_eq!(read(&mut mcp, "x"), "[1]");
    mcp.server.signal("HUP");
    wait_until("the reload", || mcp.server.stderr().contains("Reloaded"));
    assert_contains(&read(&mut mcp, "x"), "`rateLimit` of 1 in 1h");
}

#[test]
fn a_caller_who_leaves_the_queue_costs_no_turn() {
    let upstream = Upstream::json(json!([1]));
    let folder = folder(&upstream.url, "rateLimit: 1/h\n      timeout: 90m");
    let mut mcp = folder.stdio(&["api.yaml"]);
    assert_eq!(read(&mut mcp, "x"), "[1]");
    let params = json!({"name": "read", "arguments": {"at": "x"}});
    let call = |id: u32| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
    // Of two, one waits for the only turn within the timeout, and the other is refused.
    for (round, ids) in [[101, 102], [103, 104]].into_iter().enumerate() {
        ids.iter().for_each(|id| mcp.send(&call(*id)));
        let refused = mcp.receive()["id"].take();
        let waiting = ids.into_iter().find(|id| refused != *id).unwrap();
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": waiting}}));
        wait_until("the waiting call to end", || mcp.server.stderr().matches("outcome=cancelled").count() > round);
    }
}

#[test]
fn an_operations_rate_holds_behind_its_upstreams_queue() {
    let arrivals = Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = arrivals.clone();
    let upstream = Upstream::start(move |request| {
        match request.path() {
            "/slow" => std::thread::sleep(Duration::from_millis(1500)),
            _ => seen.lock().unwrap().push(Instant::now()),
        }
        Reply::json(json!([1]))
    });
    let folder = folder(&upstream.url, "maxConcurrency: 1");
    folder.write("api.yaml", folder.read("api.yaml").replace("[{name: read}", "[{name: read, rateLimit: 1/400ms}"));
    let server = folder.serve(&["api.yaml"], &[9090]);
    std::thread::scope(|threads| {
        threads.spawn(|| read(&mut server.mcp(9090), "slow"));
        wait_until("the slow request", || !upstream.requests().is_empty());
        for _ in 0..3 {
            threads.spawn(|| read(&mut server.mcp(9090), "x"));
        }
    });
    // The last two started after the first had been answered, a period apart, so load cannot shorten this.
    let arrivals = arrivals.lock().unwrap();
    assert!(arrivals[2] - arrivals[0] >= Duration::from_millis(400));
}

#[test]
fn the_rate_limit_and_retry_after_are_waited_for() {
    let asked = AtomicUsize::new(0);
    let upstream = Upstream::start(move |_| match asked.fetch_add(1, SeqCst) {
        0 => Reply::json(json!({})).status(429).header("retry-after", "1"),
        _ => Reply::json(json!([1])),
    });
    let folder = folder(&upstream.url, "rateLimit: 1/300ms");
    let mut mcp = folder.stdio(&["api.yaml"]);
    let started = Instant::now();
    assert_eq!([read(&mut mcp, "x"), read(&mut mcp, "x")], ["[1]"; 2]);
    // Only a lower bound, which load cannot break.
    assert!(started.elapsed() >= Duration::from_millis(1300));
}
