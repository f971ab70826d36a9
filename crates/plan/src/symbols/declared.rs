//! A symbol for each thing that a file declares.

use std::rc::Rc;

use naftiko_spec::Text;
use naftiko_spec::model::{self, Action, Aggregate, Bind, Document, Place};

use super::{Symbol, SymbolKind};
use crate::link::Declared;
use crate::report::non_empty_text;
use crate::{Parameter, ValueType};

fn written(name: &Text, kind: SymbolKind, description: &Option<Text>) -> Symbol {
    Symbol { description: non_empty_text(description), ..Symbol::new(name, kind, Some(name.span)) }
}

fn detail(kind: Option<ValueType>, is_required: bool, place: Option<Place>) -> String {
    let (kind, required) = (kind.map(|kind| kind.name().to_owned()), is_required.then(|| "required".to_owned()));
    let parts: Vec<String> =
        [kind, required, place.map(|it| format!("in {}", it.name()))].into_iter().flatten().collect();
    parts.join(", ")
}

pub fn binds(bind: &Bind) -> impl Iterator<Item = Symbol> {
    bind.keys.0.iter().flat_map(move |(name, key)| {
        let detail = match &bind.location {
            Some(location) => format!("{key} in {location}"),
            None => format!("{key} in the environment"),
        };
        let short = Symbol { detail, ..written(name, SymbolKind::Bind, &bind.description) };
        let prefixed = bind.namespace.as_ref().map(|namespace| format!("{namespace}.{name}").into());
        prefixed.map(|name| Symbol { name, ..short.clone() }).into_iter().chain([short])
    })
}

pub fn upstream(spec: &model::Upstream) -> Symbol {
    Symbol { span: Some(spec.span), ..written(&spec.namespace, SymbolKind::Upstream, &spec.description) }
}

pub fn operation(declared: Declared<'_>) -> Symbol {
    let (spec, path) = (declared.operation, declared.path());
    Symbol {
        name: declared.name().into(),
        detail: if path.is_empty() { String::new() } else { format!("{} {path}", declared.method().name()) },
        parameters: parameters(declared.parameters(), SymbolKind::Parameter),
        listed: spec.outputs.iter().filter_map(|it| Some(output(it.name.as_ref()?, it))).collect(),
        ..written(&spec.name, SymbolKind::Operation, &spec.description)
    }
}

pub fn function(aggregate: &Aggregate, spec: &Action) -> Option<Symbol> {
    let name = spec.name.as_ref()?;
    Some(Symbol {
        name: format!("{}.{name}", aggregate.namespace).into(),
        parameters: parameters(spec.inputs.iter().flatten(), SymbolKind::Parameter),
        ..written(name, SymbolKind::Function, &spec.description)
    })
}

fn output(name: &Text, spec: &model::Output) -> Rc<Symbol> {
    let listed = spec.properties.iter().flat_map(|pairs| &pairs.0).map(|(name, it)| output(name, it)).collect();
    let detail = detail(spec.kind, false, None);
    Rc::new(Symbol { detail, listed, ..written(name, SymbolKind::Member, &spec.description) })
}

pub fn parameters<'p>(specs: impl IntoIterator<Item = &'p model::Parameter>, kind: SymbolKind) -> Vec<Rc<Symbol>> {
    let symbol = |spec: &model::Parameter| {
        let parts = [("properties", &spec.properties), ("items", &spec.items)];
        let parts = parts.into_iter().filter_map(|(key, node)| Some((key.to_owned(), node.as_ref()?.to_json())));
        let mut schema: serde_json::Map<_, _> = parts.collect();
        match spec.schema.as_ref().map(|node| node.to_json()) {
            Some(serde_json::Value::Object(whole)) => schema.extend(whole),
            Some(serde_json::Value::String(name)) => {
                schema.insert("$ref".to_owned(), format!("{}{name}", naftiko_spec::SHARED_PREFIX).into());
            }
            _ => {}
        }
        Symbol {
            detail: detail(spec.kind, spec.required == Some(true), spec.place),
            schema: Some(schema.into()),
            ..written(&spec.name, kind, &spec.description)
        }
    };
    specs.into_iter().map(symbol).map(Rc::new).collect()
}

/// A parameter as it was compiled, which says more than its declaration does, and may have none.
pub fn compiled(parameter: &Parameter, kind: SymbolKind, declarations: &[Rc<Symbol>]) -> Rc<Symbol> {
    let declaration = declarations.iter().rfind(|it| it.name == parameter.name);
    Rc::new(Symbol {
        detail: detail(parameter.kind, parameter.required, parameter.place),
        description: parameter.description.clone(),
        schema: parameter.keywords.clone(),
        ..Symbol::new(&parameter.name, kind, declaration.and_then(|it| it.span))
    })
}

/// The action's own inputs, after those that its route takes from its adapter and its resource.
pub fn inputs(document: &Document, spec: &Action) -> Vec<Rc<Symbol>> {
    let mut resources = document.all_adapters().flat_map(|it| it.rest_resources.iter().map(move |path| (it, path)));
    let around = resources.find(|(_, resource)| resource.operations.iter().any(|it| std::ptr::eq(it, spec)));
    let inherited = around.into_iter().flat_map(|(adapter, resource)| adapter.inputs.iter().chain(&resource.inputs));
    parameters(inherited.chain(spec.inputs.iter().flatten()), SymbolKind::Input)
}

/// `called` is what it calls, if anything.
pub fn step(spec: &model::Step, called: Option<&Rc<Symbol>>) -> Symbol {
    let kind = spec.kind.unwrap_or(model::StepKind::Call).name();
    let fields = spec.fields.0.iter().map(|(name, field)| written(name, SymbolKind::Member, &field.description));
    let kept = spec.kept_fields.iter().map(|name| written(name, SymbolKind::Member, &None));
    let own = fields.chain(kept).map(Rc::new);
    Symbol {
        detail: spec.target().map_or_else(|| kind.to_owned(), |target| format!("calls {target}")),
        listed: own.chain(called.into_iter().flat_map(|it| it.listed.clone())).collect(),
        schema: called.and_then(|it| it.schema.clone()),
        ..written(&spec.name, SymbolKind::Step, &spec.description)
    }
}

/// Each entry that an `import` brought, under the name that the import gives it.
pub fn imports(document: &Document) -> impl Iterator<Item = (&Text, Symbol)> {
    let upstreams = document.all_upstreams().map(|it| (Some(&it.namespace), it.span, &it.description));
    let aggregates = document.all_aggregates().map(|it| (Some(&it.namespace), it.span, &it.description));
    let adapters = document.all_adapters().map(|it| (it.namespace.as_ref(), it.span, &it.description));
    let binds = document.all_binds().map(|it| (it.namespace.as_ref(), it.span, &it.description));
    upstreams.chain(aggregates).chain(adapters).chain(binds).filter_map(|(name, span, description)| {
        let name = name.filter(|name| name.span.file != span.file)?;
        Some((name, Symbol { span: Some(span), ..written(name, SymbolKind::Import, description) }))
    })
}
