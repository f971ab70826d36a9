//! Makes a case from a real call.
//!
//! Only the replies come from that call. The requests and the result come from playing those replies to a catalogue
//! that has no secrets, so they cannot hold one, and are just what `test` will see.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use naftiko_engine::{
    Arguments, CallError, Connector, ConnectorRequest, HttpReply, HttpRequest, Outcome, Settings, Transport,
    TransportError,
};
use naftiko_plan::{Catalogue, Credential, Signature};
use naftiko_template::{Redactor, Secret};
use serde_json::Value;

use crate::file::{Case, Exchange, Message, result_of};
use crate::replay::{Script, Sent, Subject, header_texts};

/// The reply headers that are kept even when the result does not turn on them.
const USUAL_HEADERS: &[&str] = &["content-type", "link", "location"];
/// Request headers that say nothing of the capability, and change with our version.
const OWN_HEADERS: &[&str] = &["user-agent", "content-length", "accept-encoding", "traceparent"];

#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Tape>>);

struct Tape {
    heard: Vec<(Sent, Message)>,
    redactor: Redactor,
    token_urls: Vec<String>,
}

struct Tapped<T: ?Sized> {
    inner: Arc<T>,
    recorder: Recorder,
}

impl Recorder {
    /// Listens in on the transport and connectors of `settings`.
    pub fn attach(settings: &mut Settings, catalogue: &Catalogue) -> Recorder {
        let token_urls = catalogue.upstreams.iter().filter_map(|upstream| match &upstream.credential {
            Some(Credential::ClientCredentials(client)) => url::Url::parse(&client.token_url).ok().map(String::from),
            _ => None,
        });
        let tape = Tape { heard: Vec::new(), redactor: catalogue.redactor.clone(), token_urls: token_urls.collect() };
        let recorder = Recorder(Arc::new(Mutex::new(tape)));
        settings.transport = Arc::new(Tapped { inner: settings.transport.clone(), recorder: recorder.clone() });
        for connector in &mut settings.connectors {
            *connector = Arc::new(Tapped { inner: connector.clone(), recorder: recorder.clone() });
        }
        recorder
    }

    fn tape(&self) -> MutexGuard<'_, Tape> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The case for the call that was heard, which ended in an error or did not.
    pub async fn case(
        &self,
        subject: &Subject<'_>,
        tool: &str,
        arguments: &Arguments,
        failed: bool,
    ) -> Result<Case, String> {
        let (heard, arguments) = {
            let tape = self.tape();
            let masked = |(sent, reply): &(Sent, Message)| (sent.clone(), mask_reply(reply, &tape.redactor));
            (tape.heard.iter().map(masked).collect::<Vec<_>>(), mask_members(arguments, &tape.redactor))
        };
        let mut lean = heard.clone();
        lean.iter_mut().for_each(|(_, reply)| reply.headers.retain(|name, _| USUAL_HEADERS.contains(&name.as_str())));
        let (full, lean) =
            (play(subject, tool, &arguments, heard).await?, play(subject, tool, &arguments, lean).await?);
        let requests = |case: &Case| case.upstream.iter().map(|exchange| exchange.request.clone()).collect::<Vec<_>>();
        let is_alike = full.result == lean.result && full.error == lean.error && requests(&full) == requests(&lean);
        match (&full.error, failed) {
            (Some(error), false) => Err(format!("played back without secrets, the call fails: {error}")),
            (None, true) => Err("played back, the call does not fail as it did".to_owned()),
            _ => Ok(if is_alike { lean } else { full }),
        }
    }
}

async fn play(
    subject: &Subject<'_>,
    tool: &str,
    arguments: &Arguments,
    heard: Vec<(Sent, Message)>,
) -> Result<Case, String> {
    let (ending, playback) =
        subject.replay(subject.operation(tool)?, arguments, Playback { heard, ..Playback::default() }).await;
    if let Some(operation) = playback.unanswered {
        return Err(format!("`{operation}` gave no reply to keep"));
    }
    let brief = |value: &Value| naftiko_template::as_text(value).chars().take(30).collect::<String>();
    let words = arguments.iter().take(3).map(|(name, value)| format!(" {name}={}", brief(value)));
    Ok(Case {
        name: format!("{tool}{}", words.collect::<String>()).replace(char::is_control, " "),
        tool: tool.to_owned(),
        arguments: arguments.clone(),
        upstream: playback.played,
        result: ending.as_ref().ok().map(|outcome| result_of(&outcome.payload)),
        error: ending.err().map(|error| error.to_string()),
    })
}

