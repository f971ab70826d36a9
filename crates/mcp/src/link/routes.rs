//! Brings what a server says in the middle of a request to the call that made it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rmcp::model::{
    ClientConfig, ClientJsonRpcMessage, ClientNotification, ClientRequest, ClientResult, CustomResult, ErrorCode,
    GetExtensions, GetMeta, JsonRpcMessage, ProgressNotificationParam, ProgressToken, RequestId, ServerJsonRpcMessage,
    ServerNotification, ServerRequest,
};
use rmcp::service::{InboundStreamOrigin, NotificationContext, RequestContext};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleClient, Service};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::courier::Errand;
use crate::held;

const INBOX_SIZE: usize = 256;
/// Progress is dropped before it takes the last places of an inbox.
const KEPT_PLACES: usize = 8;

/// It travels with a request, among its extensions.
#[derive(Clone)]
pub struct Inbox(pub mpsc::Sender<Note>);

pub enum Note {
    Errand(Box<Errand>),
    Progress(Box<ProgressNotificationParam>),
    Asked(Box<Asked>),
}

/// A request of the server's own, as those before 2026-07-28 make them.
pub struct Asked {
    /// Its `method` and `params`.
    pub request: Value,
    pub reply: oneshot::Sender<Value>,
}

#[derive(Default)]
pub struct Routes {
    calls: Mutex<HashMap<ProgressToken, Route>>,
    pub has_ended: AtomicBool,
    pub tools_have_changed: AtomicBool,
}

struct Route {
    id: RequestId,
    inbox: Inbox,
    /// It waits for an answer, so that a further question is not its own.
    is_asking: bool,
}

/// Reads a transport's messages in passing. rmcp gives each notification a task, where it could overtake the result.
pub struct Routed<T> {
    pub transport: T,
    pub routes: Arc<Routes>,
}

/// Our side of a session.
pub struct Client {
    pub info: ClientConfig,
    pub routes: Arc<Routes>,
}

impl Inbox {
    pub fn new() -> (Inbox, mpsc::Receiver<Note>) {
        let (sender, receiver) = mpsc::channel(INBOX_SIZE);
        (Inbox(sender), receiver)
    }
}

impl Routes {
    pub fn remove(&self, token: &ProgressToken) {
        held(&self.calls).remove(token);
    }

    pub fn note_answered(&self, token: &ProgressToken) {
        held(&self.calls).get_mut(token).into_iter().for_each(|route| route.is_asking = false);
    }

    /// Only a request's own stream says whose a question is. Without one it must be beyond doubt, since a question
    /// that went to the wrong caller would show them another's business.
    fn asker(&self, origin: Option<&InboundStreamOrigin>) -> Option<Inbox> {
        let mut calls = held(&self.calls);
        let mut candidates = calls.values_mut().filter(|route| match origin {
            Some(InboundStreamOrigin::OutboundRequest(id)) => route.id == *id,
            _ => !route.is_asking,
        });
        let (Some(only), None) = (candidates.next(), candidates.next()) else { return None };
        only.is_asking = true;
        Some(only.inbox.clone())
    }

    fn note_sent(&self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::CallToolRequest(_)) => {
                let (inbox, token) =
                    (sent.request.extensions().get::<Inbox>(), sent.request.get_meta().get_progress_token());
                if let Some((inbox, token)) = inbox.cloned().zip(token) {
                    held(&self.calls).insert(token, Route { id: sent.id.clone(), inbox, is_asking: false });
                }
            }
            JsonRpcMessage::Notification(sent) => {
                if let ClientNotification::CancelledNotification(cancelled) = &sent.notification {
                    held(&self.calls).retain(|_, route| Some(&route.id) != cancelled.params.request_id.as_ref());
                }
            }
            _ => {}
        }
    }

    /// Gives back what is rmcp's to handle.
    fn sort(&self, message: ServerJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        let JsonRpcMessage::Notification(note) = &message else { return Some(message) };
        match &note.notification {
            ServerNotification::ProgressNotification(progress) => {
                let calls = held(&self.calls);
                let Inbox(inbox) = &calls.get(&progress.params.progress_token)?.inbox;
                if inbox.capacity() > KEPT_PLACES {
                    inbox.try_send(Note::Progress(Box::new(progress.params.clone()))).ok();
                }
            }
            ServerNotification::ToolListChangedNotification(_) => {
                self.tools_have_changed.store(true, Ordering::Relaxed)
            }
            ServerNotification::CancelledNotification(_) => return Some(message),
            _ => {}
        }
        None
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Routed<T> {
    type Error = T::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.routes.note_sent(&message);
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while let Some(message) = self.transport.receive().await {
            if let Some(message) = self.routes.sort(message) {
                return Some(message);
            }
        }
        self.routes.has_ended.store(true, Ordering::Relaxed);
        None
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.transport.close()
    }
}

impl Service<RoleClient> for Client {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let request = json!(request);
        match request["method"].as_str().unwrap_or_default() {
            "ping" => return Ok(ClientResult::empty(())),
            "elicitation/create" => {}
            other => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, other.to_owned(), None)),
        }
        let refusal = |why: &'static str| ErrorData::invalid_request(why, None);
        let asker = self.routes.asker(context.extensions.get());
        let Inbox(inbox) = asker.ok_or_else(|| refusal("it is not clear which call this question belongs to"))?;
        let (reply, answer) = oneshot::channel();
        inbox.try_send(Note::Asked(Box::new(Asked { request, reply }))).ok();
        let answer = context.ct.run_until_cancelled(answer).await.and_then(Result::ok);
        answer.map(|answer| ClientResult::CustomResult(CustomResult(answer))).ok_or_else(|| refusal("nobody answered"))
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        self.info.clone()
    }
}
