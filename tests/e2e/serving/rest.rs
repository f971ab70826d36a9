use super::*;

#[test]
fn inputs_come_from_every_place_with_their_types() {
    let (server, upstream, _folder) = harbour(&[]);
    let post =
        |path: &str| client().post(server.url(REST, path)).header("pilot", "Ada").header("cookie", "a=b; visit=3");
    let body = r#"{"note": "{{x}} \"é\"", "cargo": {"tons": 1.50}, "undeclared": 1}"#;
    let reply = post("/echo/12345678901234567890123?moored=true&tags=1&tags=2").body(body).send().unwrap();
    let expected = r#"{"count":12345678901234567890123,"moored":true,"tags":[1,2],"pilot":"Ada","visit":3,"note":"{{x}} \"é\"","tons":1.50}"#;
    assert_eq!(reply.text().unwrap(), expected);

    let utf16: Vec<u8> = "\u{feff}{\"note\": \"a b\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let multipart = "--b\r\nContent-Disposition: form-data; name=\"note\"\r\n\r\na b\r\n--b--\r\n";
    for (media_type, body) in [
        ("application/x-www-form-urlencoded", b"note=a+b".to_vec()),
        ("application/x-www-form-urlencoded", br#"{"note": "a b"}"#.to_vec()),
        ("Application/X-WWW-Form-Urlencoded ; utf-8;", b"note=a+b".to_vec()),
        ("multipart/form-data; boundary=b", multipart.into()),
        ("application/json", "\u{feff}{\"note\": \"a b\"}".into()),
        ("application/json", utf16),
    ] {
        let reply = post("/echo/1?moored=false&tags=7").header("content-type", media_type).body(body).send().unwrap();
        let expected = json!({"count": 1, "moored": false, "tags": [7], "pilot": "Ada", "visit": 3, "note": "a b"});
        assert_eq!(reply.json::<Value>().unwrap(), expected, "{media_type}");
    }

    let sent = upstream.requests().len();
    assert_problem(post("/echo/many?moored=true").json(&json!({"note": "n"})).send().unwrap(), 400, "`count`");
    assert_problem(post("/echo/1?moored=true").json(&json!({"other": "n"})).send().unwrap(), 400, "`note`");
    assert_problem(post("/echo/1?moored=true").body("{\"note\": ").send().unwrap(), 400, "not valid JSON");
    assert_problem(post("/echo/1?moored=%ff").send().unwrap(), 400, "UTF-8");
    assert_eq!(upstream.requests().len(), sent);
}

#[test]
fn an_upload_becomes_a_file_argument() {
    let (server, _upstream, _folder) = harbour(&[]);
    let head =
        b"--b\r\nContent-Disposition: form-data; name=\"photo\"; filename=\"a.png\"\r\nContent-Type: image/png\r\n\r\n";
    let request = client().post(server.url(REST, "/boats")).header("content-type", "multipart/form-data; boundary=b");
    let reply = request.body([head, PICTURE, b"\r\n--b--\r\n"].concat()).send().unwrap();
    let photo = json!({"filename": "a.png", "contentType": "image/png", "base64": "iVBORw0KGgoA/w=="});
    assert_eq!(reply.json::<Value>().unwrap(), json!({"photo": photo}));
}

#[test]
fn replies_keep_the_upstreams_status_and_bytes() {
    let (server, upstream, _folder) = harbour(&[]);
    assert_eq!(get(&server, REST, "/boats/a%2Fb%3Fc").text().unwrap(), r#"{"name":"Tern"}"#);
    assert_eq!(upstream.last().target, "/boats/a%2Fb%3Fc");

    let added = client().post(server.url(REST, "/boats/")).body(r#"{"z":1,"a":2}"#).send().unwrap();
    assert_eq!((added.status().as_u16(), added.text().unwrap().as_str()), (201, r#"{"z":1,"a":2}"#));

    let sunk = get(&server, REST, "/boats/sunk");
    assert_eq!((sunk.status().as_u16(), sunk.text().unwrap().as_str()), (404, r#"{"reason":"sunk"}"#));

    let picture = get(&server, REST, "/boats/picture");
    assert_eq!(picture.headers()["content-type"], "image/png");
    assert_eq!(picture.bytes().unwrap(), PICTURE);

    assert_eq!(client().head(server.url(REST, "/boats/1")).send().unwrap().status(), 200);
    assert_problem(get(&server, REST, "/berths"), 404, "no route matches");
    assert_problem(get(&server, REST, "/boats"), 404, "takes POST");
}

#[test]
fn an_upstream_that_hangs_up_is_a_bad_gateway() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let server = serve(&folder, &[]);
    let request = client().post(server.url(REST, "/boats")).body("{}");
    let caller = std::thread::spawn(|| request.send().unwrap());
    drop(upstream.next_call());
    assert_problem(caller.join().unwrap(), 502, "registry");
}

#[test]
fn forward_passes_the_request_on_with_trusted_headers_only() {
    let (server, upstream, _folder) = harbour(&[]);
    let request = client().put(server.url(REST, "/raw/boats/sunk?q=a%26b")).body(PICTURE);
    let reply = request.header("x-pilot", "Ada").header("x-other", "no").send().unwrap();
    assert_eq!((reply.status().as_u16(), reply.text().unwrap().as_str()), (404, r#"{"reason":"sunk"}"#));
    let sent = upstream.last();
    assert_eq!((sent.method.as_str(), sent.target.as_str(), &sent.body[..]), ("PUT", "/boats/sunk?q=a%26b", PICTURE));
    assert_eq!((sent.header("x-pilot"), sent.header("x-other")), (Some("Ada"), None));

    let mut escape = send_raw(&server, REST, "GET /raw/a/%2e%2e/%2e%2e/b HTTP/1.1\r\nhost: localhost\r\n\r\n");
    assert_contains(&read_until(&mut escape, "\r\n"), " 400 ");
}

#[test]
fn events_arrive_while_the_call_runs() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let server = serve(&folder, &[]);
    let mut events =
        send_raw(&server, REST, "GET /survey HTTP/1.1\r\nhost: localhost\r\naccept: text/event-stream\r\n\r\n");
    upstream.next_call().answer();
    let second = upstream.next_call();
    assert_contains(&read_until(&mut events, "event: status"), "text/event-stream");
    second.answer();
    read_until(&mut events, "event: result\ndata: {\"name\":\"Tern\"}\n\n");

    let refused = client().post(server.url(REST, "/echo/x")).header("accept", "text/event-stream").send().unwrap();
    assert_problem(refused, 400, "`count`");
}
