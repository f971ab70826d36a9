//! Upstreams, and the operations of theirs that can be called.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::{
    Connection, Credential, Expr, HttpTemplate, Id, Members, Parameter, Rate, RawFormat, SecretName, Signature,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Upstream {
    pub namespace: Arc<str>,
    pub file: Arc<str>,
    /// Its `type`, which picks the connector that runs its operations.
    pub protocol: &'static str,
    /// `scheme://host[:port]`, which no argument can change. Empty where the connector picks the host.
    pub origin: String,
    pub credential: Option<Credential>,
    pub connection: Connection,
    /// The variables and bind keys that its requests carry.
    pub variables: BTreeSet<Variable>,
    /// Whether the wiring replaced its credential.
    pub stands_in: bool,
    /// What only the wiring knows, such as the libraries in a sandbox. Each is the name of an offered operation, and
    /// words to add to the description of whatever calls it.
    pub notes: Vec<(Arc<str>, Arc<str>)>,
    pub throttle: Throttle,
    /// Whether its connector sends everything through the engine's transport. Tests and dry runs replace the transport,
    /// and any connector of which this is not so.
    pub uses_transport: bool,
    /// What its protocol compiled, for its connector.
    pub settings: Value,
    /// Those beside `credential`, under names that its protocol gave.
    pub secrets: BTreeMap<String, SecretName>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable {
    /// The environment variable, or the key in `file`.
    pub name: Arc<str>,
    pub file: Option<Arc<str>>,
    pub is_set: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Throttle {
    pub rate: Option<Rate>,
    pub max_concurrency: Option<u32>,
}

/// An upstream's operation. Its expressions read its own parameters, as [`Expr::Input`].
#[derive(Clone, Debug, PartialEq)]
pub struct Callee {
    /// `namespace.operation`.
    pub name: Arc<str>,
    pub upstream: Id<Upstream>,
    pub signature: Signature,
    pub request: Request,
    pub reply: ReplyFormat,
    /// In steps: these replace an object reply, and are added to each element of an array.
    pub outputs: Members,
    pub description: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
}

/// What a connector is to send. The engine hands it over unread.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    Http(Box<HttpTemplate>),
    Named(NamedRequest),
}

/// An operation that the connector itself offers or discovers, and knows by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedRequest {
    /// Both as the connector spells them.
    pub resource: Arc<str>,
    pub operation: Arc<str>,
    pub arguments: Vec<(Arc<str>, Expr)>,
    /// For `sdk`, only where the file sets one. The connector keeps it.
    pub timeout: Option<Duration>,
    /// What its protocol compiled, for its connector.
    pub definition: Value,
    /// What is sent beside the arguments, such as a statement, for people to read.
    pub text: Option<Arc<str>>,
    /// What stands for HTTP's method, such as a statement's `DELETE`.
    pub verb: Option<&'static str>,
    /// Where the protocol is carried by HTTP: a POST to the upstream's `endpoint`, with its headers and no body.
    pub endpoint: Option<Box<HttpTemplate>>,
}

/// How a reply that comes as bytes is read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReplyFormat {
    /// None where the file does not say: JSON if it parses, else by `Content-Type`.
    pub format: Option<RawFormat>,
    /// The CSS selector or heading prefix, or the text of the `.proto` or `.avsc` file.
    pub schema: Option<Arc<str>>,
    /// Of a binary reply.
    pub media_type: Option<Arc<str>>,
    pub max_binary_size: Option<usize>,
}

impl Upstream {
    /// Whether it stands behind tools that no file declares, such as `call-tool`, and so is no server.
    pub fn is_built_in(&self) -> bool {
        self.file.is_empty()
    }
}

impl Request {
    pub fn as_http(&self) -> Option<&HttpTemplate> {
        if let Request::Http(template) = self { Some(template) } else { None }
    }

    /// Its own HTTP request, or the one that carries it.
    pub fn over_http(&self) -> Option<&HttpTemplate> {
        self.as_http().or_else(|| self.as_named()?.endpoint.as_deref())
    }

    pub fn as_named(&self) -> Option<&NamedRequest> {
        if let Request::Named(named) = self { Some(named) } else { None }
    }

    /// All that decides what is sent, without limits and timeouts, as text to compare.
    pub fn fingerprint(&self) -> String {
        match self {
            Request::Http(template) => template.fingerprint(),
            Request::Named(named) => {
                let endpoint = named.endpoint.as_ref().map(|it| it.fingerprint());
                format!("{:?}", (&named.resource, &named.operation, &named.arguments, &named.definition, endpoint))
            }
        }
    }

    /// Puts `values` in place of its references, now that its `parameters` are numbered.
    pub(crate) fn close(&mut self, values: &[Expr], parameters: &[Parameter]) {
        self.exprs_mut(&mut |expr| expr.substitute(values));
        if let Request::Http(template) = self {
            template.link_pages(parameters);
        }
    }

    pub(crate) fn exprs_mut(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        match self {
            Request::Http(template) => template.exprs_mut(visit),
            Request::Named(named) => {
                named.arguments.iter_mut().for_each(|(_, value)| visit(value));
                named.endpoint.iter_mut().for_each(|endpoint| endpoint.exprs_mut(visit));
            }
        }
    }
}
