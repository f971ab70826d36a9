//! What the passes tell the table of symbols as they go. Each method is called through [`Context::record`].

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use naftiko_spec::model::{self, Action};
use naftiko_spec::{Span, Text};

use super::{Reader, Symbol, SymbolKind, Symbols, Visible, declared};
use crate::context::Context;
use crate::link::Links;
use crate::report::Report;
use crate::resolve::{Reference, Scope, is_within};
use crate::{Expr, Function, Signature, StepId};

#[derive(Default)]
pub struct Recorder {
    pub(super) symbols: Symbols,
    /// Each operation and function, by name, as it was last called.
    called: HashMap<Arc<str>, Rc<Symbol>>,
    /// Those of the action at hand.
    inputs: Vec<Rc<Symbol>>,
    with_keys: Vec<Rc<Symbol>>,
    steps: HashMap<usize, Symbol>,
}

impl Recorder {
    /// All that the file declares, and the operation that each `call` was linked to.
    pub fn file(&mut self, context: &Context<'_>, links: &Links<'_>) {
        let (document, symbols) = (context.document, &mut self.symbols);
        symbols.shared = context.definitions.schemas.clone();
        symbols.binds = document.all_binds().flat_map(declared::binds).map(Rc::new).collect();
        symbols.upstreams = document.all_upstreams().map(declared::upstream).map(Rc::new).collect();
        let schemas = document.all_definitions().flat_map(|it| &it.schemas.0);
        symbols.schemas =
            schemas.map(|(name, _)| Symbol::new(name, SymbolKind::Schema, Some(name.span)).into()).collect();
        for aggregate in document.all_aggregates() {
            let functions = aggregate.functions.iter().filter_map(|spec| declared::function(aggregate, spec));
            symbols.functions.extend(functions.map(Rc::new));
        }
        for operation in &links.declared {
            let symbol = Rc::new(declared::operation(*operation));
            // A resource's path is a template for each of its operations.
            for span in [operation.operation.span, operation.resource.span] {
                symbols.scopes.entry(span).or_default().names.extend(symbol.parameters.iter().cloned());
            }
            symbols.operations.push(symbol);
        }
        for call in &links.calls {
            if let Ok(operation) = call.operation.get(&mut Report::default()) {
                self.note_use(call.name.span, declared::operation(operation).into());
            }
        }
        declared::imports(document).for_each(|(name, symbol)| self.note_use(name.span, symbol.into()));
    }

    pub fn prompt(&mut self, spec: &model::Prompt) {
        let names = declared::parameters(&spec.arguments, SymbolKind::Input);
        for message in &spec.template {
            self.symbols.uses.insert(message.content.span, names.clone());
        }
        self.symbols.scopes.insert(spec.span, Visible { names, reader: Reader::ShownTemplate, ..Visible::default() });
    }

    pub fn begin_action(&mut self, scope: &Scope<'_>, spec: &Action) {
        self.inputs = declared::inputs(scope.context.document, spec);
        let keys = spec.with.0.iter().map(|(key, _)| Symbol::new(key, SymbolKind::WithKey, Some(key.span)).into());
        self.with_keys = keys.collect();
        self.steps.clear();
        self.scope(scope, spec.span, Reader::ShownTemplate);
    }

    /// Its outputs and mappings see all its steps.
    pub fn end_action(&mut self, scope: &Scope<'_>, spec: &Action) {
        self.symbols.scopes.remove(&spec.span);
        self.scope(scope, spec.span, Reader::ShownTemplate);
    }

    pub fn scope(&mut self, scope: &Scope<'_>, span: Span, reader: Reader) {
        let mut names: Vec<Rc<Symbol>> = Vec::new();
        for name in scope.readable_names() {
            if names.iter().all(|known| known.name != name) {
                names.push(self.meaning(scope, &name, scope.step(&name).as_ref()));
            }
        }
        self.symbols.scopes.entry(span).or_insert(Visible { names, namespace: scope.namespace.into(), reader });
    }

    pub fn step(&mut self, id: StepId, spec: &model::Step) {
        let called = spec.target().and_then(|target| self.called.get(&target.value));
        self.steps.insert(id.0, declared::step(spec, called));
    }

    /// The item of a `forEach`, whose `items` have been resolved.
    pub fn item(&mut self, id: StepId, spec: &model::Step) {
        let symbols = &self.symbols;
        let list = symbols.uses.get(&spec.items.span).and_then(|uses| uses.first());
        let list = list.and_then(|whole| symbols.descend(whole, spec.items.trim().split('.').skip(1)));
        let schema = list.and_then(|list| symbols.keyword(&list, "items").cloned().map(Arc::new));
        let span = spec.item_name.as_ref().map_or(spec.items.span, |name| name.span);
        let detail = format!("each of {}", spec.items);
        self.steps.insert(id.0, Symbol { detail, schema, ..Symbol::new("", SymbolKind::Item, Some(span)) });
    }

