//! Adapters: what a capability offers to its callers.

use serde_json::{Value, json};

use super::{Action, Authentication, Card, Hints, LocalDefinitions, Management, Observability, Parameter, ToolSearch};
use crate::key::{Form, Key, extension, key, label, recent};
use crate::reader::{Definitions, Read, Reader};
use crate::record::{choice, record};
use crate::{ByteSize, Node, Pairs, Spanned, Text, Version, shorthand};

choice! { AdapterKind else Unsupported { Mcp = "mcp", Rest = "rest", Skill = "skill", Control = "control", } }
choice! { Transport { Http = "http", Stdio = "stdio", } }
choice! { CacheScope { Public = "public", Private = "private",
Auto = "auto", } }
choice! { Role { User = "user", Assistant = "assistant", } }

const MCP: &[&str] = &["mcp"];
const SERVED: &[&str] = &["mcp", "rest"];
const NAMED: &[&str] = &["mcp", "rest", "skill"];

record! {
    /// A way to call the capability.
    Adapter("an adapter", alone = true, types = AdapterKind::WORDS, around = shorthand::with_definitions) {
        /// The protocol.
        kind: Option<AdapterKind> = key("type").required(),
        /// Its name, which `with` may use as a prefix for the caller's inputs.
        namespace: Option<Text> = key("namespace").official_in(NAMED).demanded_in(NAMED).form(Form::Kebab),
        /// What it offers. MCP clients get it as instructions.
        description: Option<Text> = key("description").official_in(&["mcp", "skill"]),
        /// The address to listen on. The default is loopback.
        address: Option<Text> = key("address").form(Form::Address),
        /// The port to listen on. Adapters of one type may share it.
        port: Option<Spanned<u16>> = key("port"),
        /// The prefix under which it is served, so that adapters of any type can share a port.
        path: Option<Text> = recent("path").only(SERVED),
        /// The host names that it answers to: exact, `*.` for one label, or a bind. The default is any.
        hosts: Vec<Text> = recent("hosts").only(SERVED).filled(),
        /// The most requests that it works on at once. Others get 503.
        max_requests: Option<Spanned<u32>> = recent("maxRequestsInProgress").only(SERVED),
        /// What callers must present.
        authentication: Option<Authentication> = key("authentication"),
        /// What a caller needs for anything here that has no `authorization` of its own.
        authorization: Option<super::Authorization> = recent("authorization").only(NAMED).official_in(SERVED),
        /// The most calls that each caller may make in a period, such as `60/m`.
        rate_limit: Option<Spanned<crate::Rate>> = extension("rateLimit").only(SERVED),
        /// The largest binary result. The default is `10MiB`.
        max_binary_size: Option<ByteSize> = key("maxBinarySize").only(&["mcp", "rest"]).since(Version::Beta1),
        /// Where it finds the name of the calling agent, for logs and traces.
        trust: Option<super::Trust> = recent("trust").only(MCP),
        /// How clients connect. The default is `http`.
        transport: Option<Transport> = key("transport").only(MCP),
        /// Inputs and schemas that its tools or operations share.
        definitions: Option<LocalDefinitions> = recent("definitions").only(&["mcp", "rest"]),
        /// What clients may assume about a tool that does not say.
        hints: Option<Hints> = recent("hints").only(MCP),
        /// Lets a model find tools, and not be shown them all.
        tool_search: Option<ToolSearch> = recent("toolSearch").only(MCP),
        /// The server card, at `/server-card`.
        card: Option<Card> = recent("card").only(MCP),
        /// How long clients may cache MCP lists and resources, or the results of GET routes, in milliseconds.
        ttl_ms: Option<u32> = key("ttlMs").only(SERVED).official_in(MCP).later_in(SERVED).since(Version::Beta4),
        /// Whether callers may share what is cached. With `auto` they may, unless it can depend on the caller.
        cache_scope: Option<CacheScope> = key("cacheScope").only(SERVED).official_in(MCP).later_in(SERVED).since(Version::Beta4),
        /// Its tools.
        tools: Vec<Action> = key("tools").only(MCP).role("tool").keyed().demanded().waived_in(MCP).filled(),
        /// Its resources and resource templates.
        mcp_resources: Vec<Action> = key("resources").only(MCP).role("resource").keyed().filled(),
        /// Its prompts.
        prompts: Vec<Prompt> = key("prompts").only(MCP).role("prompt").keyed().filled(),
        /// Its paths.
        rest_resources: Vec<RestResource> = key("resources").only(&["rest"]).role("route").keyed().filled(),
        /// Parameters that every route has.
        inputs: Vec<Parameter> = extension("inputParameters").only(&["rest"]).role("route").keyed(),
        /// Its skills.
        skills: Vec<Skill> = key("skills").only(&["skill", "mcp"]).official_in(&["skill"]).later_in(MCP).keyed().demanded_in(&["skill"]).filled(),
        /// Which management routes are on.
        management: Option<Management> = key("management").only(&["control"]),
        /// Metrics and traces.
        observability: Option<Observability> = key("observability").only(&["control"]),
        /// Where this file's tasks are kept, and the key for its questions.
        durability: Option<super::Durability> = key("durability").only(&["control"]).since(Version::Beta10),
    }
}

