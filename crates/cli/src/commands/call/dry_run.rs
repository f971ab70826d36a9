//! `call --dry-run`: the real engine, with a transport and a connector that only write down what they are given.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use naftiko_console::Trace;
use naftiko_engine::{
    ArgumentCheck, Arguments, Call, CallError, Clock, Connector, Engine, HttpReply, HttpRequest, Invocation, Reply,
    RequestPurpose, Settings, Transport, TransportError,
};
use naftiko_plan::Operation;
use serde_json::Value;

use super::questions::Answerer;
use crate::engine::engine;
use crate::error::{Error, Result};
use crate::load::Loaded;
use crate::logs;
use crate::output::print;

#[derive(Default)]
pub struct Recorder {
    requests: Mutex<Vec<String>>,
}

/// Stands in for a connector that does not go through the transport.
struct RecordingConnector {
    protocol: &'static str,
    recorder: Arc<Recorder>,
}

pub async fn run(
    loaded: &Loaded,
    operation: &Operation,
    (arguments, call): (Arguments, Call),
    check: ArgumentCheck,
    mut answerer: Answerer,
    trace: Option<Trace>,
) -> Result<()> {
    let (recorder, redactor) = (Arc::new(Recorder::default()), loaded.secrets.redactor());
    let engine = recorder.engine(loaded, operation, check, trace.as_ref());
    let call = Call { journal: answerer.journal.clone(), ..call };
    let ending = loop {
        let ending = engine.invoke(operation, arguments.clone(), &call).await;
        if !answerer.answer_next().await {
            break ending;
        }
    };
    trace.iter().for_each(super::show_trace);

    let requests = recorder.requests.lock().unwrap_or_else(PoisonError::into_inner);
    if requests.is_empty() {
        ending.map_err(Error::failed)?;
        logs::notice(&format!("`{}` sends no request", operation.name));
    }
    print(&*redactor.mask(&requests.join("\n")))?;
    if (1..operation.callees.len()).contains(&requests.len()) {
        logs::notice("Later steps wait for this reply, so their requests are not shown.");
    }
    Ok(())
}

impl Recorder {
    /// An engine that sends nothing of `operation`.
    pub fn engine(
        self: &Arc<Self>,
        loaded: &Loaded,
        operation: &Operation,
        check: ArgumentCheck,
        trace: Option<&Trace>,
    ) -> Engine {
        let mut settings = Settings {
            transport: self.clone(),
            clock: Arc::new(Clock::skipping()),
            is_rehearsal: true,
            ..Settings::default()
        };
        settings.limits.argument_check = check;
        for (upstream, _) in loaded.catalogue.callees(operation).filter(|(upstream, _)| !upstream.uses_transport) {
            settings
                .connectors
                .push(Arc::new(RecordingConnector { protocol: upstream.protocol, recorder: self.clone() }));
        }
        settings.subscribers.extend(trace.map(Trace::subscriber));
        engine(loaded, settings)
    }

    fn record(&self, request: String) {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).push(request);
    }
}

#[async_trait]
impl Transport for Recorder {
    async fn send(&self, request: HttpRequest, _: usize) -> Result<HttpReply, TransportError> {
        if request.purpose == RequestPurpose::Token {
            return Ok(HttpReply::masked_token());
        }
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
impl Connector for RecordingConnector {
    fn protocol(&self) -> &'static str {
        self.protocol
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let ((request, arguments), protocol) = (invocation.named()?, self.protocol.to_uppercase());
        let text = request.text.as_ref().map(|text| format!("{}\n\n", text.trim_end())).unwrap_or_default();
        self.recorder.record(format!(
            "{protocol} {}.{}\n\n{text}{}\n",
            request.resource,
            request.operation,
            Value::Object(arguments)
        ));
        Err(invocation.requests.declined("this is a dry run"))
    }
}
