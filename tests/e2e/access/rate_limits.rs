//! `rateLimit` on an adapter.

use super::*;

fn folder(upstream: &Upstream, rate: &str) -> Folder {
    let people = ["first", "second", "third", "fourth"].map(|name| (name, &["keys"][..], json!({})));
    let folder = office(upstream, &named_guard(&people), &json!({"scopes": ["keys"]}));
    folder.write("limit.yaml", format!("- {{match: '{{tools,api}}', exposes: {{rateLimit: {rate}}}}}"));
    folder
}

#[test]
fn one_caller_cannot_use_up_anothers_calls() {
    let upstream = reached();
    let server = serve(&folder(&upstream, "5/h"), &["--overlay=limit.yaml"]);
    let call = |name| Visitor::new(&server, name).get(REST, "/doors");
    let replies: Vec<_> =
        std::thread::scope(|scope| [(); 20].map(|()| scope.spawn(|| call("first"))).map(|it| it.join().unwrap()))
            .into();
    let refused: Vec<_> = replies.iter().filter(|reply| reply.status() == 429).collect();
    assert_eq!((refused.len(), upstream.requests().len()), (15, 5));
    let wait: u64 = refused[0].headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((3000..=3600).contains(&wait), "{wait}");
    assert_eq!(call("second").status(), 200);

    #[cfg(unix)]
    {
        server.signal("HUP");
        server.wait_for_log("Reloaded");
        assert_eq!(call("first").status(), 429);
    }
}

#[test]
fn calls_come_back_when_the_period_has_passed() {
    let upstream = reached();
    let server = serve(&folder(&upstream, "2/s"), &["--overlay=limit.yaml"]);
    let visitor = Visitor::new(&server, "first");
    for status in [429, 200, 429] {
        wait_until("the limit comes and goes", || visitor.get(REST, "/doors").status() == status);
    }
}

#[test]
fn each_call_counts_once_however_it_comes() {
    let upstream = reached();
    let server = serve(&folder(&upstream, "2/h"), &["--overlay=limit.yaml"]);
    let is_limited = |reply: Value| reply.to_string().contains("is at its `rateLimit` of 2 in 1h");

    let (mut batcher, door) = (Visitor::new(&server, "first"), json!({"name": "open-lobby"}));
    batcher.call("search-tools", json!({"query": "door"}));
    let batch = batcher.call("call-tool", json!({"calls": [door, door, door]}))["structuredContent"]["results"].take();
    assert_eq!([0, 1, 2].map(|at| is_limited(batch[at].clone())), [false, false, true]);

    let mut starter = Visitor::new(&server, "second");
    assert_eq!([(); 3].map(|()| is_limited(starter.finish("lobby-later", json!({})))), [false, false, true]);

    let (mut asked, yes) = (Visitor::new(&server, "third"), json!({"sure": {"action": "accept", "content": {}}}));
    let states = [(); 2].map(|()| asked.call("vault-asks", json!({}))["requestState"].take());
    assert!(is_limited(asked.call("vault-asks", json!({}))));
    for state in states {
        let answered = json!({"name": "vault-asks", "arguments": {}, "requestState": state, "inputResponses": yes});
        assert_contains(&text(&asked.request("tools/call", answered)), "reached");
    }

    let (mut hasty, ahead) = (Visitor::new(&server, "fourth"), json!({"name": "vault-asks", "inputResponses": yes}));
    assert_eq!([(); 3].map(|()| is_limited(hasty.request("tools/call", ahead.clone()))), [false, false, true]);
    assert_eq!(upstream.requests().len(), 8);
}

#[test]
fn a_derived_route_shares_the_count_of_its_tool() {
    let upstream = reached();
    let flags = ["office.yaml", "--task-store=memory", "--overlay=limit.yaml", "--expose=rest=8082"];
    let folder = folder(&upstream, "1/h");
    let server = folder.serve(&flags, &[MCP, REST, SKILLS, 8082]);
    let mut first = Visitor::new(&server, "first");
    assert_ne!(first.call("open-lobby", json!({}))["isError"], true);
    assert_eq!(first.send(crate::support::client().post(server.url(8082, "/tools/open-lobby"))).status(), 429);
}
