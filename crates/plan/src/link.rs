//! The first pass: finds the operation that each `call` names, and the functions that are used.

use std::collections::{HashMap, HashSet};

use naftiko_spec::model::{self, Action, Adapter, AdapterKind, Aggregate, Forward};
use naftiko_spec::{Code, Node, Pairs, Span, Text, suggest};

use crate::context::Context;
use crate::report::{Checked, Deferred, Report, fail_if_broken};
use crate::{Method, Purpose};

#[derive(Default)]
pub struct Links<'a> {
    pub calls: Vec<CallSite<'a>>,
    pub forwards: Vec<&'a Forward>,
    /// Each comes after those that it calls, unless they call it too.
    pub functions: Vec<(&'a Aggregate, &'a Action)>,
    /// Every operation of the file, called or not.
    pub declared: Vec<Declared<'a>>,
}

/// One `call`, of an action or a step.
pub struct CallSite<'a> {
    pub name: &'a Text,
    pub with: &'a Pairs<Node>,
    pub operation: Deferred<Declared<'a>>,
}

/// An operation, with what it is declared in.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub upstream: &'a model::Upstream,
    pub resource: &'a model::Resource,
    pub operation: &'a model::Operation,
}

/// Tells one part of the model from all others. Its span cannot, since a YAML alias or a second import repeats it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

impl NodeId {
    pub fn of<T>(part: &T) -> NodeId {
        NodeId(std::ptr::from_ref(part).addr())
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

    pub fn parameters(&self) -> impl Iterator<Item = &'a model::Parameter> + use<'a> {
        self.upstream.inputs.iter().chain(&self.resource.inputs).chain(&self.operation.inputs)
    }
}

struct Linker<'a, 'c> {
    context: &'c Context<'a>,
    links: Links<'a>,
    by_name: HashMap<String, Vec<Declared<'a>>>,
    seen_functions: HashSet<NodeId>,
    /// How often the adapter at hand has called each operation that shares its name with another.
    turns: HashMap<Span, usize>,
}

pub fn link<'a>(context: &Context<'a>, adapters: &[&'a Adapter], report: &mut Report) -> Links<'a> {
    let mut linker = Linker {
        context,
        links: Links::default(),
        by_name: HashMap::new(),
        seen_functions: HashSet::new(),
        turns: HashMap::new(),
    };
    for upstream in context.document.all_upstreams() {
        for resource in &upstream.resources {
            for operation in &resource.operations {
                let declared = Declared { upstream, resource, operation };
                linker.links.declared.push(declared);
                linker.by_name.entry(declared.name()).or_default().push(declared);
            }
        }
    }
    for adapter in adapters {
        linker.turns.clear();
        if adapter.kind == Some(AdapterKind::Mcp) {
            let resources = adapter.mcp_resources.iter().filter(|resource| resource.location.is_none());
            adapter.tools.iter().chain(resources).for_each(|action| linker.action(action, None, report));
        }
        for resource in adapter.rest_resources.iter().filter(|_| adapter.kind == Some(AdapterKind::Rest)) {
            resource.operations.iter().for_each(|it| linker.action(it, it.method.or(Some(Method::Get)), report));
            linker.links.forwards.extend(&resource.forward);
        }
    }
    if context.options.purpose == Purpose::Validate {
        for aggregate in context.document.all_aggregates() {
            aggregate.functions.iter().for_each(|function| linker.function(aggregate, function, report));
        }
    }
    linker.links
}

impl<'a> Linker<'a, '_> {
    fn action(&mut self, spec: &'a Action, method: Option<Method>, report: &mut Report) {
        if let Some(name) = &spec.call {
            self.call(name, &spec.with, method, spec.description.as_deref(), report);
        }
        for step in model::all_steps(&spec.steps).into_iter().filter(|step| step.fault.is_none()) {
            match step.target() {
                Some(name) if names_a_function(self.context, name) => self.function_named(name, report),
                Some(name) => self.call(name, &step.with, None, None, report),
                None => {}
            }
        }
        spec.reference.iter().for_each(|name| self.function_named(name, report));
    }

    /// A name that leads nowhere is reported when its action is resolved.
    fn function_named(&mut self, name: &Text, report: &mut Report) {
        if let Ok((aggregate, function)) = find_function(self.context, name, &mut Report::default()) {
            self.function(aggregate, function, report);
        }
    }

    fn function(&mut self, aggregate: &'a Aggregate, spec: &'a Action, report: &mut Report) {
        if self.seen_functions.insert(NodeId::of(spec)) {
            match spec.call.as_ref().filter(|name| names_a_function(self.context, name)) {
                Some(name) => self.function_named(name, report),
                None => self.action(spec, None, report),
            }
            self.links.functions.push((aggregate, spec));
        }
    }

    /// The method, the description and `with` tell apart operations that share a name.
    fn call(
        &mut self,
        name: &'a Text,
        with: &'a Pairs<Node>,
        method: Option<Method>,
        description: Option<&str>,
        report: &mut Report,
    ) {
        let operation = report.defer(|report| {
            let mut named = self.by_name.get(&**name).cloned().unwrap_or_default();
            if let [_, second, ..] = named.as_slice() {
                let message = format!("`{name}` is defined {} times", named.len());
                let help =
                    "give each its own name; until then calls are matched by method, description, `with` and order";
                report.warn(Code::AmbiguousOperation, second.operation.name.span, message, help);
                let has = |it: &Declared<'_>, key: &str| {
                    it.parameters().any(|it| *it.name == *key) || it.path().contains(key)
                };
                narrow(&mut named, |it| method == Some(it.method()));
                narrow(&mut named, |it| description.is_some() && it.operation.description.as_deref() == description);
                narrow(&mut named, |it| with.0.iter().all(|(key, _)| has(it, key)));
                named.sort_by_key(|it| self.turns.get(&it.operation.span).copied().unwrap_or(0));
                named.iter().take(1).for_each(|chosen| *self.turns.entry(chosen.operation.span).or_default() += 1);
            }
            named.first().copied().map_or_else(|| self.unknown_call(name, report), Ok)
        });
        self.links.calls.push(CallSite { name, with, operation });
    }

