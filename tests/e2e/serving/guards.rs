use super::*;

/// Puts one guard on all three adapters.
fn guarded(authentication: &str) -> (Server, Upstream, Folder) {
    let upstream = registry();
    let folder = folder(&upstream.url).env("GATE_KEY", "op3n+s3same");
    let mut file = capability(&upstream.url) + "binds:\n  - { namespace: env, keys: { KEY: GATE_KEY } }\n";
    for port in [MCP, REST, SKILLS] {
        file = file
            .replace(&format!("port: {port}\n"), &format!("port: {port}\n      authentication: {authentication}\n"));
    }
    folder.write("harbour.yaml", file.replace("[X-Pilot]", "[Authorization, X-Key]"));
    (serve(&folder, &[]), upstream, folder)
}

fn requests(server: &Server, query: &str) -> [RequestBuilder; 4] {
    [
        client().post(server.url(MCP, &format!("/mcp{query}"))).json(&message(
            1,
            "tools/call",
            json!({"name": "list-boats"}),
        )),
        client().get(server.url(REST, &format!("/boats/1{query}"))),
        client().get(server.url(REST, &format!("/raw/boats{query}"))),
        client().get(server.url(SKILLS, &format!("/skills{query}"))),
    ]
}

fn check_guard(authentication: &str, present: fn(RequestBuilder, &str) -> RequestBuilder) {
    let (server, upstream, _folder) = guarded(authentication);
    for wrong in [None, Some(""), Some("op3n+s3sam"), Some("op3n+s3same2"), Some("{{KEY}}")] {
        for request in requests(&server, "") {
            let reply = wrong.iter().fold(request, |request, key| present(request, key)).send().unwrap();
            assert!(reply.headers().contains_key("www-authenticate"));
            assert_problem(reply, 401, "send a valid");
        }
    }
    assert!(upstream.requests().is_empty());
    for request in requests(&server, "") {
        assert_eq!(present(request, "op3n+s3same").send().unwrap().status(), 200);
    }
    assert_eq!(upstream.requests().len(), 3);
    for sent in upstream.requests() {
        assert_eq!((sent.header("authorization"), sent.header("x-key")), (None, None), "our own key was passed on");
    }
}

#[test]
fn bearer() {
    check_guard(r#"{ type: bearer, token: "{{KEY}}" }"#, |request, key| {
        request.header("authorization", format!("bearer {key}"))
    });
}

#[test]
fn basic() {
    check_guard(r#"{ type: basic, username: ada, password: "{{KEY}}" }"#, |request, key| {
        request.basic_auth("ada", Some(key))
    });
}

#[test]
fn key_in_a_header() {
    check_guard(r#"{ type: apikey, key: X-Key, value: "{{KEY}}" }"#, |request, key| request.header("x-key", key));
}

#[test]
fn key_in_the_query() {
    let (server, upstream, _folder) = guarded(r#"{ type: apikey, key: key, value: "{{KEY}}", placement: query }"#);
    for (query, status) in [("", 401), ("?key=other", 401), ("?a=1&key=op3n%2Bs3same", 200)] {
        for request in requests(&server, query) {
            assert_eq!(request.send().unwrap().status(), status);
        }
    }
    assert_eq!(upstream.last().target, "/boats?a=1");
}

#[test]
fn web_pages_cannot_reach_a_listener() {
    let (server, upstream, _folder) = harbour(&["--public-url", "https://tools.example.org"]);
    let expect = |status: u16, headers: &[(&str, &str)]| {
        for request in requests(&server, "") {
            let reply =
                headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send().unwrap();
            assert_eq!(reply.status(), status, "{headers:?} at {}", reply.url());
        }
    };
    expect(403, &[("host", "rebound.example")]);
    expect(403, &[("host", "localhost.rebound.example:80")]);
    expect(403, &[("origin", "https://other.example")]);
    expect(403, &[("origin", "null")]);
    expect(403, &[("origin", "http://localhost:3000"), ("host", "localhost:9090")]);
    expect(403, &[("sec-fetch-site", "cross-site")]);
    assert!(upstream.requests().is_empty());
    expect(200, &[("host", "[::1]:9090")]);
    expect(200, &[("origin", "http://localhost:9090"), ("host", "localhost:9090")]);
    expect(200, &[("origin", "https://tools.example.org"), ("host", "tools.example.org")]);
}
