//! The seams behind which upstreams are called and code runs.

use async_trait::async_trait;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, StatusCode};
use naftiko_plan::{Callee, Credential, Expr, Id, InputId, NamedRequest, Operation, Upstream};
use naftiko_template::Secret;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::{
    Arguments, Call, CallError, Deadline, Engine, Frame, HttpReply, Outcome, Reply, RequestCount, Subscribers,
};

/// Runs the operations of every upstream of one protocol.
#[async_trait]
pub trait Connector: Send + Sync {
    /// The [`Upstream::protocol`] that it serves.
    fn protocol(&self) -> &'static str;

    /// The future may be dropped at any point.
    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError>;

    /// Runs beside the first calls, each time that a catalogue begins to be served. It may connect, and log what differs
    /// upstream from the file. It is dropped at the next reload.
    async fn start(&self, _: &Engine) {}

    /// The program is about to end.
    async fn close(&self) {}
}

/// One call of an upstream's operation.
pub struct Invocation<'i> {
    pub engine: &'i Engine,
    /// The tool, route or resource that the caller asked for.
    pub operation: &'i Operation,
    pub call: &'i Call,
    /// The step's path, such as `loans[3]/get`.
    pub step: Option<&'i (dyn std::fmt::Display + Sync)>,
    pub upstream: &'i Upstream,
    pub callee: &'i Callee,
    pub callee_id: Id<Callee>,
    /// The callee's expressions are evaluated in this. Each required parameter has a value there.
    pub arguments: &'i Frame<'i>,
    /// The engine ends the call then, so there is no use in a wait that would outlast it.
    pub deadline: Option<Deadline>,
    pub subscribers: &'i Subscribers,
    /// The result goes to an MCP client unshaped: cut it to a readable size and move images to `media`.
    pub for_model: bool,
    pub requests: RequestCount<'i>,
}

impl Invocation<'_> {
    /// For a connector that knows its operations by name: which one is meant, and the arguments that have a value.
    pub fn named(&self) -> Result<(&NamedRequest, Arguments), CallError> {
        let named = self.callee.request.as_named();
        let named =
            named.ok_or_else(|| CallError::internal(format!("`{}` is not a named operation", self.callee.name)))?;
        let mut arguments = Arguments::new();
        for (name, value) in &named.arguments {
            let given = self.arguments.evaluate(value)?.filter(|given| !given.is_null() || self.sends_null_for(value));
            arguments.extend(given.map(|given| (name.to_string(), given.into_owned())));
        }
        Ok((named, arguments))
    }

    /// Where null is the default, it stands for an argument that was left out.
    fn sends_null_for(&self, value: &Expr) -> bool {
        let (signature, Expr::Input(InputId(index))) = (&self.callee.signature, value) else { return false };
        let parameter = signature.parameters.get(*index).filter(|_| signature.sends_null);
        parameter.is_some_and(|it| it.takes_null() && it.default_value() != Some(&Value::Null))
    }

    /// A reply of JSON text that a connector has put together. It is checked and compacted as an HTTP reply is.
    pub fn json_reply(&self, json: String) -> Result<Reply, CallError> {
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        let reply = Reply::of_bytes(self.callee_id, HttpReply { status: StatusCode::OK, headers, body: json.into() })?;
        reply.into_outcome(self.engine).map(Reply::from)
    }

    pub fn credential(&self) -> Option<Credential<&Secret>> {
        self.upstream.credential.as_ref().map(|credential| credential.map(|name| self.engine.secrets().get(name)))
    }
}

/// Runs code that talks back while it runs, in a sandbox without internet.
#[async_trait]
pub trait CodeRunner: Send + Sync {
    /// `arguments` and the result are those of `runcode`.
    async fn run(&self, arguments: Arguments, bridge: Bridge, call: &Call) -> Result<Outcome, CallError>;
}

pub struct Bridge {
    /// Code to run first in the same kernel. It shows in no result.
    pub prelude: String,
    /// Displays of `MEDIA_TYPE` go here, and not into the result.
    pub messages: mpsc::Sender<Value>,
    /// Files to write into the sandbox while the code runs: path and content.
    pub files: mpsc::Receiver<(String, Bytes)>,
}

impl Bridge {
    pub const MEDIA_TYPE: &str = "application/vnd.naftiko.tool-call";
}
