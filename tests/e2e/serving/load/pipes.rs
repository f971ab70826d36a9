use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;

fn call_with(argument: &[u8]) -> Vec<u8> {
    let start = br#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"hello","arguments":{"id":5,"v":"#;
    [start, argument, b"}},\"id\":77}\n"].concat()
}

#[test]
fn every_line_with_an_id_gets_a_reply() {
    let folder = depot("http://127.0.0.1:9", json!({"none": {}}), json!({"hello": hello()}));
    let mut mcp = folder.stdio(&["depot.json", "--max-request-size", "200KB", "--max-memory", "1MB"]);
    let deep = "[".repeat(130) + &"]".repeat(130);
    for (line, id, why) in [
        (call_with(br#""cut \ud83d""#), json!(77), "not valid JSON"),
        (call_with(b"\"caf\xe9\""), json!(77), "not valid JSON"),
        (call_with(b"NaN"), json!(77), "not valid JSON"),
        (call_with(deep.as_bytes()), json!(77), "--max-json-depth"),
        (call_with(json!("x\"},".repeat(100_000)).to_string().as_bytes()), json!(77), "--max-request-size"),
        (call_with(json!(vec![1; 50_000]).to_string().as_bytes()), json!(77), "--max-memory"),
        (br#"{"id":"a,}","method":"ping","params":{"#.to_vec(), json!("a,}"), "not valid JSON"),
        (br#"{"id":3,"method":7}"#.to_vec(), json!(3), "no MCP message"),
        (br#"{"jsonrpc":"2.0","id":1.5,"method":"ping"}"#.to_vec(), json!(1.5), ""),
    ] {
        // Noise and a broken notification get none, or the next reply would be theirs.
        let input = [b"noise\n\r\n{\"method\":\"notifications/x\",\"params\":NaN}\n", &line[..], b"\n"].concat();
        mcp.server.child.stdin.as_mut().unwrap().write_all(&input).unwrap();
        let reply = mcp.receive();
        assert_eq!(reply["id"], id, "{reply}");
        assert_contains(reply["error"]["message"].as_str().unwrap(), why);
    }
    // The last line needs no end, and the first may have a byte order mark.
    let last = format!("\u{feff}{}", message(8, "ping", json!({})));
    mcp.server.child.stdin.take().unwrap().write_all(last.as_bytes()).unwrap();
    assert_eq!(mcp.receive(), json!({"jsonrpc": "2.0", "id": 8, "result": {}}));
    assert_eq!(mcp.close(), Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_stdout_stops_the_server_and_its_calls() {
    let upstream = Held::start();
    let folder = depot(&upstream.url, json!({"slow": {}}), json!({"slow": {"call": "up.slow"}}));
    let mut command = folder.command(&["serve", "--stdio", "depot.json"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = Server::spawn(command);
    let (mut stdin, stdout) = (server.child.stdin.take().unwrap(), server.child.stdout.take().unwrap());
    let call = |id| message(id, "tools/call", json!({"name": "slow"}));
    writeln!(stdin, "{}\n{}", message(1, "ping", json!({})), call(2)).unwrap();
    let under_way = upstream.next_call();
    BufReader::new(stdout).read_line(&mut String::new()).unwrap();

    // The server may be gone already.
    writeln!(stdin, "{}", call(3)).ok();
    under_way.assert_dropped();
    assert_eq!(server.wait(), Some(0));
    assert!(upstream.connections.try_recv().is_err(), "a call was made for nobody");
}
