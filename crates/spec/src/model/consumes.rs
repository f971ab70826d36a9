//! Upstream APIs.

use serde_json::{Value, json};

use super::{
    Authentication, GraphqlOperation, Output, PagePart, Pagination, Parameter, SqlConnection, SqlPool, SqlProcedure,
};
use crate::key::{Form, Key, extension, key, label, recent};
use crate::reader::{Definitions, Read, Reader};
use crate::record::{choice, record};
use crate::{ByteSize, Node, NodeKind, Pairs, Period, Rate, Text, Version, shorthand};

choice! {
    UpstreamKind else Unsupported { Http = "http", Sdk = "sdk", Mcp = "mcp", Sql = "sql", Graphql = "graphql", }
}

choice! { Discovery { Verify = "verify", Off = "off" | "false", } }

choice! {
    Method {
        Get = "GET",
        Post = "POST",
        Put = "PUT",
        Patch = "PATCH",
        Delete = "DELETE",
        Head = "HEAD",
        Options = "OPTIONS",
    }
}

choice! {
    /// How a body that is built from arguments is written.
    BodyEncoding {
        Json = "json",
        Form = "form" | "formUrlEncoded",
        Multipart = "multipart" | "multipartForm",
        Text = "text",
        Xml = "xml",
        Binary = "binary",
    }
}

choice! {
    BodyKind {
        Json = "json",
        Text = "text",
        Xml = "xml",
        Sparql = "sparql",
        Form = "formUrlEncoded" | "form",
        Multipart = "multipartForm" | "multipart",
    }
}

choice! {
    RawFormat {
        Json = "json",
        Xml = "xml",
        Yaml = "yaml",
        Csv = "csv",
        Tsv = "tsv",
        Psv = "psv",
        Html = "html",
        Markdown = "markdown",
        Protobuf = "protobuf",
        Avro = "avro",
        Text = "text",
        Binary = "binary",
    }
}

choice! { PageKind { Cursor = "cursor", Page = "page",
Offset = "offset", Link = "link", } }

const WITH_RESOURCES: &[&str] = &["http", "sdk"];
const OVER_HTTP: &[&str] = &["http", "sdk", "mcp", "graphql"];
pub(super) const METHODS: Form = Form::OneOf(&["GET", "POST", "PUT", "PATCH", "DELETE"]);
const FORMATS: Form =
    Form::OneOf(&["json", "xml", "yaml", "csv", "tsv", "psv", "html", "markdown", "protobuf", "avro", "binary"]);

