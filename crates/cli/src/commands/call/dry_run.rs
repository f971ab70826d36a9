//! `call --dry-run`: the real engine, with a transport and a connector that only write down what they are given.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use naftiko_engine::{
    Arguments, Call, CallError, Connector, ConnectorRequest, Engine, HttpReply, HttpRequest, Outcome, Settings,
    Transport, TransportError,
};
use naftiko_plan::{Operation, Signature, Target};
use naftiko_template::Redactor;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::logs;
use crate::output::print;

struct Recorder {
    signatures: Vec<Signature>,
    requests: Mutex<Vec<String>>,
}

pub async fn run(operation: &Operation, arguments: Arguments, redactor: &Redactor) -> Result<()> {
    let targets = operation.flow.targets();
    let signatures = targets.iter().filter_map(|target| match target {
        Target::Connector(call) => {
            Some(Signature { resource: call.resource, operation: call.operation, ..Signature::default() })
        }
        Target::Http(_) => None,
    });
    let recorder = Arc::new(Recorder { signatures: signatures.collect(), requests: Mutex::default() });
    let settings = Settings { transport: recorder.clone(), connectors: vec![recorder.clone()], ..Settings::default() };
    let ending = Engine::new(settings).invoke(operation, arguments, &Call::default()).await;

    let requests = recorder.requests.lock().unwrap_or_else(PoisonError::into_inner);
    if requests.is_empty() {
        ending.map_err(|error| Error::failed(redactor.mask(&error.to_string())))?;
        logs::notice(&format!("`{}` sends no request", operation.name));
    }
    print(&*redactor.mask(&requests.join("\n")))?;
    if (1..targets.len()).contains(&requests.len()) {
        logs::notice("Later steps wait for this reply, so their requests are not shown.");
    }
    Ok(())
}

impl Recorder {
    fn record(&self, request: String) {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).push(request);
    }
}

#[async_trait]
impl Transport for Recorder {
    async fn send(&self, request: HttpRequest, _: usize) -> Result<HttpReply, TransportError> {
        let headers = request.headers.iter();
        let headers = headers.map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
        let body = match str::from_utf8(&request.body) {
            Ok("") => String::new(),
            Ok(text) => format!("\n{text}\n"),
            Err(_) => format!("\n({} bytes that are not text)\n", request.body.len()),
        };
        self.record(format!("{} {}\n{}{body}", request.method, request.url, headers.collect::<String>()));
        Err(TransportError::Declined("this is a dry run".to_owned()))
    }
}

#[async_trait]
impl Connector for Recorder {
    fn signatures(&self) -> Vec<Signature> {
        self.signatures.clone()
    }

    async fn call(
        &self,
        ConnectorRequest { target, arguments, .. }: ConnectorRequest<'_>,
    ) -> Result<Outcome, CallError> {
        self.record(format!("SDK {}.{}\n\n{}\n", target.resource, target.operation, Value::Object(arguments)));
        Err(CallError::Cancelled)
    }
}
