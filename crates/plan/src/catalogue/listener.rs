//! What is served where.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use naftiko_spec::Version;
use naftiko_template::{Secret, Template};

use crate::{CacheScope, Language, Method, Operation, Placement, Propagation, Role, Span, TokenValidation};

#[derive(Clone, Debug)]
pub struct Listener {
    /// As declared. None on stdio.
    pub port: Option<u16>,
    pub address: Option<String>,
    pub guard: Option<Guard>,
    pub surface: Surface,
    /// Where its first adapter is declared.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Surface {
    Mcp(Box<McpSurface>),
    Rest(RestSurface),
    Skill(Vec<Arc<Skill>>),
    Control(Control),
}

/// What callers must present.
#[derive(Clone, Debug, PartialEq)]
pub enum Guard {
    Bearer(Secret),
    ApiKey { name: String, placement: Placement, value: Secret },
    Basic { username: Secret, password: Secret },
    OAuth(Box<OAuthGuard>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct OAuthGuard {
    pub issuer: String,
    pub resource: String,
    /// `audience`, or else `resource`.
    pub audience: String,
    pub scopes: Vec<String>,
    pub validation: TokenValidation,
    pub token_endpoint: Option<String>,
    /// Our id and secret, for introspection.
    pub client: Option<(Secret, Secret)>,
}

/// What a file says of itself.
#[derive(Clone, Debug, Default)]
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

#[derive(Clone, Debug, Default)]
pub struct McpSurface {
    /// For `/mcp` and `/`. Its namespace is the one adapter's, or `naftiko-rs` where there are several.
    pub all: McpView,
    /// For `/mcp/{namespace}`, with the same names as in `all`.
    pub by_namespace: IndexMap<Arc<str>, McpView>,
}

#[derive(Clone, Debug, Default)]
pub struct McpView {
    pub namespace: Arc<str>,
    pub instructions: Option<Arc<str>>,
    pub version: Option<Arc<str>>,
    pub ttl_ms: u32,
    pub cache_scope: Option<CacheScope>,
    /// By served name, in file order.
    pub tools: IndexMap<Arc<str>, Arc<Operation>>,
    pub resources: Vec<Arc<Resource>>,
    pub prompts: Vec<Arc<Prompt>>,
    /// The skills of the same files, where they are guarded no more than this listener.
    pub skills: Vec<Arc<Skill>>,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    /// With `{name}` in it, a template: each variable is one segment, and an argument of the operation.
    pub uri: String,
    pub mime_type: Option<Arc<str>>,
    pub binary: bool,
    pub source: ResourceSource,
}

#[derive(Clone, Debug)]
pub enum ResourceSource {
    Operation(Arc<Operation>),
    /// A file, or a folder whose files are served as `uri/relative`.
    Location(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Prompt {
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    pub arguments: Vec<PromptArgument>,
    pub messages: Vec<PromptMessage>,
}

/// Its templates are rendered over the arguments alone.
#[derive(Clone, Debug)]
pub struct PromptMessage {
    pub role: Role,
    pub text: Template,
    /// URIs of resources that follow it.
    pub attach: Vec<Template>,
}

#[derive(Clone, Debug)]
pub struct PromptArgument {
    pub name: Arc<str>,
    pub title: Option<Arc<str>>,
    pub description: Option<Arc<str>>,
    pub required: bool,
}

#[derive(Clone, Debug, Default)]
pub struct RestSurface {
    pub routes: Vec<Route>,
}

#[derive(Clone, Debug)]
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
}

#[derive(Clone, Debug, Default)]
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
}

#[derive(Clone, Debug)]
pub struct SkillTool {
    pub name: Arc<str>,
    pub description: Arc<str>,
    pub source: SkillSource,
}

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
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
    /// Present when the file has the block. Its script steps share this value.
    pub scripting: Option<Arc<Scripting>>,
}

#[derive(Clone, Debug)]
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