#[derive(Default)]
struct Playback {
    heard: Vec<(Sent, Message)>,
    played: Vec<Exchange>,
    unanswered: Option<String>,
}

impl Script for Playback {
    fn reply(&mut self, Sent { operation, message: mut request }: Sent) -> Option<Message> {
        // Secrets and base paths differ from the real call's, so the likest request of the operation will do.
        let likeness = |real: &Message| {
            let paths = [real, &request].map(|message| message.path.as_deref().unwrap_or_default().bytes().rev());
            let [ours, theirs] = paths;
            (std::cmp::Reverse(ours.zip(theirs).take_while(|(a, b)| a == b).count()), real.body() != request.body())
        };
        let candidates = self.heard.iter().enumerate().filter(|(_, (sent, _))| sent.operation == operation);
        let Some((index, _)) = candidates.min_by_key(|(_, (sent, _))| likeness(&sent.message)) else {
            self.unanswered = Some(operation);
            return None;
        };
        let (_, reply) = self.heard.remove(index);
        request.headers.retain(|name, _| !OWN_HEADERS.contains(&name.as_str()));
        self.played.push(Exchange { request, reply: reply.clone() });
        Some(reply)
    }
}

#[async_trait]
impl Transport for Tapped<dyn Transport> {
    async fn send(&self, request: HttpRequest, max_reply_bytes: usize) -> Result<HttpReply, TransportError> {
        let (sent, url) = (Sent::http(&request), request.url.to_string());
        let reply = self.inner.send(request, max_reply_bytes).await?;
        let mut tape = self.recorder.tape();
        if tape.token_urls.contains(&url) {
            let grant: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
            grant["access_token"].as_str().inspect(|token| tape.redactor.add(&Secret::new(*token)));
            return Ok(reply);
        }
        // A case is played without retries, so only the last attempt counts.
        let attempt = |sent: &Sent| (sent.operation.clone(), sent.message.path.clone(), sent.message.body());
        tape.heard.retain(|(earlier, reply)| reply.status < Some(400) || attempt(earlier) != attempt(&sent));
        let mut headers = header_texts(&reply.headers);
        headers.shift_remove("set-cookie");
        let message = Message { status: Some(reply.status.as_u16()), headers, ..Message::default() };
        tape.heard.push((sent, message.with_body(&reply.body)));
        Ok(reply)
    }

    fn is_live(&self) -> bool {
        self.inner.is_live()
    }
}

#[async_trait]
impl Connector for Tapped<dyn Connector> {
    fn signatures(&self) -> Vec<Signature> {
        self.inner.signatures()
    }

    async fn call(&self, request: ConnectorRequest<'_>) -> Result<Outcome, CallError> {
        let sent = Sent::sdk(&request);
        let outcome = self.inner.call(request).await?;
        let reply = Message { json: Some(result_of(&outcome.payload)), ..Message::default() };
        self.recorder.tape().heard.push((sent, reply));
        Ok(outcome)
    }
}

fn mask_reply(reply: &Message, redactor: &Redactor) -> Message {
    let mut masked = Message { headers: mask_members(&reply.headers, redactor), ..reply.clone() };
    if let Some(json) = &reply.json {
        masked.json = Some(mask(json, redactor));
    } else if let Cow::Owned(text) = redactor.mask(&String::from_utf8_lossy(&reply.body())) {
        (masked.text, masked.base64) = (Some(text), None);
    }
    masked
}

fn mask_members(members: &Arguments, redactor: &Redactor) -> Arguments {
    members.iter().map(|(name, value)| (redactor.mask(name).into_owned(), mask(value, redactor))).collect()
}

fn mask(value: &Value, redactor: &Redactor) -> Value {
    match value {
        Value::Object(members) => mask_members(members, redactor).into(),
        Value::Array(items) => items.iter().map(|item| mask(item, redactor)).collect(),
        Value::String(text) => redactor.mask(text).into(),
        Value::Number(number) if redactor.mask(number.as_str()) != number.as_str() => naftiko_template::MASK.into(),
        other => other.clone(),
    }
}
