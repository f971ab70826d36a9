//! Arguments that the operation does not have. Dropping a filter in silence would return, or delete, far more than the
//! caller meant, so those that were clearly meant for it are refused.

use naftiko_plan::Operation;
use naftiko_plan::schema::{Declared, Types, words};
use serde_json::Value;

use super::refusal::shown;
use crate::{Arguments, CallError};

const MAX_NAMED: usize = 5;

pub(super) fn refuse_misplaced(
    operation: &Operation,
    schema: &Value,
    undeclared: &Arguments,
    declared: &Arguments,
) -> Result<(), CallError> {
    let root = Declared::root(schema);
    let inputs = || operation.inputs.iter().map(|input| &*input.name);
    let absent = || inputs().filter(|name| !declared.contains_key(*name));
    for (name, value) in undeclared.iter().filter(|(_, value)| !value.is_null()) {
        let holder = || {
            let lacks_it = |input: &&str| declared.get(*input).is_none_or(|given| given.get(name).is_none());
            inputs().filter(lacks_it).find(|input| root.member(input).and_then(|it| it.member(name)).is_some())
        };
        let wrapped = || absent().find(|input| value.get(input).is_some());
        // A body whose members the file does not name could hold any, and would otherwise go empty.
        let is_open = |body: Declared<'_>| body.types() == Types::OBJECT && body.member_names().is_empty();
        let open_body = || absent().find(|input| *input == "body" && root.member(input).is_some_and(is_open));
        let name = shown(name.clone());
        let cure = if let Some(meant) = naftiko_spec::closest(&name, absent()) {
            format!("did you mean `{meant}`?")
        } else if let Some(holder) = holder() {
            format!("it is a member of `{holder}`, so write {{\"{holder}\": {{\"{name}\": …}}}}")
        } else if let Some(inner) = wrapped() {
            format!("give its members, such as `{inner}`, as arguments of their own")
        } else if let Some(body) = open_body() {
            format!("if it belongs in the request's body, write {{\"{body}\": {{\"{name}\": …}}}}")
        } else {
            continue;
        };
        return Err(CallError::bad_arguments(format!("there is no argument `{name}`; {cure}")));
    }
    Ok(())
}

/// A notice for a model that gave arguments which have no effect.
pub(crate) fn ignored(operation: &Operation, given: &Arguments) -> Option<String> {
    let is_declared = |name: &str| operation.inputs.iter().any(|input| *input.name == *name || *input.key == *name);
    let names = given.iter().filter(|(name, value)| !value.is_null() && !is_declared(name));
    let names: Vec<String> = names.take(MAX_NAMED).map(|(name, _)| words::shorten(name.clone(), 30)).collect();
    let names = words::quoted(&names.iter().map(String::as_str).collect::<Vec<_>>(), ", ");
    (!names.is_empty()).then(|| format!("{names} had no effect, since the tool has no such argument"))
}
