//! How a call fails. Each adapter words this once.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use naftiko_plan::{Line, Operation};

use crate::Write;

/// Secrets are masked in it by the time that `invoke` returns. It is boxed, since every `Result` has room for one.
#[derive(Clone, Debug)]
pub struct CallError(Box<ErrorFields>);

#[derive(Clone, Debug)]
pub struct ErrorFields {
    pub kind: ErrorKind,
    /// With `upstream`, this only leads up to what that says.
    pub message: String,
    pub upstream: Option<ErrorReply>,
    /// The upstream reported its failure in another way than by a status, and we chose one that means the same.
    pub status_is_ours: bool,
    /// The seconds that the caller should wait before it tries again.
    pub retry_after: Option<u64>,
    /// What a log may say of it. Unlike `message`, it holds no argument and nothing of a reply.
    pub reason: Option<String>,
    /// The memory budget refused it, which says nothing of what the upstream did.
    pub lacks_memory: bool,
    pub step: Option<Arc<str>>,
    /// None if the call failed before its flow began, as it does for a wrong argument.
    pub line: Option<Line>,
    /// What the call had changed by then. Nothing is undone.
    pub writes: Vec<Write>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    BadArguments,
    /// The upstream answered with an error.
    Upstream,
    Unreachable,
    /// The upstream answered, and its reply cannot be used.
    BadReply,
    TimedOut,
    /// Our own refusal, such as a limit or a sandbox that is gone.
    Refused(StatusCode),
    Cancelled,
    /// A question was refused, or got no answer.
    Declined,
    /// The call has asked a question. It goes on when it is invoked again with its journal.
    Waiting,
    /// Its journal was paused. It goes on in the same way.
    Paused,
    Internal,
}

#[derive(Clone, Debug)]
pub struct ErrorReply {
    pub status: StatusCode,
    pub media_type: Option<String>,
    pub body: Bytes,
}

