//! What happens when something exposed is called.

use super::consumes::METHODS;
use super::{Method, Output, Parameter, Step};
use crate::key::{Form, extension, key, label};
use crate::record::record;
use crate::{Node, Pairs, Period, Text, Version};

const ADAPTED: &[&str] = &["tool", "route"];

record! {
    /// A tool, a REST operation, an MCP resource or a function. It has `call`, `steps`, `ref` or mock outputs.
    Action("a tool or operation", alone = true, around = crate::shorthand::action) {
        /// Its name. With `ref` the default is the function's.
        name: Option<Text> = key("name").demanded_in(&["function", "resource"]).form(Form::Identifier),
        /// A short title.
        label: Option<Text> = label().official_in(&["tool", "route", "resource"]).demanded_in(&["resource"]),
        /// What it does. A model picks tools by this.
        description: Option<Text> = key("description").demanded_in(&["function", "resource"]),
        /// Words to find it by.
        tags: Vec<Text> = key("tags").since(Version::Alpha3),
        /// On a tool, a route or an MCP resource: what a caller needs for it.
        authorization: Option<super::Authorization> = key("authorization").since(Version::Beta6).official_in(ADAPTED),
        /// What the caller gives. Without it, inputs come from `with` and the operation that is called.
        inputs: Option<Vec<Parameter>> = key("inputParameters").keyed().official_in(&["tool", "route", "function"]),
        /// On a tool: JSON Schema keywords for its arguments as a whole, such as `anyOf` or `if`.
        input_schema: Option<Node> = extension("inputSchema"),
        /// Sets of inputs from `definitions`, which come before its own.
        input_sets: Vec<Text> = key("inputParameterSets").since(Version::Beta6),
        /// On a tool or an MCP resource: its part in an MCP App.
        ui: Option<super::Ui> = key("ui").since(Version::Beta6),
        /// On a GET route or an MCP resource: how long its result may be cached, in milliseconds.
        ttl_ms: Option<u32> = key("ttlMs").since(Version::Beta6),
        /// On a GET route or an MCP resource: whether callers may share a cached result.
        cache_scope: Option<super::CacheScope> = key("cacheScope").since(Version::Beta6),
        /// On an MCP resource with one HTTP `call`: whether the upstream's headers say how long it may be cached.
        ttl_from_upstream: Option<bool> = key("ttlFromUpstream").since(Version::Beta6),
        /// The upstream operation, as `namespace.name`.
        call: Option<Text> = key("call").form(Form::Call),
        /// The function to run, as `aggregate.name`.
        reference: Option<Text> = key("ref").since(Version::Alpha2).official_in(ADAPTED).form(Form::Call),
        /// Values for the parameters of what is called: `tools.x`, `rest.x`, `namespace.x`, templates or constants.
        with: Pairs<Node> = key("with"),
        /// Calls, lookups, scripts and control flow, in order.
        steps: Vec<Step> = key("steps").keyed().filled(),
        /// How the result is put together from the steps.
        mappings: Vec<Mapping> = key("mappings"),
        /// The shape of the result. Without it the reply passes through.
        outputs: Vec<Output> = key("outputParameters").keyed().or_list(),
        /// The longest that all its steps together may take. There is none by default.
        deadline: Option<Period> = extension("deadline"),
        /// On a tool: what clients may assume about it.
        hints: Option<Hints> = key("hints").since(Version::Alpha2).official_in(&["tool"]),
        /// On a tool: URIs of its adapter's resources, which follow its result. They may use its inputs.
        attach: Vec<Text> = extension("attach"),
        /// On a tool, route or resource: whether a person must approve each call, or the question to ask them.
        confirm: Option<super::Confirm> = extension("confirm"),
        /// On a function: what callers may assume about it.
        semantics: Option<Semantics> = key("semantics").official_in(&["function"]),
        /// On a function: the media type of its binary result.
        media_type: Option<Text> = key("outputMediaType").since(Version::Beta1).official_in(&["function"]),
        /// On a route: the HTTP method. The default is `GET`.
        method: Option<Method> = key("method").official_in(&["route"]).demanded_in(&["route"]).form(METHODS),
        /// On a route: a path that replaces its resource's.
        path: Option<Text> = extension("path"),
        /// On a route: its replies by status. One marked `binary` sets the media type.
        responses: Option<Node> = key("responses").since(Version::Beta1).official_in(&["route"]),
        /// On a route: the status and media type of a binary result.
        response_binary: Option<BinaryResponse> = key("responseBinary").since(Version::Beta1).official_in(&["route"]),
        /// On an MCP resource: its URI. With `{name}` in it, it is a template.
        uri: Option<Text> = key("uri").official_in(&["resource"]).demanded_in(&["resource"]),
        /// On an MCP resource: its media type.
        mime_type: Option<Text> = key("mimeType").official_in(&["resource"]),
        /// On an MCP resource: whether it is always sent as a blob.
        binary: Option<bool> = key("binary").since(Version::Beta1).official_in(&["resource"]),
        /// On an MCP resource: the file or folder to serve.
        location: Option<Text> = key("location").official_in(&["resource"]).form(Form::FileUri),
    }
}

record! {
    /// One member of an orchestrated result.
    Mapping("a mapping") {
        /// Its key. Dots nest.
        target: Text = key("targetName").later("target").required(),
        /// A JSONPath that starts at a step, such as `$.get-ship.name`.
        value: Text = key("value").required(),
    }
}

record! {
    /// What MCP clients may assume about a tool.
    Hints("`hints`") {
        /// It changes nothing.
        read_only: Option<bool> = key("readOnly"),
        /// It may delete or overwrite.
        destructive: Option<bool> = key("destructive"),
        /// Calling it twice does what calling it once does.
        idempotent: Option<bool> = key("idempotent"),
        /// It reaches beyond a closed set of things.
        open_world: Option<bool> = key("openWorld"),
    }
}

record! {
    /// What callers may assume about a function. Tools take their hints from it.
    Semantics("`semantics`") {
        /// It changes nothing.
        safe: Option<bool> = key("safe"),
        /// Calling it twice does what calling it once does.
        idempotent: Option<bool> = key("idempotent"),
        /// A note that its results may be cached. We cache nothing.
        cacheable: Option<bool> = key("cacheable"),
        /// Whether its callers wait, or get a task.
        interaction: Option<super::Interaction> = key("interaction").since(Version::Beta10),
    }
}

record! {
    /// A binary REST result.
    BinaryResponse("`responseBinary`") {
        /// The status of a success.
        status: Option<u16> = key("status"),
        /// Its media type.
        media_type: Text = key("mediaType").required().form(Form::MediaType),
        /// What it is.
        description: Option<Text> = key("description"),
    }
}