    fn unknown_call<T>(&self, call: &Text, report: &mut Report) -> Checked<T> {
        let (namespace, name) = call.split_once('.').unwrap_or(("", call));
        let (upstreams, declared) = (self.context.document.all_upstreams(), &self.links.declared);
        let upstream = upstreams.clone().find(|upstream| *upstream.namespace == *namespace);
        // What could not be read has been reported already, and may well hold the operation.
        let unread = declared.iter().find(|it| it.operation.name.is_empty()).and_then(|it| it.operation.fault);
        let nameless = upstreams.clone().find(|upstream| upstream.namespace.is_empty());
        fail_if_broken(
            self.context.failed_import(namespace).or(upstream.or(nameless).and_then(|it| it.fault)).or(unread),
        )?;
        let mut known = declared.iter().filter(|it| upstream.is_none() || *it.upstream.namespace == *namespace);
        let (message, help) = match upstream {
            Some(_) => {
                (format!("`{namespace}` has no operation `{name}`"), suggest(name, known.map(|it| &*it.operation.name)))
            }
            None if names_a_function(self.context, call) => (
                format!("`{call}` is a function, which only a step or a function can `call`"),
                format!("write `ref: {call}`"),
            ),
            None if namespace.is_empty() => {
                let help = match known.find(|it| *it.operation.name == *name) {
                    Some(same) => format!("did you mean `{}`?", same.name()),
                    None => "write `call: namespace.operation`".to_owned(),
                };
                (format!("the call `{call}` names no upstream"), help)
            }
            None => (
                format!("the call `{call}` has no target: there is no upstream `{namespace}`"),
                suggest(namespace, upstreams.map(|upstream| &*upstream.namespace)),
            ),
        };
        report.fail(Code::UnknownOperation, call.span, message, help)
    }
}

/// Keeps those that fit, unless none does.
fn narrow(candidates: &mut Vec<Declared<'_>>, fits: impl Fn(&Declared<'_>) -> bool) {
    if candidates.iter().any(&fits) {
        candidates.retain(fits);
    }
}

/// Whether a `call` means a function. An upstream wins over an aggregate of the same namespace.
pub fn names_a_function(context: &Context<'_>, call: &str) -> bool {
    let (namespace, document) = (call.split_once('.').unwrap_or_default().0, context.document);
    document.all_aggregates().any(|aggregate| *aggregate.namespace == *namespace)
        && document.all_upstreams().all(|upstream| *upstream.namespace != *namespace)
}

pub fn find_function<'a>(
    context: &Context<'a>,
    reference: &Text,
    report: &mut Report,
) -> Checked<(&'a Aggregate, &'a Action)> {
    let (namespace, name) = reference.split_once('.').unwrap_or(("", reference));
    let aggregates = context.document.all_aggregates();
    let Some(aggregate) = aggregates.clone().find(|aggregate| *aggregate.namespace == *namespace) else {
        fail_if_broken(context.failed_import(namespace))?;
        let help = suggest(namespace, aggregates.map(|aggregate| &*aggregate.namespace));
        return report.fail(Code::UnknownOperation, reference.span, format!("`{reference}` names no aggregate"), help);
    };
    fail_if_broken(aggregate.fault)?;
    let mut named = aggregate.functions.iter().filter(|function| function.name.as_deref() == Some(name));
    match (named.next(), named.next()) {
        (Some(function), None) => Ok((aggregate, function)),
        (_, Some(second)) => {
            report.fail(Code::DuplicateName, second.span, format!("two functions are named `{name}`"), "rename one")
        }
        (None, _) => {
            let help = suggest(name, aggregate.functions.iter().filter_map(|function| function.name.as_deref()));
            report.fail(Code::UnknownOperation, reference.span, format!("`{namespace}` has no function `{name}`"), help)
        }
    }
}
