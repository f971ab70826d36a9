//! Expressions: where a value comes from, with every name resolved.

use std::fmt;
use std::sync::Arc;

use naftiko_template::{JsonPath, JsonTemplate, Template};
use serde_json::Value;

use crate::{Claim, SecretName};

/// A position among the inputs of the operation, function or callee that an expression is part of.
///
/// While a scope is being resolved, its inputs are the names that it leaves to the scope around it: its references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InputId(pub usize);

/// A step, or the item of a `forEach`, in the flow that an expression is part of. The flow's own steps come first, so
/// their ids are their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepId(pub usize);

/// It gives a JSON value, or none.
#[derive(Clone, Default, PartialEq)]
pub enum Expr {
    #[default]
    Absent,
    Const(Arc<Value>),
    Input(InputId),
    Step(StepId),
    Bind(SecretName),
    Claim(Claim),
    /// A part of a value. It is absent if the value is, even where the path would give an empty list.
    Path(Box<Expr>, Box<JsonPath>),
    /// The first, unless it is absent or null. A default is the second.
    Or(Box<Expr>, Box<Expr>),
    /// The first, unless it is absent: a default, where null is a value.
    IfAbsent(Box<Expr>, Arc<Value>),
    /// Text, or the value of one variable with filters.
    Template(Template<Expr>),
    /// The first, but absent if any of the others is absent or null: `user:{{hit.id}}` after a missed lookup.
    Gapless(Box<Expr>, Vec<Expr>),
    /// Absent if it is a list or an object with nothing in it, which would put nothing in a query.
    NonEmpty(Box<Expr>),
    /// An object or array with templates in it.
    Tree(Box<JsonTemplate<Expr>>),
    /// An object of all the names in scope, for a script. Each enclosing scope adds its own as it is resolved.
    Names(Vec<(Arc<str>, Expr)>),
}

impl Expr {
    pub fn constant(value: impl Into<Value>) -> Expr {
        Expr::Const(Arc::new(value.into()))
    }

    pub fn path(self, path: JsonPath) -> Expr {
        match self {
            _ if path.is_root() => self,
            Expr::Absent => Expr::Absent,
            _ => Expr::Path(Box::new(self), Box::new(path)),
        }
    }

    pub fn or(self, other: Expr) -> Expr {
        match (self, other) {
            (only, Expr::Absent) | (Expr::Absent, only) => only,
            (first, second) => Expr::Or(Box::new(first), Box::new(second)),
        }
    }

    pub fn non_empty(self) -> Expr {
        match &self {
            Expr::Absent | Expr::Bind(_) => self,
            Expr::Const(value) if !value.is_array() && !value.is_object() => self,
            _ => Expr::NonEmpty(Box::new(self)),
        }
    }

    /// Makes it absent where text in it, at any depth, lacks a step's value.
    pub fn gapless(self) -> Expr {
        let gaps: Vec<&Expr> = match &self {
            Expr::Template(text) => text.gaps().collect(),
            Expr::Tree(tree) => tree.gaps(),
            _ => Vec::new(),
        };
        let gaps: Vec<Expr> = gaps.into_iter().filter(|gap| gap.reads_a_step()).cloned().collect();
        if gaps.is_empty() { self } else { Expr::Gapless(Box::new(self), gaps) }
    }

    /// A template in its simplest form: `{{x}}` is just `x`, and plain text is a constant.
    pub fn of_template(template: Template<Expr>) -> Expr {
        match (template.sole_variable(), template.as_literal()) {
            (Some(only), _) => only.clone(),
            (None, Some(text)) => Expr::constant(text),
            (None, None) => Expr::Template(template),
        }
    }

    /// Whether its value can hold a secret. Such an expression may reach an upstream request, and nothing else.
    pub fn holds_secret(&self) -> bool {
        self.any(|part| matches!(part, Expr::Bind(_)))
    }

    pub fn reads_a_step(&self) -> bool {
        self.any(|part| matches!(part, Expr::Step(_)))
    }

    pub fn reads_a_claim(&self) -> bool {
        self.any(|part| matches!(part, Expr::Claim(_)))
    }

    pub(crate) fn add_claims_to(&self, claims: &mut Vec<Claim>) {
        self.walk(&mut |part| {
            if let Expr::Claim(claim) = part {
                claims.push(claim.clone());
            }
        });
    }

    fn any(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |part| found |= test(part));
        found
    }

    /// Visits it and everything in it.
    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        visit(self);
        match self {
            Expr::Absent | Expr::Const(_) | Expr::Input(_) | Expr::Step(_) | Expr::Bind(_) | Expr::Claim(_) => {}
            Expr::Path(inner, _) | Expr::NonEmpty(inner) | Expr::IfAbsent(inner, _) => inner.walk(visit),
            Expr::Or(first, second) => [first, second].into_iter().for_each(|part| part.walk(visit)),
            Expr::Template(template) => template.for_each_variable(&mut |part| part.walk(visit)),
            Expr::Gapless(value, gaps) => gaps.iter().chain([&**value]).for_each(|part| part.walk(visit)),
            Expr::Tree(tree) => tree.for_each_variable(&mut |part| part.walk(visit)),
            Expr::Names(names) => names.iter().for_each(|(_, part)| part.walk(visit)),
        }
    }

    /// Puts `values[n]` in place of each `Input(n)`, which moves the expression into the scope of those values.
    pub(crate) fn substitute(&mut self, values: &[Expr]) {
        let moved = |part: &mut Expr| {
            part.substitute(values);
            std::mem::take(part)
        };
        match self {
            Expr::Absent | Expr::Const(_) | Expr::Step(_) | Expr::Bind(_) | Expr::Claim(_) => {}
            Expr::Input(InputId(index)) => *self = values.get(*index).cloned().unwrap_or_default(),
            Expr::Path(whole, path) => *self = moved(whole).path(std::mem::take(path)),
            Expr::NonEmpty(inner) => *self = moved(inner).non_empty(),
            Expr::Or(first, second) => *self = moved(first).or(moved(second)),
            Expr::IfAbsent(first, _) => first.substitute(values),
            Expr::Template(template) => template.for_each_variable_mut(&mut |part| part.substitute(values)),
            Expr::Gapless(value, gaps) => gaps.iter_mut().chain([&mut **value]).for_each(|it| it.substitute(values)),
            Expr::Tree(tree) => tree.for_each_variable_mut(&mut |part| part.substitute(values)),
            Expr::Names(names) => names.iter_mut().for_each(|(_, part)| part.substitute(values)),
        }
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Absent => f.write_str("nothing"),
            Expr::Const(value) => write!(f, "{value}"),
            Expr::Input(InputId(index)) => write!(f, "input[{index}]"),
            Expr::Step(StepId(index)) => write!(f, "step[{index}]"),
            Expr::Bind(name) => write!(f, "{name:?}"),
            Expr::Claim(claim) => write!(f, "claim {}", claim.name),
            Expr::Path(whole, path) => write!(f, "({path:?} of {whole:?})"),
            Expr::Or(first, second) => write!(f, "({first:?} or {second:?})"),
            Expr::IfAbsent(first, default) => write!(f, "({first:?} or, if absent, {default})"),
            Expr::Template(template) => write!(f, "{template:?}"),
            Expr::Gapless(value, _) => write!(f, "gapless {value:?}"),
            Expr::NonEmpty(inner) => write!(f, "non-empty {inner:?}"),
            Expr::Tree(tree) => write!(f, "{tree:?}"),
            Expr::Names(names) => f.debug_map().entries(names.iter().map(|(name, value)| (name, value))).finish(),
        }
    }
}
