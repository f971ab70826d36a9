//! The serving side of the Connect protocol, with JSON messages.

use std::{io, path::Path, time::Duration};

use axum::{
    Json,
    body::Body,
    extract::{FromRequest, Request},
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use naftiko_e2b_wire::{
    connect::{self, Decoder, Frame, RpcError, STREAM_CONTENT_TYPE},
    header::KEEPALIVE_INTERVAL,
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::reply::{Refusal, header, parse_json, with_keepalive};

const DEFAULT_KEEPALIVE_SECONDS: u64 = 50;

#[derive(Debug, Clone, Copy)]
pub enum Code {
    InvalidArgument,
    Unauthenticated,
    PermissionDenied,
    NotFound,
    AlreadyExists,
    ResourceExhausted,
    DeadlineExceeded,
    Unimplemented,
    Internal,
}

impl Code {
    fn name_and_status(self) -> (&'static str, StatusCode) {
        match self {
            Self::InvalidArgument => ("invalid_argument", StatusCode::BAD_REQUEST),
            Self::Unauthenticated => ("unauthenticated", StatusCode::UNAUTHORIZED),
            Self::PermissionDenied => ("permission_denied", StatusCode::FORBIDDEN),
            Self::NotFound => ("not_found", StatusCode::NOT_FOUND),
            Self::AlreadyExists => ("already_exists", StatusCode::CONFLICT),
            Self::ResourceExhausted => ("resource_exhausted", StatusCode::INSUFFICIENT_STORAGE),
            Self::DeadlineExceeded => ("deadline_exceeded", StatusCode::GATEWAY_TIMEOUT),
            Self::Unimplemented => ("unimplemented", StatusCode::NOT_IMPLEMENTED),
            Self::Internal => ("internal", StatusCode::INTERNAL_SERVER_ERROR),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Fault {
    code: Code,
    message: String,
}

impl Fault {
    pub fn new(code: Code, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(Code::InvalidArgument, message)
    }

    /// For `map_err`: a failure to use `path`.
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        use io::ErrorKind::*;
        move |error| {
            let path = path.display();
            let code = match error.kind() {
                NotFound => return Self::new(Code::NotFound, format!("path '{path}' does not exist")),
                StorageFull => {
                    let message = format!("not enough disk space for '{path}' (the limit is set by --sandbox-disk)");
                    return Self::new(Code::ResourceExhausted, message);
                }
                PermissionDenied | ReadOnlyFilesystem => Code::PermissionDenied,
                AlreadyExists | IsADirectory | NotADirectory | InvalidInput | InvalidFilename => Code::InvalidArgument,
                _ => Code::Internal,
            };
            Self::new(code, format!("'{path}': {error}"))
        }
    }

    fn into_rpc_error(self) -> RpcError {
        RpcError { code: self.code.name_and_status().0.into(), message: self.message }
    }
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        (self.code.name_and_status().1, Json(self.into_rpc_error())).into_response()
    }
}

/// `/files` is plain HTTP, whose errors have a number as their code.
impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::new(fault.code.name_and_status().1, fault.message)
    }
}

/// The one request message of a call, unary or streaming.
pub struct Call<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Call<T> {
    type Rejection = Fault;

    async fn from_request(request: Request, state: &S) -> Result<Self, Fault> {
        let framed =
            header(request.headers(), "content-type").is_some_and(|kind| kind.starts_with(STREAM_CONTENT_TYPE));
        let body = Bytes::from_request(request, state).await.map_err(Fault::invalid)?;
        if !framed {
            return parse_json(&body).map(Self).map_err(Fault::invalid);
        }
        let mut decoder = Decoder::default();
        decoder.push(&body);
        match decoder.next_frame().map_err(Fault::invalid)? {
            Some(Frame::Message(message)) => Ok(Self(message)),
            _ => Err(Fault::invalid("the request has no message")),
        }
    }
}

/// The reply of a call that returns nothing.
pub fn done() -> Json<Value> {
    Json(json!({}))
}

/// The reply of a streaming call. It ends after the first fault, and `ping` fills its silences.
pub fn stream_reply<T: Serialize + Send + 'static>(
    headers: &HeaderMap,
    ping: &T,
    messages: Result<impl Stream<Item = Result<T, Fault>> + Send + 'static, Fault>,
) -> Response {
    let end = |fault: Option<Fault>| connect::encode_end(fault.map(Fault::into_rpc_error)).unwrap_or_default();
    let body = match messages {
        Err(fault) => Body::from(end(Some(fault))),
        Ok(messages) => {
            let frames = stream::unfold(Some(Box::pin(messages)), move |messages| async move {
                let mut messages = messages?;
                Some(match messages.next().await.transpose() {
                    Ok(Some(message)) => (connect::encode(&message).unwrap_or_default(), Some(messages)),
                    last => (end(last.err()), None),
                })
            });
            let seconds = header(headers, KEEPALIVE_INTERVAL).and_then(|seconds| seconds.parse().ok());
            let silence = Duration::from_secs(seconds.unwrap_or(DEFAULT_KEEPALIVE_SECONDS).max(1));
            with_keepalive(frames, silence, connect::encode(ping).unwrap_or_default())
        }
    };
    ([(CONTENT_TYPE, STREAM_CONTENT_TYPE)], body).into_response()
}
