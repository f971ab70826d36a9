//! Arguments as models send them.

use super::*;
use crate::support::{Mcp, text};

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_value_with_one_meaning_is_sent_as_its_declared_type() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&["shipyard.yaml"]);
    for (given, sent) in [
        (r#"{"page": "10", "afloat": "True", "limit": "5"}"#, "page=10&limit=5&afloat=true&"),
        (r#"{"page": 10.0, "limit": 1e2}"#, "page=10&limit=100&"),
        (r#"{"page": null, "limit": "null"}"#, ""),
        (r#"{"tags": "old"}"#, "tags=old&"),
        (r#"{"built": 1999}"#, "built%3C=1999&"),
    ] {
        let result = mcp.call("boats.list", parsed(given));
        assert_eq!(result["isError"], false, "{given}: {result}");
        assert_eq!(upstream.last().target, format!("/boats?{sent}key=yard-secret-7731"));
    }
    for (given, sent) in [
        (r#""{\"masts\": \"2\"}""#, r#"{"masts":2}"#),
        (r#"{"crew": "[\"1\", 2.0]", "draught": "1.50"}"#, r#"{"crew":[1,2],"draught":1.50}"#),
        (r#"{"crew": "7", "draught": 2.0, "berth": "12"}"#, r#"{"crew":[7],"draught":2.0,"berth":"12"}"#),
        (r#"{"label": 9007199254740993, "note": true}"#, r#"{"label":"9007199254740993","note":"true"}"#),
        (r#"{"label": null, "note": null}"#, r#"{"note":null}"#),
        (r#"{"hull": {"parts": {"parts": [{"size": "3"}]}}}"#, r#"{"hull":{"parts":[{"parts":[{"size":3}]}]}}"#),
        (r#"{"cargo": {"kind": "crate", "weight": "4"}}"#, r#"{"cargo":{"kind":"crate","weight":4}}"#),
        (r#"{"_type": "Boat", "masts": 1}"#, r#"{"@type":"Boat","masts":1}"#),
        (r#"{"at": [1, "2", "3"]}"#, r#"{"at":["1",2,"3"]}"#),
        (r#"{"@type": "Boat"}"#, r#"{"@type":"Boat"}"#),
    ] {
        let result = mcp.call("build", json!({"body": parsed(given)}));
        assert_eq!(result["isError"], false, "{given}: {result}");
        assert_eq!(upstream.last().text(), sent);
    }
}

#[test]
fn anything_else_is_refused_with_the_member_and_the_cure() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&["shipyard.yaml"]);
    let of_list = [
        (r#"{"limit": "x"}"#, r#"`limit` must be of type integer or null, and "x" came"#),
        (r#"{"page": "10.5"}"#, r#"`page` must be of type integer, and "10.5" came"#),
        (r#"{"page": ""}"#, r#"`page` must be of type integer, and "" came; to give no value, leave it out"#),
        (r#"{"afloat": "yes"}"#, r#"`afloat` must be of type boolean, and "yes" came; write true or false"#),
        (r#"{"tags": "a,b"}"#, "write a JSON array, with each item by itself"),
        (r#"{"tags": "['a']"}"#, "which is not JSON"),
        (r#"{"state": "Open"}"#, r#"must be one of ["open","closed"], and "Open" came; did you mean "open"?"#),
        (
            r#"{"params": {"page": 2}}"#,
            "no argument `params`; give its members, such as `page`, as arguments of their own",
        ),
    ];
    let of_build = [
        (r#"{"masts": 2}"#, r#"no argument `masts`; it is a member of `body`, so write {"body": {"masts": …}}"#),
        (r#"{"body": {"note": 3.10}}"#, "`body.note` must be of type string or null, and 3.10 came; put it in quotes"),
        (r#"{"body": {"note": 1234567890123456800}}"#, "put it in quotes, so that every digit is kept"),
        (r#"{"body": {"mast": 1}}"#, "`body` has no member `mast`: did you mean `masts`?"),
        (r#"{"body": {"crew": [1, null]}}"#, "`body.crew.1` must be of type integer, and null came"),
        (r#"{"body": {"cargo": {"kind": "crate"}}}"#, "`body.cargo.weight` (integer) is required, and was not given"),
        (r#"{"body": {"cargo": {"kind": "sack"}}}"#, r#"`body.cargo.kind` must be one of ["crate","mail"]"#),
        (r#"{"body": {"cargo": 5}}"#, "`body.cargo` must be of type object, and 5 came"),
    ];
    for (tool, cases) in [("boats.list", of_list), ("build", of_build)] {
        for (given, cause) in cases {
            let result = mcp.call(tool, parsed(given));
            assert_eq!(result["isError"], true, "{given}");
            assert_contains(&text(&result), cause);
        }
    }
    assert!(upstream.requests().is_empty());
}

#[test]
fn a_null_in_a_patch_is_never_dropped() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let call = |operation: &str, body: &Value| {
        folder.write("patch.yaml", folder.read("shipyard.yaml").replace("method: POST", operation));
        folder.stdio(&["patch.yaml"]).call("build", json!({"body": body}))
    };
    let body = json!({"label": null, "hull": {"size": null}});
    assert_contains(
        &text(&call("method: PATCH", &body)),
        "`body.label` must be of type string, and null came; it cannot",
    );
    assert!(upstream.requests().is_empty());
    let merge = "method: PATCH\n              headers: { Content-Type: application/merge-patch+json }";
    assert_eq!(call(merge, &body)["isError"], false);
    assert_eq!(upstream.last().json(), body);
    assert_contains(&text(&call(merge, &json!({"label": null, "masts": 9}))), "`body.masts` must be one of");
}

#[test]
fn nested_checks_can_be_left_to_the_upstream() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&["shipyard.yaml", "--check-arguments", "top-level"]);
    let body = json!({"label": 8080, "masts": null, "keel": true, "cargo": {"kind": "sack"}});
    assert_eq!(mcp.call("build", json!({"body": body}))["isError"], false);
    assert_eq!(upstream.last().json(), body);
    assert_contains(&text(&mcp.call("build", json!({"body": [1]}))), "`body` must be of type object");
    assert_contains(&text(&mcp.call("find", json!({"name": "-x"}))), "does not match");
    assert_contains(&text(&mcp.call("find", json!({}))), "exactly one of");
    assert_eq!(upstream.requests().len(), 1);
    let dry_run = ["call", "shipyard.yaml", "build", r#"body:={"keel": 1}"#, "--dry-run"];
    folder.run(&dry_run).exits(1);
    folder.run(&[&dry_run[..], &["--check-arguments=top-level"]].concat()).exits(0).says("keel");
}
