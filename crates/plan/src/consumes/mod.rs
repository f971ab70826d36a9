//! Upstream operations, and how a `call` finds one.

mod body;
mod connector;
mod credential;
mod host;
mod paginate;
mod parameters;
mod path;
mod request;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub use body::takes_a_body;
pub use host::Host;
use naftiko_spec::model::{self, Document, Parameter, UpstreamKind};
use naftiko_spec::{Code, Node, Pairs, Text, suggest};
pub use path::Piece;

use crate::compiler::{Checked, Compiler, sound};
use crate::want::Want;
use crate::{Method, Target};

/// An upstream operation that can be called.
pub struct Callee {
    pub target: Target,
    pub wants: Vec<Want>,
    /// Parameters that are declared, but that a caller may not set.
    pub hidden: Vec<Arc<str>>,
}

/// An operation, with what it is declared in.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub upstream: &'a model::Upstream,
    pub resource: &'a model::Resource,
    pub operation: &'a model::Operation,
}

/// What tells apart operations that share a name.
#[derive(Default)]
pub struct Clues<'c> {
    pub method: Option<Method>,
    pub description: Option<&'c str>,
    pub with: Option<&'c Pairs<Node>>,
}

pub struct Index<'a> {
    operations: Vec<Declared<'a>>,
    by_name: HashMap<String, Vec<Declared<'a>>>,
    /// How often the adapter at hand has called each operation that shares its name.
    pub turns: HashMap<naftiko_spec::Span, usize>,
}

impl<'a> Index<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut index = Index { operations: Vec::new(), by_name: HashMap::new(), turns: HashMap::new() };
        for upstream in document.all_upstreams() {
            for resource in &upstream.resources {
                for operation in &resource.operations {
                    let declared = Declared { upstream, resource, operation };
                    index.operations.push(declared);
                    index.by_name.entry(declared.name()).or_default().push(declared);
                }
            }
        }
        index
    }
}

impl<'a> Declared<'a> {
    pub fn name(&self) -> String {
        format!("{}.{}", self.upstream.namespace, self.operation.name)
    }

    pub fn method(&self) -> Method {
        self.operation.method.unwrap_or(Method::Get)
    }

    pub fn path(&self) -> Text {
        let written = self.operation.path.as_ref().or(self.resource.path.as_ref());
        written.cloned().unwrap_or_else(|| Text::new("", self.operation.span))
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'a Parameter> + use<'a> {
        self.upstream.inputs.iter().chain(&self.resource.inputs).chain(&self.operation.inputs)
    }
}

impl<'a> Compiler<'a> {
    pub fn find_operation(&mut self, call: &Text, clues: &Clues<'_>) -> Checked<Declared<'a>> {
        let mut named = self.index.by_name.get(&**call).cloned().unwrap_or_default();
        if let [_, second, ..] = named.as_slice() {
            let message = format!("`{call}` is defined {} times", named.len());
            let help = "give each its own name; until then calls are matched by method, description, `with` and order";
            self.warn(Code::AmbiguousOperation, second.operation.name.span, message, help);
            let keys = || clues.with.iter().flat_map(|with| &with.0).map(|(key, _)| &**key);
            narrow(&mut named, |it| clues.method == Some(it.method()));
            narrow(&mut named, |it| {
                clues.description.is_some() && it.operation.description.as_deref() == clues.description
            });
            narrow(&mut named, |it| {
                keys().all(|key| it.parameters().any(|parameter| *parameter.name == *key) || it.path().contains(key))
            });
            let turns = &mut self.index.turns;
            named.sort_by_key(|it| turns.get(&it.operation.span).copied().unwrap_or(0));
            if let Some(chosen) = named.first() {
                *turns.entry(chosen.operation.span).or_default() += 1;
            }
        }
        named.first().copied().map_or_else(|| self.report_unknown_call(call), Ok)
    }

    fn report_unknown_call<T>(&mut self, call: &Text) -> Checked<T> {
        let (namespace, name) = call.split_once('.').unwrap_or(("", call));
        let upstreams = self.capability.document.all_upstreams();
        let upstream = upstreams.clone().find(|upstream| *upstream.namespace == *namespace);
        // What could not be read has been reported already, and may well hold the operation.
        let unread =
            self.index.operations.iter().find(|it| it.operation.name.is_empty()).and_then(|it| it.operation.fault);
        let nameless = upstreams.clone().find(|upstream| upstream.namespace.is_empty());
        sound(self.failed_import(namespace).or(upstream.or(nameless).and_then(|upstream| upstream.fault)).or(unread))?;
        let known =
            self.index.operations.iter().filter(|it| upstream.is_none() || *it.upstream.namespace == *namespace);
        let (message, help) = match upstream {
            Some(_) => {
                (format!("`{namespace}` has no operation `{name}`"), suggest(name, known.map(|it| &*it.operation.name)))
            }
            None if namespace.is_empty() => {
                let same = known.filter(|it| *it.operation.name == *name).map(Declared::name).next();
                let help = same.map_or_else(
                    || "write `call: namespace.operation`".to_owned(),
                    |full| format!("did you mean `{full}`?"),
                );
                (format!("the call `{call}` names no upstream"), help)
            }
            None => (
                format!("the call `{call}` has no target: there is no upstream `{namespace}`"),
                suggest(namespace, upstreams.map(|upstream| &*upstream.namespace)),
            ),
        };
        self.fail(Code::UnknownOperation, call.span, message, help)
    }

    pub fn callee(&mut self, declared: Declared<'a>) -> Checked<Rc<Callee>> {
        let key = (declared.operation.span, declared.upstream.namespace.value.clone());
        self.once(|compiler| &mut compiler.callees, key, |compiler| compiler.callee_with(declared, &[]))
    }

    /// Compiles an operation as if it also declared `extra`.
    pub fn callee_with(&mut self, declared: Declared<'_>, extra: &[Parameter]) -> Checked<Callee> {
        let host = self.host(declared.upstream);
        let first_variable = self.variables.len();
        // A mistake in the upstream must not hide those in its operations.
        let usable = host.clone().unwrap_or_default();
        let callee = match declared.upstream.kind {
            Some(UpstreamKind::Sdk) => self.connector_call(declared, &usable),
            _ => self.request(declared, &usable, extra),
        };
        usable.upstream.variables.add(&self.variables.split_off(first_variable));
        sound(declared.resource.fault.or(declared.operation.fault))?;
        // What is broken for good is named before what a flag or a variable would mend.
        callee.and_then(|callee| host.map(|_| callee))
    }

    pub fn check_every_upstream(&mut self) {
        for upstream in self.capability.document.all_upstreams() {
            self.host(upstream).ok();
        }
        for declared in self.index.operations.clone() {
            if !self.callees.contains_key(&(declared.operation.span, declared.upstream.namespace.value.clone())) {
                self.callee(declared).ok();
            }
        }
    }
}

/// Keeps those that fit, unless none does.
fn narrow(candidates: &mut Vec<Declared<'_>>, fits: impl Fn(&Declared<'_>) -> bool) {
    if candidates.iter().any(&fits) {
        candidates.retain(fits);
    }
}
