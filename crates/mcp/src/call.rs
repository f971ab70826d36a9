//! One call of a tool, through as many rounds as its server needs.

use std::sync::Arc;
use std::time::Duration;

use naftiko_engine::{CallError, Outcome};
use rmcp::model::{CallToolRequest, CallToolRequestParams, CallToolResult, ClientRequest, ErrorCode, ServerResult};
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::exchange::{Exchange, Failure, Heard, Visit};
use crate::questions::Talk;
use crate::result;
use crate::session::Session;

/// Of rounds in a row in which a server asks nothing, and only wants the request again with its state.
const MAX_ROUNDS: u32 = 20;
const ROUND_PAUSE: Duration = Duration::from_millis(100);

pub async fn run(visit: &Visit<'_>) -> Result<Outcome, CallError> {
    let mut talk = Talk::recall(visit)?;
    for round in 1..=MAX_ROUNDS {
        talk.ask(visit).await?;
        let (exchange, heard) = match talk.resume(visit)? {
            Some(parked) => {
                let (mut exchange, session) = (parked.exchange, parked.session);
                let _floor = take_floor(&session, visit).await?;
                exchange.answer(*parked.asked, parked.answer);
                let heard = exchange.next(visit).await.map_err(|failure| failure.explain(visit))?;
                (exchange, heard)
            }
            None => send(visit, &talk).await.map_err(|failure| failure.explain(visit))?,
        };
        let result = match heard {
            Heard::Result(result) => *result,
            Heard::Asked(asked) => {
                talk.park(exchange, asked, visit)?;
                continue;
            }
        };
        let result = match result {
            ServerResult::CallToolResult(result) => result,
            ServerResult::InputRequiredResult(more) => {
                if !talk.note(more, visit)? {
                    visit.invocation.requests.add()?;
                    sleep(ROUND_PAUSE * round).await;
                }
                continue;
            }
            ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => CallToolResult::default(),
            other => serde_json::from_value(json!(other)).map_err(|error| {
                CallError::bad_reply(format!("the reply to `{}` is no result of a tool: {error}", visit.name()))
            })?,
        };
        return result::read(result, exchange.session.known_tools().await.as_deref(), visit);
    }
    Err(CallError::bad_reply(format!("`{}` gave no result in {MAX_ROUNDS} rounds", visit.name())))
}

/// It is sent a second time only if the server turned it away unread.
async fn send(visit: &Visit<'_>, talk: &Talk) -> Result<(Exchange, Heard), Failure> {
    match attempt(visit, talk, false).await {
        Err(Failure::Unread) => Box::pin(attempt(visit, talk, false)).await,
        // Some arguments must be repeated in headers, and only the list of tools says which.
        Err(Failure::Refused(error)) if error.code == ErrorCode::HEADER_MISMATCH => {
            Box::pin(attempt(visit, talk, true)).await
        }
        other => other,
    }
}

async fn attempt(visit: &Visit<'_>, talk: &Talk, lists_anew: bool) -> Result<(Exchange, Heard), Failure> {
    let session = visit.server.session(visit).await?;
    if lists_anew {
        Box::pin(session.discover(visit)).await?;
    } else if visit.server.settings.verifies {
        session.discover_once(visit).await?;
    }
    let (named, arguments) = visit.invocation.named()?;
    let mut params = CallToolRequestParams::new(named.operation.to_string());
    params.arguments = Some(arguments);
    talk.add_to(&mut params);
    let _floor = take_floor(&session, visit).await?;
    let request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
    let mut exchange = Exchange::begin(&session, request, visit.invocation.callee.signature.writes).await?;
    let heard = exchange.next(visit).await?;
    Ok((exchange, heard))
}

/// See [`Session::floor`].
async fn take_floor<'s>(
    session: &'s Arc<Session>,
    visit: &Visit<'_>,
) -> Result<Option<impl Send + use<'s>>, CallError> {
    let Some(floor) = &session.floor else { return Ok(None) };
    let take = async {
        if visit.tool.may_elicit { (Some(floor.write().await), None) } else { (None, Some(floor.read().await)) }
    };
    timeout(visit.timeout, take).await.map(Some).map_err(|_| {
        let (name, server) = (visit.name(), &visit.server.name);
        CallError::timed_out(format!("`{name}` was not sent, since `{server}` runs a tool that may ask only by itself"))
    })
}
