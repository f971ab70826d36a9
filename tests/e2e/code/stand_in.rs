//! E2B, as its source says that it behaves, on its Hobby plan. Its sandboxes are `s1`, `s2` and so on.
//! It runs nothing that it is sent.

mod cloud;
mod guest;

use std::sync::{Arc, Mutex, MutexGuard};

pub use cloud::Cloud;
pub use guest::{frames, started};
use serde_json::{Value, json};

use crate::support::{Folder, Reply, Request, Upstream};

pub const KEY: &str = "e2b_0123456789abcdef";
pub const CREATE: &str = "POST /v2/sandboxes";
pub const EXECUTION: &str = "POST /execute";

pub struct StandIn(pub Upstream, Arc<Mutex<Cloud>>);

impl StandIn {
    pub fn plain() -> StandIn {
        StandIn::with(|_| None)
    }

    /// `special` may answer a request in place of the usual reply.
    pub fn with(special: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> StandIn {
        let cloud = Arc::new(Mutex::new(Cloud::new()));
        let shared = cloud.clone();
        let answer =
            move |request: &Request| special(request).unwrap_or_else(|| shared.lock().unwrap().answer(request));
        StandIn(Upstream::start(answer), cloud)
    }

    /// To look at, or to change behind the client's back.
    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.1.lock().unwrap()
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

    /// The requests whose method and path are `line`.
    pub fn sent(&self, line: &str) -> Vec<Request> {
        let is_it = |request: &Request| format!("{} {}", request.method, request.path()) == line;
        self.0.requests().into_iter().filter(is_it).collect()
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
