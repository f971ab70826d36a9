//! `awsSigV4`, held to botocore. `.ci/checks/s3` has a real server check the signatures.

use std::process::Command;

use super::*;

const KEY: [&str; 3] = ["HARBOURKEYID", "tide/table+secret=1859", "session/token+of=today"];
const ODD: [&str; 12] = [
    "plain.txt",
    "with space/and+plus",
    "a//b/",
    "/leading",
    "100% of %2F and %zz",
    "é漢字🚢",
    "~-_.!*'()",
    ":@$&=;,",
    "?#[]",
    "\"<>^`{|}\\",
    "...",
    " tab\tand  spaces ",
];

fn signing(url: &str, more: Value) -> Value {
    let mut auth = json!({
        "type": "awsSigV4", "accessKeyId": "{{env.ID}}", "secretAccessKey": "{{env.KEY}}", "region": "eu-west-3",
    });
    auth.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let inputs = json!([
        {"name": "tags", "in": "query", "type": "array", "required": false},
        {"name": "odd", "sentAs": "a b[é]", "in": "query", "required": false, "allowReserved": true},
        {"name": "X-Amz-Meta-Note", "in": "header", "required": false},
    ]);
    let body = json!([{"name": "body", "in": "body"}]);
    let resources = json!([{"name": "things", "path": "/things/{key}", "inputParameters": inputs, "operations": [
        {"name": "read", "method": "GET"},
        {"name": "write", "method": "PUT", "bodyEncoding": "binary", "inputParameters": body},
    ]}]);
    capability(url, json!({"authentication": auth, "resources": resources}), Value::Null)
}

fn with_key(file: &Value) -> Folder {
    folder(file).env("ID", KEY[0]).env("KEY", KEY[1]).env("SESSION", KEY[2])
}

#[test]
fn signatures_agree_with_botocores() {
    let upstream = Upstream::json(json!({}));
    let (mut cases, mut ours) = (Vec::new(), Vec::new());
    for (service, session, unsigned) in [("s3", false, false), ("s3", true, true), ("execute-api", true, false)] {
        let token = session.then_some("{{env.SESSION}}");
        let more = json!({"service": service, "sessionToken": token, "unsignedPayload": unsigned});
        let mut mcp = with_key(&signing(&upstream.url, more)).stdio(&["api.yaml"]);
        for (odd, (tool, body)) in
            ODD.into_iter().flat_map(|odd| [(odd, ("read", None)), (odd, ("write", Some("AP/+gA0K")))])
        {
            let note = odd.replace(|c: char| !c.is_ascii(), "");
            let arguments = json!({"key": odd, "tags": ["b", odd, "", "A"], "odd": odd.replace('%', ""), "X-Amz-Meta-Note": note, "body": body});
            let result = mcp.call(tool, arguments);
            assert_ne!(result["isError"], true, "{result}");
            let sent = upstream.last();
            assert!(!sent.target.contains('+'), "{}", sent.target);
            let headers =
                sent.headers.iter().filter(|(name, _)| !["authorization", "accept-encoding"].contains(&name.as_str()));
            // The HTTP client adds the length after the request is signed.
            let headers: Value = headers
                .filter(|(name, _)| *name != "content-length")
                .map(|(name, value)| (name.as_str(), value.to_str().unwrap()))
                .collect();
            let query =
                json!([["tags", "b"], ["tags", odd], ["tags", ""], ["tags", "A"], ["a b[é]", odd.replace('%', "")]]);
            cases.push(json!({
                "service": service, "unsigned": unsigned, "credentials": KEY[..2 + usize::from(session)],
                "method": sent.method, "origin": upstream.url, "key": odd, "query": query, "headers": headers, "body": sent.body,
            }));
            ours.push((sent.target.clone(), sent.header("authorization").unwrap().to_owned()));
        }
    }
    let scratch = Folder::with(&[("cases.json", &json!(cases).to_string())]);
    let mut python = Command::new(repository("target/test-tools/venv/bin/python"));
    python.arg(repository("tests/clients/aws_signatures.py")).arg(scratch.path("cases.json"));
    let theirs = Run::of(python).exits(0).json();
    for (index, (target, authorization)) in ours.iter().enumerate() {
        assert_eq!(theirs[index], **authorization, "{target}: {}", cases[index]);
    }
}

