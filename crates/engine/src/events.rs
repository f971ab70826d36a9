//! What a call says of itself while it runs. The log, traces, metrics, `--record` and the console subscribe to this.
//!
//! A call is a tree of parts: functions, steps and requests. When a part begins, each subscriber of the part around it
//! says who is to follow it. Those then hear all that happens directly in it, and its end. A part that is cut short
//! drops its subscribers with no last event, but a call always ends with [`Event::CallEnded`].

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use naftiko_plan::{Formula, Function, Invoke, Line, Operation, Signature, Step};
use naftiko_template::{JsonPath, Secret};
use serde_json::Value;

use crate::{Arguments, Call, CallError, ErrorKind, HttpReply, HttpRequest, Invocation, Outcome, TransportError};

/// Requests and replies are given as they are, so a subscriber that shows one must mask it.
pub enum Event<'e> {
    CallBegun {
        operation: &'e Operation,
        call: &'e Call,
    },
    CallEnded {
        operation: &'e Operation,
        call: &'e Call,
        ending: Ending<'e>,
        took: Duration,
    },
    FunctionBegun(&'e Function),
    FunctionEnded(Ending<'e>),
    /// Only for the steps of `steps`. What `call` does happens directly in the call.
    StepBegun {
        operation: &'e Operation,
        step: &'e Step,
        /// Which run of it this is, as in `loans[3]/get`.
        path: &'e (dyn Display + Sync),
    },
    StepEnded(Ending<'e>),
    /// One HTTP request. A retry, a redirect and a further page are each one more.
    RequestSent {
        invocation: &'e Invocation<'e>,
        request: &'e HttpRequest,
    },
    ReplyReceived(Result<&'e HttpReply, &'e TransportError>),
    /// All the work of a connector that does not use the transport, such as one SQL statement.
    ExchangeBegun(&'e Invocation<'e>),
    ExchangeEnded(Ending<'e>),
    /// A connector has done its work. An HTTP body is not read yet.
    Invoked {
        invocation: &'e Invocation<'e>,
        outcome: &'e Outcome,
    },
    InvokeFailed {
        invocation: &'e Invocation<'e>,
        error: &'e CallError,
    },
    /// An OAuth token is in use, which is a secret that no file names.
    TokenUsed(&'e Secret),
    MappingMissed {
        path: &'e JsonPath,
        line: &'e Line,
    },
    /// Only for those who [want details](Subscriber::wants_details).
    Detail(Detail<'e>),
}

/// What only an author needs to know. Nothing in it is masked.
pub enum Detail<'e> {
    /// The call's arguments as they came, before they are checked.
    Given(&'e Arguments),
    /// What goes to a function or an upstream's operation: one value for each of its parameters.
    Passed {
        target: &'e str,
        signature: &'e Signature,
        invoke: &'e Invoke,
        values: &'e [Option<Cow<'e, Value>>],
    },
    /// A connector begins its work.
    Invoking(&'e Invocation<'e>),
    /// What later steps can read of the step at hand.
    Gave(&'e Value),
    Printed(&'e str),
    /// A step whose `onlyIf` did not hold. It never begins.
    Skipped {
        step: &'e Step,
        path: &'e (dyn Display + Sync),
        condition: Unmet<'e>,
    },
    /// A step that finished in an earlier round of the call. It does not begin again.
    Restored {
        step: &'e Step,
        path: &'e (dyn Display + Sync),
    },
    /// An `if`, an `until` or one of `successCriteria`.
    DidNotHold(Unmet<'e>),
    /// `items` or `limit`.
    HadNoValue(Unmet<'e>),
    /// A `lookup` that found no entry.
    NotLookedUp {
        index: &'e Value,
        field: &'e str,
        wanted: &'e Value,
    },
    /// A path that found nothing, or an empty list.
    Missed {
        path: &'e JsonPath,
        /// None if the step that it reads has no result.
        within: Option<&'e Value>,
        /// As the file has it, where that is more than `path`.
        written: Option<&'e str>,
        /// None if it is the line of the step at hand.
        line: Option<&'e Line>,
    },
}

/// A formula that came to nothing, with the value of each of its variables.
#[derive(Clone, Copy)]
pub struct Unmet<'e> {
    pub formula: &'e Formula,
    pub values: &'e [Option<Cow<'e, Value>>],
}

#[derive(Clone, Copy)]
pub struct Ending<'e>(pub Result<&'e Outcome, &'e CallError>);

pub trait Subscriber: Send + Sync {
    /// A part begins. Gives who is to follow it, if anybody.
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>>;

    fn hear(&self, _: &Event<'_>) {}

    /// Whether it is to hear each [`Detail`]. Some take work to find, which is spared unless somebody asks.
    fn wants_details(&self) -> bool {
        false
    }

    /// For one who follows a request: adds the headers that carry a trace upstream.
    fn add_headers(&self, _: &mut HeaderMap) {}
}

/// Those who follow one part of a call. With none, an event costs no allocation.
#[derive(Clone, Default)]
pub struct Subscribers(pub Vec<Arc<dyn Subscriber>>);

impl Subscribers {
    pub fn begin(&self, event: &Event<'_>) -> Subscribers {
        Subscribers(self.0.iter().filter_map(|subscriber| subscriber.follow(event)).collect())
    }

    pub fn tell(&self, event: &Event<'_>) {
        self.0.iter().for_each(|subscriber| subscriber.hear(event));
    }

    pub fn want_details(&self) -> bool {
        self.0.iter().any(|subscriber| subscriber.wants_details())
    }

    pub fn detail(&self, detail: Detail<'_>) {
        let event = Event::Detail(detail);
        self.0.iter().filter(|subscriber| subscriber.wants_details()).for_each(|subscriber| subscriber.hear(&event));
    }

    pub fn add_headers(&self, headers: &mut HeaderMap) {
        self.0.iter().for_each(|subscriber| subscriber.add_headers(headers));
    }
}

impl Ending<'_> {
    /// A fixed word for how it failed, if it did. A result can be a failure too, as when a caller's code raised.
    /// A call that has stopped in order to go on has not failed.
    pub fn failure(self) -> Option<&'static str> {
        match self.0 {
            Ok(outcome) => outcome.failed.then_some("failed"),
            Err(error) if matches!(error.kind, ErrorKind::Waiting | ErrorKind::Paused) => None,
            Err(error) => Some(error.word()),
        }
    }

    /// A fixed word for how it ended, for logs.
    pub fn word(self) -> &'static str {
        self.0.err().map(CallError::word).or(self.failure()).unwrap_or("ok")
    }

    /// Its status, where that says more than its word.
    pub fn telling_status(self) -> Option<u16> {
        let tells = self.0.err().is_none_or(|error| matches!(error.kind, ErrorKind::Upstream | ErrorKind::Refused(_)));
        tells.then(|| self.status().as_u16())
    }

    pub fn status(self) -> StatusCode {
        self.0.map_or_else(CallError::status, |outcome| outcome.status)
    }
}
