//! An HTTP request with holes, which the HTTP connector fills from a callee's arguments.

use std::sync::Arc;
use std::time::Duration;

use naftiko_template::{Escape, JsonPath, MASK, Template};

use crate::{BodyEncoding, Expr, InputId, Method, Parameter, SecretName, Style, Throttle};

#[derive(Clone, Debug, PartialEq)]
pub struct HttpTemplate {
    pub method: Method,
    /// All that follows the origin, base path included.
    pub path: Vec<PathPart>,
    /// The query of a `baseUri` that a variable holds. It is encoded already, and is sent first.
    pub bound_query: Option<SecretName>,
    /// A query written in the path or `baseUri`, to be rendered with `Escape::Form`.
    pub written_query: Option<Template<Expr>>,
    pub query: Vec<Field>,
    /// Those are escaped as parts of a URL, and not as a form is.
    pub strict_query: bool,
    /// Valid names, each at most once. They replace our defaults, `Content-Type` included.
    pub headers: Vec<Field>,
    pub cookies: Vec<Field>,
    pub body: Body,
    pub paginate: Option<Paginate>,
    pub timeout: Duration,
    pub retry: Retry,
    /// On top of the upstream's.
    pub throttle: Throttle,
    pub forward_headers: Vec<crate::ForwardHeader>,
    /// On a `forward`, which passes on the caller's own method, path, query and body: the headers that go with them.
    pub trusted_headers: Option<Vec<http::HeaderName>>,
    /// On a `forward`: the upstream's headers that go back, beside those that describe the content.
    pub trusted_reply_headers: Vec<http::HeaderName>,
    /// Each request gets a fresh UUID there, which its repeats keep.
    pub idempotency_header: Option<http::HeaderName>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PathPart {
    /// Already encoded.
    Literal(Arc<str>),
    /// The path of a `baseUri` that a variable holds, already encoded. A webhook's is its credential.
    Bound(SecretName),
    /// Must have a value.
    Value(Field),
}

/// A named value of a request. One that is absent or null is not sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    /// Its name upstream.
    pub name: Arc<str>,
    /// Its name in the file, for errors.
    pub label: Arc<str>,
    pub value: Expr,
    pub style: Option<Style>,
    pub explode: Option<bool>,
    pub allow_reserved: bool,
    /// In a multipart body: a file, given as text or as `{filename, contentType, content | base64}`.
    pub is_file: bool,
    /// In a form or a multipart body: the media type of each of its values.
    pub content_type: Option<Arc<str>>,
    /// In a JSON body: null is sent, as it clears a field.
    pub takes_null: bool,
    /// A value that comes to nothing on the wire, as an empty list in a query does, fails the call.
    pub required: bool,
    /// Whether the file says anything that makes an object a fit value for it.
    pub takes_objects: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    None,
    /// One value, sent only if it is given.
    Whole {
        value: Expr,
        encoding: BodyEncoding,
    },
    /// The members of one object. On GET, HEAD and DELETE it is sent only if one is given.
    Fields {
        fields: Vec<Field>,
        encoding: BodyEncoding,
        /// It is sent only if a member is given, whatever the method.
        is_optional: bool,
        /// A whole JSON body, which a caller may give in their place.
        instead: Option<Box<Field>>,
    },
    /// A template that is filled as a tree.
    Tree {
        value: Expr,
        encoding: BodyEncoding,
    },
    Text {
        template: Template<Expr>,
        escape: Escape,
        content_type: &'static str,
    },
    Parts(Vec<Part>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: Arc<str>,
    pub value: Expr,
    pub filename: Option<Template<Expr>>,
    /// Its value is base64, and the bytes are sent.
    pub is_base64: bool,
    pub content_type: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retry {
    /// Repeats after the first attempt.
    pub max: u32,
    pub backoff: Duration,
    /// The file's word on whether a repeat is safe. Without it the method decides.
    pub idempotent: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Paginate {
    pub next: NextPage,
    /// Where a page's array is.
    pub items: JsonPath,
    pub max_pages: u32,
    /// The parameter that carries the cursor or number, if one is declared. Otherwise it is put in the query.
    pub page_input: Option<InputId>,
    /// A query parameter, and how many items it asks for.
    pub page_size: Option<(Arc<str>, u32)>,
    /// Where a page says how many pages there are, or with offsets how many items.
    pub total: Option<PagePart>,
    /// Present for `pagination`, which gives all the items as a bare array or fails: the most that it takes.
    /// `paginate` gives the first page with the items in it, and marks a list that it cut short.
    pub all_or_nothing: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum NextPage {
    Cursor {
        from: PagePart,
        parameter: Arc<str>,
    },
    /// The cursor goes back in a header.
    HeaderCursor {
        from: PagePart,
        header: http::HeaderName,
    },
    Number {
        parameter: Arc<str>,
        start: u32,
    },
    Offset {
        parameter: Arc<str>,
        start: u32,
    },
    Link(PagePart),
}

#[derive(Clone, Debug, PartialEq)]
pub enum PagePart {
    Body(JsonPath),
    Header(http::HeaderName),
}

impl NextPage {
    /// The parameter that carries the cursor or number.
    pub fn parameter(&self) -> Option<&str> {
        match self {
            NextPage::Cursor { parameter, .. }
            | NextPage::Number { parameter, .. }
            | NextPage::Offset { parameter, .. } => Some(parameter),
            NextPage::HeaderCursor { .. } | NextPage::Link(_) => None,
        }
    }
}

impl HttpTemplate {
    /// Its path as a person would write it, such as `/ships/{imo}`.
    pub fn written_path(&self) -> String {
        let part = |part: &PathPart| match part {
            PathPart::Literal(text) => text.to_string(),
            PathPart::Bound(_) => format!("/{MASK}"),
            PathPart::Value(field) => format!("{{{}}}", field.name),
        };
        self.path.iter().map(part).collect()
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        let in_path = self.path.iter().filter_map(|part| if let PathPart::Value(it) = part { Some(it) } else { None });
        let in_body = if let Body::Fields { fields, .. } = &self.body { fields.as_slice() } else { &[] };
        in_path.chain(&self.query).chain(&self.headers).chain(&self.cookies).chain(in_body)
    }

    pub(super) fn fingerprint(&self) -> String {
        let mut plain = self.clone();
        (plain.timeout, plain.throttle) = Default::default();
        plain.retry = Retry { max: 0, backoff: Duration::ZERO, idempotent: None };
        // These decide what is refused, and not what is sent.
        plain.fields_mut().for_each(|field| (field.required, field.takes_objects) = (false, false));
        format!("{plain:?}")
    }

    /// Finds the parameter that turns the pages, once all are numbered.
    pub(super) fn link_pages(&mut self, parameters: &[Parameter]) {
        if let Some(rule) = &mut self.paginate {
            let is_it = |it: &Parameter| rule.next.parameter() == Some(&it.name) && !it.is_unlisted;
            rule.page_input = parameters.iter().position(is_it).map(InputId);
        }
    }

    pub(crate) fn fields_mut(&mut self) -> impl Iterator<Item = &mut Field> {
        let in_path =
            self.path.iter_mut().filter_map(|part| if let PathPart::Value(it) = part { Some(it) } else { None });
        let in_body = if let Body::Fields { fields, .. } = &mut self.body { fields.as_mut_slice() } else { &mut [] };
        in_path.chain(&mut self.query).chain(&mut self.headers).chain(&mut self.cookies).chain(in_body)
    }

    pub(super) fn exprs_mut(&mut self, visit: &mut dyn FnMut(&mut Expr)) {
        self.fields_mut().for_each(|field| visit(&mut field.value));
        self.written_query.iter_mut().for_each(|query| query.for_each_variable_mut(visit));
        match &mut self.body {
            Body::None => {}
            Body::Fields { instead, .. } => instead.iter_mut().for_each(|field| visit(&mut field.value)),
            Body::Whole { value, .. } | Body::Tree { value, .. } => visit(value),
            Body::Text { template, .. } => template.for_each_variable_mut(visit),
            Body::Parts(parts) => parts.iter_mut().for_each(|part| {
                visit(&mut part.value);
                part.filename.iter_mut().for_each(|name| name.for_each_variable_mut(visit));
            }),
        }
    }
}
