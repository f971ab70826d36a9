//! Answers rmcp's requests from the current view.

use super::questions::can_be_asked;
use super::resources::{not_found, unreadable};
use super::result;
use super::sessions::{Session, Tracked};
use super::splice::Splice;
use super::tools::Era;
use super::view::View;
use crate::folder::blocking;
use arc_swap::ArcSwap;
use http::request::Parts;
use naftiko_engine::{Access, Call, Entrance};
use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use std::sync::Arc;

pub(super) type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;
pub(super) type Answer<T> = Result<T, ErrorData>;

/// Marks a request whose sender cannot read a stream, and so gets no progress.
#[derive(Clone)]
pub(super) struct JsonOnly;

#[derive(Clone)]
pub(super) struct Handler(pub Arc<ArcSwap<View>>);

/// rmcp's results have these two setters each, and no trait for them.
macro_rules! cacheable {
    ($view:expr, $result:expr) => {
        Ok($result.with_ttl_ms($view.ttl_ms()).with_cache_scope($view.cache_scope()))
    };
}

impl Handler {
    pub fn new(view: View) -> Self {
        Self(Arc::new(ArcSwap::from_pointee(view)))
    }

    fn view(&self) -> Arc<View> {
        self.0.load_full()
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.0.load().info()
    }

    async fn initialize(&self, mut request: InitializeRequestParams, context: Context) -> Answer<InitializeResult> {
        let mut result = self.negotiate_initialize(&request)?;
        // Over HTTP, such a client hears of changes on its session's stream, and a replica keeps no sessions.
        if self.view().runner.lifecycle.settings.stateless && context.extensions.get::<Parts>().is_some() {
            let ServerCapabilities { tools, resources, prompts, .. } = &mut result.capabilities;
            tools.iter_mut().for_each(|tools| tools.list_changed = Some(false));
            resources.iter_mut().for_each(|resources| resources.list_changed = Some(false));
            prompts.iter_mut().for_each(|prompts| prompts.list_changed = Some(false));
        }
        result.instructions = self.view().instructions(access(&context));
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(result)
    }

    async fn discover(&self, context: Context) -> Answer<DiscoverResult> {
        let mut info = self.get_info();
        info.instructions = self.view().instructions(access(&context));
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    /// rmcp checks `Mcp-Param-*` headers against it.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        let view = self.0.load();
        view.tool(view.find_tool(name)?).cloned()
    }

    async fn list_tools(&self, _: Page, context: Context) -> Answer<ListToolsResult> {
        let view = self.view();
        let (era, compact) = (era(&context), view.compact_room(context.extensions.get()));
        let selection = super::selection::Selection::new(&view.offer, access(&context), context.extensions.get())?;
        cacheable!(view, ListToolsResult::with_all_items(view.list_tools(&selection, era, result::wraps(era, compact))))
    }

