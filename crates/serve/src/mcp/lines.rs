//! Reads the messages on stdin, within the limits. Every line that has an id ends as a message or as a refusal.

use super::envelope::Envelope;
use crate::problem::Problem;
use crate::{Limits, body};
use bytes::Bytes;
use naftiko_engine::heavy::{self, LARGE};
use naftiko_engine::memory::{Buffer, Charge};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage};
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncBufReadExt};

pub(super) enum Line {
    /// With the charge for its tree.
    Message(Box<ClientJsonRpcMessage>, Charge),
    /// The reply to it.
    Refused(Value),
    Ignored,
}

/// None at the end of the input.
pub(super) async fn next(input: &mut (impl AsyncBufRead + Unpin), limits: &Limits) -> Option<Line> {
    let mut line: Result<Buffer, (Envelope, Problem)> = Ok(Buffer::default());
    loop {
        let come = input.fill_buf().await.inspect_err(|error| tracing::warn!("cannot read stdin: {error}")).ok()?;
        if come.is_empty() && line.as_ref().is_ok_and(|line| line.size() == 0) {
            return None;
        }
        let end = memchr::memchr(b'\n', come);
        let (piece, is_last) = (&come[..end.unwrap_or(come.len())], end.is_some() || come.is_empty());
        if let Ok(buffer) = &mut line
            && let Err(problem) = body::push(buffer, Bytes::copy_from_slice(piece), limits).await
        {
            let mut envelope = Envelope::default();
            envelope.feed(&std::mem::take(buffer).finish());
            line = Err((envelope, problem));
        }
        if let Err((envelope, _)) = &mut line {
            envelope.feed(piece);
        }
        let read = piece.len() + usize::from(end.is_some());
        input.consume(read);
        if is_last {
            break;
        }
    }
    Some(match line {
        Ok(buffer) => parse(&buffer.finish(), limits).await,
        Err((envelope, problem)) => over_a_limit(envelope.finish(), &problem),
    })
}

async fn parse(line: &[u8], limits: &Limits) -> Line {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let mut charge = match body::room_to_parse(line).await {
        Ok(charge) => charge,
        Err(problem) => return over_a_limit(Envelope::of(line), &problem),
    };
    let read = || serde_json::from_slice::<ClientJsonRpcMessage>(line);
    let error = match if line.len() < LARGE { read() } else { heavy::in_place(read) } {
        // A request whose id is of no usable type reads as a notification.
        Ok(JsonRpcMessage::Notification(_)) if Envelope::of(line).id.is_some() => {
            ErrorData::invalid_request("a request's `id` must be a string or an integer", None)
        }
        Ok(message) => {
            charge.hand_over();
            return Line::Message(Box::new(message), charge);
        }
        Err(cause) => match body::check_depth(line, limits) {
            Err(problem) => return over_a_limit(Envelope::of(line), &problem),
            Ok(()) if cause.is_data() => ErrorData::invalid_request(format!("this is no MCP message: {cause}"), None),
            Ok(()) => ErrorData::parse_error(format!("the line is not valid JSON: {cause}"), None),
        },
    };
    refuse(Envelope::of(line), error)
}

fn over_a_limit(envelope: Envelope, problem: &Problem) -> Line {
    let detail = problem.to_json()["detail"].as_str().unwrap_or_default().to_owned();
    tracing::warn!("a line on stdin was refused: {detail}");
    refuse(envelope, ErrorData::invalid_request(detail, None))
}

fn refuse(envelope: Envelope, error: ErrorData) -> Line {
    match envelope {
        // The call that waits for this answer is told.
        Envelope { id: Some(id), is_response: true, has_method: false, .. } => match serde_json::from_value(id) {
            Ok(id) => Line::Message(Box::new(ClientJsonRpcMessage::error(error, Some(id))), Charge::default()),
            Err(_) => Line::Ignored,
        },
        Envelope { id: Some(id), .. } => Line::Refused(json!({"jsonrpc": "2.0", "id": id, "error": error})),
        // A notification gets no reply. Nor does noise, since a peer that echoes could keep that up for ever.
        _ if envelope.has_method || envelope.is_response || error.code == rmcp::model::ErrorCode::PARSE_ERROR => {
            Line::Ignored
        }
        _ => Line::Refused(json!({"jsonrpc": "2.0", "error": error})),
    }
}
