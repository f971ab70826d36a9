//! The control plane, the load balancer and the proxy.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::guest::Guest;
use super::refusal;
use crate::support::{Reply, Request};

const LIMIT: Duration = Duration::from_secs(3600);

pub struct Cloud {
    /// `theirs` was made by somebody else.
    pub sandboxes: BTreeMap<String, Sandbox>,
    pub snapshots: Vec<String>,
    /// A self-hosted cluster may lack the `/v2` routes that create and connect.
    pub has_v2: bool,
    pub quota: usize,
    made: usize,
}

#[derive(Clone)]
pub struct Sandbox {
    /// The body of the request that made it.
    pub order: Value,
    pub is_paused: bool,
    pub started: SystemTime,
    pub end: SystemTime,
    guest: Guest,
}

impl Sandbox {
    fn new(order: Value, life: Duration) -> Sandbox {
        let started = SystemTime::now();
        Sandbox { order, is_paused: false, started, end: started + life, guest: Guest::default() }
    }

    fn traffic_token(&self, id: &str) -> Option<String> {
        (self.order["network"]["allowPublicTraffic"] == false).then(|| format!("traffic-{id}"))
    }

    fn access(&self, id: &str) -> Value {
        json!({
            "sandboxID": id, "templateID": self.order["templateID"], "envdVersion": "0.6.0", "domain": null,
            "envdAccessToken": format!("envd-{id}"), "trafficAccessToken": self.traffic_token(id),
        })
    }

    fn info(&self, id: &str) -> Value {
        let time = |time| humantime::format_rfc3339_nanos(time).to_string();
        json!({
            "sandboxID": id, "metadata": self.order["metadata"], "envdAccessToken": format!("envd-{id}"),
            "state": if self.is_paused { "paused" } else { "running" },
            "startedAt": time(self.started), "endAt": time(self.end),
        })
    }

    /// An extension stops at the plan's limit, and the reply does not say so.
    fn connect(&mut self, id: &str, life: Duration) -> Reply {
        let (now, was_paused) = (SystemTime::now(), std::mem::take(&mut self.is_paused));
        if was_paused {
            (self.started, self.end) = (now, now);
        }
        self.end = self.end.max(now + life).min(self.started + LIMIT);
        Reply::json(self.access(id)).status(if was_paused { 201 } else { 200 })
    }
}

impl Cloud {
    pub(super) fn new() -> Cloud {
        let order = json!({"templateID": "code-interpreter-v1", "network": {"allowPublicTraffic": false}});
        let sandboxes = BTreeMap::from([("theirs".into(), Sandbox::new(order, Duration::from_secs(300)))]);
        Cloud { sandboxes, snapshots: Vec::new(), has_v2: true, quota: 20, made: 0 }
    }

    pub fn sandbox(&mut self, id: &str) -> &mut Sandbox {
        self.sandboxes.get_mut(id).unwrap()
    }

    pub(super) fn answer(&mut self, request: &Request) -> Reply {
        let has_length = ["content-length", "transfer-encoding"].iter().any(|name| request.header(name).is_some());
        if request.method == "POST" && !has_length {
            return Reply::new("text/html", "<h1>Length Required</h1>").status(411);
        }
        let Some(id) = request.header("e2b-sandbox-id") else { return self.control(request) };
        let Some(sandbox) = self.sandboxes.get_mut(id).filter(|sandbox| !sandbox.is_paused) else {
            return refusal(502, "The sandbox was not found");
        };
        let demanded = sandbox.traffic_token(id).filter(|_| request.header("e2b-sandbox-port") != Some("49983"));
        if demanded.is_some_and(|token| request.header("e2b-traffic-access-token") != Some(&token)) {
            return refusal(403, "Invalid traffic access token");
        }
        sandbox.guest.answer(request)
    }

    fn control(&mut self, request: &Request) -> Reply {
        let is_v2 = request.path().starts_with("/v2/");
        let path: Vec<_> = request.path().split('/').skip(1 + usize::from(is_v2)).collect();
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let life = Duration::from_secs(body["timeout"].as_u64().unwrap_or(15));
        let done = Reply::new("text/plain", "").status(204);
        match (request.method.as_str(), &path[..]) {
            ("POST", ["sandboxes"]) if is_v2 && !self.has_v2 => refusal(400, "validation error: method not allowed"),
            ("POST", _) if is_v2 && !self.has_v2 => refusal(404, "validation error: no matching operation was found"),
            _ if life > LIMIT => refusal(400, "Timeout cannot be greater than 1 hours"),
            ("POST", ["sandboxes"]) if !is_v2 && body["secure"] != true => refusal(400, "enable secure envd access"),
            ("POST", ["sandboxes"]) => match self.start(Sandbox::new(body, life)) {
                Ok(access) => Reply::json(access).status(201),
                Err(error) => Reply::json(error).status(429),
            },
            ("GET", ["sandboxes"]) => Reply::json(self.sandboxes.iter().map(|(id, it)| it.info(id)).collect()),
            ("GET", ["snapshots"]) => Reply::json(self.snapshots.iter().map(|id| json!({"snapshotID": id})).collect()),
            ("DELETE", ["templates", id]) => {
                let id = percent_encoding::percent_decode_str(id).decode_utf8_lossy();
                let found = self.snapshots.extract_if(.., |known| *known == id).count();
                if found == 0 { refusal(404, "template not found") } else { done }
            }
            (_, ["sandboxes", id, ..]) if !self.sandboxes.contains_key(*id) => refusal(404, "no such sandbox"),
            ("GET", ["sandboxes", id]) => Reply::json(self.sandbox(id).info(id)),
            ("DELETE", ["sandboxes", id]) => self.sandboxes.remove(*id).map(|_| done).unwrap(),
            ("POST", ["sandboxes", id, "connect"]) => self.sandbox(id).connect(id, life),
            ("POST", ["sandboxes", id, "snapshots"]) if self.sandboxes[*id].is_paused => {
                refusal(404, "no such sandbox")
            }
            ("POST", ["sandboxes", id, _]) if self.sandboxes[*id].is_paused => refusal(409, "it is paused"),
            ("POST", ["sandboxes", id, "pause"]) => {
                self.sandbox(id).is_paused = true;
                done
            }
            ("POST", ["sandboxes", _, "snapshots"]) => {
                let id = format!("team/{}:default", body["name"].as_str().unwrap());
                self.snapshots.push(id.clone());
                Reply::json(json!({"snapshotID": id, "names": []})).status(201)
            }
            ("POST", ["sandboxes", id, "fork"]) => {
                let fork = self.start(Sandbox::new(self.sandboxes[*id].order.clone(), life));
                Reply::json(json!([fork.map_or_else(|it| json!({"error": it}), |it| json!({"sandbox": it}))]))
                    .status(201)
            }
            _ => refusal(501, "the stand-in lacks this route"),
        }
    }

    fn start(&mut self, sandbox: Sandbox) -> Result<Value, Value> {
        if self.sandboxes.values().filter(|sandbox| !sandbox.is_paused).count() >= self.quota {
            return Err(json!({"code": 429, "message": "you have reached the maximum number of concurrent sandboxes"}));
        }
        self.made += 1;
        let id = format!("s{}", self.made);
        Ok(self.sandboxes.entry(id.clone()).or_insert(sandbox).access(&id))
    }
}
