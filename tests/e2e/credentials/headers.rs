//! A caller's header, passed on under its own name or another.

use super::*;

fn guard() -> Value {
    json!({"type": "bearer", "token": "{{env.GATE}}"})
}

fn renaming(url: &str, if_missing: Option<&str>) -> Folder {
    let keys = json!({
        "authentication": {"type": "bearer", "token": "{{env.SHARED}}"},
        "forwardHeaders": [{"name": "X-Key", "sentAs": "Authorization", "prefix": "token ", "ifMissing": if_missing}],
    });
    folder(&capability(url, keys, guard())).env("GATE", "gate-key").env("SHARED", "shared-key")
}

#[test]
fn a_header_goes_on_under_another_name() {
    let upstream = Upstream::json(json!({}));
    let gate = ("authorization", "Bearer gate-key");
    let server = renaming(&upstream.url, None).serve(&["api.yaml"], &[9090, 8080]);
    for path in ["/read", "/pass/a"] {
        assert_eq!(get(&server, path, &[gate, ("x-key", path)]).0, 200);
        let sent = upstream.last();
        assert_eq!((sent.header("authorization"), sent.header("x-key")), (Some(&*format!("token {path}")), None));
        let (status, text) = get(&server, path, &[gate]);
        assert_eq!(status, 403);
        assert_contains(&text, "needs the header `x-key`");
    }
    HttpMcp::connect(&server.url(9090, "/mcp"), &[gate, ("x-key", "over-mcp")]).call("read", json!({}));
    assert_eq!((upstream.last().header("authorization"), upstream.requests().len()), (Some("token over-mcp"), 3));

    let lenient = renaming(&upstream.url, Some("omit")).serve(&["api.yaml"], &[9090, 8080]);
    assert_eq!(get(&lenient, "/read", &[gate]).0, 200);
    assert_eq!(upstream.last().header("authorization"), Some("Bearer shared-key"));
}

#[test]
fn a_callers_key_shows_in_no_dry_run_recording_or_error() {
    let upstream = Upstream::start(|request| {
        let status = if request.method == "GET" { 200 } else { 401 };
        Reply::json(json!({"seen": request.header("authorization")})).status(status)
    });
    let folder = renaming(&upstream.url, None);
    folder.write("headers.txt", "\u{feff}X-Key: own-key-of-ada\r\n\r\n");
    let call = |more: &[&str]| folder.run(&[&["call", "api.yaml", "--header", "@headers.txt"], more].concat());
    call(&["read", "--dry-run"]).exits(0).says("authorization: token ***");
    folder.run(&["call", "api.yaml", "read", "--dry-run"]).exits(0).says("authorization: token ***");
    call(&["write"]).exits(1).says(r#"{"seen":"token ***"}"#);
    call(&["read", "--record"]).exits(0);
    assert_eq!(upstream.last().header("authorization"), Some("token own-key-of-ada"));
    assert!(!folder.read("api.test.yaml").contains("own-key"), "{}", folder.read("api.test.yaml"));
    folder.run(&["test", "api.yaml"]).exits(0);
    let run = folder.run(&["call", "api.yaml", "read", "--header", "own-key-of-ada"]).exits(2).says("'Name: value'");
    assert!(!run.stderr.contains("own-key"), "{}", run.stderr);
}

#[test]
fn forwarding_the_header_that_the_guard_takes_gets_a_warning() {
    let validate = |names: Value, guard: Value| {
        let file = capability("https://api.test", json!({"forwardHeaders": names}), guard);
        folder(&file).run(&["validate", "api.yaml", "--format", "json"]).exits(0).json()["diagnostics"].clone()
    };
    let api_key = json!({"type": "apikey", "key": "X-Gate", "value": "{{env.GATE}}"});
    for (name, guard) in [("Authorization", guard()), ("x-gate", api_key.clone())] {
        let found = validate(json!([name]), guard);
        assert_eq!(found.as_array().unwrap().len(), 1, "{found}");
        assert_contains(&found.to_string(), "every caller acts as the upstream's shared credential");
        assert_contains(&found.to_string(), "sentAs");
    }
    assert_eq!(validate(json!(["Authorization"]), api_key), json!([]));
    assert_eq!(validate(json!([{"name": "X-Key", "sentAs": "Authorization"}]), guard()), json!([]));
}