record! {
    /// A REST path, with the operations on it.
    RestResource("a REST resource", alone = true, around = shorthand::rest_resource) {
        /// The path, with `{name}` or `{{name}}` for variables. One named `path` spans slashes.
        path: Text = key("path").required(),
        /// Its name.
        name: Option<Text> = key("name").form(Form::Kebab),
        /// A short title.
        label: Option<Text> = label(),
        /// What it is.
        description: Option<Text> = key("description"),
        /// Words to find it by.
        tags: Vec<Text> = key("tags").since(Version::Alpha3),
        /// Parameters that each of its operations has.
        inputs: Vec<Parameter> = key("inputParameters").keyed(),
        /// Sets of such parameters, from `definitions`.
        input_sets: Vec<Text> = recent("inputParameterSets"),
        /// What a caller needs for its operations and its `forward`.
        authorization: Option<super::Authorization> = recent("authorization"),
        /// Its operations.
        operations: Vec<Action> = key("operations").keyed().empty_only_if(|version| version < Version::Alpha3),
        /// Passes requests that no operation takes to an upstream.
        forward: Option<Forward> = key("forward"),
    }
}

record! {
    /// Where requests are passed on to.
    Forward("`forward`") {
        /// The upstream's namespace.
        target: Text = key("targetNamespace").required().form(Form::Kebab),
        /// What a caller needs for it.
        authorization: Option<super::Authorization> = extension("authorization"),
        /// The caller's headers that are passed on.
        trusted_headers: Vec<Text> = key("trustedHeaders").filled(),
        /// The upstream's headers that are passed back, beside those that describe the content.
        trusted_response_headers: Vec<Text> = recent("trustedResponseHeaders"),
        /// `false` lets it pass on writes although a tool asks approval for them. With `true` it passes on only reads.
        confirm: Option<super::Confirm> = extension("confirm"),
        /// Headers that tell the upstream who calls, each with the claim that fills it.
        identity_headers: crate::Pairs<super::IdentityHeader> = recent("identityHeaders"),
    }
}

record! {
    /// Messages that an MCP client can ask for.
    Prompt("a prompt", alone = true) {
        /// Its name.
        name: Text = key("name").required().form(Form::Identifier),
        /// A short title.
        label: Option<Text> = label().demanded(),
        /// What it is for.
        description: Option<Text> = key("description").demanded(),
        /// What the caller gives.
        arguments: Vec<Parameter> = key("arguments").keyed().empty_only_if(|version| version >= Version::Alpha3),
        /// What a caller needs for it.
        authorization: Option<super::Authorization> = extension("authorization"),
        /// Its messages.
        template: Vec<Message> = key("template").filled(),
        /// A file that holds one user message.
        location: Option<Text> = key("location").form(Form::FileUri),
    }
}

