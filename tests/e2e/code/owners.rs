//! Callers who are authenticated as different people.

use std::fs;

use serde_json::json;

use super::Tools;
use super::stand_in::{CREATE, StandIn};
use crate::support::{HttpMcp, Reply, Server, Upstream, client, repository};

const COMMAND: &str = "e2b-run-command";

/// An authorization server that takes any token as the name of its bearer.
fn issuer() -> Upstream {
    Upstream::start(|request| {
        let url = format!("http://{}", request.header("host").unwrap());
        let token = request.text().split('&').find_map(|pair| pair.strip_prefix("token=").map(str::to_owned));
        Reply::json(match token {
            Some(name) => json!({"active": true, "sub": name, "aud": "https://tools.test/mcp"}),
            None => json!({"issuer": url, "introspection_endpoint": format!("{url}/introspect")}),
        })
    })
}

fn as_person(server: &Server, name: &str) -> HttpMcp {
    HttpMcp::connect(&server.url(9090, "/mcp"), &[("authorization", &format!("Bearer {name}"))])
}

#[test]
fn one_person_cannot_use_evict_or_kill_anothers_sandbox_on_any_replica() {
    let (e2b, issuer) = (StandIn::plain(), issuer());
    let guard = format!(
        "      port: 9090\n      authentication: {{type: oauth2, authorizationServerUri: '{}', \
         resource: 'https://tools.test/mcp', tokenValidation: introspection}}\n",
        issuer.url
    );
    let folder = e2b.folder();
    for name in ["code-interpreter-execute.yaml", "sandbox-workspace.yaml"] {
        let file = fs::read_to_string(repository("capabilities").join(name)).unwrap();
        folder.write(name, file.replace("      port: 9090\n", &guard));
    }
    let replicas = [(); 2].map(|()| folder.serve(&[".", "--max-sandboxes=1"], &[9090, 8080, 8081]));
    as_person(&replicas[0], "first-person").ok(super::RUN, json!({"code": "1"}));
    let metadata = e2b.0.requests()[0].json()["metadata"].to_string();
    assert!(metadata.contains("naftikoOwner") && !metadata.contains("first-person"), "{metadata}");

    let within = json!({"code": "1", "sandboxID": "s1"});
    for replica in &replicas {
        let nameless = client().post(replica.url(8080, "/v1/execute")).json(&within).send().unwrap();
        assert_eq!(nameless.status(), 403);
        let mut other = as_person(replica, "second-person");
        other.fails(super::RUN, within.clone(), "belongs to another caller");
        other.fails(COMMAND, json!({"command": "ls", "sandboxID": "s1"}), "belongs to another caller");
        other.fails("e2b-kill-sandbox", json!({"sandboxID": "s1"}), "belongs to another caller");
    }
    as_person(&replicas[0], "second-person").fails(super::RUN, json!({"code": "1"}), "--max-sandboxes");
    assert!(e2b.seen()[2..].iter().all(|request| request == "GET /sandboxes/s1"), "{:?}", e2b.seen());

    as_person(&replicas[1], "first-person").ok(super::RUN, within);
    assert_eq!(e2b.count(CREATE), 1);
}
