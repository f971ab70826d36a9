//! Runs a call through the engine, with canned replies in place of the world.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use http::HeaderMap;
use naftiko_engine::script::PythonRunner;
use naftiko_engine::{
    Arguments, Call, CallError, Clock, Connector, Engine, ErrorReply, HttpReply, HttpRequest, Invocation, Outcome,
    Reply, RequestPurpose, Settings, Subscriber, Transport, TransportError,
};
use naftiko_plan::{Catalogue, Operation, Secrets};
use naftiko_spec::suggest;
use serde_json::{Map, Value};

use crate::answers::Respondent;
use crate::caller::CaseCaller;
use crate::file::Message;

const NO_REPLY: &str = "the case has no reply for this request";

/// What cases are run against.
pub struct Subject {
    pub catalogue: Arc<Catalogue>,
    /// Of a catalogue that was compiled for describing, so each is a mask.
    pub secrets: Arc<Secrets>,
    pub python: Option<Arc<dyn PythonRunner>>,
    /// Makes the connectors that send everything through the transport.
    pub connectors: fn(&Catalogue) -> Vec<Arc<dyn Connector>>,
}

/// A request as it left the engine.
#[derive(Clone)]
pub(crate) struct Sent {
    /// The consumed operation, or the connector's.
    pub operation: String,
    pub message: Message,
}

/// Picks the reply to each request.
pub(crate) trait Script: Send + 'static {
    fn reply(&mut self, sent: Sent) -> Option<Message>;

    /// Whether it has a reply of its own for a request that is sent again.
    fn expects(&self, _: &Sent) -> bool {
        false
    }
}

/// Stands in for the network, and for each connector that does not go through it.
struct Stage<S> {
    script: Mutex<S>,
    /// The failures so far. A case lists a request once, however often the engine retries it.
    failures: Mutex<Vec<(Sent, Message)>>,
}

/// A connector whose operations are answered from the stage.
struct StagedConnector<S> {
    protocol: &'static str,
    stage: Arc<Stage<S>>,
}

impl Subject {
    pub(crate) fn operation(&self, name: &str) -> Result<&Operation, String> {
        let routes = self.catalogue.routes().map(|route| (&route.operation.name, &route.operation));
        let known: Vec<_> = self.catalogue.tools().chain(routes).collect();
        let found = known.iter().find(|(known, _)| ***known == *name).map(|(_, operation)| &***operation);
        found.ok_or_else(|| {
            format!("there is no tool `{name}`: {}", suggest(name, known.iter().map(|(name, _)| &***name)))
        })
    }

    /// How the call ended, and the script as the call left it.
    pub(crate) async fn replay<S: Script + Default>(
        &self,
        operation: &Operation,
        (arguments, caller): (&Arguments, &CaseCaller),
        script: S,
        respondent: &mut Respondent,
        subscribers: Vec<Arc<dyn Subscriber>>,
    ) -> (Result<Outcome, CallError>, S) {
        let stage = Arc::new(Stage { script: Mutex::new(script), failures: Mutex::default() });
        let mut connectors = (self.connectors)(&self.catalogue);
        for (upstream, _) in self.catalogue.callees(operation).filter(|(upstream, _)| !upstream.uses_transport) {
            connectors.push(Arc::new(StagedConnector { protocol: upstream.protocol, stage: stage.clone() }));
        }
        let (transport, clock, python) = (stage.clone(), Arc::new(Clock::skipping()), self.python.clone());
        let settings =
            Settings { transport, clock, connectors, python, subscribers, is_rehearsal: true, ..Settings::default() };
        let engine = Engine::new(self.catalogue.clone(), self.secrets.clone(), settings);
        let call = Call { journal: operation.asks.then(Arc::default), ..caller.call(operation) };
        let ending = loop {
            let ending = engine.invoke(operation, arguments.clone(), &call).await;
            if !call.journal.as_ref().is_some_and(|journal| respondent.answer_next(journal)) {
                break ending;
            }
        };
        let script = std::mem::take(&mut *held(&stage.script));
        (ending, script)
    }
}

