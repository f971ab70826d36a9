//! Jupyter's messages, turned into the lines of E2B's reply.

use std::time::SystemTime;

use bytes::Bytes;
use futures_util::{Stream, stream};
use naftiko_e2b_wire::interpreter::{Event, ExecutionError, Output, RichResult};
use serde_json::Value;
use tokio::sync::mpsc;

use super::channels::Message;
use crate::agent::{Setup, advice};

/// Where a run's events go.
///
/// It never blocks, because a kernel drops output that is not read in time. What a slow caller leaves waiting counts
/// towards the sandbox's memory, so the watchdog bounds it.
pub struct Sink(mpsc::UnboundedSender<Bytes>);

impl Sink {
    pub fn new() -> (Self, impl Stream<Item = Bytes>) {
        let (sender, mut lines) = mpsc::unbounded_channel();
        (Self(sender), stream::poll_fn(move |task| lines.poll_recv(task)))
    }

    pub fn send(&self, event: &Event) {
        let _ = self.0.send(line(event));
    }

    pub fn error(&self, name: &str, value: &str) {
        self.send(&Event::Error(ExecutionError { name: name.into(), value: value.into(), traceback: String::new() }));
    }

    /// A line of our own on standard error.
    pub fn note(&self, text: &str) {
        self.send(&Event::Stderr(stamped(format!("{text}\n"))));
    }

    pub fn is_abandoned(&self) -> bool {
        self.0.is_closed()
    }

    /// Resolves once the caller has hung up.
    pub async fn abandoned(&self) {
        self.0.closed().await;
    }
}

/// One line of the reply. It is all ASCII, as E2B's is: SDKs split on any Unicode line break, and decode chunk by chunk.
pub fn line(event: &Event) -> Bytes {
    let mut json = serde_json::to_string(event).unwrap_or_default();
    if !json.is_ascii() {
        let mut escaped = String::with_capacity(json.len() * 2);
        for unit in json.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
                _ => escaped.extend(["\\u", &hex::encode(unit.to_be_bytes())]),
            }
        }
        json = escaped;
    }
    json.push('\n');
    json.into()
}

fn stamped(text: String) -> Output {
    Output { text, timestamp: humantime::format_rfc3339_micros(SystemTime::now()).to_string().into() }
}

/// Passes on the messages of one cell.
pub struct Transcript<'a> {
    sink: &'a Sink,
    setup: &'a Setup,
    raised: bool,
    pub asked_to_exit: bool,
    /// On a failure that was only printed, as that of `!pip install` is.
    advice: Option<String>,
    /// Some errors are told only in the reply, which may overtake the output.
    error_in_reply: Option<ExecutionError>,
}

impl<'a> Transcript<'a> {
    pub fn new(sink: &'a Sink, setup: &'a Setup) -> Self {
        Self { sink, setup, raised: false, asked_to_exit: false, advice: None, error_in_reply: None }
    }

    pub fn record(&mut self, message: Message) {
        let mut content = message.content;
        if !content.is_object() {
            return self.sink.note(&format!("A `{}` message from the kernel could not be read.", message.kind));
        }
        let is_exit = |payload: &Value| payload["source"] == "ask_exit" && payload["keepkernel"] != true;
        self.asked_to_exit |= content["payload"].as_array().is_some_and(|payloads| payloads.iter().any(is_exit));
        let event = match message.kind.as_str() {
            "execute_input" => {
                Event::NumberOfExecutions { execution_count: content["execution_count"].as_u64().unwrap_or(0) }
            }
            "stream" => {
                let output = stamped(text(content["text"].take()));
                if output.text.contains(advice::PIP_FAILED) {
                    self.advice = advice::on_failure(advice::PIP_FAILED, self.setup);
                }
                if content["name"] == "stderr" { Event::Stderr(output) } else { Event::Stdout(output) }
            }
            "execute_result" | "display_data" => {
                let result = rich_result(content["data"].take());
                if result == RichResult::default() {
                    return;
                }
                Event::Result(Box::new(RichResult { is_main_result: message.kind == "execute_result", ..result }))
            }
            "error" => {
                self.raised = true;
                Event::Error(self.error(content))
            }
            "execute_reply" if content["status"] == "error" => {
                self.error_in_reply = Some(self.error(content));
                return;
            }
            _ => return,
        };
        self.sink.send(&event);
    }

    pub fn record_error(&mut self, message: Message) {
        if message.kind == "error" {
            self.record(message);
        }
    }

    pub fn failed_unexplained(&self) -> bool {
        !self.raised && self.error_in_reply.is_some()
    }

    /// `refusal` is why the proxy refused a connection during the run.
    pub fn finish(self, refusal: Option<String>) {
        for note in refusal.iter().chain(&self.advice) {
            self.sink.note(note);
        }
        if let Some(error) = self.error_in_reply.filter(|_| !self.raised) {
            self.sink.send(&Event::Error(error));
        }
    }

    fn error(&self, mut content: Value) -> ExecutionError {
        let (name, value) = (text(content["ename"].take()), text(content["evalue"].take()));
        let mut lines: Vec<_> = content["traceback"].as_array().into_iter().flatten().cloned().map(text).collect();
        lines.extend(advice::on_failure(&format!("{name}: {value}"), self.setup));
        ExecutionError { name, value, traceback: lines.join("\n") }
    }
}

/// Jupyter allows a list of pieces wherever it allows a string.
fn text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Array(pieces) => pieces.into_iter().map(text).collect(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn rich_result(bundle: Value) -> RichResult {
    let mut result = RichResult::default();
    let Value::Object(bundle) = bundle else { return result };
    let base64 = |value| Some(text(value).split_ascii_whitespace().collect());
    for (mime, value) in bundle {
        match mime.as_str() {
            "text/plain" => result.text = Some(unquoted(text(value))),
            "text/html" => result.html = Some(text(value)),
            "text/markdown" => result.markdown = Some(text(value)),
            "text/latex" => result.latex = Some(text(value)),
            "image/svg+xml" => result.svg = Some(text(value)),
            "application/javascript" => result.javascript = Some(text(value)),
            "image/png" => result.png = base64(value),
            "image/jpeg" => result.jpeg = base64(value),
            "application/pdf" => result.pdf = base64(value),
            "application/json" => result.json = Some(value),
            "e2b/data" => result.data = Some(value),
            "e2b/chart" => result.chart = Some(value),
            _ => drop(result.extra.insert(mime, value)),
        }
    }
    result
}

/// E2B takes the outer quotes off a string's representation, and leaves its escapes in.
fn unquoted(text: String) -> String {
    let inner = ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inner.map(str::to_owned).unwrap_or(text)
}
