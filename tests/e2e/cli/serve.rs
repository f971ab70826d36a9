use serde_json::{Value, json};

use super::{GREETER, TOKEN, pets, pets_without_token};
use crate::support::{Folder, Mcp, Server, StdioMcp, assert_contains, client, text};

#[test]
fn the_summary_says_what_is_served_where() {
    let (folder, _upstream) = pets();
    let mut server =
        Server::spawn(folder.command(&["serve", "pets.yaml", "--port", "9090=0", "--port=8080=0", "--port=1=2"]));
    server.wait_for_log("/mcp");
    let summary = server.stderr();
    assert_contains(&summary, "2 tools");
    let rest = summary.lines().find(|line| line.contains("1 route")).unwrap();
    let url = rest.split_whitespace().find(|word| word.starts_with("http://127.0.0.1:")).unwrap();
    assert_eq!(client().get(format!("{url}/pets/1")).send().unwrap().text().unwrap(), r#"{"name":"Rex"}"#);
    assert_eq!(server.stop(), Some(0));
}

#[test]
fn what_is_left_out_of_many_files_fits_a_screen() {
    let (folder, _upstream) = pets_without_token();
    for number in 0..60 {
        let text = folder.read("pets.yaml").replace("PETS_TOKEN", &format!("KEY_{number}"));
        folder
            .write(&format!("many/{number}.yaml"), text.replace("namespace: pet-", &format!("namespace: p{number}-")));
    }
    folder.run(&["serve", "many"]).exits(1).says("[missing-secret] 180 operations left out");
    folder.write("many/greeter.yaml", GREETER);
    folder.run(&["serve", "many", "--deny", "warnings"]).exits(1);

    let server = folder.serve(&["many"], &[9090]);
    server.wait_for_log("1 tool");
    assert_contains(&server.stderr(), "help: ");
    assert!(server.stderr().lines().count() <= 24, "{}", server.stderr());
    assert_eq!(server.mcp(9090).tool_names(), ["greet"]);
}

#[test]
fn a_taken_port_is_explained() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("--port=9090={}", taken.local_addr().unwrap().port());
    let folder = Folder::with(&[("a.yaml", GREETER)]);
    folder.run(&["serve", "a.yaml", &flag]).exits(1).says("in use").says("--port 9090=");
    folder.run(&["serve", "a.yaml", "--port", "9090"]).exits(2).says("DECLARED=ACTUAL");
}

#[test]
fn code_is_not_offered_beyond_loopback_without_a_guard() {
    let flags = ["serve", "builtin:code-interpreter-execute", "--sandbox", "local", "--host", "0.0.0.0"];
    let run = |more: &[&str]| Folder::with(&[]).run(&[&flags, more].concat()).exits(1);
    run(&[]).says("could run code").says("--allow-unauthenticated");
    // The warning remains, and denying it stops the command before anything listens.
    run(&["--allow-unauthenticated", "--deny", "warnings"]).says("[unguarded-listener]");
}

#[test]
fn a_file_whose_only_adapter_is_stdio_needs_no_flag() {
    let folder = Folder::with(&[("naftiko.yaml", &GREETER.replace("port: 9090", "transport: stdio"))]);
    let mut mcp = StdioMcp::start(folder.command(&["serve", "--log-level", "trace"]));
    assert_eq!(text(&mcp.call("greet", json!({}))), r#"{"text":"hello"}"#);
    assert_eq!(mcp.close(), Some(0));
}

#[test]
fn adapters_are_derived_from_tools() {
    let folder = Folder::with(&[("a.yaml", GREETER)]);
    let server = folder.serve(&["a.yaml", "--expose", "rest=8080", "--expose", "skill=8081"], &[9090, 8080, 8081]);
    let reply = client().post(server.url(8080, "/tools/greet")).json(&json!({})).send().unwrap();
    assert_eq!(reply.text().unwrap(), r#"{"text":"hello"}"#);
    assert_contains(&client().get(server.url(8081, "/skills")).send().unwrap().text().unwrap(), "greet");
    folder.run(&["serve", "a.yaml", "--expose=rest=0", "--expose=skill=0"]).exits(1).says("--port DECLARED=0");
    folder.run(&["serve", "a.yaml", "--expose", "soap=1"]).exits(2).says("rest=PORT");
}

#[test]
fn a_json_log_has_only_json_lines_and_no_secret() {
    let (folder, _upstream) = pets();
    folder.write("odd.yaml", format!("{GREETER}colour: red\n"));
    let mut server = folder.serve(&[".", "--log-format", "json", "--log-level", "trace"], &[9090, 8080]);
    server.mcp(9090).call("get-pet", json!({"id": 1, "note": "private-note"}));
    assert_eq!(server.stop(), Some(0));
    let log = server.stderr();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["level"] == "WARN") && lines.iter().any(|line| line["operation"] == "get-pet")
    );
    assert!(!log.contains(TOKEN) && !log.contains("private-note") && !log.contains("Rex"), "{log}");
}
