//! Makes a case from a real call.
//!
//! Only the replies come from that call. The requests and the result come from playing those replies to a catalogue
//! that has no secrets, so they cannot hold one, and are just what `test` will see.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use naftiko_engine::{Arguments, Call, ErrorReply, Event, HttpReply, Invocation, Journal, Subscriber, mask_header};
use naftiko_template::Redactor;
use serde_json::Value;

use crate::answers::{self, Answers, Respondent};
use crate::caller::CaseCaller;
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
    caller: CaseCaller,
}

/// Follows one request, to pair it with its reply.
struct Request {
    recorder: Recorder,
    sent: Sent,
}

impl Recorder {
    /// It hears a call once it is among the engine's subscribers.
    pub fn new(mut redactor: Redactor, call: &Call) -> Recorder {
        call.headers.values().for_each(|value| mask_header(value, &mut redactor));
        call.token().into_iter().for_each(|token| redactor.add(token));
        Recorder(Arc::new(Mutex::new(Tape { heard: Vec::new(), redactor, caller: CaseCaller::of(call) })))
    }

    fn tape(&self) -> MutexGuard<'_, Tape> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What goes through the transport is heard request by request instead.
    fn keep(&self, invocation: &Invocation<'_>, reply: impl FnOnce() -> Message) {
        if !invocation.upstream.uses_transport {
            self.tape().heard.extend(Sent::named(invocation).ok().map(|sent| (sent, reply())));
        }
    }

    /// The case for the call that was heard, which ended in an error or did not.
    pub async fn case(
        &self,
        subject: &Subject,
        tool: &str,
        arguments: &Arguments,
        failed: bool,
        journal: Option<&Journal>,
    ) -> Result<Case, String> {
        let (heard, arguments) = {
            let tape = self.tape();
            let masked = |(sent, reply): &(Sent, Message)| (sent.clone(), mask_reply(reply, &tape.redactor));
            (tape.heard.iter().map(masked).collect::<Vec<_>>(), mask_members(arguments, &tape.redactor))
        };
        let answers = mask_members(&journal.map(answers::given_to).unwrap_or_default(), &self.tape().redactor);
        let caller = self.tape().caller.clone();
        let mut lean = heard.clone();
        lean.iter_mut().for_each(|(_, reply)| reply.headers.retain(|name, _| USUAL_HEADERS.contains(&name.as_str())));
        let (full, lean) = (
            play(subject, tool, (&arguments, &caller), &answers, heard).await?,
            play(subject, tool, (&arguments, &caller), &answers, lean).await?,
        );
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
    subject: &Subject,
    tool: &str,
    (arguments, caller): (&Arguments, &CaseCaller),
    answers: &Answers,
    heard: Vec<(Sent, Message)>,
) -> Result<Case, String> {
    let mut respondent = Respondent::new(answers);
    let (ending, playback) = subject
        .replay(
            subject.operation(tool)?,
            (arguments, caller),
            Playback { heard, ..Playback::default() },
            &mut respondent,
            Vec::new(),
        )
        .await;
    respondent.judge(&Default::default())?;
    if let Some(operation) = playback.unanswered {
        return Err(format!("`{operation}` gave no reply to keep"));
    }
    let brief = |value: &Value| naftiko_template::as_text(value).chars().take(30).collect::<String>();
    let words = arguments.iter().take(3).map(|(name, value)| format!(" {name}={}", brief(value)));
    Ok(Case {
        name: format!("{tool}{}", words.collect::<String>()).replace(char::is_control, " "),
        tool: tool.to_owned(),
        arguments: arguments.clone(),
        caller: caller.clone(),
        questions: respondent.asked,
        answers: answers.clone(),
        upstream: playback.played,
        result: ending.as_ref().ok().map(|outcome| result_of(&outcome.payload)),
        error: ending.err().map(|error| error.cause()),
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

impl Subscriber for Recorder {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        Some(match begun {
            Event::RequestSent { invocation, .. } if !invocation.upstream.uses_transport => return None,
            Event::RequestSent { request, .. } => {
                Arc::new(Request { recorder: self.clone(), sent: Sent::http(request) })
            }
            _ => Arc::new(self.clone()),
        })
    }

    fn hear(&self, event: &Event<'_>) {
        match event {
            Event::TokenUsed(token) => self.tape().redactor.add(token),
            Event::Invoked { invocation, outcome } => {
                self.keep(invocation, || Message { json: Some(result_of(&outcome.payload)), ..Message::default() });
            }
            Event::InvokeFailed { invocation, error } => {
                if let Some(ErrorReply { status, body, .. }) = &error.upstream {
                    self.keep(invocation, || {
                        Message { status: Some(status.as_u16()), ..Message::default() }.with_body(body)
                    });
                }
            }
            _ => {}
        }
    }
}

impl Subscriber for Request {
    fn follow(&self, _: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        None
    }

    fn hear(&self, event: &Event<'_>) {
        let Event::ReplyReceived(Ok(HttpReply { status, headers, body })) = event else { return };
        let mut headers = header_texts(headers);
        headers.shift_remove("set-cookie");
        let message = Message { status: Some(status.as_u16()), headers, ..Message::default() }.with_body(body);
        let heard = &mut self.recorder.tape().heard;
        // Only the last attempt is kept, so that a case does not depend on a failure that passed.
        heard.retain(|(earlier, reply)| reply.status < Some(400) || !earlier.is_attempt_at(&self.sent));
        heard.push((self.sent.clone(), message));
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