record! {
    /// An API that the capability calls.
    Upstream("an upstream", alone = true, types = UpstreamKind::WORDS, around = super::named::as_resource) {
        /// `http`, `mcp`, `sql`, `graphql`, or `sdk` for operations that a built-in connector runs.
        kind: Option<UpstreamKind> = key("type").demanded().form(Form::OneOf(&["http", "mcp", "sql", "graphql"])),
        /// The prefix in `call: namespace.operation`.
        namespace: Text = key("namespace").required().form(Form::Kebab),
        /// What the API is.
        description: Option<Text> = key("description"),
        /// The prefix of every path, such as `https://api.shipping.test/v2`. It may name binds.
        base_uri: Option<Text> = key("baseUri").only(&["http"]).demanded().form(Form::BaseUri),
        /// The URL to which every request goes. It may name binds.
        endpoint: Option<Text> = recent("endpoint").only(&["mcp", "graphql"]).demanded(),
        /// `verify`, the default, compares the file with the upstream when serving starts. `off` does not.
        discovery: Option<Discovery> = recent("discovery").only(&["mcp", "sql"]),
        /// A file with the GraphQL schema, against which every document is checked.
        graphql_schema: Option<Text> = recent("schema").only(&["graphql"]),
        /// Its queries and mutations.
        graphql_operations: Vec<GraphqlOperation> = recent("operations").only(&["graphql"]).keyed().demanded().filled(),
        /// Where a database is, and who connects to it.
        connection: Option<SqlConnection> = recent("connection").only(&["sql"]).demanded(),
        /// The limits of the connections to a database.
        pool: Option<SqlPool> = recent("pool").only(&["sql"]),
        /// Its statements and stored procedures.
        procedures: Vec<SqlProcedure> = recent("procedures").only(&["sql"]).keyed().demanded().filled(),
        /// The program that starts an MCP server, in place of `endpoint`. It runs only if `--allow-command` allows it.
        command: Option<Text> = extension("command").only(&["mcp"]),
        /// The arguments of `command`. They may name binds.
        args: Vec<Text> = extension("args").only(&["mcp"]),
        /// The variables of `command`, beside the few that any program needs. Values may name binds.
        env: Pairs<Text> = extension("env").only(&["mcp"]),
        /// The folder in which `command` runs. The default is that of this file.
        cwd: Option<Text> = extension("cwd").only(&["mcp"]),
        /// The revision of MCP to ask for. The default is the latest that the server speaks.
        revision: Option<super::Revision> = extension("protocolVersion").only(&["mcp"]),
        /// The tools of an MCP server that may be called.
        tools: Vec<super::UpstreamTool> = recent("tools").only(&["mcp"]).keyed().demanded().filled(),
        /// The credential to send.
        authentication: Option<Authentication> = key("authentication"),
        /// The certificate to show over TLS.
        client_certificate: Option<super::ClientCertificate> = extension("clientCertificate").only(OVER_HTTP),
        /// `true` speaks only HTTP/2, also without TLS, and `false` never does. By default TLS agrees on the version.
        http2: Option<bool> = extension("http2").only(OVER_HTTP),
        /// Parameters that every operation has.
        inputs: Vec<Parameter> = key("inputParameters").only(OVER_HTTP).keyed(),
        /// Headers sent with every request. Values are templates.
        headers: Pairs<Text> = extension("headers").only(OVER_HTTP),
        /// How bodies are written, unless an operation says otherwise. The default is `json`.
        body_encoding: Option<BodyEncoding> = extension("bodyEncoding").only(WITH_RESOURCES),
        /// Whether a space in a query is sent as `%20`, as OpenAPI prescribes, and not as `+`.
        strict_query: Option<bool> = extension("strictQuery").only(WITH_RESOURCES),
        /// The time for one request, all attempts together. The default is `30s`, except for `sdk`.
        timeout: Option<Period> = extension("timeout"),
        /// How often a request that is safe to repeat is repeated. The default is twice.
        retry: Option<Retry> = extension("retry").only(OVER_HTTP),
        /// The most requests in a period, such as `10/s`.
        rate_limit: Option<Rate> = extension("rateLimit"),
        /// The most requests at one time.
        max_concurrency: Option<u32> = extension("maxConcurrency"),
        /// The caller's headers that are passed on.
        forward_headers: Vec<super::ForwardHeader> = extension("forwardHeaders").only(OVER_HTTP),
        /// A Ziti tunnel. It is not supported; with `fallback: direct` the upstream is called without it.
        tunnel: Option<Node> = key("tunnel").since(Version::Alpha3),
        /// How its GET operations fetch every page, where they do not say.
        pagination: Option<Pagination> = recent("pagination").only(WITH_RESOURCES),
        /// Its paths.
        resources: Vec<Resource> = key("resources").only(WITH_RESOURCES).keyed().filled(),
    }
}

record! {
    /// A path of an upstream, with the operations on it.
    Resource("a resource", alone = true, around = shorthand::resource) {
        /// Its name. With `type: sdk` it picks the connector.
        name: Option<Text> = key("name").demanded().form(Form::Kebab),
        /// A short title.
        label: Option<Text> = label(),
        /// What it is.
        description: Option<Text> = key("description"),
        /// Words to find it by.
        tags: Vec<Text> = key("tags").since(Version::Alpha3),
        /// What follows `baseUri`, with `{name}` or `{{name}}` for parameters.
        path: Option<Text> = key("path").demanded(),
        /// Query parameters that each of its operations has, by name alone.
        query_parameters: Vec<Text> = recent("queryParameters"),
        /// How its GET operations fetch every page, where they do not say.
        pagination: Option<Pagination> = recent("pagination"),
        /// Parameters that each of its operations has.
        inputs: Vec<Parameter> = key("inputParameters").keyed(),
        /// Its operations.
        operations: Vec<Operation> = key("operations").keyed().demanded().filled(),
    }
}

