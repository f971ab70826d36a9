//! Passes a server's questions to the caller, and the answers back.
//!
//! A call ends its round when it asks, and is invoked again with the answer. From 2026-07-28 a server does the same,
//! so its state goes into the call's journal, and any replica can go on. An earlier server keeps its request open.
//! That is parked in this process, since to send it again would run the tool twice.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::StatusCode;
use naftiko_engine::{Answer, CallError, ErrorKind, Journal, Question};
use rmcp::model::{CallToolRequestParams, InputRequiredResult};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::exchange::{Exchange, Visit};
use crate::held;
use crate::link::routes::Asked;
use crate::session::Session;

/// Then a request that nobody has come back to is cancelled.
const PARKING_TIME: Duration = Duration::from_secs(30 * 60);
const FORMAT: u32 = 1;

/// What one round of a call leaves for the next.
#[derive(Default, Serialize, Deserialize)]
pub struct Talk {
    format: u32,
    /// How many questions there have been, which numbers them.
    count: usize,
    /// Each under the server's own key.
    open: Vec<(String, Question)>,
    answers: BTreeMap<String, Value>,
    state: Option<String>,
    ticket: Option<u64>,
}

type Parked = (Exchange, Box<Asked>);

/// By ticket.
#[derive(Default)]
pub struct Parking(Arc<Mutex<HashMap<u64, Parked>>>);

pub struct Resumed {
    pub session: Arc<Session>,
    pub exchange: Exchange,
    pub asked: Box<Asked>,
    pub answer: Value,
}

fn journal<'v>(visit: &Visit<'v>) -> Option<&'v Journal> {
    visit.invocation.call.journal.as_deref().filter(|_| visit.tool.may_elicit)
}

/// The step, or else the tool. No other invocation of the call has the same.
fn place(visit: &Visit<'_>) -> String {
    let tool = || visit.name().split_once('.').map_or(visit.name(), |(_, tool)| tool).to_owned();
    visit.invocation.step.map_or_else(tool, ToString::to_string)
}

fn record_path(visit: &Visit<'_>) -> String {
    format!("{}/(upstream)", place(visit))
}

impl Talk {
    pub fn recall(visit: &Visit<'_>) -> Result<Talk, CallError> {
        let Some(record) = journal(visit).and_then(|journal| journal.recall(&record_path(visit))) else {
            return Ok(Talk { format: FORMAT, ..Talk::default() });
        };
        let talk = serde_json::from_str::<Talk>(&record).ok().filter(|talk| talk.format == FORMAT);
        talk.ok_or_else(|| CallError::internal("the record of this step's questions cannot be read"))
    }

    /// Puts the open questions one by one. It ends the round at the first that has no answer yet.
    pub async fn ask(&mut self, visit: &Visit<'_>) -> Result<(), CallError> {
        let Some(journal) = journal(visit) else { return Ok(()) };
        while let Some((key, question)) = self.open.first().cloned() {
            let answer = match journal.relay(question) {
                Some(Answer::Accept(content)) => json!({"action": "accept", "content": content}),
                Some(Answer::Decline) => json!({"action": "decline"}),
                Some(Answer::Cancel) => json!({"action": "cancel"}),
                Some(Answer::Missing(reason)) => {
                    self.ticket.and_then(|ticket| held(&visit.server.parking.0).remove(&ticket));
                    return Err(CallError::new(ErrorKind::Declined, reason));
                }
                None => {
                    journal.record(&record_path(visit), json!(self).to_string()).await?;
                    return Err(CallError::waiting());
                }
            };
            self.open.remove(0);
            self.answers.insert(key, answer);
        }
        Ok(())
    }

    /// The request that is parked, if the server is of the kind that keeps it open.
    pub fn resume(&mut self, visit: &Visit<'_>) -> Result<Option<Resumed>, CallError> {
        let Some(ticket) = self.ticket.take() else { return Ok(None) };
        let (exchange, asked) = held(&visit.server.parking.0).remove(&ticket).ok_or_else(|| {
            let why = "the answer came late, after a restart or to another replica; it was not sent again";
            CallError::refused(
                StatusCode::CONFLICT,
                format!("`{}` no longer waits for its answer: {why}", visit.name()),
            )
        })?;
        let answer = std::mem::take(&mut self.answers).into_values().next().unwrap_or_default();
        Ok(Some(Resumed { session: exchange.session.clone(), exchange, asked, answer }))
    }

    pub fn add_to(&self, params: &mut CallToolRequestParams) {
        params.request_state = self.state.clone();
        params.input_responses = (!self.answers.is_empty()).then(|| self.answers.clone());
    }

    /// False if the server asks nothing.
    pub fn note(&mut self, more: InputRequiredResult, visit: &Visit<'_>) -> Result<bool, CallError> {
        (self.state, self.answers) = (more.request_state, BTreeMap::new());
        for (key, request) in more.input_requests.into_iter().flatten() {
            self.add_question(key, &json!(request), visit)?;
        }
        Ok(!self.open.is_empty())
    }

    pub fn park(&mut self, exchange: Exchange, asked: Box<Asked>, visit: &Visit<'_>) -> Result<(), CallError> {
        self.add_question(String::new(), &asked.request, visit)?;
        let (parking, most) = (&visit.server.parking.0, visit.invocation.engine.limits().max_calls_in_flight);
        if held(parking).len() >= most {
            let message = format!("{most} questions of `{}` wait already; try again later", visit.server.name);
            return Err(CallError::refused(StatusCode::SERVICE_UNAVAILABLE, message));
        }
        // It need only differ from those of other processes: no caller can alter a journal.
        let ticket = *self.ticket.insert(RandomState::new().hash_one(self.count));
        held(parking).insert(ticket, (exchange, asked));
        let parking = Arc::downgrade(parking);
        tokio::spawn(async move {
            tokio::time::sleep(PARKING_TIME).await;
            parking.upgrade().and_then(|parking| held(&parking).remove(&ticket));
        });
        Ok(())
    }

    fn add_question(&mut self, key: String, request: &Value, visit: &Visit<'_>) -> Result<(), CallError> {
        let (name, params) = (visit.name(), &request["params"]);
        let (Some(message), schema @ Value::Object(_)) = (params["message"].as_str(), &params["requestedSchema"])
        else {
            let wanted = if params["mode"] == "url" {
                "a visit to a web page"
            } else {
                request["method"].as_str().unwrap_or("")
            };
            return Err(CallError::bad_reply(format!("`{name}` asks for {wanted}, and only forms are passed on")));
        };
        if journal(visit).is_none() {
            let cure = "to pass its questions on to the caller, set `mayElicit: true` on it";
            return Err(CallError::bad_reply(format!("`{name}` asked \"{message}\"; {cure}")));
        }
        self.count += 1;
        let number = if self.count > 1 { format!("-{}", self.count) } else { String::new() };
        let message = visit.invocation.engine.secrets().redactor().mask(message).into_owned();
        self.open.push((key, Question { key: place(visit) + &number, message, schema: schema.clone() }));
        Ok(())
    }
}
