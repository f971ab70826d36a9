//! Arguments that code gives by position: `tools.get_ship("1")`.

use naftiko_engine::{Arguments, CallError};
use naftiko_plan::{Input, Operation, ValueType};
use serde_json::Value;

use super::signature::declared_names;

/// All the arguments of a call, by their declared names. Positions are those of the tool's signature.
pub(super) fn arguments(
    tool: &str,
    operation: &Operation,
    mut positional: Vec<Value>,
    keywords: Arguments,
) -> Result<Arguments, CallError> {
    let mut inputs: Vec<&Input> = operation.inputs.iter().collect();
    inputs.sort_by_key(|input| !input.required);

    // An object at the end holds named arguments, unless it follows others and stands where an object is wanted.
    let last = positional.len().saturating_sub(1);
    let is_value = last > 0 && inputs.get(last).is_some_and(|input| input.kind == Some(ValueType::Object));
    let mut named = match positional.pop_if(|last| !is_value && last.is_object()) {
        Some(Value::Object(named)) => named,
        _ => Arguments::new(),
    };
    named.extend(keywords);
    let mut named = declared_names(operation, named);
    // `tools.list_ships(None)` gives no arguments.
    while positional.pop_if(|last| last.is_null()).is_some() {}

    if positional.len() > inputs.len() {
        let names: Vec<_> = inputs.iter().map(|input| format!("`{}`", input.name)).collect();
        let takes = if names.is_empty() { "no arguments".to_owned() } else { names.join(", ") };
        let given = positional.len();
        return Err(CallError::bad_arguments(format!("`{tool}` takes {takes}, and was given {given} by position")));
    }
    for (input, value) in inputs.iter().zip(positional).filter(|(_, value)| !value.is_null()) {
        if named.insert(input.name.to_string(), value).is_some() {
            let message = format!("`{tool}` was given `{}` both by position and by name", input.name);
            return Err(CallError::bad_arguments(message));
        }
    }
    Ok(named)
}
