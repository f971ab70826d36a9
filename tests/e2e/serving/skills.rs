use std::process::Command;

use super::*;
use crate::support::{Mcp, Run, repository};

const SKILL: &str = "/skills/harbour-master";

fn json_at(server: &Server, path: &str) -> Value {
    get(server, SKILLS, path).json().unwrap()
}

fn paths(server: &Server) -> Vec<Value> {
    json_at(server, &format!("{SKILL}/contents"))["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].clone())
        .collect()
}

#[test]
fn routes_describe_a_skill_and_keep_to_its_folder() {
    let (server, _upstream, _folder) = harbour(&[]);
    let listed = json_at(&server, "/skills");
    assert_eq!((&listed["count"], &listed["skills"][0]["tools"]), (&json!(1), &json!(["look-up", "echo", "speed"])));
    let skill = json_at(&server, SKILL);
    assert_eq!(skill["argument-hint"], "a boat's name");
    assert_eq!(
        skill["tools"][0]["invocationRef"],
        json!({"targetNamespace": "harbour", "action": "get-boat", "mode": "mcp"})
    );
    assert_eq!(
        skill["tools"][1]["invocationRef"],
        json!({"targetNamespace": "harbour-api", "action": "echo", "mode": "rest"})
    );
    assert_eq!(
        (&skill["tools"][2]["type"], &skill["tools"][2]["instruction"]),
        (&json!("instruction"), &json!("speed.md"))
    );

    assert_eq!(paths(&server), ["SKILL.md", "charts/north quay.png", "speed.md"]);
    assert_eq!(get(&server, SKILLS, &format!("{SKILL}/contents/charts/north%20quay.png")).bytes().unwrap(), PICTURE);
    for (path, status) in [
        ("../private.txt", " 400 "),
        ("%2e%2e%2fprivate.txt", " 400 "),
        ("..%5cprivate.txt", " 400 "),
        ("%2fspeed.md", " 400 "),
        (".env", " 400 "),
        ("link.txt", " 404 "),
        ("charts", " 404 "),
    ] {
        let request = format!("GET {SKILL}/contents/{path} HTTP/1.1\r\nhost: localhost\r\n\r\n");
        assert_contains(&read_until(&mut send_raw(&server, SKILLS, &request), "\r\n"), status);
    }
    assert_problem(get(&server, SKILLS, "/skills/pilot"), 404, "`pilot`");
}

#[test]
fn the_download_is_a_valid_skill_whose_examples_work() {
    let (server, upstream, folder) = harbour(&[]);
    folder.write("skill.zip", get(&server, SKILLS, &format!("{SKILL}/download")).bytes().unwrap());
    let run = |program: &str, args: &[&str]| {
        let mut command = Command::new(program);
        command.args(args).current_dir(folder.root()).env("no_proxy", "*");
        Run::of(command).exits(0)
    };
    run("python3", &["-m", "zipfile", "-e", "skill.zip", "harbour-master"]);
    run(repository("target/test-tools/venv/bin/agentskills").to_str().unwrap(), &["validate", "harbour-master"]);
    assert_eq!(std::fs::read(folder.path("harbour-master/charts/north quay.png")).unwrap(), PICTURE);
    assert!(!folder.path("harbour-master/link.txt").exists() && !folder.path("harbour-master/.env").exists());

    let manifest = folder.read("harbour-master/SKILL.md");
    let examples: Vec<_> = manifest.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(examples.len(), 2, "{manifest}");
    run("sh", &["-c", examples[0]]).says(r#""isError":false"#);
    run("sh", &["-c", examples[1]]);
    assert_eq!(upstream.last().json(), json!({"count": 1, "moored": true, "pilot": "example", "note": "example"}));
}

#[test]
fn a_skills_own_manifest_is_served_as_it_is() {
    let (server, _upstream, folder) = harbour(&[]);
    let own = "---\r\nname: harbour-master\r\ndescription: My own.\r\n---\r\nBe kind.\r\n";
    folder.write("rules/SKILL.md", own);
    assert_eq!(get(&server, SKILLS, &format!("{SKILL}/contents/SKILL.md")).text().unwrap(), own);

    let mut mcp = server.mcp(MCP);
    let skill = mcp.request("skills/list", json!({}))["skills"][0].take();
    assert_eq!(skill["frontmatter"], json!({"name": "harbour-master", "description": "My own."}));
    assert_eq!(skill["resources"].as_array().unwrap().len(), 3);
    assert_eq!(mcp.request("resources/read", json!({"uri": skill["uri"]}))["contents"][0]["text"], own);
    let charts = mcp.request("resources/directory/read", json!({"uri": "skill://harbour-master/charts"}));
    assert_eq!(charts["resources"][0]["uri"], "skill://harbour-master/charts/north%20quay.png");
    let outside = mcp.exchange("resources/read", json!({"uri": "skill://harbour-master/link.txt"}));
    assert_eq!(outside["error"]["code"], -32002);
}
