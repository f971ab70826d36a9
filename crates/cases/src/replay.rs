//! Runs a call through the engine, with canned replies in place of the world.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use http::HeaderMap;
use naftiko_engine::script::PythonRunner;
use naftiko_engine::{
    Arguments, Call, CallError, Connector, ConnectorRequest, Engine, HttpReply, HttpRequest, Outcome, Settings,
    Transport, TransportError,
};
use naftiko_plan::{Catalogue, Operation, Signature};
use naftiko_spec::suggest;
use serde_json::{Map, Value};

use crate::file::Message;

const NO_REPLY: &str = "the case has no reply for this request";

/// What cases are run against.
pub struct Subject<'a> {
    /// Compiled for describing, so that it holds no secret.
    pub catalogue: &'a Catalogue,
    pub signatures: Vec<Signature>,
    pub python: Option<Arc<dyn PythonRunner>>,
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
}

struct Stage<S> {
    script: Mutex<S>,
    signatures: Vec<Signature>,
}

impl Subject<'_> {
    pub(crate) fn operation(&self, name: &str) -> Result<&Operation, String> {
        let served = self.catalogue.listeners.iter().filter_map(|listener| match &listener.surface {
            naftiko_plan::Surface::Mcp(mcp) => Some(&mcp.all.tools),
            _ => None,
        });
        let routes = self.catalogue.routes().map(|route| (&route.operation.name, &route.operation));
        let known: Vec<_> = served.flatten().chain(routes).collect();
        let found = known.iter().find(|(known, _)| ***known == *name).map(|(_, operation)| &***operation);
        found.ok_or_else(|| {
            format!("there is no tool `{name}`: {}", suggest(name, known.iter().map(|(name, _)| &***name)))
        })
    }

    /// How the call ended, and the script as the call left it.
    pub(crate) async fn replay<S: Script + Default>(
        &self,
        operation: &Operation,
        arguments: &Arguments,
        script: S,
    ) -> (Result<Outcome, CallError>, S) {
        let stage = Arc::new(Stage { script: Mutex::new(script), signatures: self.signatures.clone() });
        let engine = Engine::new(Settings {
            transport: stage.clone(),
            connectors: vec![stage.clone()],
            python: self.python.clone(),
            ..Settings::default()
        });
        let ending = engine.invoke(operation, arguments.clone(), &Call::default()).await;
        let script = std::mem::take(&mut *stage.script.lock().unwrap_or_else(PoisonError::into_inner));
        (ending, script)
    }
}

impl<S: Script> Stage<S> {
    fn reply(&self, sent: Sent) -> Option<Message> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner).reply(sent)
    }
}

#[async_trait]
impl<S: Script> Transport for Stage<S> {
    async fn send(&self, request: HttpRequest, max_reply_bytes: usize) -> Result<HttpReply, TransportError> {
        let reply = self.reply(Sent::http(&request)).ok_or_else(|| TransportError::Declined(NO_REPLY.to_owned()))?;
        let (head, ()) = reply.head().map_err(TransportError::Declined)?.into_parts();
        let body = reply.body();
        if body.len() > max_reply_bytes {
            return Err(TransportError::TooLarge);
        }
        Ok(HttpReply { status: head.status, headers: head.headers, body: body.into() })
    }
}

#[async_trait]
impl<S: Script> Connector for Stage<S> {
    fn signatures(&self) -> Vec<Signature> {
        self.signatures.clone()
    }

    async fn call(&self, request: ConnectorRequest<'_>) -> Result<Outcome, CallError> {
        let reply = self.reply(Sent::sdk(&request)).ok_or_else(|| CallError::Unreachable(NO_REPLY.to_owned()))?;
        let status = reply.head().map_err(CallError::Internal)?.status();
        if status.as_u16() >= 400 {
            let body = reply.body().into();
            return Err(CallError::Upstream {
                status,
                media_type: None,
                body,
                retry_after: None,
                place: String::new(),
            });
        }
        Ok(Outcome::json(reply.json.or(reply.text.map(Value::from)).unwrap_or_default()))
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

    pub fn sdk(request: &ConnectorRequest<'_>) -> Sent {
        let operation = format!("{}.{}", request.target.resource, request.target.operation);
        let json = Some(request.arguments.clone().into());
        Sent { message: Message { sdk: Some(operation.clone()), json, ..Message::default() }, operation }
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