#[test]
fn a_key_cannot_climb_and_another_origin_gets_no_signature() {
    let elsewhere = Upstream::json(json!({}));
    let target = elsewhere.url.clone();
    let upstream = Upstream::start(move |request| match request.path() {
        "/things/near" => Reply::json(json!({})).status(307).header("location", "/things/far"),
        _ => Reply::json(json!({})).status(307).header("location", &target),
    });
    let folder = with_key(&signing(&upstream.url, json!({"sessionToken": "{{env.SESSION}}"})));
    folder.run(&["call", "api.yaml", "read", "key=a/../../other"]).exits(1).says("`..`");
    folder.run(&["call", "api.yaml", "read", "key=near"]).exits(0);
    let [near, far] = &upstream.requests()[..] else { panic!("{:?}", upstream.requests()) };
    assert!(far.header("authorization").is_some() && far.header("authorization") != near.header("authorization"));
    assert!(elsewhere.last().headers.keys().all(|name| name != "authorization" && !name.as_str().starts_with("x-amz")));
}

#[test]
fn a_signed_forward_takes_no_query_and_no_header_of_amazons() {
    let upstream = Upstream::json(json!({}));
    let mut file = signing(&upstream.url, json!({}));
    let server = with_key(&file).serve(&["api.yaml"], &[9090, 8080]);
    assert_eq!([get(&server, "/pass/bucket/a+b", &[]).0, get(&server, "/pass/bucket?acl", &[]).0], [200, 400]);
    assert_eq!(upstream.last().target, "/bucket/a%2Bb");
    assert_contains(upstream.last().header("authorization").unwrap(), "/eu-west-3/s3/aws4_request");
    file["capability"]["exposes"][1]["resources"][1]["forward"]["trustedHeaders"] = json!(["X-Amz-Acl"]);
    folder(&file).run(&["validate", "api.yaml"]).exits(1).says("cannot trust `X-Amz-Acl`");
}

#[test]
fn dry_runs_and_recordings_hold_no_key_and_no_time() {
    let upstream = Upstream::start(|request| Reply::json(json!({"token": request.header("x-amz-security-token")})));
    let folder = with_key(&signing(&upstream.url, json!({"sessionToken": "{{env.SESSION}}"})));
    let shown = folder.run(&["call", "api.yaml", "read", "key=a", "--dry-run"]).exits(0).says("x-amz-date: ***").stdout;
    assert_eq!(shown.matches("authorization:").count(), 1, "{shown}");
    folder.run(&["call", "api.yaml", "read", "key=a", "--record"]).exits(0);
    let both = shown + &folder.read("api.test.yaml");
    assert!(KEY.iter().all(|part| !both.contains(part)) && both.matches("Signature=***").count() == 2, "{both}");
    folder.run(&["test", "api.yaml"]).exits(0);
}

#[test]
fn mistakes_in_a_key_are_named() {
    for (more, cause) in [
        (json!({"region": null}), "needs `region`"),
        (json!({"region": "EU (Paris)"}), "names no region or service"),
        (json!({"service": "sqs", "unsignedPayload": true}), "only S3"),
    ] {
        folder(&signing("https://api.test", more)).run(&["validate", "api.yaml"]).exits(1).says(cause);
    }
    let guarded = capability("https://api.test", json!({}), json!({"type": "awsSigV4"}));
    folder(&guarded).run(&["validate", "api.yaml"]).exits(1).says("cannot check a caller's");
}
