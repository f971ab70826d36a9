//! What is inside a sandbox: the interpreter, whose kernel is root's, and envd, whose commands are `user`'s.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{finished, refusal};
use crate::support::{Reply, Request};

#[derive(Clone, Default)]
pub struct Guest {
    has_run: bool,
    /// After `exit()`, until Jupyter notices.
    is_kernel_dead: bool,
    has_root_files: bool,
}

impl Guest {
    pub fn answer(&mut self, request: &Request) -> Reply {
        match request.path() {
            "/execute" => finished(&[self.execute(request.json()["code"].as_str().unwrap())]),
            "/process.Process/Start" => self.start(request),
            "/process.Process/SendSignal" => Reply::json(json!({})),
            path if path.ends_with("/restart") => {
                self.has_run = false;
                Reply::json(Value::Null)
            }
            _ => refusal(501, "the stand-in lacks this route"),
        }
    }

    fn execute(&mut self, code: &str) -> Value {
        let error = |name, value| json!({"type": "error", "name": name, "value": value, "traceback": ""});
        if std::mem::replace(&mut self.is_kernel_dead, code == "exit()") {
            return error("ContextRestarting", "Context was restarted");
        }
        self.has_root_files = true;
        // The sandbox's variables are pasted above the first cell.
        if !std::mem::replace(&mut self.has_run, true) && code.starts_with("%%") {
            return error("UsageError", "Line magic function not found");
        }
        json!({"type": "result", "text": "2", "is_main_result": true})
    }

    fn start(&mut self, request: &Request) -> Reply {
        let is_root = request.header("authorization") == Some(&format!("Basic {}", BASE64_STANDARD.encode("root:")));
        let words = started(request)["args"].to_string();
        self.has_root_files &= !(is_root && words.contains("chown"));
        let (stderr, exit_code) = if self.has_root_files && !is_root { ("Permission denied", 1) } else { ("", 0) };
        frames(&[
            json!({"start": {"pid": 5}}),
            json!({"data": {"stderr": BASE64_STANDARD.encode(stderr)}}),
            json!({"end": {"exited": true, "exitCode": exit_code}}),
        ])
    }
}

/// The process that a request to start one describes.
pub fn started(request: &Request) -> Value {
    serde_json::from_slice::<Value>(&request.body[5..]).unwrap()["process"].take()
}

/// A process's events, as Connect frames them.
pub fn frames(events: &[Value]) -> Reply {
    let frame = |event: &Value| {
        let message = json!({"event": event}).to_string();
        [&[0][..], &(message.len() as u32).to_be_bytes(), message.as_bytes()].concat()
    };
    Reply::new("application/connect+json", events.iter().flat_map(frame).collect::<Vec<_>>())
}
