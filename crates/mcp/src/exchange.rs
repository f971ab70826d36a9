//! One request to a server, until its result.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use naftiko_engine::{CallError, Invocation, Progress};
use naftiko_http::Http;
use rmcp::model::{ClientRequest, ErrorCode, GetExtensions, ProgressNotificationParam, ServerResult};
use rmcp::service::{PeerRequestOptions, RequestHandle, ServiceError};
use rmcp::{ErrorData, RoleClient};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::link::courier::{Courier, Errand, Letter, Opened};
use crate::link::routes::{Asked, Inbox, Note};
use crate::link::streamable::{HttpError, TOO_LARGE};
use crate::server::Server;
use crate::session::Session;
use crate::settings::ToolSettings;

/// One invocation, with what this crate makes of it.
pub struct Visit<'v> {
    pub invocation: &'v Invocation<'v>,
    pub http: &'v Http,
    pub server: &'v Server,
    pub tool: &'v ToolSettings,
    /// The longest that the server may be silent.
    pub timeout: Duration,
}

/// Dropping it before its result cancels the request.
pub struct Exchange {
    pub session: Arc<Session>,
    handle: Option<RequestHandle<RoleClient>>,
    inbox: Inbox,
    notes: mpsc::Receiver<Note>,
    /// What an error adds if no result comes. It is empty unless the request may write.
    doubt: &'static str,
}

pub enum Heard {
    Result(Box<ServerResult>),
    Asked(Box<Asked>),
}

pub enum Failure {
    /// The session was gone, and the server never read the request. Only then is it safe to send again.
    Unread,
    Refused(ErrorData),
    Call(CallError),
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Failure::Call(error)
    }
}

impl Failure {
    pub fn explain(self, visit: &Visit<'_>) -> CallError {
        match self {
            Failure::Call(error) => error,
            Failure::Unread => CallError::unreachable(format!(
                "`{}` lost even a new session; if it has several replicas, they must share sessions or keep none",
                visit.server.name
            )),
            Failure::Refused(ErrorData { code, message, data }) => {
                let status =
                    if code == ErrorCode::RESOURCE_NOT_FOUND { StatusCode::NOT_FOUND } else { StatusCode::BAD_GATEWAY };
                let data = data.filter(|data| !data.is_null() && *data != "").map(|data| format!(" {data}"));
                visit.failed(status, format!("{message} (error {}){}", code.0, data.unwrap_or_default()))
            }
        }
    }
}

impl Visit<'_> {
    /// `namespace.tool`, for errors.
    pub fn name(&self) -> &str {
        &self.invocation.callee.name
    }

    /// A failure in the server's own words.
    pub fn failed(&self, status: StatusCode, said: String) -> CallError {
        CallError::reported(status, format!("`{}` failed: ", self.name()), said)
    }

    pub fn timed_out(&self, doubt: &str) -> CallError {
        let (name, time) = (self.name(), humantime::format_duration(self.timeout));
        CallError::timed_out(format!(
            "`{name}` got neither a result nor progress within its `timeout` of {time}{doubt}"
        ))
    }

    pub async fn running_errands<T>(&self, mut notes: mpsc::Receiver<Note>, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                done = &mut work => return done,
                Some(note) = notes.recv() => if let Note::Errand(errand) = note {
                    self.run(*errand, "").await;
                },
            }
        }
    }

    /// `doubt` is added to an error that leaves open whether the request arrived.
    async fn run(&self, Errand { letter, courier, reply }: Errand, doubt: &str) {
        reply.send(self.send(letter, &courier, doubt).await).ok();
    }

    async fn send(&self, letter: Letter, courier: &Courier, doubt: &str) -> Result<Opened, CallError> {
        let mut request = self.http.request(self.invocation, Bytes::new())?;
        letter.write_into(&mut request)?;
        let opener = courier.opener();
        let reply = self.http.send_through(self.invocation, request, &opener).await.map_err(|mut error| {
            error.message += if opener.was_cut_off() { doubt } else { "" };
            error
        })?;
        Ok(opener.finish(reply))
    }

    async fn report(&self, ProgressNotificationParam { progress, total, message, .. }: ProgressNotificationParam) {
        if let Some(listener) = &self.invocation.call.progress {
            let note = message.map(|text| self.invocation.engine.secrets().redactor().mask(&text).into_owned());
            listener.send(Progress::Count { done: progress, total, note }).await.ok();
        }
    }
}