record! {
    /// One message of a prompt.
    Message("a message") {
        /// Who says it.
        role: Option<Role> = key("role").required(),
        /// Its text, with `{{name}}` for arguments.
        content: Text = key("content").required(),
        /// URIs of its adapter's resources, which follow it. They may use the arguments.
        attach: Vec<Text> = extension("attach"),
    }
}

record! {
    /// An Agent Skill.
    Skill("a skill", alone = true) {
        /// Its name: lower-case letters, digits and hyphens.
        name: Text = key("name").required().form(Form::Kebab),
        /// What it does and when to use it, in at most 1,024 characters.
        description: Text = key("description").required(),
        /// What a caller needs for it.
        authorization: Option<super::Authorization> = extension("authorization"),
        /// Its licence.
        license: Option<Text> = key("license"),
        /// What it needs from its surroundings.
        compatibility: Option<Text> = key("compatibility"),
        /// Further facts, as text.
        metadata: Pairs<Text> = key("metadata"),
        /// The tools that it may use without asking, separated by spaces.
        allowed_tools: Option<Text> = key("allowed-tools"),
        /// What to type after its name.
        argument_hint: Option<Text> = key("argument-hint"),
        /// Whether people may start it.
        user_invocable: Option<bool> = key("user-invocable"),
        /// Whether only people may start it.
        disable_model_invocation: Option<bool> = key("disable-model-invocation"),
        /// The folder that holds its files.
        location: Option<Text> = key("location").form(Form::FileUri),
        /// Files under `location`, each by a name; or Markdown for the body of its generated `SKILL.md`.
        instructions: Option<Instructions> = recent("instructions"),
        /// Further files, each a relative path with its text.
        files: Pairs<Text> = extension("files"),
        /// The tools that it teaches. On an MCP adapter, the names of that adapter's tools.
        tools: Vec<Taught> = key("tools").keyed().or_list().filled(),
    }
}

record! {
    /// A tool of a skill. It has either `from` or `instruction`.
    SkillTool("a skill's tool") {
        /// Its name.
        name: Text = key("name").required().form(Form::Kebab),
        /// What it does.
        description: Option<Text> = key("description").demanded(),
        /// The MCP tool or REST operation that it stands for.
        from: Option<ToolSource> = key("from"),
        /// A file under `location` that explains it.
        instruction: Option<Text> = key("instruction"),
    }
}

record! {
    /// An operation of another adapter in the same file.
    ToolSource("`from`") {
        /// That adapter's namespace.
        namespace: Text = key("sourceNamespace").required(),
        /// The tool's or operation's name.
        action: Text = key("action").required(),
    }
}

#[derive(Clone, Debug)]
pub enum Instructions {
    Markdown(Text),
    Files(Pairs<Text>),
}

impl Read for Instructions {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if node.is_map() {
            return Read::read(node, reader).map(Instructions::Files);
        }
        reader.unofficial(node.span, || "the official schema wants `instructions` to name files".to_owned());
        Read::read(node, reader).map(Instructions::Markdown)
    }

    fn schema(_: &Key, _: &mut Definitions) -> Value {
        json!({"type": ["string", "object"], "additionalProperties": {"type": "string"}})
    }
}

/// An entry of a skill's `tools`.
#[derive(Clone, Debug)]
pub enum Taught {
    /// A tool of the skill's own adapter.
    Own(Text),
    Described(Box<SkillTool>),
}

impl Read for Taught {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        let Some(name) = node.text() else {
            return Read::read(node, reader).map(Taught::Described);
        };
        Some(Taught::Own(name))
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"type": "string"}, SkillTool::schema(key, definitions)]})
    }
}
