//! Puts a call's questions to an MCP client.
//!
//! From 2026-07-28 the request ends with them, and the client repeats it with the answers and our sealed state. An
//! earlier client is sent each question while its request stays open.

use super::conversation::InConversation;
use super::handler::{Answer as Reply, Context, era};
use super::tools::Era;
use super::view::View;
use crate::lifecycle::Lifecycle;
use crate::seal::Seal;
use http::StatusCode;
use http::request::Parts;
use humantime::format_duration;
use naftiko_engine::{Answer, Arguments, Call, CallError, Journal, Notes, Question};
use naftiko_plan::Operation;
use rmcp::model::{
    ClientCapabilities, CustomRequest, InputRequest, InputRequests, InputRequiredResult, InputResponses, ServerRequest,
};
use rmcp::service::{PeerRequestOptions, ServiceError};
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

/// Time to tell a client that a question no longer stands.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// The rounds of one request.
pub(super) struct Rounds {
    pub journal: Arc<Journal>,
    way: Way,
    lifecycle: Arc<Lifecycle>,
}

enum Way {
    Sealed(Box<Seal>),
    Live(Peer<RoleServer>, CancellationToken),
}

pub(super) enum Next {
    /// The last round's result stands.
    Done,
    Again,
    Ask(InputRequiredResult),
}

/// What a repeated request brings.
pub(super) struct Retry {
    pub state: Option<String>,
    pub responses: Option<InputResponses>,
}

/// A capability with neither `form` nor `url` stands for forms.
pub(super) fn takes_forms(capabilities: &ClientCapabilities) -> bool {
    capabilities.elicitation.as_ref().is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

pub(super) fn can_be_asked(context: &Context) -> bool {
    let hears_requests =
        || context.extensions.get::<Parts>().is_none_or(|head| head.extensions.get::<InConversation>().is_some());
    context.client_capabilities().as_ref().is_some_and(takes_forms)
        && (era(context) == Era::Stateless || hears_requests())
}

/// The error for a request that needs what its client did not declare.
pub(super) fn needs(capabilities: Value, message: String) -> ErrorData {
    let data = json!({"requiredCapabilities": capabilities});
    ErrorData::new(rmcp::model::ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY, message, Some(data))
}

pub(super) fn cannot_be_asked(name: &str, operation: &Operation) -> ErrorData {
    let message = format!(
        "`{name}` {}, so it needs a client that declares `elicitation`, \
         and before 2026-07-28 a session with event streams; nothing was run",
        operation.why_it_asks()
    );
    needs(json!({"elicitation": {"form": {}}}), message)
}

pub(super) fn input_requests(questions: &[Question]) -> Reply<InputRequests> {
    let request = |question: &Question| {
        let request = serde_json::from_value(question.to_request()).map(InputRequest::Elicitation);
        let fault = |error| ErrorData::internal_error(format!("`{}` is no form of MCP: {error}", question.key), None);
        Ok((question.key.clone(), request.map_err(fault)?))
    };
    questions.iter().map(request).collect()
}

impl View {
    /// Records that a call is refused for what its client cannot do or has sent, and gives the client's error.
    pub(super) async fn turn_down(
        &self,
        operation: &Operation,
        call: &Call,
        reason: &str,
        error: ErrorData,
    ) -> ErrorData {
        let refusal = CallError::refused(StatusCode::BAD_REQUEST, reason).because(reason);
        self.runner.engine.refuse(operation, call, refusal).await;
        error
    }

    /// Gives `call` its journal. `request` is what a state is good for, and `operations` are those that may run.
    pub(super) fn rounds(
        &self,
        context: &Context,
        call: &mut Call,
        operations: &[&Operation],
        request: Value,
        retry: &Retry,
    ) -> Reply<Rounds> {
        let mut notes = Notes::default();
        let way = if era(context) == Era::Handshake {
            Way::Live(context.peer.clone(), context.ct.clone())
        } else {
            let seal = Seal::new(&self.runner, operations, call, request);
            let seal = seal.map_err(|cause| ErrorData::internal_error(cause, None))?;
            if let Some(state) = &retry.state {
                let mut round = seal.open(state).map_err(refusal)?;
                retry.responses.iter().try_for_each(|it| round.notes.dialogue.take_responses(it)).map_err(refusal)?;
                seal.spend(&round).map_err(refusal)?;
                notes = round.notes;
            }
            Way::Sealed(Box::new(seal))
        };
        let journal = Journal::new(notes, None);
        call.journal = Some(journal.clone());
        Ok(Rounds { journal, way, lifecycle: self.runner.lifecycle.clone() })
    }
}

pub(super) fn refusal(why: impl ToString) -> ErrorData {
    ErrorData::invalid_params(why.to_string(), None)
}

impl Rounds {
    /// What follows a round.
    pub async fn next(&self) -> Reply<Next> {
        let questions = self.journal.waiting();
        let Some(first) = questions.first() else { return Ok(Next::Done) };
        let failure = match &self.way {
            Way::Sealed(seal) => {
                let notes = self.journal.notes().clone();
                match seal.close(notes, Arguments::new()) {
                    Ok(state) => {
                        return Ok(Next::Ask(InputRequiredResult::new(Some(input_requests(&questions)?), Some(state))));
                    }
                    Err(reason) => Some(reason),
                }
            }
            Way::Live(peer, cancel) => {
                let answer = self.ask(peer, first, cancel).await;
                answer.and_then(|answer| self.journal.notes().dialogue.answer(&first.key, answer)).err()
            }
        };
        failure.inspect(|reason| self.journal.notes().dialogue.give_up(reason));
        Ok(Next::Again)
    }

    async fn ask(
        &self,
        peer: &Peer<RoleServer>,
        question: &Question,
        cancel: &CancellationToken,
    ) -> Result<Answer, String> {
        // `mode` is left out, since clients of 2025-06-18 do not know it.
        let params = json!({"message": question.message, "requestedSchema": question.schema});
        let request = ServerRequest::CustomRequest(CustomRequest::new("elicitation/create", Some(params)));
        let patience = self.lifecycle.settings.waits.question_timeout;
        let failed = |error: ServiceError| match error {
            ServiceError::McpError(error) => format!("the client could not ask the question: {}", error.message),
            other => format!("the client could not be asked: {other}"),
        };
        let mut sent =
            peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await.map_err(failed)?;
        let answered = tokio::select! {
            reply = &mut sent.rx => Ok(reply.unwrap_or(Err(ServiceError::TransportClosed))),
            () = tokio::time::sleep(patience) => Err(format!("no answer came within {}", format_duration(patience))),
            () = cancel.cancelled() => Err("the call was cancelled".to_owned()),
            () = self.lifecycle.draining.cancelled() => Err("the server stopped before the answer came".to_owned()),
        };
        if let Err(reason) = &answered {
            // So that the client takes its form away.
            tokio::time::timeout(LAST_WORDS, sent.cancel(Some(reason.clone()))).await.ok();
        }
        let result = answered?.map_err(failed)?;
        Answer::from_result(&json!(result)).map_err(|fault| format!("the client's answer cannot be read: {fault}"))
    }
}
