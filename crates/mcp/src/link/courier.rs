//! Gets a session's HTTP requests sent.
//!
//! rmcp writes them in a task of its own, but the request stack works for a call: that has the caller whose token is
//! sent, the deadline and the trace. So a request goes as an errand to the call that it serves. One that serves no
//! call, such as the end of a session, goes with the headers that the stack last gave.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use http::{HeaderMap, HeaderValue, Method, header};
use naftiko_engine::{CallError, ErrorReply, EventBytes, HttpReply, HttpRequest, Transport, TransportError};
use naftiko_http::Through;
use rmcp::model::ClientJsonRpcMessage;
use sse_stream::{Sse, SseStream};
use tokio::sync::oneshot;

use super::routes::{Inbox, Note};
use crate::held;

pub type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

pub struct Courier {
    /// The most bytes of one message.
    limit: usize,
    /// The call that takes the errands which name none: those of a handshake, and an answer.
    helper: Mutex<Option<Inbox>>,
    last: Mutex<Option<(Arc<dyn Transport>, HttpRequest)>>,
}

/// What sets one request of a session apart from the others.
pub struct Letter {
    pub method: Method,
    /// A path and query in place of the endpoint's, which are resolved against it.
    pub target: Option<Arc<str>>,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub struct Errand {
    pub letter: Letter,
    pub courier: Arc<Courier>,
    pub reply: oneshot::Sender<Result<Opened, CallError>>,
}

pub struct Opened {
    /// Its body is empty if there are `events`.
    pub reply: HttpReply,
    pub events: Option<Events>,
}

/// The bottom of the request stack for one errand. It keeps a stream of events, which the layers above cannot carry.
pub struct Opener<'c> {
    courier: &'c Courier,
    events: Mutex<Option<EventBytes>>,
    /// The last attempt may have arrived, and has no reply.
    is_cut_off: AtomicBool,
}

impl Letter {
    pub fn new(method: Method) -> Self {
        let accepted = if method == Method::GET { "text/event-stream" } else { "application/json, text/event-stream" };
        let headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(accepted))]);
        Letter { method, target: None, headers, body: Bytes::new() }
    }

    pub fn post(message: &ClientJsonRpcMessage) -> serde_json::Result<Self> {
        let mut letter = Letter { body: serde_json::to_vec(message)?.into(), ..Letter::new(Method::POST) };
        letter.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(letter)
    }

    pub fn write_into(self, request: &mut HttpRequest) -> Result<(), CallError> {
        if let Some(target) = self.target {
            let url = request.url.join(&target).ok().filter(|url| url.origin() == request.url.origin());
            let elsewhere = || CallError::bad_reply("the MCP server wants its messages sent to another origin");
            request.url = url.ok_or_else(elsewhere)?;
        }
        request.headers.remove(header::CONTENT_LENGTH);
        request.headers.extend(self.headers);
        (request.method, request.body) = (self.method, self.body);
        Ok(())
    }
}

impl Courier {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Courier { limit, helper: Mutex::default(), last: Mutex::default() })
    }

    pub fn set_helper(&self, helper: Inbox) {
        *held(&self.helper) = Some(helper);
    }

    /// A call that waits for a person runs no errands.
    pub fn dismiss(&self, Inbox(call): &Inbox) {
        held(&self.helper).take_if(|Inbox(helper)| helper.same_channel(call));
    }

    pub fn helper(&self) -> Option<Inbox> {
        held(&self.helper).clone().filter(|Inbox(inbox)| !inbox.is_closed())
    }

    pub fn opener(&self) -> Opener<'_> {
        Opener { courier: self, events: Mutex::default(), is_cut_off: AtomicBool::new(false) }
    }

    pub async fn send(self: &Arc<Self>, call: Option<Inbox>, letter: Letter) -> Result<Opened, CallError> {
        let Some(Inbox(inbox)) = call else { return self.send_alone(letter).await };
        let (reply, opened) = oneshot::channel();
        inbox.send(Note::Errand(Box::new(Errand { letter, courier: self.clone(), reply }))).await.ok();
        opened.await.unwrap_or_else(|_| Err(CallError::cancelled()))
    }

    async fn send_alone(&self, letter: Letter) -> Result<Opened, CallError> {
        let (transport, mut request) = held(&self.last).clone().ok_or_else(CallError::cancelled)?;
        let is_of_that_message =
            |name: &str| name.starts_with("mcp-") || matches!(name, "content-type" | "last-event-id");
        let stale: Vec<_> = request.headers.keys().filter(|name| is_of_that_message(name.as_str())).cloned().collect();
        stale.iter().for_each(|name| drop(request.headers.remove(name)));
        letter.write_into(&mut request)?;
        let opener = self.opener();
        let reply = opener
            .send(&transport, request, self.limit)
            .await
            .map_err(|error| CallError::unreachable(error.to_string()))?;
        Ok(opener.finish(reply))
    }
}

#[async_trait]
impl Through for Opener<'_> {
    async fn send(
        &self,
        transport: &Arc<dyn Transport>,
        request: HttpRequest,
        max_reply_bytes: usize,
    ) -> Result<HttpReply, TransportError> {
        *held(&self.courier.last) = Some((transport.clone(), HttpRequest { body: Bytes::new(), ..request.clone() }));
        self.is_cut_off.store(true, Ordering::Relaxed);
        let opened = transport.open(request, max_reply_bytes).await;
        let is_cut_off = matches!(opened, Err(TransportError::NoReply(_) | TransportError::BrokenReply(_)));
        self.is_cut_off.store(is_cut_off, Ordering::Relaxed);
        let (reply, events) = opened?;
        *held(&self.events) = events;
        Ok(reply)
    }
}

impl Opener<'_> {
    pub fn was_cut_off(&self) -> bool {
        self.is_cut_off.load(Ordering::Relaxed)
    }

    pub fn finish(self, reply: HttpReply) -> Opened {
        Opened { reply, events: held(&self.events).take().map(|bytes| events(bytes, self.courier.limit)) }
    }
}

/// A stream may last, so the limit is on each event.
fn events(bytes: EventBytes, limit: usize) -> Events {
    let size = Arc::new(AtomicUsize::new(0));
    let so_far = size.clone();
    let counted = bytes.map(move |chunk| match chunk {
        Ok(chunk) if so_far.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() > limit => {
            Err(TransportError::TooLarge)
        }
        other => other,
    });
    SseStream::from_bytes_stream(counted).inspect(move |_| size.store(0, Ordering::Relaxed)).boxed()
}

pub fn is_too_large(error: &sse_stream::Error) -> bool {
    matches!(error, sse_stream::Error::Body(cause) if matches!(cause.downcast_ref(), Some(TransportError::TooLarge)))
}

pub fn status_error(reply: HttpReply) -> CallError {
    let (media_type, wait) = (reply.content_type().map(str::to_owned), reply.retry_after());
    let mut error = CallError::upstream(ErrorReply { status: reply.status, media_type, body: reply.body });
    error.retry_after = wait.map(|wait| wait.as_secs_f64().ceil() as u64);
    error
}
