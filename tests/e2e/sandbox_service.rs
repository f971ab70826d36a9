//! `sandbox serve` as a child process, and bare HTTP calls to it, for the tests of the local sandbox.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::Once;

use reqwest::Method;
use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{PATIENCE, Server, client, command};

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
        self.create_with(json!({}))
    }

    /// `settings` are the rest of the request.
    #[track_caller]
    pub fn create_with(&self, mut settings: Value) -> Sandbox<'_> {
        settings.as_object_mut().unwrap().entry("templateID").or_insert("code-interpreter-v1".into());
        self.sandbox(self.post("/v2/sandboxes", settings))
    }

    #[track_caller]
    pub fn connect(&self, id: &str) -> Sandbox<'_> {
        self.sandbox(self.post(&format!("/v2/sandboxes/{id}/connect"), json!({})))
    }

    pub fn sandbox(&self, credentials: Value) -> Sandbox<'_> {
        Sandbox { service: self, reply: credentials }
    }

    /// The reply to a call that must succeed.
    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        let reply = self.api(Method::POST, path).json(&body).send().unwrap();
        assert!(reply.status().is_success(), "{}", reply.text().unwrap());
        reply.json().unwrap_or_default()
    }
}

pub fn install_kernels() {
    static INSTALL: Once = Once::new();
    // With no deadline: on a new machine it downloads and compiles some hundreds of megabytes.
    INSTALL.call_once(|| assert!(command(&["sandbox", "setup"]).status().unwrap().success()));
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

    pub fn run(&self, language: &str, code: &str) -> Outcome {
        self.run_as(json!({"language": language, "code": code}))
    }

    pub fn run_as(&self, request: Value) -> Outcome {
        let reply = self.execute(request).text().unwrap();
        let events: Vec<Value> = reply.lines().map(|line| serde_json::from_str(line).expect(&reply)).collect();
        assert_eq!(events.last().unwrap()["type"], "end_of_execution");
        let joined = |kind: &str, members: &[&str]| {
            let text =
                |event: &Value| members.iter().filter_map(|it| event[it].as_str()).collect::<Vec<_>>().join(": ");
            events.iter().filter(|event| event["type"] == kind).map(text).collect()
        };
        Outcome {
            stdout: joined("stdout", &["text"]),
            stderr: joined("stderr", &["text"]),
            result: joined("result", &["text"]),
            error: joined("error", &["name", "value", "traceback"]),
        }
    }

    /// What code that must not fail prints.
    #[track_caller]
    pub fn printed(&self, language: &str, code: &str) -> String {
        let outcome = self.run(language, code);
        assert_eq!(outcome.error, "", "{outcome:#?}");
        outcome.stdout
    }

    /// Runs a script with bash, from Python. It must succeed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        self.printed("python", &format!("%%bash\nset -e\n{script}"))
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
    pub result: String,
    pub error: String,
}
