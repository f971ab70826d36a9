//! Requests that may take more than one exchange: those that ask their caller, and those that become tasks.

use super::handler::{Answer, Context, access, begin, era, progress_token};
use super::questions::{Next, Retry, can_be_asked, cannot_be_asked, needs, refusal};
use super::result;
use super::tasks::Order;
use super::tools::Era;
use super::view::View;
use crate::body;
use http::request::Parts;
use naftiko_engine::{Arguments, ErrorKind};
use naftiko_plan::portable::{MAX_NAME, ToolNames};
use naftiko_plan::{Operation, ResourceSource, TaskMode};
use rmcp::model::{
    CacheScope, CallToolRequest, CallToolRequestParams, CallToolResponse, ClientRequest, GetPromptRequestParams,
    GetPromptResponse, JsonRpcRequest, ReadResourceRequestParams, ReadResourceResponse, TASKS_EXTENSION_ID,
};
use serde_json::json;
use std::sync::Arc;

/// The toolbox's tool that calls one other.
const CALL_TOOL: &str = "call-tool";
/// Reasons for the logs.
const UNFIT: &str = "its client lacks a capability";
const BAD_STATE: &str = "its state or its answer does not stand";

impl View {
    /// The tool that does the work: through `call-tool`, the one that its arguments name.
    pub(super) fn target<'v>(&'v self, tool: &'v Operation, arguments: Option<&Arguments>) -> &'v Operation {
        let named = || {
            let tools = &self
                .offer
                .unlisted
                .as_ref()
                .filter(|_| &*tool.name == CALL_TOOL && self.offer.search.is_none())?
                .tools;
            let name = arguments?.get("name")?.as_str()?;
            tools.get(name).or_else(|| tools.get(ToolNames::new(tools.keys(), MAX_NAME).served(name)))
        };
        named().map_or(tool, |target| target)
    }

    pub(super) fn tool_named(&self, name: &str) -> Option<&Arc<Operation>> {
        self.offer.tools.get_index(self.find_tool(name)?).map(|(_, operation)| operation)
    }

    /// Whether a call needs [`View::call_at_length`].
    pub(super) fn may_take_long(&self, tool: &Operation, request: &CallToolRequestParams, context: &Context) -> bool {
        let target = self.target(tool, request.arguments.as_ref());
        // It is refused at once, with no word of what it would need from the client.
        if self.has_rules && !access(context).allows(&target.authorization) {
            return false;
        }
        target.asks
            || request.request_state.is_some()
            || target.task.is_some()
            || (target.runs_code && self.store_of(target).is_some() && takes_tasks(context))
    }

    /// The request in `text`, if it may ask and its sender reads streams.
    pub(super) fn request_that_asks(
        &self,
        method: &str,
        head: &Parts,
        text: &[u8],
    ) -> Option<JsonRpcRequest<ClientRequest>> {
        let asks = match method {
            "tools/call" => {
                let call = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(text).ok()?.request.params;
                self.target(self.tool_named(&call.name)?, call.arguments.as_ref()).asks
            }
            "resources/read" | "prompts/get" => !self.asking_resources().is_empty(),
            _ => false,
        };
        (asks && body::accepts_events(&head.headers)).then(|| serde_json::from_slice(text).ok())?
    }

    pub(super) fn asking_resources(&self) -> Vec<&Operation> {
        let operations = self.offer.resources.iter().filter_map(|resource| match &resource.source {
            ResourceSource::Operation(operation) => Some(&**operation),
            _ => None,
        });
        operations.filter(|operation| operation.asks).collect()
    }

