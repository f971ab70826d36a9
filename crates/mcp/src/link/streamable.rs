//! Streamable HTTP, from 2025-03-26 on. rmcp speaks it, and this sends its requests and sorts their replies.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use http::{HeaderName, HeaderValue, Method};
use naftiko_engine::{CallError, HttpReply};
use rmcp::ErrorData;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, GetExtensions, JsonRpcMessage, JsonRpcRequest, JsonRpcResponse,
    RequestId, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransport, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Posted,
};
use sse_stream::Sse;

use super::courier::{Courier, Events, Letter, Opened, is_too_large, status_error};
use super::routes::Inbox;

pub type HttpError = StreamableHttpError<CallError>;
type Headers = HashMap<HeaderName, HeaderValue>;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
/// Our own code, for the error that stands in for an event which is over the limit.
pub const TOO_LARGE: ErrorCode = ErrorCode(-31413);

#[derive(Clone)]
pub struct Backend {
    courier: Arc<Courier>,
    /// Whether to keep a stream open for what a server sends outside any request. Only questions matter there.
    listens: bool,
}

pub fn transport(courier: Arc<Courier>, listens: bool) -> StreamableHttpClientTransport<Backend> {
    // The engine limits calls. A lost session is replaced by whoever meets the loss, who then checks its tools anew.
    let mut config = StreamableHttpClientTransportConfig::with_uri("")
        .max_concurrent_requests(usize::MAX)
        .reinit_on_expired_session(false);
    // A stream that is cut is resumed where the server allows that. One that is dead must not hold its caller long.
    let mut resumption = FixedInterval::default();
    (resumption.max_times, resumption.duration) = (Some(2), Duration::from_millis(250));
    config.retry_config = Arc::new(resumption);
    StreamableHttpClientTransport::with_client(Backend { courier, listens }, config)
}

/// The call whose errand it is to send a message.
pub fn sender_of(message: &ClientJsonRpcMessage, courier: &Courier) -> Option<Inbox> {
    match message {
        JsonRpcMessage::Request(sent) => sent.request.extensions().get().cloned().or_else(|| courier.helper()),
        _ => courier.helper(),
    }
}

impl Backend {
    async fn send(
        &self,
        call: Option<Inbox>,
        mut letter: Letter,
        session: Option<Arc<str>>,
        headers: Headers,
    ) -> Result<Opened, HttpError> {
        letter.headers.extend(headers);
        letter.headers.extend(session.and_then(|id| Some((SESSION_ID, HeaderValue::from_str(&id).ok()?))));
        self.courier.send(call, letter).await.map_err(HttpError::Client)
    }
}

impl StreamableHttpClient for Backend {
    type Error = CallError;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Posted, HttpError> {
        let (had_session, call) = (session.is_some(), sender_of(&message, &self.courier));
        let Opened { reply, events } = self.send(call, Letter::post(&message)?, session, headers).await?;
        let session = reply.headers.get(SESSION_ID).and_then(|id| id.to_str().ok()).map(str::to_owned);
        let JsonRpcMessage::Request(request) = message else {
            return if reply.is_error() { Err(HttpError::Client(status_error(reply))) } else { Ok(Posted::Accepted) };
        };
        if let Some(events) = events {
            return Ok(Posted::Sse(failing_aloud(events, request.id), session));
        }
        if reply.is_error() {
            return refusal(&request, reply, had_session).map(|error| failed(error, request.id));
        }
        match read(&reply.body, &request.request) {
            // An error may lack the id, and would then reach nobody.
            Ok(ServerJsonRpcMessage::Error(error)) => Ok(failed(error.error, request.id)),
            Ok(message) => Ok(Posted::Json(message, session)),
            Err(_) if reply.status.as_u16() == 202 && had_session => Ok(Posted::Accepted),
            Err(_) => {
                let (status, kind) = (reply.status, reply.content_type().unwrap_or("no media type"));
                let message = format!("the reply ({status}, {kind}) is no MCP message; check `endpoint`");
                Err(HttpError::Client(CallError::bad_reply(message)))
            }
        }
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), HttpError> {
        self.send(None, Letter::new(Method::DELETE), Some(session), headers).await.map(drop)
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        mut headers: Headers,
    ) -> Result<Events, HttpError> {
        match last_event.and_then(|id| HeaderValue::try_from(id).ok()) {
            Some(id) => drop(headers.insert(HeaderName::from_static("last-event-id"), id)),
            None if self.listens => {}
            None => return Err(HttpError::ServerDoesNotSupportSse),
        }
        let opened = self.send(None, Letter::new(Method::GET), session, headers).await?;
        opened.events.ok_or(HttpError::ServerDoesNotSupportSse)
    }
}

/// rmcp finds a result's type by trying one after another, and that of a tool comes late.
fn read(body: &[u8], request: &ClientRequest) -> serde_json::Result<ServerJsonRpcMessage> {
    if let ClientRequest::CallToolRequest(_) = request
        && let Ok(JsonRpcResponse { id, result, .. }) = serde_json::from_slice(body)
    {
        return Ok(ServerJsonRpcMessage::response(ServerResult::CallToolResult(result), id));
    }
    serde_json::from_slice(body)
}

fn failed(error: ErrorData, id: RequestId) -> Posted {
    Posted::Json(ServerJsonRpcMessage::error(error, Some(id)), None)
}

/// What an error status means. `Ok` is an error of the protocol's own, which rmcp or the call acts on.
fn refusal(
    request: &JsonRpcRequest<ClientRequest>,
    reply: HttpReply,
    had_session: bool,
) -> Result<ErrorData, HttpError> {
    let stated = match serde_json::from_slice(&reply.body) {
        Ok(ServerJsonRpcMessage::Error(error)) => Some(error.error),
        _ => None,
    };
    // The standard has 404 for a session that is gone, and many servers answer 400. One that came back may also speak
    // another revision. In each case the request was turned away unread.
    let is_about_session = || {
        let text = String::from_utf8_lossy(&reply.body).to_lowercase();
        text.contains("session id") || text.contains("protocol version") || text.contains("not initialized")
    };
    match (&request.request, reply.status.as_u16(), stated) {
        (_, 401 | 403 | 407 | 429 | 502.., _) => {}
        // A server from before 2026-07-28 refuses this in any of many ways, and rmcp then tries `initialize`.
        (ClientRequest::DiscoverRequest(_), _, stated) => {
            return Ok(stated.unwrap_or_else(|| ErrorData::invalid_request(reply.status.to_string(), None)));
        }
        (ClientRequest::InitializeRequest(_), ..) => {}
        (_, 400, Some(error)) if error.code == ErrorCode::HEADER_MISMATCH => return Ok(error),
        (_, 404, _) if had_session => return Err(HttpError::SessionExpired),
        (_, 400, _) if is_about_session() => return Err(HttpError::SessionExpired),
        (_, _, Some(error)) => return Ok(error),
        _ => {}
    }
    Err(HttpError::Client(status_error(reply)))
}

/// rmcp would take an event that is too large for a cut, and ask for it again.
fn failing_aloud(events: Events, id: RequestId) -> Events {
    let replace = move |event| match event {
        Err(error) if is_too_large(&error) => {
            let error = ServerJsonRpcMessage::error(ErrorData::new(TOO_LARGE, "", None), Some(id.clone()));
            Ok(Sse::default().data(serde_json::json!(error).to_string()))
        }
        other => other,
    };
    events.map(replace).boxed()
}
