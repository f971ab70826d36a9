//! Callers who are authenticated as different people.

use std::fs;

use serde_json::json;

use super::stand_in::{CREATE, StandIn};
use super::{COMMAND, Tools};
use crate::support::{Folder, HttpMcp, Reply, Server, Upstream, client, repository};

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

/// The bundled files of these names, behind OAuth.
fn guarded(e2b: &StandIn, issuer: &Upstream, names: &[&str]) -> Folder {
    let guard = format!(
        "      port: 9090\n      authentication: {{type: oauth2, authorizationServerUri: '{}', \
         resource: 'https://tools.test/mcp', tokenValidation: introspection}}\n",
        issuer.url
    );
    let folder = e2b.folder();
    for name in names {
        let file = fs::read_to_string(repository("capabilities").join(name)).unwrap();
        folder.write(&name.replace('/', "-"), file.replace("      port: 9090\n", &guard));
    }
    folder
}

#[test]
fn one_person_cannot_use_evict_or_kill_anothers_sandbox_on_any_replica() {
    let (e2b, issuer) = (StandIn::plain(), issuer());
    let folder = guarded(&e2b, &issuer, &["code-interpreter-execute.yaml", "sandbox-workspace.yaml"]);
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

#[test]
fn copies_and_snapshots_are_their_owners_alone() {
    let (e2b, issuer) = (StandIn::plain(), issuer());
    let folder = guarded(&e2b, &issuer, &["sandbox-workspace.yaml", "extras/snapshots.yaml"]);
    let replicas = [(); 2].map(|()| folder.serve(&[".", "--stateless"], &[9090]));
    let (mut owner, sandbox) = (as_person(&replicas[0], "first-person"), json!({"sandboxID": "s1"}));
    owner.ok("e2b-create-sandbox", json!({}));
    let id = owner.ok("e2b-create-snapshot", sandbox.clone())["snapshotID"].take();
    let fork = json!({"sandboxID": owner.ok("e2b-fork-sandbox", sandbox.clone())["sandboxID"]});
    for replica in &replicas {
        let mut other = as_person(replica, "second-person");
        for tool in ["e2b-pause-sandbox", "e2b-resume-sandbox", "e2b-fork-sandbox", "e2b-create-snapshot"] {
            other.fails(tool, sandbox.clone(), "belongs to another caller");
            other.fails(tool, fork.clone(), "belongs to another caller");
        }
        other.fails("e2b-restore-snapshot", json!({"snapshotID": id}), "belongs to another caller");
        other.fails("e2b-delete-snapshot", json!({"snapshotID": id}), "belongs to another caller");
        let shouted = id.as_str().unwrap().to_uppercase();
        other.fails("e2b-create-sandbox", json!({"template": shouted}), "belongs to another caller");
        assert_eq!(other.ok("e2b-list-snapshots", json!({})), json!({"snapshots": []}));
    }
    let mut owner = as_person(&replicas[1], "first-person");
    assert_eq!(owner.ok("e2b-list-snapshots", json!({})), json!({"snapshots": [{"snapshotID": id}]}));
    owner.ok("e2b-restore-snapshot", json!({"snapshotID": id}));
}

#[test]
fn each_person_has_one_desktop_on_every_replica() {
    let (e2b, issuer) = (StandIn::plain(), issuer());
    let folder = guarded(&e2b, &issuer, &["extras/desktop.yaml"]);
    let replicas = [(); 2].map(|()| folder.serve(&[".", "--stateless"], &[9090]));
    let press = |replica: usize, person| {
        as_person(&replicas[replica], person).ok("e2b-desktop-press", json!({"key": "enter"}))["sandboxID"].take()
    };
    let firsts = std::thread::scope(|scope| {
        [0, 1, 0, 1].map(|replica| scope.spawn(move || press(replica, "first-person"))).map(|it| it.join().unwrap())
    });
    assert_eq!(firsts, [(); 4].map(|()| json!("s1")));
    assert_eq!(e2b.cloud().sandboxes.keys().collect::<Vec<_>>(), ["s1", "theirs"]);
    let second = press(1, "second-person");
    assert_ne!(second, "s1");
    assert_eq!(press(0, "second-person"), second);
}
