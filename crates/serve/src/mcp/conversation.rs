//! Over HTTP before 2026-07-28, a question goes out on the stream of its request, and its answer is a POST of its own.
//!
//! rmcp's HTTP service keeps nothing between requests here, so it could not bring the two together. A request that may
//! ask gets a service to itself instead, and the session hands it its answers.

use super::handler::Handler;
use super::sessions::Session;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::StatusCode;
use http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, GetExtensions, InitializeRequestParams, JsonRpcMessage, JsonRpcRequest,
    RequestId, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio::sync::mpsc;

/// Marks a request whose client hears what the server asks.
#[derive(Clone)]
pub(super) struct InConversation;

type Inbox = mpsc::UnboundedSender<ClientJsonRpcMessage>;

/// What a session keeps of a client that can be asked.
pub(super) struct Conversations {
    client: InitializeRequestParams,
    /// By the id that the client sees: the id that the question has in its own service, and that service.
    open: Mutex<HashMap<RequestId, (RequestId, Inbox)>>,
    count: AtomicU64,
}

struct Channel {
    conversations: Arc<Conversations>,
    inbox: Inbox,
    incoming: mpsc::UnboundedReceiver<ClientJsonRpcMessage>,
    outgoing: mpsc::Sender<ServerJsonRpcMessage>,
}

impl Conversations {
    /// None unless the `initialize` request in `text` offers to answer questions.
    pub fn of_client(text: &[u8]) -> Option<Arc<Self>> {
        let JsonRpcRequest::<rmcp::model::InitializeRequest> { request, .. } = serde_json::from_slice(text).ok()?;
        let capabilities = request.params.capabilities.elicitation.clone();
        // Only this much is kept, so that a client cannot make its session large.
        let mut client = InitializeRequestParams::default();
        client.capabilities.elicitation = capabilities;
        client.protocol_version = request.params.protocol_version.clone();
        if client.protocol_version >= rmcp::model::ProtocolVersion::V_2026_07_28 {
            client.protocol_version = rmcp::model::ProtocolVersion::V_2025_11_25;
        }
        super::questions::takes_forms(&client.capabilities)
            .then(|| Arc::new(Self { client, open: Mutex::default(), count: AtomicU64::new(0) }))
    }

    fn open(&self) -> MutexGuard<'_, HashMap<RequestId, (RequestId, Inbox)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Hands an answer to the request that waits for it, or drops one that comes too late. None if `text` is no answer.
    pub fn deliver(&self, text: &[u8]) -> Option<Response> {
        let mut message: ClientJsonRpcMessage = serde_json::from_slice(text).ok()?;
        let id = match &mut message {
            JsonRpcMessage::Response(response) => &mut response.id,
            JsonRpcMessage::Error(error) => error.id.as_mut()?,
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => return None,
        };
        if let Some((own_id, inbox)) = self.open().remove(id) {
            *id = own_id;
            inbox.send(message).ok();
        }
        Some(StatusCode::ACCEPTED.into_response())
    }

    /// Answers with a stream. A client that hangs up cancels the request, and so does the end of the session.
    pub fn begin(
        self: &Arc<Self>,
        session: &Session,
        handler: &Handler,
        mut request: JsonRpcRequest<ClientRequest>,
        mut head: Parts,
    ) -> Response {
        head.extensions.insert(InConversation);
        request.request.extensions_mut().insert(head);
        let ((inbox, incoming), (outgoing, mut sent)) = (mpsc::unbounded_channel(), mpsc::channel(16));
        inbox.send(JsonRpcMessage::Request(request)).ok();
        let (channel, stop) =
            (Channel { conversations: self.clone(), inbox, incoming, outgoing }, session.closed.child_token());
        let service =
            rmcp::service::serve_directly_with_ct(handler.clone(), channel, Some(self.client.clone()), stop.clone());
        tokio::spawn(service.waiting());
        let mut running = Some(stop.drop_guard());
        let messages = stream::poll_fn(move |cx| {
            let message = if running.is_some() { std::task::ready!(sent.poll_recv(cx)) } else { None };
            running.take_if(|_| matches!(message, Some(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_))));
            message.into()
        });
        let events = messages.map(|message| Event::default().json_data(message));
        ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response()
    }
}

impl Channel {
    /// Each service counts its requests from 0, and ids must differ within a session.
    fn rename(&self, message: &mut ServerJsonRpcMessage) {
        let mut open = self.conversations.open();
        match message {
            JsonRpcMessage::Request(request) => {
                let shown = RequestId::Number(self.conversations.count.fetch_add(1, Ordering::Relaxed) as i64 + 1);
                open.insert(shown.clone(), (std::mem::replace(&mut request.id, shown), self.inbox.clone()));
            }
            JsonRpcMessage::Notification(note) => {
                if let ServerNotification::CancelledNotification(cancelled) = &mut note.notification {
                    let id = &mut cancelled.params.request_id;
                    let is_it =
                        |(own, inbox): &(RequestId, Inbox)| Some(own) == id.as_ref() && inbox.same_channel(&self.inbox);
                    *id = open.iter().find(|(_, waiting)| is_it(waiting)).map(|(shown, _)| shown.clone());
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }
}

impl Transport<RoleServer> for Channel {
    type Error = std::io::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.rename(&mut message);
        let outgoing = self.outgoing.clone();
        async move { outgoing.send(message).await.map_err(|_| std::io::ErrorKind::BrokenPipe.into()) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.conversations.open().retain(|_, (_, inbox)| !inbox.same_channel(&self.inbox));
    }
}
