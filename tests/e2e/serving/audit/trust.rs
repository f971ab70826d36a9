//! `trust`: the agent's name, and the networks that may state it.

use super::*;
use crate::support::Mcp;

fn trusting(trust: &str) -> Archive {
    Archive::new().edited("port: 9090", &format!("port: 9090\n      trust: {trust}"))
}

fn forwarded(network: &str) -> String {
    format!("{{mode: forwarded, agentIdentityHeader: X-Agent-Id, trustedNetworks: ['fd00::/8', {network}]}}")
}

#[test]
fn a_gateway_names_the_agent_in_logs_and_traces() {
    let (archive, collector) = (trusting(&forwarded("127.0.0.0/8")), Upstream::json(json!({})));
    let folder = archive.folder.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url);
    let archive = Archive { folder: folder.env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json"), ..archive };
    let flags = [&["archive.yaml", "--control-port", "9199"], &AUDITED[..]].concat();
    let mut server = archive.folder.serve(&flags, &[MCP, REST, 9199]);
    for names in [&["planner/7@team"][..], &[], &["one", "two"], &["private name"], &["n".repeat(257).as_str()]] {
        let mut ada = mcp(&server, "ada");
        ada.headers.extend(names.iter().map(|name| ("x-agent-id".to_owned(), name.to_string())));
        ada.call("read", json!({"id": "7"}));
    }
    let lines = summary(&archive.lines(5), "caller agent_id outcome");
    assert_eq!(lines, ["ada planner/7@team ok", "ada null ok", "ada null ok", "ada null ok", "ada null ok"]);
    assert_eq!(archive.upstream.requests()[0].header("x-agent-id"), None);

    assert_eq!(server.stop(), Some(0));
    let log = server.stderr();
    assert!(log.contains(r#"agent_id="planner/7@team""#) && !log.contains("private name"), "{log}");
    assert_eq!(log.matches("an agent's name is ignored").count(), 1);
    let spans: String = collector.requests().iter().map(|export| export.json().to_string()).collect();
    assert_eq!(spans.matches(r#"{"key":"gen_ai.agent.id","value":{"stringValue":"planner/7@team"}}"#).count(), 1);
}

#[test]
fn a_peer_outside_the_networks_gets_nothing_whatever_it_claims() {
    let archive = trusting(&forwarded("10.20.0.0/16"));
    let flags = [&["archive.yaml", "--expose", "rest=8082"], &AUDITED[..]].concat();
    let server = archive.folder.serve(&flags, &[MCP, REST, 8082]);
    for url in [server.url(MCP, "/mcp"), server.url(MCP, "/server-card"), server.url(8082, "/tools/read")] {
        let request = client().post(url).bearer_auth(token("ada")).header("x-agent-id", "planner");
        let reply = request.header("x-forwarded-for", "10.20.0.7").json(&json!({"id": "7"})).send().unwrap();
        super::super::assert_problem(reply, 403, "trustedNetworks");
    }
    assert_eq!(summary(&archive.lines(3), "agent_id refused_by peer"), ["null origin 127.0.0.1"; 3]);
    assert!(archive.upstream.requests().is_empty());
}

#[test]
fn trust_that_cannot_hold_keeps_the_adapter_closed() {
    for (trust, said) in [
        ("", "`trust` is empty"),
        ("{mode: verify}", "has no token to read"),
        ("{mode: forwarded, agentIdentityHeader: X-Agent-Id}", "needs `agentIdentityHeader` and `trustedNetworks`"),
        ("{mode: none, trustedNetworks: [10.0.0.0/8]}", "hold only with `mode: forwarded`"),
        (&forwarded("10.20.0.7"), "`10.20.0.7` is not a network"),
        (&forwarded("10.0.0.0/8").replace("X-Agent-Id", "Cookie"), "holds a credential"),
    ] {
        let listed = trusting(trust).folder.run(&["list", "archive.yaml", "--json"]).says(said).json();
        assert_eq!(listed["tools"], json!([]), "{trust}");
    }
    let archive = trusting(&forwarded("10.0.0.0/8"));
    archive.folder.write("open.yaml", Archive::new().folder.read("archive.yaml"));
    archive.folder.run(&["list", "archive.yaml", "open.yaml"]).exits(1).says("with another `trust`");
}
