//! An upstream request, ready to be filled from a scope.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use globset::GlobSet;
use naftiko_template::{Escape, JsonPath, JsonTemplate, Secret, Template};

use crate::{Binding, BodyEncoding, ClientAuth, Extract, Method, Placement, Rate, RawFormat, Style};

/// A place where the engine keeps what it builds on first use: limiters, tokens, compiled schemas.
#[derive(Debug, Default)]
pub struct Memo(OnceLock<Box<dyn Any + Send + Sync>>);

impl Memo {
    /// None only if it was filled with another type.
    pub fn get_or_init<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Option<&T> {
        self.0.get_or_init(|| Box::new(make())).downcast_ref()
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.get()?.downcast_ref()
    }
}

#[derive(Debug, Default)]
pub struct Upstream {
    pub namespace: Arc<str>,
    pub file: Arc<str>,
    /// `scheme://host[:port]`, which no argument can change. Empty for `sdk` with no stand-in.
    pub origin: String,
    pub credential: Option<Credential>,
    /// The variables and bind keys that its requests carry.
    pub variables: Variables,
    /// Whether the wiring replaced its credential.
    pub stands_in: bool,
    pub throttle: Throttle,
    /// The hosts that a redirect may lead to, under `--allow-host`.
    pub allowed_hosts: Option<GlobSet>,
    pub memo: Memo,
}

/// Filled while the upstream's operations and their callers are compiled.
#[derive(Debug, Default)]
pub struct Variables(Mutex<BTreeSet<Variable>>);

impl Variables {
    pub fn iter(&self) -> impl Iterator<Item = Variable> + use<> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().into_iter()
    }

    pub(crate) fn add(&self, more: &[Variable]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(more.iter().cloned());
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    /// The environment variable, or the key in `file`.
    pub name: Arc<str>,
    pub file: Option<Arc<str>>,
    pub is_set: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Credential {
    /// An API key, or a whole `Authorization` header for bearer and basic.
    Key {
        name: String,
        placement: Placement,
        value: Secret,
    },
    Digest {
        username: Secret,
        password: Secret,
    },
    ClientCredentials(Box<ClientCredentials>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClientCredentials {
    pub token_url: String,
    pub client_id: Secret,
    pub client_secret: Secret,
    pub scopes: Vec<String>,
    pub audience: Option<String>,
    pub resource: Option<String>,
    /// Without it: basic, then the body if that is refused.
    pub client_auth: Option<ClientAuth>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Throttle {
    pub rate: Option<Rate>,
    pub max_concurrency: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retry {
    /// Repeats after the first attempt.
    pub max: u32,
    pub backoff: Duration,
    /// The file's word on whether a repeat is safe. Without it the method decides.
    pub idempotent: Option<bool>,
}

#[derive(Debug)]
pub struct Request {
    /// `namespace.operation`.
    pub name: Arc<str>,
    pub upstream: Arc<Upstream>,
    pub method: Method,
    /// Of its parameters, which an action need not offer.
    pub defaults: Vec<(Arc<str>, serde_json::Value)>,
    /// Fixed parameters, laid over the scope before anything else is filled.
    pub fixed: Vec<(Arc<str>, Binding)>,
    /// All that follows the origin, base path included.
    pub path: Vec<PathPart>,
    /// A query written in the path or `baseUri`, to be rendered with `Escape::Form` and sent first.
    pub written_query: Option<Template>,
    pub query: Vec<Field>,
    /// Valid names, each at most once. They replace our defaults, `Content-Type` included.
    pub headers: Vec<Field>,
    pub cookies: Vec<Field>,
    pub body: Body,
    pub reply: ReplyFormat,
    pub media_type: Option<Arc<str>>,
    pub max_binary_size: Option<usize>,
    /// In steps: these replace an object reply, and are added to each element of an array.
    pub outputs: Vec<(Arc<str>, Extract)>,
    pub paginate: Option<Paginate>,
    pub timeout: Duration,
    pub retry: Retry,
    /// On top of the upstream's.
    pub throttle: Throttle,
    /// Where the caller sends one, it replaces ours of that name.
    pub forward_headers: Vec<http::HeaderName>,
    pub memo: Memo,
}

#[derive(Clone, Debug)]
pub enum PathPart {
    /// Already encoded.
    Literal(Arc<str>),
    /// Must have a value.
    Value(Field),
}

/// A named value of a request. One that is absent or null is not sent.
#[derive(Clone, Debug)]
pub struct Field {
    pub name: Arc<str>,
    pub value: Binding,
    pub style: Option<Style>,
    pub explode: Option<bool>,
    pub allow_reserved: bool,
    /// In a multipart body: a file, given as text or as `{filename, contentType, content | base64}`.
    pub is_file: bool,
}

#[derive(Clone, Debug)]
pub enum Body {
    None,
    /// One value, sent only if it is given.
    Whole {
        value: Binding,
        encoding: BodyEncoding,
    },
    /// The members of one object. On GET, HEAD and DELETE it is sent only if one is given.
    Fields {
        fields: Vec<Field>,
        encoding: BodyEncoding,
    },
    Tree {
        template: JsonTemplate,
        encoding: BodyEncoding,
    },
    Text {
        template: Template,
        escape: Escape,
        content_type: &'static str,
    },
    Parts(Vec<Part>),
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: Arc<str>,
    pub value: Template,
    pub filename: Option<Template>,
    pub content_type: Option<Arc<str>>,
}

#[derive(Debug)]
pub struct ReplyFormat {
    /// None where the file does not say: JSON if it parses, else by `Content-Type`.
    pub format: Option<RawFormat>,
    /// The CSS selector or heading prefix, or the text of the `.proto` or `.avsc` file.
    pub schema: Option<Arc<str>>,
    pub memo: Memo,
}

#[derive(Clone, Debug)]
pub struct Paginate {
    pub next: NextPage,
    /// Where a page's array is.
    pub items: JsonPath,
    pub max_pages: u32,
    /// Whether the cursor or number is one of the operation's inputs, and so travels as that is declared to.
    pub through_input: bool,
}

#[derive(Clone, Debug)]
pub enum NextPage {
    BodyCursor { parameter: Arc<str>, cursor: JsonPath },
    HeaderCursor { parameter: Arc<str>, header: http::HeaderName },
    Number { parameter: Arc<str>, start: u32 },
    Link,
}
