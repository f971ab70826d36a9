//! Hands a plain tool call straight to rmcp's dispatcher.
//!
//! For each request, rmcp's HTTP service starts a service loop with channels and tasks, which a call with one reply
//! does not need. Only a call that is plainly in order comes this way. Anything else, every refusal included, is left
//! to that service.

use super::handler::{Handler, JsonOnly};
use super::splice::Splice;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode};
use rmcp::model::{
    CallToolRequest, ClientRequest, ErrorCode, GetMeta, JsonRpcRequest, ProtocolVersion, RequestId,
    ServerJsonRpcMessage,
};
use rmcp::service::{RequestContext, Service};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{Peer, RoleServer};
use std::sync::OnceLock;

pub(super) struct PlainCall {
    id: RequestId,
    request: ClientRequest,
}

impl PlainCall {
    pub fn recognise(handler: &Handler, head: &Parts, text: &[u8]) -> Option<Self> {
        let JsonRpcRequest::<CallToolRequest> { id, request, .. } = serde_json::from_slice(text).ok()?;
        let header = |name| sole(&head.headers, name);
        let headers_name_it =
            header("mcp-method")? == Some("tools/call") && header("mcp-name")? == Some(&*request.params.name);
        let needs_no_header = !handler.0.load().mirrors_arguments(&request.params.name)?;
        header("mcp-session-id")?;

        let request = ClientRequest::CallToolRequest(request);
        let (meta, modern) = (request.get_meta(), ProtocolVersion::V_2026_07_28);
        let in_order = match (header("mcp-protocol-version")?, meta.protocol_version()) {
            (None, None) => true,
            (Some(stated), None) => {
                stated < modern.as_str() && ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == stated)
            }
            (Some(stated), Some(own)) if stated == modern.as_str() && own == modern => {
                headers_name_it && needs_no_header && meta.missing_required_keys(&modern).is_empty()
            }
            _ => false,
        };
        let may_stream = meta.get_progress_token().is_some() && head.extensions.get::<JsonOnly>().is_none();
        (in_order && !may_stream).then_some(Self { id, request })
    }

    pub async fn answer(mut self, handler: &Handler, head: Parts) -> Response {
        let mut context = RequestContext::new(self.id.clone(), silent_peer(handler));
        context.meta = std::mem::take(self.request.get_meta_mut());
        context.extensions.insert(head);
        let splice = Splice::default();
        context.extensions.insert(splice.clone());
        let mut status = StatusCode::OK;
        let reply = match handler.handle_request(self.request, context).await {
            Ok(result) => ServerJsonRpcMessage::response(result, self.id),
            Err(error) => {
                if error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY {
                    status = StatusCode::BAD_REQUEST;
                }
                ServerJsonRpcMessage::error(error, Some(self.id))
            }
        };
        let mut body = Vec::with_capacity(512);
        match serde_json::to_writer(&mut body, &reply) {
            Ok(()) => {
                let media_type = [(CONTENT_TYPE, HeaderValue::from_static("application/json"))];
                (status, media_type, splice.fill(body.into()).into_body()).into_response()
            }
            Err(error) => crate::problem::Problem::internal(error.to_string()).into_response(),
        }
    }
}

/// The header's one value, if it has any. `None` when it is repeated or is not text.
fn sole<'h>(headers: &'h HeaderMap, name: &str) -> Option<Option<&'h str>> {
    let mut values = headers.get_all(name).into_iter();
    match (values.next(), values.next()) {
        (None, _) => Some(None),
        (Some(value), None) => value.to_str().ok().map(Some),
        _ => None,
    }
}

/// A context must have a peer, and only a running service makes one. These calls send it nothing.
fn silent_peer(handler: &Handler) -> Peer<RoleServer> {
    static PEER: OnceLock<Peer<RoleServer>> = OnceLock::new();
    let nowhere = || AsyncRwTransport::new_server(tokio::io::empty(), tokio::io::sink());
    PEER.get_or_init(|| rmcp::service::serve_directly(handler.clone(), nowhere(), None).peer().clone()).clone()
}
