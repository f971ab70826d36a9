//! What each form of `with` gives, and what a parameter makes of it: the sections "`with`" and "Missing values".

use serde_json::{Map, Value, json};

use super::encode::{self, text};
use super::scope::*;
use crate::flow::*;
use crate::observe::SECRET;
use crate::upstream::{FIXED_TEXT, Received};

/// The values of one run of an action. A name with no value is absent.
pub struct Values {
    pub inputs: Map<String, Value>,
    pub steps: Map<String, Value>,
    /// In a function, what its caller holds.
    pub caller: Map<String, Value>,
}

impl Values {
    pub fn read(&self, scope: Scope, reference: &Reference) -> Option<Value> {
        let Path { name, member } = &reference.path;
        let whole = match scope.resolve(reference).unwrap() {
            Source::Bind => return Some(SECRET.into()),
            Source::Step => self.steps.get(name).cloned(),
            Source::With(expr) => self.evaluate(scope.in_action_with(), expr),
            Source::Input => self.inputs.get(name).cloned(),
        };
        match member {
            Some(member) => whole?.get(member).cloned(),
            None => whole,
        }
    }

    pub fn evaluate(&self, scope: Scope, expr: &Expr) -> Option<Value> {
        let value = reference(expr).and_then(|reference| self.read(scope, &reference));
        match expr {
            Expr::Name(_) | Expr::Prefixed { .. } | Expr::JsonPath { .. } => value,
            Expr::Text { .. } => Some(format!("to-{}", text(&value.unwrap_or_default())).into()),
            Expr::List(_) => Some(value.into_iter().chain([json!("last")]).collect()),
            Expr::Object(_) => Some(value.map_or(json!({}), |value| json!({"id": value}))),
            Expr::Escaped => Some("$.id".into()),
            Expr::Constant(value) => Some(value.clone()),
        }
    }

    /// The value that reaches a parameter or a function's input.
    pub fn fill(&self, scope: Scope, filling: &Filling) -> Option<Value> {
        match filling {
            Filling::Written(expr) => self.evaluate(scope, expr),
            Filling::ByName(reference) => self.read(scope, reference),
        }
    }

    /// The value that is sent for a parameter, if any.
    pub fn parameter(&self, scope: Scope, parameter: &Parameter, with: &With) -> Option<Value> {
        if let Some(fixed) = parameter.fixed {
            return Some(if fixed == Fixed::Secret { SECRET } else { FIXED_TEXT }.into());
        }
        let filling = Filling::of(&parameter.name, with);
        let has_gap = match &filling {
            Filling::Written(Expr::Text { has_default: false, .. }) => {
                let name = filling.reference().unwrap();
                reads_step(scope, &filling) && self.read(scope, &name).unwrap_or_default().is_null()
            }
            _ => false,
        };
        let from_step = reads_step(scope, &filling);
        let is_empty = |value: &Value| encode::query("", value).is_empty();
        let sends_nothing = |value: &Value| matches!(parameter.place, Place::Query | Place::Header) && is_empty(value);
        let is_hollow =
            |value: &Value| matches!(filling, Filling::Written(Expr::Object(_))) && from_step && is_empty(value);
        let counts = |value: &Value| match parameter.is_required() {
            true => !has_gap && !sends_nothing(value) && !is_hollow(value),
            false => !(from_step && parameter.default.is_some() && sends_nothing(value)),
        };
        self.fill(scope, &filling).filter(|value| !value.is_null() && counts(value)).or(parameter.default.clone())
    }

    /// The request of a call, or the names of the parameters that keep it from being sent.
    pub fn request(&self, scope: Scope, operation: &Operation, with: &With) -> Result<Received, Vec<String>> {
        let method = format!("{:?}", operation.method).to_uppercase();
        let mut request = Received { operation: operation.number, method, ..Received::default() };
        let mut refused = Vec::new();
        for parameter in &operation.parameters {
            match self.parameter(scope, parameter, with) {
                Some(value) if parameter.place == Place::Path && !fits_path(parameter, &value) => {
                    refused.push(parameter.name.clone());
                }
                Some(value) => encode::add(&mut request, parameter.place, &parameter.name, value),
                None if parameter.is_required() => refused.push(parameter.name.clone()),
                None => {}
            }
        }
        for (key, expr) in extra_parameters(operation, with) {
            let place = if operation.method == Method::Post { Place::Body } else { Place::Query };
            let value = self.evaluate(scope, expr).filter(|value| !value.is_null());
            value.into_iter().for_each(|value| encode::add(&mut request, place, key, value));
        }
        if refused.is_empty() { Ok(request) } else { Err(refused) }
    }
}

pub fn reads_step(scope: Scope, filling: &Filling) -> bool {
    filling.reference().is_some_and(|reference| matches!(scope.resolve(&reference), Ok(Source::Step)))
}

fn fits_path(parameter: &Parameter, value: &Value) -> bool {
    !encode::joined(value).is_empty() && (!value.is_object() || parameter.kind == Kind::Object)
}