record! {
    /// One request that can be sent upstream.
    Operation("an operation", alone = true, around = shorthand::operation) {
        /// The name in `call: namespace.name`.
        name: Text = key("name").required().form(Form::OperationName),
        /// A short title.
        label: Option<Text> = label(),
        /// What it does.
        description: Option<Text> = key("description"),
        /// Words to find it by.
        tags: Vec<Text> = key("tags").since(Version::Alpha3),
        /// The HTTP method. The default is `GET`.
        method: Option<Method> = key("method").demanded().form(METHODS),
        /// A path that replaces its resource's.
        path: Option<Text> = extension("path"),
        /// Its parameters. One `in: body` parameter named `body` is the whole body.
        inputs: Vec<Parameter> = key("inputParameters").keyed(),
        /// Headers sent with it. Values are templates.
        headers: Pairs<Text> = extension("headers"),
        /// A template for the body: JSON text, or `type` and `data`.
        body: Option<Body> = key("body"),
        /// How the body is written. `binary` takes base64, and `xml` follows the `xml` keywords of its schema.
        body_encoding: Option<BodyEncoding> = extension("bodyEncoding"),
        /// Whether no body is sent when none of its fields is given. A `required` field is then needed only in a body.
        optional_body: Option<bool> = extension("optionalBody"),
        /// Another name for `bodyEncoding`.
        input_raw_format: Option<BodyEncoding> = extension("inputRawFormat"),
        /// The format of the reply. The default is `json`.
        raw_format: Option<RawFormat> = key("outputRawFormat").form(FORMATS),
        /// A `.proto` or `.avsc` file, a CSS selector for HTML, or a heading prefix for Markdown.
        output_schema: Option<Text> = key("outputSchema").since(Version::Alpha2),
        /// The JSON Schema of the reply, or the name of one in `definitions`. It tells callers, and is not enforced.
        returns: Option<Node> = extension("returns"),
        /// The media type of a binary reply, in place of the one that the upstream names.
        media_type: Option<Text> = key("outputMediaType").since(Version::Beta1),
        /// The largest binary reply. The default is the adapter's, or `10MiB`.
        max_binary_size: Option<ByteSize> = key("maxBinarySize").since(Version::Beta1),
        /// The parts of the reply that later steps see.
        outputs: Vec<Output> = key("outputParameters").keyed(),
        /// How to fetch every page of a list.
        paginate: Option<Paginate> = extension("paginate"),
        /// How to fetch every page of a list, and give its items alone.
        pagination: Option<Pagination> = recent("pagination"),
        /// Query parameters, by name alone.
        query_parameters: Vec<Text> = recent("queryParameters"),
        /// `true` sends a fresh UUID in `Idempotency-Key`, and a header's name sends it there.
        idempotency_key: Option<Node> = recent("idempotencyKey"),
        /// The time for one request, in place of the upstream's.
        timeout: Option<Period> = extension("timeout"),
        /// How often to repeat, in place of the upstream's.
        retry: Option<Retry> = extension("retry"),
        /// The most requests in a period, on top of the upstream's limit.
        rate_limit: Option<Rate> = extension("rateLimit"),
        /// The most requests at one time, on top of the upstream's limit.
        max_concurrency: Option<u32> = extension("maxConcurrency"),
        /// The caller's headers that are passed on, beside the upstream's list.
        forward_headers: Vec<super::ForwardHeader> = extension("forwardHeaders"),
    }
}

record! {
    /// How to fetch every page. The result is the first page with all the items in it.
    Paginate("`paginate`") {
        /// `cursor`, `page` (a number that counts up), `offset` (the items so far) or `link`.
        kind: Option<PageKind> = key("type").required(),
        /// A JSONPath to a page's array. The default is the whole page.
        items: Option<Text> = key("items"),
        /// The input that carries the cursor, page number or offset. One that is not declared goes in the query.
        parameter: Option<Text> = key("parameter"),
        /// A JSONPath to the next cursor in the reply.
        cursor: Option<Text> = key("cursor"),
        /// The reply header that holds the next cursor.
        cursor_header: Option<Text> = key("cursorHeader"),
        /// A JSONPath to the next page's URL. The default is the `Link` header's `next`.
        next: Option<Text> = key("next"),
        /// Where a page says how many pages there are, or with `offset` how many items.
        total: Option<PagePart> = key("total"),
        /// The first page number or offset. The defaults are 1 and 0.
        start: Option<u32> = key("start"),
        /// The most pages to fetch. The default is 10, and a result that it cuts short is marked.
        max_pages: Option<u32> = key("maxPages"),
    }
}

record! {
    /// A body template and its format.
    TypedBody("`body`") {
        /// Its format.
        kind: Option<BodyKind> =
            key("type").required().form(Form::OneOf(&["json", "text", "xml", "sparql", "formUrlEncoded", "multipartForm"])),
        /// The template: text, a tree, or a list of `name`, `value`, `filename` and `contentType` for multipart.
        data: Node = key("data").required(),
    }
}

record! {
    /// How a failed request is repeated.
    RetryRule("`retry`") {
        /// The most repeats after the first attempt.
        max: Option<u32> = key("max"),
        /// The first pause, which doubles each time. The default is `100ms`.
        backoff: Option<Period> = key("backoff"),
        /// Whether a repeat is safe even though the method is POST or PATCH.
        idempotent: Option<bool> = key("idempotent"),
    }
}

#[derive(Clone, Debug)]
pub enum Body {
    Raw(Text),
    Typed(TypedBody),
}

impl Read for Body {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if node.is_map() { Read::read(node, reader).map(Body::Typed) } else { Read::read(node, reader).map(Body::Raw) }
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"type": "string"}, TypedBody::schema(key, definitions)]})
    }
}

/// A [`RetryRule`], or just its count, or `false`.
#[derive(Clone, Debug)]
pub struct Retry(pub RetryRule);

impl Read for Retry {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        let max = match node.kind {
            NodeKind::Map(_) => return Read::read(node, reader).map(Retry),
            NodeKind::Bool(on) => (!on).then_some(0),
            _ => Some(u32::read(node, reader)?),
        };
        Some(Retry(RetryRule { max, ..RetryRule::default() }))
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"type": ["integer", "boolean"]}, RetryRule::schema(key, definitions)]})
    }
}