impl Exchange {
    pub async fn begin(session: &Arc<Session>, mut request: ClientRequest, writes: bool) -> Result<Exchange, Failure> {
        let (inbox, notes) = Inbox::new();
        request.extensions_mut().insert(inbox.clone());
        let sent = session.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
        let doubt = if writes { "; it may have run, and was not sent again" } else { "" };
        Ok(Exchange { session: session.clone(), handle: Some(sent.map_err(|_| Failure::Unread)?), inbox, notes, doubt })
    }

    pub fn answer(&self, asked: Asked, answer: Value) {
        self.handle.iter().for_each(|handle| self.session.routes.note_answered(&handle.progress_token));
        self.session.courier.iter().for_each(|courier| courier.set_helper(self.inbox.clone()));
        asked.reply.send(answer).ok();
    }

    /// Passes on progress until the server gives its result or asks something.
    pub async fn next(&mut self, visit: &Visit<'_>) -> Result<Heard, Failure> {
        let Some(handle) = &mut self.handle else { return Err(CallError::cancelled().into()) };
        let (mut deadline, doubt) = (Instant::now() + visit.timeout, self.doubt);
        let result = loop {
            let note = tokio::select! {
                biased;
                Some(note) = self.notes.recv() => note,
                result = timeout_at(deadline, &mut handle.rx) => break result.map_err(|_| visit.timed_out(doubt))?,
            };
            match note {
                Note::Errand(errand) => {
                    timeout_at(deadline, visit.run(*errand, doubt)).await.map_err(|_| visit.timed_out(doubt))?
                }
                Note::Progress(progress) => {
                    visit.report(*progress).await;
                    deadline = Instant::now() + visit.timeout;
                }
                Note::Asked(asked) => {
                    self.session.courier.iter().for_each(|courier| courier.dismiss(&self.inbox));
                    return Ok(Heard::Asked(asked));
                }
            }
        };
        self.session.routes.remove(&handle.progress_token);
        self.handle = None;
        // The last progress may have come just before the result.
        while let Ok(note) = self.notes.try_recv() {
            if let Note::Progress(progress) = note {
                visit.report(*progress).await;
            }
        }
        match result.unwrap_or(Err(ServiceError::TransportClosed)) {
            Ok(result) => Ok(Heard::Result(Box::new(result))),
            Err(error) => Err(Box::pin(self.sort(error, visit)).await),
        }
    }

    async fn sort(&self, error: ServiceError, visit: &Visit<'_>) -> Failure {
        let name = visit.name();
        let too_large = || {
            let (most, cure) =
                (visit.invocation.engine.limits().max_reply_bytes, "ask for less, or raise `--max-reply-size`");
            CallError::bad_reply(format!("the reply to `{name}` is larger than {most} bytes; {cure}")).into()
        };
        match error {
            ServiceError::McpError(error) if error.code == TOO_LARGE => return too_large(),
            ServiceError::ResponseTooLarge { .. } => return too_large(),
            ServiceError::McpError(error) => return Failure::Refused(error),
            ServiceError::TransportSend(error) => match error.error.downcast_ref() {
                Some(HttpError::Client(error)) => return error.clone().into(),
                // Without an error of HTTP, it could not be written to the process.
                Some(HttpError::SessionExpired) | None => {
                    self.session.give_up();
                    return Failure::Unread;
                }
                Some(_) => {}
            },
            _ => {}
        }
        let what = match self.session.ended.as_ref().filter(|_| !self.session.is_open()) {
            Some(ended) => format!("its server ended ({})", ended.wait().await.map(|it| it.status).unwrap_or_default()),
            None => "the connection to its server broke".to_owned(),
        };
        CallError::unreachable(format!("`{name}` got no result, since {what}{}", self.doubt)).into()
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if let Some((handle, runtime)) = self.handle.take().zip(tokio::runtime::Handle::try_current().ok()) {
            self.session.routes.remove(&handle.progress_token);
            runtime.spawn(handle.cancel(Some("the caller no longer waits".to_owned())));
        }
    }
}
