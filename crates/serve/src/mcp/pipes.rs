//! Stdin and stdout, under our own rules for stopping.
//!
//! At the end of its input rmcp waits five seconds, and then drops the calls that are left with no reply. So it is never
//! told of that end: we hear of it instead, and each request holds up the drain until it is answered.

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use std::collections::HashMap;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

pub(super) struct Pipes<T> {
    inner: T,
    work: TaskTracker,
    unanswered: HashMap<RequestId, TaskTrackerToken>,
    input_ended: CancellationToken,
}

impl<T> Pipes<T> {
    pub fn new(inner: T, work: TaskTracker, input_ended: CancellationToken) -> Self {
        Self { inner, work, unanswered: HashMap::new(), input_ended }
    }

    fn note(&mut self, message: &ClientJsonRpcMessage) {
        match message {
            JsonRpcMessage::Request(request) => drop(self.unanswered.insert(request.id.clone(), self.work.token())),
            JsonRpcMessage::Notification(note) => {
                if let ClientNotification::CancelledNotification(cancelled) = &note.notification {
                    drop(cancelled.params.request_id.as_ref().and_then(|id| self.unanswered.remove(id)));
                }
            }
            JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_) => {}
        }
    }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Pipes<T> {
    type Error = T::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answered = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_) => None,
        };
        let token = answered.and_then(|id| self.unanswered.remove(id));
        let sending = self.inner.send(message);
        async move {
            let _until_written = token;
            sending.await
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        if !self.input_ended.is_cancelled() {
            if let Some(message) = self.inner.receive().await {
                self.note(&message);
                return Some(message);
            }
            self.input_ended.cancel();
        }
        std::future::pending().await
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.inner.close().await
    }
}
