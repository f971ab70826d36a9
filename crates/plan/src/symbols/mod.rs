//! What the resolver knew and decided, by position, for the language server. An ordinary compilation records none of it.

mod declared;
mod recorder;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use naftiko_spec::Span;
use naftiko_spec::model::Capability;
pub(crate) use recorder::Recorder;
use serde_json::{Map, Value};

use crate::context::Context;
use crate::{Options, SharedSchemas, file};

#[derive(Default)]
pub struct Symbols {
    /// Each under both of its names, such as `env.TOKEN` and `TOKEN`.
    pub binds: Vec<Rc<Symbol>>,
    pub upstreams: Vec<Rc<Symbol>>,
    pub operations: Vec<Rc<Symbol>>,
    pub functions: Vec<Rc<Symbol>>,
    pub schemas: Vec<Rc<Symbol>>,
    /// What can be named in a value, or else anywhere in a step, an action, an operation or a prompt.
    pub scopes: HashMap<Span, Visible>,
    /// For each key of a `with`, all the parameters that this `with` can fill.
    pub fillable: HashMap<Span, Rc<[Rc<Symbol>]>>,
    /// What the names in a key or a value were resolved to.
    pub uses: HashMap<Span, Vec<Rc<Symbol>>>,
    shared: Arc<SharedSchemas>,
}

#[derive(Clone, Default)]
pub struct Visible {
    pub names: Vec<Rc<Symbol>>,
    /// The prefix that means a caller's input here, beside `tools.` and `rest.`.
    pub namespace: Arc<str>,
    pub reader: Reader,
}

/// What reads the names of a scope.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Reader {
    #[default]
    Template,
    /// A template whose value reaches the caller, and so may name no bind.
    ShownTemplate,
    Condition,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    Bind,
    Upstream,
    Operation,
    Function,
    Schema,
    /// An entry that stands in another file.
    Import,
    Parameter,
    Input,
    /// A key of the action's own `with`.
    WithKey,
    Step,
    Item,
    #[default]
    Member,
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub name: Arc<str>,
    pub kind: SymbolKind,
    /// Where it is defined. An input that is only inferred has no such place.
    pub span: Option<Span>,
    /// A few words, such as `GET /ships/{imo}` or `string, required`.
    pub detail: String,
    pub description: Option<Arc<str>>,
    pub parameters: Vec<Rc<Symbol>>,
    /// The members of its value, where the file lists them.
    listed: Vec<Rc<Symbol>>,
    /// The schema of its value, for members that are not listed.
    schema: Option<Arc<Map<String, Value>>>,
}

/// Compiles one file for its symbols alone.
pub fn symbols(capability: &Capability, options: &Options<'_>) -> Symbols {
    let context = Context { recorder: Some(RefCell::default()), ..Context::new(0, capability, options) };
    file::compile(&context);
    context.recorder.unwrap_or_default().into_inner().symbols
}

impl Symbols {
    /// What can follow `symbol` and a dot, as far as the file says.
    pub fn members(&self, symbol: &Symbol) -> Vec<Rc<Symbol>> {
        if !symbol.listed.is_empty() {
            return symbol.listed.clone();
        }
        let properties = self.keyword(symbol, "properties").into_iter().flatten();
        let member = |(name, schema): (&String, &Value)| Symbol {
            name: name.as_str().into(),
            detail: schema["type"].as_str().unwrap_or_default().to_owned(),
            description: schema["description"].as_str().map(Arc::from),
            schema: schema.as_object().cloned().map(Arc::new),
            ..Symbol::default()
        };
        properties.map(member).map(Rc::new).collect()
    }

    /// Goes down from `symbol` by these keys.
    pub fn descend<'k>(&self, symbol: &Rc<Symbol>, keys: impl IntoIterator<Item = &'k str>) -> Option<Rc<Symbol>> {
        keys.into_iter().try_fold(symbol.clone(), |at, key| self.members(&at).into_iter().find(|it| *it.name == *key))
    }

    fn keyword<'s>(&'s self, symbol: &'s Symbol, keyword: &str) -> Option<&'s Map<String, Value>> {
        let schema = symbol.schema.as_ref()?;
        self.shared.target(schema).unwrap_or(schema).get(keyword)?.as_object()
    }
}

impl Symbol {
    pub fn new(name: &str, kind: SymbolKind, span: Option<Span>) -> Symbol {
        Symbol { name: name.into(), kind, span, ..Symbol::default() }
    }
}
