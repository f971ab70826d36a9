//! Reads values out of a call's scope.

use std::borrow::Cow;
use std::sync::Arc;

use naftiko_plan::Binding;
use naftiko_template::{Scope, look_up};
use serde_json::Value;

use crate::CallError;

pub(crate) fn evaluate<'a>(binding: &'a Binding, scope: &'a Scope) -> Result<Option<Cow<'a, Value>>, CallError> {
    Ok(match binding {
        Binding::Copy(name) => look_up(scope, name).map(Cow::Borrowed),
        Binding::Constant(value) => Some(Cow::Borrowed(value)),
        Binding::Template(template) => template.value(scope).map_err(CallError::BadArguments)?.map(Cow::Owned),
        Binding::Tree(tree) => tree.render(scope).map_err(CallError::BadArguments)?.map(Cow::Owned),
        Binding::Step(path) => path.select_in(scope).map(Cow::Owned),
    })
}

/// As [`evaluate`], with null counted as absent.
pub(crate) fn given<'a>(binding: &'a Binding, scope: &'a Scope) -> Result<Option<Cow<'a, Value>>, CallError> {
    Ok(evaluate(binding, scope)?.filter(|value| !value.is_null()))
}

/// The bindings that yield a value.
pub(crate) fn evaluate_all(bindings: &[(Arc<str>, Binding)], scope: &Scope) -> Result<Scope, CallError> {
    let mut values = Scope::new();
    for (name, binding) in bindings {
        values.extend(evaluate(binding, scope)?.map(|value| (name.to_string(), value.into_owned())));
    }
    Ok(values)
}

/// Every binding sees the scope as it was, so their order does not matter.
pub(crate) fn lay_over(bindings: &[(Arc<str>, Binding)], scope: &mut Scope) -> Result<(), CallError> {
    let mut changes = Vec::new();
    for (name, binding) in bindings {
        if !matches!(binding, Binding::Copy(source) if source == name) {
            changes.push((name, evaluate(binding, scope)?.map(Cow::into_owned)));
        }
    }
    for (name, value) in changes {
        // An argument of the same name must not pass for a value that was not found.
        match value {
            Some(value) => scope.insert(name.to_string(), value),
            None => scope.swap_remove(&**name),
        };
    }
    Ok(())
}

pub(crate) fn fill_defaults(defaults: &[(Arc<str>, Value)], scope: &mut Scope) {
    for (name, default) in defaults {
        if scope.get(&**name).is_none_or(Value::is_null) {
            scope.insert(name.to_string(), default.clone());
        }
    }
}
