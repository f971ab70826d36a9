//! `--sandbox`, and what decides it when it is `auto`.

use std::fs;

use serde_json::json;

use super::stand_in::{KEY, StandIn};
use super::{EXECUTE, RUN, Tools, WORKSPACE};
use crate::support::{Folder, Mcp, Reply, assert_contains, repository, text};

const OPERATOR: &str = "builtin:operator/sandboxes";

#[test]
fn nothing_depends_on_the_files_own_names() {
    let e2b = StandIn::plain();
    let file = fs::read_to_string(repository("capabilities/code-interpreter-execute.yaml")).unwrap();
    let renames =
        [("code-interpreter-execute", "lab"), (RUN, "compute"), ("X-API-Key", "X-Lab"), ("E2B_API_KEY", "LAB_KEY")];
    let folder = e2b.folder().env("LAB_KEY", "lab-secret");
    folder.write("lab.yaml", renames.iter().fold(file, |file, (old, new)| file.replace(old, new)));
    folder.run(&["call", "lab.yaml", "compute", "code=1+1"]).exits(0);
    let create = &e2b.0.requests()[0];
    assert_eq!((create.header("x-lab"), create.header("x-api-key")), (Some("lab-secret"), None));
    assert_eq!(e2b.0.last().header("x-lab"), None);
}

#[test]
fn e2b_without_a_key_names_the_variable() {
    Folder::with(&[]).run(&["call", EXECUTE, RUN, "code=1", "--sandbox=e2b"]).exits(1).says("E2B_API_KEY");
}

#[test]
fn a_malformed_address_is_named() {
    let folder = Folder::with(&[]).env("E2B_API_URL", "localhost:3000").env("E2B_API_KEY", KEY);
    folder.run(&["call", EXECUTE, RUN, "code=1"]).exits(1).says("E2B_API_URL is not a base URL");
}

#[test]
fn a_stateless_replica_refuses_the_sandbox_in_its_own_process() {
    for choice in ["--sandbox=local", "--sandbox=auto"] {
        Folder::with(&[])
            .run(&["serve", WORKSPACE, "--stateless", "--port=9090=0", choice])
            .exits(1)
            .says("sandbox serve");
    }
}

#[test]
fn the_operators_tools_follow_the_api_url_and_read_every_page() {
    let e2b = StandIn::with(|request| match request.target.as_str() {
        "/v2/sandboxes?state=paused" => Some(Reply::json(json!([{"sandboxID": "a"}])).header("x-next-token", "more")),
        "/v2/sandboxes?state=paused&nextToken=more" => Some(Reply::json(json!([{"sandboxID": "b"}]))),
        _ => None,
    });
    let listed = e2b.folder().run(&["call", OPERATOR, "e2b-team-list", "state=paused"]).exits(0).json();
    assert_eq!(listed, json!([{"sandboxID": "a"}, {"sandboxID": "b"}]));
    assert_eq!(e2b.0.last().header("x-api-key"), Some(KEY));
    e2b.folder().stdio(&[OPERATOR]).ok("e2b-team-create", json!({"templateID": "base"}));
    let body = json!({"templateID": "base", "timeout": 300, "secure": true, "network": {"allowPublicTraffic": false}});
    assert_eq!(e2b.0.last().json(), body);
}

#[test]
fn the_default_set_starts_with_no_warning_when_there_is_a_key() {
    let e2b = StandIn::plain();
    let server = e2b.folder().serve(&[EXECUTE, WORKSPACE, "--deny=warnings"], &[9090, 8080, 8081]);
    assert_eq!(server.mcp(9090).tool_names().len(), 14);
    assert!(!server.stderr().contains("warning") && !server.stderr().contains("this machine"), "{}", server.stderr());
    assert!(e2b.seen().is_empty());
}

#[test]
fn the_operators_tools_give_tokens_only_when_asked() {
    let e2b = StandIn::plain();
    let mut mcp = e2b.folder().stdio(&[OPERATOR]);
    let sandbox = json!({"sandboxID": "s1"});
    for (tool, arguments) in [("create", &json!({"templateID": "base"})), ("get", &sandbox), ("resume", &sandbox)] {
        let result = mcp.call(&format!("e2b-team-{tool}"), arguments.clone());
        assert_eq!(result["structuredContent"]["sandboxID"], "s1", "{result}");
        assert!(!["envd-s1", "traffic-s1"].iter().any(|token| result.to_string().contains(token)), "{result}");
    }
    assert_ne!(mcp.call("e2b-team-pause", sandbox.clone())["isError"], true);
    assert_contains(&text(&mcp.call("e2b-team-get-tokens", sandbox)), "traffic-s1");
}

fn description(mcp: &mut impl Mcp, tool: &str) -> String {
    mcp.tools().into_iter().find(|it| it["name"] == tool).unwrap()["description"].as_str().unwrap().into()
}

#[test]
fn a_model_is_told_of_e2bs_libraries_only_on_e2b() {
    // Listing tools sends no request.
    let mut on_e2b = Folder::with(&[]).env("E2B_API_KEY", KEY).stdio(&[EXECUTE, WORKSPACE]);
    for tool in [RUN, "e2b-run-command"] {
        assert_contains(&description(&mut on_e2b, tool), "It has the internet");
    }
    assert!(!description(&mut on_e2b, "e2b-read-file").contains("internet"));
    assert!(!description(&mut StandIn::plain().folder().stdio(&[EXECUTE]), RUN).contains("internet"));
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
mod without_a_key {
    use super::*;

    #[test]
    fn the_default_set_says_where_code_runs_and_has_no_warning() {
        let server = Folder::with(&[]).serve(&[EXECUTE, WORKSPACE, "--deny=warnings"], &[9090, 8080, 8081]);
        assert_eq!(server.mcp(9090).tool_names().len(), 14);
        server.wait_for_log("code runs on this machine");
        assert!(!server.stderr().contains("warning"), "{}", server.stderr());
    }

    #[test]
    fn the_tool_and_the_skill_say_what_a_local_sandbox_has() {
        let server = Folder::with(&[]).serve(&[EXECUTE], &[9090, 8080, 8081]);
        let told = description(&mut server.mcp(9090), RUN);
        assert!(told.contains("pandas") && told.contains("no network") && !told.contains("E2B"), "{told}");
        let skill = crate::support::client().get(server.url(8081, "/skills/e2b-code-interpreter")).send().unwrap();
        assert_eq!(skill.json::<serde_json::Value>().unwrap()["tools"][0]["description"], told);
    }

    #[test]
    fn code_is_not_run_here_unasked_for_callers_from_elsewhere() {
        let arguments =
            ["serve", WORKSPACE, "--port=9090=0", "--public-url=https://tools.test", "--allow-unauthenticated"];
        Folder::with(&[]).run(&arguments).exits(1).says("--sandbox local");
    }

    #[test]
    fn a_missing_bubblewrap_says_how_to_get_it() {
        let folder = Folder::with(&[]).env("PATH", "/nowhere");
        folder.run(&["call", EXECUTE, RUN, "code=1"]).exits(1).says("apt install bubblewrap");
        folder.run(&["call", WORKSPACE, "e2b-run-command", "command=ls"]).exits(1).says("apt install bubblewrap");
    }
}
