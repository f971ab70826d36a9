//! The HTTP transport of 2024-11-05, which rmcp lacks: one stream brings every reply, and says where to POST.

use std::sync::Arc;

use futures_util::StreamExt;
use http::Method;
use naftiko_engine::CallError;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;

use super::courier::{Courier, Events, Letter, status_error};
use super::streamable::{HttpError, sender_of};

pub struct EventStream {
    courier: Arc<Courier>,
    events: Events,
    target: Arc<str>,
}

impl EventStream {
    /// None if the endpoint is not of this kind.
    pub async fn open(courier: Arc<Courier>) -> Option<Self> {
        let mut events = courier.send(courier.helper(), Letter::new(Method::GET)).await.ok()?.events?;
        let first = events.next().await?.ok().filter(|first| first.event.as_deref() == Some("endpoint"))?;
        Some(EventStream { courier, events, target: first.data?.into() })
    }
}

impl Transport<RoleClient> for EventStream {
    type Error = HttpError;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        let (courier, target) = (self.courier.clone(), Some(self.target.clone()));
        async move {
            let letter = Letter { target, ..Letter::post(&message)? };
            let sent: Result<_, CallError> = courier.send(sender_of(&message, &courier), letter).await;
            match sent.map_err(HttpError::Client)?.reply {
                reply if reply.status.as_u16() == 404 => Err(HttpError::SessionExpired),
                reply if reply.is_error() => Err(HttpError::Client(status_error(reply))),
                _ => Ok(()),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let event = self.events.next().await?.ok()?;
            if let Some(message) = event.data.and_then(|data| serde_json::from_str(&data).ok()) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        Ok(())
    }
}