    pub(super) async fn call_at_length(
        self: &Arc<Self>,
        tool: &Arc<Operation>,
        request: CallToolRequestParams,
        mut context: Context,
    ) -> Answer<CallToolResponse> {
        let (name, arguments) = (request.name.into_owned(), request.arguments.unwrap_or_default());
        let (target, era) = (self.target(tool, Some(&arguments)), era(&context));
        let store = self.store_of(target).filter(|_| target.task.is_some() || !target.asks);
        if let Some(refusal) = unfit(target, store.is_some(), &context) {
            let refusal = self.turn_down(target, &begin(&mut context).0, UNFIT, refusal).await;
            // Earlier revisions have no such error, and show a result to the model.
            return if era == Era::Stateless { Err(refusal) } else { Ok(result::failure(refusal.message).into()) };
        }
        let (store, token) = (store.filter(|_| takes_tasks(&context)), progress_token(&context));
        let compact = self.compact_room(context.extensions.get());
        let (mut call, _tracked) = begin(&mut context);
        call.compact = compact;
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        if let (Some(store), None, None) = (&store, target.task, &retry.state) {
            let order = Order { name, tool, target, arguments, call };
            return self.run_or_promote(store, order, token, &context.peer).await;
        }
        let rounds = match self.rounds(&context, &mut call, &[target], json!(["tools/call", name, arguments]), &retry) {
            Ok(rounds) => rounds,
            Err(error) => return Err(self.turn_down(target, &call, BAD_STATE, error).await),
        };

        let unsealed = retry.responses.filter(|it| target.asks && retry.state.is_none() && !it.is_empty());
        // A call that began with no task, as for a client that took none then, ends with none.
        let store = store.filter(|_| rounds.journal.notes().steps.is_empty());
        if store.is_some() || unsealed.is_some() {
            if retry.state.is_none()
                && let Err(refusal) = self.runner.engine.count_ahead(target, &call)
            {
                return Ok(result::failure(refusal).into());
            }
            let own_arguments = match std::ptr::eq(target, &**tool) {
                true => arguments.clone(),
                false => arguments.get("arguments").and_then(|it| it.as_object()).cloned().unwrap_or_default(),
            };
            let mut opening = self.runner.engine.open(target, own_arguments.clone(), &call).await;
            if let Some(responses) = unsealed {
                // Only the questions that open a call can be answered with no state. Else its steps would run twice.
                // An approval never can, since only its state ties it to the arguments that were shown.
                if opening.is_ok() || target.approval.question().is_some() {
                    let error = refusal("send the `requestState` that came with the question; nothing was run");
                    return Err(self.turn_down(target, &call, BAD_STATE, error).await);
                }
                rounds.journal.notes().dialogue.take_responses(&responses).map_err(refusal)?;
                opening = self.runner.engine.open(target, own_arguments, &call).await;
            }
            match (opening, store) {
                (Ok(()), Some(store)) => {
                    let dialogue = rounds.journal.notes().dialogue.clone();
                    return self.start_task(&store, Order { name, tool, target, arguments, call }, dialogue).await;
                }
                (Err(error), _) if error.kind != ErrorKind::Waiting => {
                    return Ok(result::failure(self.runner.engine.refuse(target, &call, error).await).into());
                }
                _ => {}
            }
        }
        // Progress must rise through all the rounds of one request.
        let mut count = 0.0;
        loop {
            let outcome = match token.clone() {
                Some(token) => {
                    self.invoke_reporting(tool, arguments.clone(), &call, &context.peer, token, &mut count).await
                }
                None => self.runner.invoke(tool, arguments.clone(), &call).await,
            };
            match rounds.next().await? {
                Next::Again => {}
                Next::Ask(questions) => return Ok(questions.into()),
                Next::Done => {
                    call.journal = None;
                    return Ok(self.tool_result(tool, outcome, era, &call).await.into());
                }
            }
        }
    }

    pub(super) async fn read_in_rounds(
        self: &Arc<Self>,
        request: ReadResourceRequestParams,
        mut context: Context,
    ) -> Answer<ReadResourceResponse> {
        let found = self.computed.find(&request.uri, |_| true);
        let asking = found.and_then(|found| match &found.value.source {
            ResourceSource::Operation(operation) if operation.asks => Some(operation),
            _ => None,
        });
        if let Some(operation) = asking
            && !can_be_asked(&context)
            && self.withholding(&request.uri, access(&context)).is_none()
        {
            let error = cannot_be_asked(&request.uri, operation);
            return Err(self.turn_down(operation, &begin(&mut context).0, UNFIT, error).await);
        }
        let (mut call, _tracked) = begin(&mut context);
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        let purpose = json!(["resources/read", request.uri]);
        let rounds = match (self.rounds(&context, &mut call, &self.asking_resources(), purpose, &retry), asking) {
            (Err(error), Some(operation)) => return Err(self.turn_down(operation, &call, BAD_STATE, error).await),
            (rounds, _) => rounds?,
        };
        loop {
            let read = self.read_with_hints(&request.uri, call.clone()).await;
            match rounds.next().await? {
                Next::Again => {}
                Next::Ask(questions) => return Ok(questions.into()),
                // What an answer led to is its caller's alone, and only this once.
                Next::Done if asking.is_some() => {
                    return Ok(read?.with_ttl_ms(0).with_cache_scope(CacheScope::Private).into());
                }
                Next::Done => return read.map(Into::into),
            }
        }
    }

    /// A prompt asks through a resource that it attaches.
    pub(super) async fn prompt_in_rounds(
        self: &Arc<Self>,
        request: GetPromptRequestParams,
        mut context: Context,
    ) -> Answer<GetPromptResponse> {
        let (mut call, _tracked) = begin(&mut context);
        let retry = Retry { state: request.request_state, responses: request.input_responses };
        let arguments = request.arguments.unwrap_or_default();
        let purpose = json!(["prompts/get", request.name, arguments]);
        let rounds = self.rounds(&context, &mut call, &self.asking_resources(), purpose, &retry)?;
        loop {
            let prompt = self.get_prompt(&request.name, &arguments, &call).await;
            match rounds.next().await? {
                Next::Again => {}
                Next::Ask(questions) => return Ok(questions.into()),
                Next::Done => return prompt.map(Into::into),
            }
        }
    }
}

fn takes_tasks(context: &Context) -> bool {
    era(context) == Era::Stateless && context.client_capabilities().is_some_and(|it| it.supports_tasks())
}

/// Why this client cannot be served, which is known before any step runs.
fn unfit(target: &Operation, has_store: bool, context: &Context) -> Option<rmcp::ErrorData> {
    if target.asks && !can_be_asked(context) {
        return Some(cannot_be_asked(&target.name, target));
    }
    (target.task == Some(TaskMode::Required) && has_store && !takes_tasks(context)).then(|| {
        let message = format!("`{}` takes long, so it needs a client that declares MCP's tasks extension", target.name);
        needs(json!({"extensions": {TASKS_EXTENSION_ID: {}}}), message)
    })
}
