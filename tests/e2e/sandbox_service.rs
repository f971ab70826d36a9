//! `sandbox serve` as a child process, and bare HTTP calls to it, for the other `sandbox_` modules.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Once;

use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Server, client, command, run};

pub struct Service {
    pub process: Server,
    /// The variables that it printed.
    pub settings: HashMap<String, String>,
}

impl Service {
    /// With every kernel installed.
    pub fn ready(flags: &[&str]) -> Service {
        install_kernels();
        Service::start(command(&[&["sandbox", "serve"], flags].concat()))
    }

    pub fn start(mut serve: Command) -> Service {
        serve.stdout(Stdio::piped());
        let mut process = Server::spawn(serve);
        let lines = BufReader::new(process.child.stdout.take().unwrap()).lines().take(3).map(Result::unwrap);
        let pair = |line: String| line.split_once('=').map(|(name, value)| (name.into(), value.into())).unwrap();
        Service { settings: lines.map(pair).collect(), process }
    }

    pub fn url(&self) -> &str {
        &self.settings["E2B_API_URL"]
    }

    /// A request with no key or token. It may take as long as an install.
    pub fn bare(&self, method: Method, path: &str) -> RequestBuilder {
        client().request(method, format!("{}{path}", self.url())).timeout(PATIENCE * 5)
    }

    pub fn api(&self, method: Method, path: &str) -> RequestBuilder {
        self.bare(method, path).header("x-api-key", &self.settings["E2B_API_KEY"])
    }

    pub fn try_create(&self) -> Response {
        self.api(Method::POST, "/v2/sandboxes").json(&json!({"templateID": "code-interpreter-v1"})).send().unwrap()
    }

    pub fn create(&self) -> Sandbox<'_> {
        let reply = self.try_create();
        assert_eq!(reply.status(), 201, "{}", reply.text().unwrap());
        Sandbox { service: self, reply: reply.json().unwrap() }
    }
}

pub fn install_kernels() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| drop(run(&["sandbox", "setup"]).exits(0)));
}

pub struct Sandbox<'a> {
    service: &'a Service,
    reply: Value,
}

impl Sandbox<'_> {
    pub fn member(&self, name: &str) -> &str {
        self.reply[name].as_str().unwrap()
    }

    /// A request that is routed to a port inside, with no token.
    pub fn routed(&self, method: Method, port: u16, path: &str) -> RequestBuilder {
        let request = self.service.bare(method, path);
        request.header("e2b-sandbox-id", self.member("sandboxID")).header("e2b-sandbox-port", port)
    }

    pub fn request(&self, method: Method, port: u16, path: &str) -> RequestBuilder {
        self.routed(method, port, path).header("x-access-token", self.member("envdAccessToken"))
    }

    pub fn execute(&self, body: Value) -> Response {
        self.request(Method::POST, 49999, "/execute").json(&body).send().unwrap()
    }

    /// What code that must not fail prints.
    #[track_caller]
    pub fn printed(&self, language: &str, code: &str) -> String {
        let reply = self.execute(json!({"language": language, "code": code})).text().unwrap();
        let events: Vec<Value> = reply.lines().map(|line| serde_json::from_str(line).expect(&reply)).collect();
        assert!(events.iter().all(|event| event["type"] != "error"), "{reply}");
        assert_eq!(events.last().unwrap()["type"], "end_of_execution");
        events.iter().filter(|event| event["type"] == "stdout").map(|event| event["text"].as_str().unwrap()).collect()
    }
}
