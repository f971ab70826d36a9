//! The URL of a server in a sandbox.

use serde_json::json;

use super::stand_in::{CREATE, StandIn};
use super::{COMMAND, Tools, WORKSPACE};
use crate::support::assert_contains;

const URL: &str = "e2b-get-url";

#[test]
fn on_e2b_it_needs_a_sandbox_that_the_operator_let_be_public() {
    let e2b = StandIn::plain();
    let mut closed = e2b.folder().stdio(&[WORKSPACE, "--sandbox-public=desktops"]);
    closed.ok(COMMAND, json!({"command": "true"}));
    closed.fails(URL, json!({"sandboxID": "s1", "port": 3000}), "start the server with `--sandbox-public`,");

    let mut public = e2b.folder().stdio(&["--sandbox-public", WORKSPACE]);
    public.server.wait_for_log("can run code in it");
    public.ok(COMMAND, json!({"command": "true"}));
    let result = public.ok(URL, json!({"sandboxID": "s2", "port": 3000}));
    assert_eq!(result["url"], "https://3000-s2.e2b.app");
    assert_contains(result["note"].as_str().unwrap(), "run code in it");
    public.fails(URL, json!({"sandboxID": "s1", "port": 3000}), "closed to the public");
    public.fails(URL, json!({"sandboxID": "s2", "port": 49999}), "the sandbox's own");
    public.fails(URL, json!({"sandboxID": "s2", "port": 70000}), "from 1 to 65535");
}

#[test]
fn code_that_calls_tools_is_never_public() {
    let e2b = StandIn::plain();
    e2b.folder().stdio(&[WORKSPACE, "--tools=code", "--sandbox-public"]).ok("run-code", json!({"code": "1"}));
    assert_eq!(e2b.sent(CREATE)[0].json()["network"], json!({"allowPublicTraffic": false}));
}

/// Fetches a URL under `.localhost`, which browsers resolve by themselves.
#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
pub fn open(url: &str) -> reqwest::blocking::Response {
    let mut url = reqwest::Url::parse(url).unwrap();
    let host = url.authority().to_owned();
    assert!(url.scheme() == "http" && url.domain().unwrap().ends_with(".localhost"), "{url}");
    url.set_host(Some("127.0.0.1")).unwrap();
    crate::support::client().get(url).header("host", host).send().unwrap()
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn locally_it_needs_no_flag_and_warns_until_something_listens() {
    let mut mcp = crate::support::Folder::with(&[]).stdio(&[WORKSPACE]);
    let id = mcp.ok("e2b-write-file", json!({"path": "index.html", "content": "Ahoy"}))["sandboxID"].take();
    let port = json!({"sandboxID": id, "port": 8000});
    let early = mcp.ok(URL, port.clone());
    assert_contains(early["warning"].as_str().unwrap(), "Nothing listens on port 8000");
    mcp.ok(COMMAND, json!({"sandboxID": id, "command": "python3 -m http.server 8000", "background": true}));
    crate::support::wait_until("it listens", || {
        mcp.ok(URL, port.clone()) == json!({"sandboxID": id, "url": early["url"]})
    });
    assert_eq!(open(early["url"].as_str().unwrap()).text().unwrap(), "Ahoy");
}