    async fn call_tool(&self, request: CallToolRequestParams, mut context: Context) -> Answer<CallToolResponse> {
        let view = self.view();
        let Some((_, operation)) = view.find_tool(&request.name).and_then(|at| view.offer.tools.get_index(at)) else {
            return Err(ErrorData::invalid_params(
                format!("there is no tool `{}`; `tools/list` has the names", request.name),
                None,
            ));
        };
        if view.may_take_long(operation, &request, &context) {
            return Box::pin(view.call_at_length(operation, request, context)).await;
        }
        let arguments = request.arguments.unwrap_or_default();
        let (token, compact) = (progress_token(&context), view.compact_room(context.extensions.get()));
        let splice = context.extensions.remove::<Splice>();
        let splice = splice.or_else(|| context.extensions.get_mut::<Parts>()?.extensions.remove());
        let (mut call, _tracked) = begin(&mut context);
        call.compact = compact;
        let outcome = match token {
            Some(token) => {
                Box::pin(view.invoke_reporting(operation, arguments, &call, &context.peer, token, &mut 0.0)).await
            }
            None => view.runner.invoke(operation, arguments, &call).await,
        };
        Ok(view.spliced_result(operation, outcome, era(&context), &call, splice.as_ref()).await.into())
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Answer<GetTaskResult> {
        Box::pin(self.view().get_task(&request.task_id, &context)).await
    }

    async fn update_task(&self, request: UpdateTaskParams, context: Context) -> Answer<()> {
        Box::pin(self.view().update_task(request, &context)).await
    }

    async fn cancel_task(&self, request: CancelTaskParams, context: Context) -> Answer<()> {
        Box::pin(self.view().cancel_task(&request.task_id, &context)).await
    }

    async fn list_resources(&self, _: Page, context: Context) -> Answer<ListResourcesResult> {
        let view = self.view();
        cacheable!(view, ListResourcesResult::with_all_items(view.list_resources(access(&context)).await?))
    }

    async fn list_resource_templates(&self, _: Page, context: Context) -> Answer<ListResourceTemplatesResult> {
        let view = self.view();
        cacheable!(view, ListResourceTemplatesResult::with_all_items(view.list_templates(access(&context))))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        mut context: Context,
    ) -> Answer<ReadResourceResponse> {
        let view = self.view();
        if !view.asking_resources().is_empty() {
            return Box::pin(view.read_in_rounds(request, context)).await;
        }
        let (call, _tracked) = begin(&mut context);
        Box::pin(view.read_with_hints(&request.uri, call)).await.map(Into::into)
    }

    async fn list_prompts(&self, _: Page, context: Context) -> Answer<ListPromptsResult> {
        let view = self.view();
        cacheable!(view, ListPromptsResult::with_all_items(view.list_prompts(access(&context))))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, mut context: Context) -> Answer<GetPromptResponse> {
        if !self.view().asking_resources().is_empty() && can_be_asked(&context) {
            return Box::pin(self.view().prompt_in_rounds(request, context)).await;
        }
        let (call, _tracked) = begin(&mut context);
        Box::pin(self.view().get_prompt(&request.name, &request.arguments.unwrap_or_default(), &call))
            .await
            .map(Into::into)
    }

    async fn complete(&self, request: CompleteRequestParams, context: Context) -> Answer<CompleteResult> {
        let choices = request
            .r#ref
            .as_resource_uri()
            .and_then(|template| self.view().choices(template, &request.argument.name, access(&context)));
        let mut values = choices.unwrap_or_default();
        values.retain(|value| value.starts_with(&request.argument.value));
        values.truncate(CompletionInfo::MAX_VALUES);
        CompletionInfo::new(values).map(CompleteResult::new).map_err(|error| ErrorData::internal_error(error, None))
    }

    async fn list_skills(&self, _: Page, context: Context) -> Answer<ListSkillsResult> {
        let view = self.view();
        let skills = view.skills(access(&context));
        cacheable!(
            view,
            ListSkillsResult::with_all_items(blocking(move || Ok(skills.list_skills())).await.map_err(unreadable)?)
        )
    }

    async fn get_skill(&self, request: GetSkillRequestParams, context: Context) -> Answer<GetSkillResult> {
        let (skills, uri) = (self.view().skills(access(&context)), request.uri.clone());
        let skill = blocking(move || skills.get_skill(&uri)).await.map_err(unreadable)?;
        skill.map(GetSkillResult::new).ok_or_else(|| unknown(&request.uri))
    }

    async fn read_resource_directory(
        &self,
        request: ReadResourceDirectoryRequestParams,
        context: Context,
    ) -> Answer<ListResourcesResult> {
        let (skills, uri) = (self.view().skills(access(&context)), request.uri.clone());
        let children = blocking(move || skills.read_skill_directory(&uri)).await.map_err(unreadable)?;
        children.map(ListResourcesResult::with_all_items).ok_or_else(|| unknown(&request.uri))
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows it to the capabilities that we state.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let lifecycle = self.view().runner.lifecycle.clone();
        let mut reloaded = lifecycle.reloaded.subscribe();
        loop {
            tokio::select! {
                () = context.cancelled() => return Ok(()),
                () = lifecycle.draining.cancelled() => return Ok(()),
                _ = reloaded.changed() => {}
            }
            // The sink refuses what the client did not ask for.
            context.sink().notify_tool_list_changed().await.ok();
            context.sink().notify_resource_list_changed().await.ok();
            context.sink().notify_prompt_list_changed().await.ok();
        }
    }
}

/// What a client that made a handshake is told after a reload.
pub(super) fn list_changes(capabilities: &ServerCapabilities) -> Vec<ServerNotification> {
    let mut changes = vec![ServerNotification::ToolListChangedNotification(Default::default())];
    if capabilities.resources.is_some() {
        changes.push(ServerNotification::ResourceListChangedNotification(Default::default()));
    }
    if capabilities.prompts.is_some() {
        changes.push(ServerNotification::PromptListChangedNotification(Default::default()));
    }
    changes
}

/// The skills extension asks for this code in every revision.
fn unknown(uri: &str) -> ErrorData {
    ErrorData { code: ErrorCode::INVALID_PARAMS, ..not_found(uri) }
}

pub(super) fn era(context: &Context) -> Era {
    let version = context.protocol_version();
    // Revisions are dates, so they sort as text.
    if version.is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str()) {
        Era::Stateless
    } else {
        Era::Handshake
    }
}

/// None if the client wants no progress, or cannot read it.
pub(super) fn progress_token(context: &Context) -> Option<ProgressToken> {
    let streams = || context.extensions.get::<Parts>().is_none_or(|head| head.extensions.get::<JsonOnly>().is_none());
    context.meta.get_progress_token().filter(|_| streams())
}

/// A request with no HTTP head came on stdio.
pub(super) fn access(context: &Context) -> Access<'_> {
    context.extensions.get::<Parts>().map_or(Access::Local, |head| Access::of(&head.extensions))
}

pub(super) fn begin(context: &mut Context) -> (Call, Option<Tracked>) {
    let head = context.extensions.remove::<Parts>();
    let is_local = head.is_none();
    let (headers, mut marks) = head.map(|head| (head.headers, head.extensions)).unwrap_or_default();
    let (caller, rate_limit, session) = (marks.remove(), marks.remove(), marks.remove::<Arc<Session>>());
    let mut call = Call {
        cancel: context.ct.clone(),
        is_local,
        rate_limit,
        agent: marks.remove(),
        ..Call::new(Entrance::Mcp, headers, caller)
    };
    for (name, value) in
        [("traceparent", context.meta.get_traceparent()), ("tracestate", context.meta.get_tracestate())]
    {
        if let Some(value) = value.and_then(|value| value.parse().ok()) {
            call.headers.insert(name, value);
        }
    }
    (call, session.map(|session| session.track(context.id.clone(), context.ct.clone())))
}