impl CallError {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (message, writes) = (message.into(), Vec::new());
        CallError(Box::new(ErrorFields {
            kind,
            message,
            upstream: None,
            status_is_ours: false,
            retry_after: None,
            reason: None,
            lacks_memory: false,
            step: None,
            line: None,
            writes,
        }))
    }

    pub fn bad_arguments(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadArguments, message)
    }

    pub fn upstream(reply: ErrorReply) -> Self {
        let mut error = Self::new(ErrorKind::Upstream, "");
        error.upstream = Some(reply);
        error
    }

    /// A failure that the upstream reported in its own way. `message` leads up to `said`, as in "`shop.add` failed: ".
    /// `status` decides the step's outcome, and is what a REST caller gets.
    pub fn reported(status: StatusCode, message: impl Into<String>, said: impl Into<Bytes>) -> Self {
        let media_type = Some("text/plain; charset=utf-8".to_owned());
        let mut error = Self::upstream(ErrorReply { status, media_type, body: said.into() });
        (error.message, error.status_is_ours) = (message.into(), true);
        error
    }

    pub fn unreachable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unreachable, message)
    }

    pub fn bad_reply(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadReply, message)
    }

    pub fn timed_out(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::TimedOut, message)
    }

    pub fn refused(status: StatusCode, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused(status), message)
    }

    pub fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the call was cancelled")
    }

    pub fn waiting() -> Self {
        Self::new(ErrorKind::Waiting, "the call waits for an answer")
    }

    /// For a call with no journal.
    pub(crate) fn cannot_ask(operation: &Operation) -> Self {
        let (name, cure) = (&operation.name, "call it by itself, from a client that takes questions");
        let message = format!("`{name}` {}, and none can be asked from here; {cure}", operation.why_it_asks());
        Self::refused(StatusCode::BAD_REQUEST, message).because("nobody can be asked")
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Gives it a [`reason`](ErrorFields::reason).
    pub fn because(mut self, reason: impl Into<String>) -> Self {
        self.reason = Some(reason.into());
        self
    }

    /// A fixed word for its kind, for logs and metrics.
    pub fn word(&self) -> &'static str {
        match self.kind {
            ErrorKind::BadArguments => "bad_arguments",
            ErrorKind::Upstream => "upstream_error",
            ErrorKind::Unreachable => "unreachable",
            ErrorKind::BadReply => "bad_reply",
            ErrorKind::TimedOut => "timed_out",
            ErrorKind::Refused(_) => "refused",
            ErrorKind::Cancelled => "cancelled",
            ErrorKind::Declined => "declined",
            ErrorKind::Waiting => "input_required",
            ErrorKind::Paused => "paused",
            ErrorKind::Internal => "internal",
        }
    }

    /// The HTTP status that stands for it.
    pub fn status(&self) -> StatusCode {
        match self.kind {
            ErrorKind::BadArguments => StatusCode::BAD_REQUEST,
            ErrorKind::Upstream => self.upstream.as_ref().map_or(StatusCode::BAD_GATEWAY, |reply| reply.status),
            ErrorKind::Unreachable | ErrorKind::BadReply => StatusCode::BAD_GATEWAY,
            ErrorKind::TimedOut => StatusCode::GATEWAY_TIMEOUT,
            ErrorKind::Refused(status) => status,
            ErrorKind::Cancelled | ErrorKind::Paused => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Declined => StatusCode::CONFLICT,
            ErrorKind::Waiting => StatusCode::ACCEPTED,
            ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// What went wrong, and in which step. Unlike the whole text, it stays the same when lines of the file move.
    pub fn cause(&self) -> String {
        let step = self.step.as_ref().map(|step| format!("step `{step}`: ")).unwrap_or_default();
        let Some(ErrorReply { status, body, .. }) = &self.upstream else { return step + &self.message };
        if self.status_is_ours {
            return step + &self.message + &excerpt(body);
        }
        let wait = self.retry_after.map(|seconds| format!(" (retry after {seconds} s)")).unwrap_or_default();
        format!("{step}{}the upstream answered {status}{wait}: {}", self.message, excerpt(body))
    }

    /// Where it happened and after which writes, as in "at shop.yaml:52, after step `order` wrote with `shop.add`".
    pub fn circumstances(&self) -> Option<String> {
        let parts: Vec<String> =
            self.line.iter().map(|line| format!("at {line}")).chain(Write::describe(&self.writes)).collect();
        (!parts.is_empty()).then(|| parts.join(", "))
    }

    /// Says where it happened, unless a step further in has said so. Built-in tools stand in no file.
    pub(crate) fn at(mut self, step: Option<&Arc<str>>, line: &Line) -> Self {
        if self.line.is_none() && line.number > 0 {
            (self.step, self.line) = (step.cloned(), Some(line.clone()));
        }
        self
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause())?;
        self.circumstances().iter().try_for_each(|circumstances| write!(f, " ({circumstances})"))
    }
}

impl std::error::Error for CallError {}

impl Deref for CallError {
    type Target = ErrorFields;

    fn deref(&self) -> &ErrorFields {
        &self.0
    }
}

impl DerefMut for CallError {
    fn deref_mut(&mut self) -> &mut ErrorFields {
        &mut self.0
    }
}

fn excerpt(body: &[u8]) -> String {
    const SHOWN: usize = 2048;
    match body.get(..SHOWN).filter(|_| body.len() > SHOWN) {
        Some(start) => {
            // Masking cuts a very long body, and ends it with the size that it had.
            let end = String::from_utf8_lossy(&body[body.len() - 50..]);
            let stated = end.strip_suffix(" bytes in all)").and_then(|end| end.rsplit_once("(cut; ")?.1.parse().ok());
            format!("{}… (cut; {} bytes in all)", naftiko_spec::to_text_lossy(start), stated.unwrap_or(body.len()))
        }
        None => naftiko_spec::to_text_lossy(body).into_owned(),
    }
}