impl<S: Script> Stage<S> {
    fn reply(&self, sent: Sent, purpose: RequestPurpose) -> Option<Message> {
        let (mut script, mut failures) = (held(&self.script), held(&self.failures));
        if purpose == RequestPurpose::Again && !script.expects(&sent) {
            return failures.iter().rfind(|(earlier, _)| earlier.is_attempt_at(&sent)).map(|(_, reply)| reply.clone());
        }
        let reply = script.reply(sent.clone())?;
        failures.extend((reply.status >= Some(400)).then(|| (sent, reply.clone())));
        Some(reply)
    }
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[async_trait]
impl<S: Script> Transport for Stage<S> {
    async fn send(&self, request: HttpRequest, max_reply_bytes: usize) -> Result<HttpReply, TransportError> {
        if request.purpose == RequestPurpose::Token {
            return Ok(HttpReply::masked_token());
        }
        let reply = self.reply(Sent::http(&request), request.purpose);
        let reply = reply.ok_or_else(|| TransportError::Declined(NO_REPLY.to_owned()))?;
        let (head, ()) = reply.head().map_err(TransportError::Declined)?.into_parts();
        let body = reply.body();
        if body.len() > max_reply_bytes {
            return Err(TransportError::TooLarge);
        }
        Ok(HttpReply { status: head.status, headers: head.headers, body: body.into() })
    }
}

#[async_trait]
impl<S: Script> Connector for StagedConnector<S> {
    fn protocol(&self) -> &'static str {
        self.protocol
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let reply = self
            .stage
            .reply(Sent::named(invocation)?, RequestPurpose::First)
            .ok_or_else(|| invocation.requests.declined(NO_REPLY))?;
        let status = reply.head().map_err(CallError::internal)?.status();
        if status.as_u16() >= 400 {
            return Err(CallError::upstream(ErrorReply { status, media_type: None, body: reply.body().into() }));
        }
        Ok(Outcome::json(reply.json.or(reply.text.map(Value::from)).unwrap_or_default()).into())
    }
}

impl Sent {
    pub fn http(request: &HttpRequest) -> Sent {
        let query = request.url.query().map(|query| format!("?{query}")).unwrap_or_default();
        let mut message = Message {
            method: Some(request.method.to_string()),
            path: Some(format!("{}{query}", request.url.path())),
            headers: header_texts(&request.headers),
            ..Message::default()
        }
        .with_body(&request.body);
        let content_type = message.headers.get("content-type").and_then(Value::as_str).unwrap_or_default().to_owned();
        if let Some((start, boundary)) = content_type.split_once("; boundary=").filter(|(_, end)| !end.is_empty()) {
            message.headers.insert("content-type".to_owned(), format!("{start}; boundary=BOUNDARY").into());
            message.text = message.text.map(|text| text.replace(boundary, "BOUNDARY"));
        }
        Sent { operation: request.operation.to_string(), message }
    }

    pub fn named(invocation: &Invocation<'_>) -> Result<Sent, CallError> {
        let (request, arguments) = invocation.named()?;
        let operation = format!("{}.{}", request.resource, request.operation);
        let message = Message { call: Some(operation.clone()), json: Some(arguments.into()), ..Message::default() };
        Ok(Sent { operation, message })
    }

    /// Whether both are attempts at one request. Their headers may differ, as they do after a challenge.
    pub fn is_attempt_at(&self, other: &Sent) -> bool {
        (&self.operation, &self.message.path, self.message.body())
            == (&other.operation, &other.message.path, other.message.body())
    }
}

pub(crate) fn header_texts(headers: &HeaderMap) -> Map<String, Value> {
    let joined = |name| {
        let values: Vec<_> =
            headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        values.join(", ")
    };
    headers.keys().map(|name| (name.to_string(), joined(name).into())).collect()
}
