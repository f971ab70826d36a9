//! What is served where.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use naftiko_spec::Version;
use naftiko_template::Template;
use serde_json::{Map, Value};

use crate::{
    Authorization, CacheScope, Expr, Guard, Id, Language, Method, Mount, Operation, Propagation, Rate, Role, Span,
    Upstream,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Listener {
    /// As declared. None on stdio.
    pub port: Option<u16>,
    pub address: Option<String>,
    pub mount: Mount,
    /// The most requests that it works on at once.
    pub max_requests: Option<u32>,
    pub guard: Option<Guard>,
    /// Whether every caller needs all the scopes of an OAuth guard. If not, each thing here has a rule for them.
    pub demands_scopes: bool,
    pub rate_limit: Option<CallerLimit>,
    pub trust: Option<crate::Trust>,
    pub surface: Surface,
    /// Where its first adapter is declared.
    pub span: Span,
}

/// An adapter's `rateLimit`, for each caller.
#[derive(Clone, Debug, PartialEq)]
pub struct CallerLimit {
    pub rate: Rate,
    /// Where it is declared. An adapter that `--expose` derives shares the count of its source.
    pub port: Option<u16>,
    pub mount: Mount,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Surface {
    Mcp(Box<McpSurface>),
    Rest(RestSurface),
    Skill(Vec<Arc<Skill>>),
    Control(Control),
}

/// What a file says of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct About {
    pub file: Arc<str>,
    pub label: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    /// `info.version`.
    pub version: Option<Arc<str>>,
    pub language: Version,
    /// The language version as written.
    pub language_name: Arc<str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct McpSurface {
    /// For `/mcp` and `/`. Its namespace is the one adapter's, or `naftiko-rs` where there are several.
    pub all: McpView,
    /// For `/mcp/{namespace}`, with the same names as in `all`.
    pub by_namespace: IndexMap<Arc<str>, McpView>,
    pub card: Option<Arc<Card>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct McpView {
    pub namespace: Arc<str>,
    /// Each adapter's description, for those who meet its rule.
    pub instructions: Vec<(Arc<str>, Option<Arc<Authorization>>)>,
    pub version: Option<Arc<str>>,
    pub ttl_ms: u32,
    pub cache_scope: Option<CacheScope>,
    /// By served name, in file order.
    pub tools: IndexMap<Arc<str>, Arc<Operation>>,
    /// Present where built-in tools are listed in place of the files' own.
    pub unlisted: Option<Unlisted>,
    /// With it, `tools` has the unlisted ones too, and each request is shown a part of them.
    pub search: Option<Arc<ToolSearch>>,
    pub resources: Vec<Arc<Resource>>,
    pub prompts: Vec<Arc<Prompt>>,
    /// The skills of the same files, where they are guarded no more than this listener.
    pub skills: Vec<Arc<Skill>>,
}

/// A file's `toolSearch`.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSearch {
    pub is_deferred: bool,
    pub client_selectable: bool,
    pub max_results: u32,
    pub max_calls: u32,
    /// Tools that are listed in either mode, as their file names them.
    pub pinned: Vec<Arc<str>>,
    pub defers_destructive: bool,
    pub search_name: Arc<str>,
    pub call_name: Arc<str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    /// All but `remotes`, which depends on where the server is reached.
    pub document: Map<String, Value>,
    pub url: Option<Arc<str>>,
    pub is_guarded: bool,
}

/// What a resource says of caching, in place of its adapter.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ResourceCache {
    pub ttl_ms: Option<u32>,
    pub scope: Option<CacheScope>,
    pub from_upstream: bool,
}

/// The files' tools, which callers reach only through built-in ones.
#[derive(Clone, Debug, PartialEq)]
pub struct Unlisted {
    pub tools: IndexMap<Arc<str>, Arc<Operation>>,
    /// The upstream of the built-in tools, by which their connector tells one view from another.
    pub upstream: Id<Upstream>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    /// With `{name}` in it, a template: each variable is one segment, and an argument of the operation.
    pub uri: String,
    pub mime_type: Option<Arc<str>>,
    pub binary: bool,
    pub cache: ResourceCache,
    /// Its `_meta.ui`, as a page of an MCP App.
    pub ui: Option<Arc<Value>>,
    pub authorization: Option<Arc<Authorization>>,
    pub source: ResourceSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ResourceSource {
    Operation(Arc<Operation>),
    /// A file, or a folder whose files are served as `uri/relative`.
    Location(PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    pub arguments: Vec<PromptArgument>,
    pub messages: Vec<PromptMessage>,
    pub authorization: Option<Arc<Authorization>>,
}

/// The inputs of its templates are the prompt's arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct PromptMessage {
    pub role: Role,
    pub text: Template<Expr>,
    /// URIs of resources that follow it.
    pub attach: Vec<Template<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PromptArgument {
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    pub required: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestSurface {
    pub routes: Vec<Route>,
    /// The listener's mount, which the routes' paths start with.
    pub prefix: Arc<str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// None on a `forward`, which takes every method that no other route of its path does.
    pub method: Option<Method>,
    /// Starts with `/`. Variables are `{name}`, and may share a segment with text or each other (`{id}.json`).
    /// Routes of one shape may name them differently.
    pub path: String,
    /// Whether the path ends in `{path}`, which spans slashes. Routes without that are tried first.
    pub spans_slashes: bool,
    pub operation: Arc<Operation>,
    /// The status and media type that a binary result gets.
    pub binary_status: Option<u16>,
    pub binary_media_type: Option<Arc<str>>,
    /// `Cache-Control` and `Vary`, for a success.
    pub cache_headers: Option<Arc<http::HeaderMap>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skill {
    pub name: Arc<str>,
    pub description: Arc<str>,
    pub license: Option<Arc<str>>,
    pub compatibility: Option<Arc<str>>,
    pub metadata: Vec<(Arc<str>, Arc<str>)>,
    pub allowed_tools: Option<Arc<str>>,
    pub argument_hint: Option<Arc<str>>,
    pub user_invocable: Option<bool>,
    pub disable_model_invocation: Option<bool>,
    pub location: Option<PathBuf>,
    /// Markdown for the body of a generated `SKILL.md`.
    pub instructions: Option<Arc<str>>,
    /// Safe relative paths, with their text.
    pub files: Vec<(Arc<str>, Arc<str>)>,
    pub tools: Vec<SkillTool>,
    pub authorization: Option<Arc<Authorization>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SkillTool {
    pub name: Arc<str>,
    pub description: Arc<str>,
    pub source: SkillSource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SkillSource {
    /// `name` is the served name, and `port` the declared one.
    Tool {
        name: Arc<str>,
        port: Option<u16>,
        operation: Arc<Operation>,
    },
    Route {
        port: u16,
        route: Route,
    },
    /// A path under the skill's `location`.
    Instruction(Arc<str>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    pub about: Arc<About>,
    pub health: bool,
    pub info: bool,
    pub metrics: bool,
    /// False with `observability.enabled: false`.
    pub observed: bool,
    /// The number of recent traces to keep, if `/traces` is on.
    pub trace_buffer: Option<usize>,
    pub sampling: f64,
    pub propagation: Propagation,
    pub otlp_endpoint: Option<String>,
    /// Present when the file has the block, which its script steps obey.
    pub scripting: Option<Id<Scripting>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scripting {
    pub enabled: bool,
    pub default_location: Option<Arc<str>>,
    pub default_language: Option<Language>,
    pub timeout: Duration,
    /// Only where the file sets one.
    pub statement_limit: Option<u32>,
    /// All, if empty.
    pub allowed_languages: Vec<Language>,
}

impl Listener {
    /// False for the one that `--control-port` adds.
    pub fn is_declared(&self) -> bool {
        self.span != Span::default()
    }

    /// All that a caller can reach here: tools, listed or not, resources and routes.
    pub fn operations(&self) -> impl Iterator<Item = &Arc<Operation>> {
        let (mcp, routes) = match &self.surface {
            Surface::Mcp(mcp) => (Some(&mcp.all), &[][..]),
            Surface::Rest(rest) => (None, &rest.routes[..]),
            Surface::Skill(_) | Surface::Control(_) => (None, &[][..]),
        };
        mcp.into_iter().flat_map(McpView::operations).chain(routes.iter().map(|route| &route.operation))
    }
}

impl SkillTool {
    pub fn operation(&self) -> Option<&Operation> {
        match &self.source {
            SkillSource::Tool { operation, .. } | SkillSource::Route { route: Route { operation, .. }, .. } => {
                Some(operation)
            }
            SkillSource::Instruction(_) => None,
        }
    }
}

impl McpView {
    /// Whether callers may be shown different things.
    pub fn has_rules(&self) -> bool {
        let taught = self.skills.iter().flat_map(|skill| &skill.tools).filter_map(SkillTool::operation);
        self.operations().map(|it| &**it).chain(taught).any(|it| it.authorization.is_some())
            || self.resources.iter().any(|it| it.authorization.is_some())
            || self.prompts.iter().any(|it| it.authorization.is_some())
            || self.skills.iter().any(|it| it.authorization.is_some())
    }

    fn operations(&self) -> impl Iterator<Item = &Arc<Operation>> {
        let resources = self.resources.iter().filter_map(|resource| match &resource.source {
            ResourceSource::Operation(operation) => Some(operation),
            ResourceSource::Location(_) => None,
        });
        let unlisted =
            self.unlisted.iter().flat_map(|unlisted| unlisted.tools.values()).filter(|_| self.search.is_none());
        self.tools.values().chain(unlisted).chain(resources)
    }
}

impl ToolSearch {
    pub fn defers(&self, tool: &Operation) -> bool {
        let is_for_model = tool
            .ui
            .as_ref()
            .and_then(|ui| ui["visibility"].as_array())
            .is_none_or(|all| all.iter().any(|it| it == "model"));
        let fits_a_batch = !tool.asks && tool.task.is_none();
        // A client asks its user before a destructive call, and cannot see one inside a batch.
        is_for_model
            && fits_a_batch
            && !self.pinned.contains(&tool.name)
            && (self.defers_destructive || !tool.hints.may_destroy())
    }
}
