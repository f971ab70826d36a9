//! E2B's control plane and proxy, as far as the tests need them. Its sandboxes are `s1`, `s2` and so on.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::{Folder, Reply, Request, Upstream};

pub const KEY: &str = "e2b_0123456789abcdef";
pub const CREATE: &str = "POST /sandboxes";
pub const EXECUTION: &str = "POST /execute";

pub struct StandIn(pub Upstream);

/// The number of sandboxes ever made, and the metadata of the live ones. `theirs` was made by somebody else.
struct Live(usize, HashMap<String, Value>);

impl StandIn {
    pub fn plain() -> StandIn {
        StandIn::with(|_| None)
    }

    /// `special` may answer a request in place of the usual reply.
    pub fn with(special: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> StandIn {
        let live = Mutex::new(Live(0, HashMap::from([("theirs".into(), json!({}))])));
        StandIn(Upstream::start(move |request| {
            special(request).unwrap_or_else(|| live.lock().unwrap().answer(request))
        }))
    }

    /// Answers every run with `reply`.
    pub fn running(reply: Reply) -> StandIn {
        StandIn::with(move |request| (request.path() == "/execute").then(|| reply.clone()))
    }

    pub fn folder(&self) -> Folder {
        Folder::with(&[]).env("E2B_API_URL", &self.0.url).env("E2B_SANDBOX_URL", &self.0.url).env("E2B_API_KEY", KEY)
    }

    /// Each request's method and path.
    pub fn seen(&self) -> Vec<String> {
        self.0.requests().iter().map(|request| format!("{} {}", request.method, request.path())).collect()
    }

    pub fn count(&self, line: &str) -> usize {
        self.seen().iter().filter(|seen| *seen == line).count()
    }

    pub fn killed(&self) -> Vec<String> {
        let mut ids: Vec<_> =
            self.seen().iter().filter_map(|line| Some(line.strip_prefix("DELETE /sandboxes/")?.into())).collect();
        ids.sort();
        ids
    }

    /// Ends a sandbox behind the client's back.
    pub fn expire(&self, id: &str) {
        let request = crate::support::client().delete(format!("{}/sandboxes/{id}", self.0.url));
        request.send().unwrap().error_for_status().unwrap();
    }
}

impl Live {
    fn answer(&mut self, request: &Request) -> Reply {
        let path: Vec<_> = request.path().split('/').skip(1).collect();
        match (request.method.as_str(), &path[..]) {
            ("POST", ["sandboxes"]) => {
                self.0 += 1;
                self.1.insert(format!("s{}", self.0), request.json()["metadata"].take());
                access(&format!("s{}", self.0)).status(201)
            }
            (_, ["sandboxes", id, ..]) if !self.1.contains_key(*id) => refusal(404, "no such sandbox"),
            ("POST", ["sandboxes", id, "connect"]) => access(id),
            ("GET", ["sandboxes", id]) => Reply::json(json!({"sandboxID": id, "metadata": self.1[*id]})),
            ("DELETE", ["sandboxes", id]) => {
                self.1.remove(*id).map(|_| Reply::new("text/plain", "").status(204)).unwrap()
            }
            _ if !self.1.contains_key(request.header("e2b-sandbox-id").unwrap()) => refusal(502, "not found"),
            ("POST", ["execute"]) => finished(&[json!({"type": "result", "text": "2", "is_main_result": true})]),
            _ => refusal(501, "the stand-in lacks this route"),
        }
    }
}

pub fn access(id: &str) -> Reply {
    Reply::json(json!({
        "sandboxID": id, "templateID": "code-interpreter-v1", "envdVersion": "0.6.0",
        "envdAccessToken": format!("envd-{id}"), "trafficAccessToken": format!("traffic-{id}"), "domain": null,
    }))
}

pub fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(json!({"code": status, "message": message})).status(status)
}

pub fn lines(events: &[Value]) -> Reply {
    Reply {
        status: 200,
        headers: vec![],
        body: events.iter().map(|event| format!("{event}\n")).collect::<String>().into(),
    }
}

pub fn finished(events: &[Value]) -> Reply {
    lines(&[events, &[json!({"type": "end_of_execution"})]].concat())
}