    /// `name`, after `call` or `ref`, has this signature.
    pub fn call(&mut self, name: &Text, signature: &Signature, function: Option<&Function>) {
        let linked = self.symbols.uses.remove(&name.span).and_then(|mut uses| uses.pop());
        let Some(found) = linked.or_else(|| self.symbols.functions.iter().find(|it| it.name == name.value).cloned())
        else {
            return;
        };
        let listed = signature.parameters.iter().filter(|parameter| !parameter.is_unlisted);
        let parameters = listed.map(|it| declared::compiled(it, SymbolKind::Parameter, &found.parameters)).collect();
        let stated = function.and_then(|it| it.output_schema.as_ref()).or(signature.output.as_ref());
        let stated = stated.and_then(|schema| schema.as_object()).cloned().map(Arc::new);
        let schema = signature.returns.as_ref().map(|returns| returns.schema.clone()).or(stated);
        let symbol = Rc::new(Symbol { parameters, schema, ..Symbol::clone(&found) });
        self.called.insert(name.value.clone(), symbol.clone());
        self.note_use(name.span, symbol);
    }

    /// The keys of one `with`, each with the name that it fills. `callee` is what is called, if that is one thing.
    pub fn with<'n>(
        &mut self,
        keys: impl Iterator<Item = (&'n Text, Option<Arc<str>>)>,
        needs: impl Iterator<Item = &'n Reference>,
        callee: Option<&str>,
    ) {
        let called = callee.and_then(|name| self.called.get(name)).cloned().unwrap_or_default();
        let mut fillable: Vec<Rc<Symbol>> = Vec::new();
        for need in needs {
            if fillable.iter().all(|known| known.name != *need.name()) {
                fillable.push(declared::compiled(&need.parameter, SymbolKind::Parameter, &called.parameters));
            }
        }
        let fillable: Rc<[_]> = fillable.into();
        for (key, filled) in keys {
            if let Some(parameter) = fillable.iter().find(|it| Some(&it.name) == filled.as_ref()) {
                // A parameter that only a placeholder or a connector declares leads to its operation.
                let span = parameter.span.or(called.span);
                self.note_use(key.span, Symbol { span, ..Symbol::clone(parameter) }.into());
            }
            self.symbols.fillable.insert(key.span, fillable.clone());
        }
    }

    /// `name`, or a name that it leads into, was resolved to `value`.
    pub fn name(&mut self, scope: &Scope<'_>, name: &str, span: Span, value: &Expr) {
        let mut step = None;
        value.walk(&mut |part| step = step.take().or_else(|| matches!(part, Expr::Step(_)).then(|| part.clone())));
        let named = scope.steps.iter().rfind(|(known, it)| Some(it) == step.as_ref() && is_within(name, known));
        let symbol = match (named, &scope.callee) {
            (Some((whole, step)), _) => self.meaning(scope, whole, Some(step)),
            (None, Some(callee)) => {
                let operation = self.symbols.operations.iter().find(|it| *it.name == **callee);
                let parameter = operation.and_then(|it| it.parameters.iter().rfind(|it| is_within(name, &it.name)));
                parameter.cloned().unwrap_or_else(|| Symbol::new(name, SymbolKind::Parameter, None).into())
            }
            (None, None) => {
                let whole = scope.declared.iter().filter(|known| is_within(name, known)).max_by_key(|it| it.len());
                self.meaning(scope, whole.map_or(name, |whole| whole), None)
            }
        };
        self.note_use(span, symbol);
    }

    /// A name that is a bind is one wherever it stands, and later binds win.
    pub fn bind(&mut self, name: &str, span: Span) {
        if let Some(bind) = self.symbols.binds.iter().rfind(|bind| *bind.name == *name) {
            self.note_use(span, bind.clone());
        }
    }

    /// The symbol of a step, if `step` is one, and otherwise that of a key of `with` or of an input.
    fn meaning(&self, scope: &Scope<'_>, name: &str, step: Option<&Expr>) -> Rc<Symbol> {
        if let Some(Expr::Step(id)) = step {
            let unread = || Symbol::new(name, SymbolKind::Step, None);
            return Symbol { name: name.into(), ..self.steps.get(&id.0).cloned().unwrap_or_else(unread) }.into();
        }
        let (input, key) = (find(&self.inputs, name), find(&self.with_keys, name));
        // The action's `with` comes between its inputs and its steps.
        let is_key_in_scope = scope.declared.iter().filter(|known| ***known == *name).count() > input.iter().len();
        key.filter(|_| is_key_in_scope).or(input).unwrap_or_else(|| {
            let inferred = scope.references.iter().find(|it| **it.name() == *name);
            let unread = || Symbol::new(name, SymbolKind::Input, None).into();
            inferred.map_or_else(unread, |it| declared::compiled(&it.parameter, SymbolKind::Input, &[]))
        })
    }

    fn note_use(&mut self, span: Span, symbol: Rc<Symbol>) {
        self.symbols.uses.entry(span).or_default().push(symbol);
    }
}

fn find(symbols: &[Rc<Symbol>], name: &str) -> Option<Rc<Symbol>> {
    symbols.iter().rfind(|symbol| *symbol.name == *name).cloned()
}
