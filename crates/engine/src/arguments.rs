//! Checks a caller's arguments against an operation's input schema, before anything is sent.

use std::borrow::Cow;
use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use naftiko_plan::{Input, InputSource, Operation};
use serde_json::Value;

use crate::frame::Inputs;
use crate::{Arguments, CallError, Entrance};

const MAX_FAULTS: usize = 10;
const MAX_SHOWN_CHARS: usize = 80;

/// An operation's input schema, compiled when it is first called.
pub(crate) type CachedValidator = OnceLock<Box<Result<Validator, String>>>;

/// Gives the value of each input, in order.
pub(crate) fn check(
    operation: &Operation,
    validator: &CachedValidator,
    mut given: Arguments,
    entrance: Entrance,
    max_depth: usize,
) -> Result<Inputs<'static>, CallError> {
    if operation.inputs.is_empty() {
        return Ok(Vec::new());
    }
    let mut declared = Arguments::new();
    for input in &operation.inputs {
        let found = given.swap_remove_entry(&*input.name).or_else(|| given.swap_remove_entry(&*input.key));
        // Models write null for an optional argument that they mean to leave out.
        // For a required one its schema decides, if it has any.
        let may_be_null = input.required && (input.kind.is_some() || input.keywords.is_some());
        if let Some((key, value)) = found.filter(|(_, value)| may_be_null || !value.is_null()) {
            declared.insert(if *key == *input.name { key } else { input.name.to_string() }, value);
        }
    }
    refuse_near_misses(operation, &given, &declared)?;
    for input in &operation.inputs {
        if let Some(default) = input.default_value().filter(|default| !default.is_null()) {
            declared.entry(&*input.name).or_insert_with(|| default.clone());
        }
    }

    let mut instance = Value::Object(declared);
    let validator = compiled(operation, validator)?;
    if !validator.is_valid(&instance) {
        reread_texts(operation, validator, &mut instance, entrance);
        let faults: Vec<String> =
            faults(operation, validator, &instance).take(MAX_FAULTS).map(|fault| describe(operation, &fault)).collect();
        if !faults.is_empty() {
            return Err(CallError::bad_arguments(faults.join("; ")));
        }
    }
    let Value::Object(mut values) = instance else { return Ok(Vec::new()) };
    if let Some((name, _)) = values.iter().find(|(_, value)| is_deeper_than(value, max_depth)) {
        let message = format!("`{name}` nests deeper than {max_depth} levels, the limit of `--max-json-depth`");
        return Err(CallError::bad_arguments(message));
    }
    Ok(operation
        .inputs
        .iter()
        .map(|input| values.get_mut(&*input.name).map(|value| Cow::Owned(value.take())))
        .collect())
}

fn compiled<'v>(operation: &Operation, cached: &'v CachedValidator) -> Result<&'v Validator, CallError> {
    let compile = || jsonschema::validator_for(&operation.input_schema().into()).map_err(|error| error.to_string());
    cached.get_or_init(|| Box::new(compile())).as_ref().as_ref().map_err(|cause| {
        CallError::internal(format!("the input schema of `{}` is not valid JSON Schema: {cause}", operation.name))
    })
}

/// Dropping a misspelt filter in silence would return, or delete, far more than the caller meant.
fn refuse_near_misses(operation: &Operation, undeclared: &Arguments, declared: &Arguments) -> Result<(), CallError> {
    for (name, _) in undeclared.iter().filter(|(_, value)| !value.is_null()) {
        let absent = operation.inputs.iter().map(|input| &*input.name).filter(|name| !declared.contains_key(*name));
        if let Some(meant) = naftiko_spec::closest(name, absent) {
            let message = format!("there is no argument `{}`; did you mean `{meant}`?", shorten(name.clone()));
            return Err(CallError::bad_arguments(message));
        }
    }
    Ok(())
}

/// What the schema refuses, less its own defaults: real files often give `"10"` as the default of an integer.
fn faults<'a>(
    operation: &'a Operation,
    validator: &'a Validator,
    instance: &'a Value,
) -> impl Iterator<Item = ValidationError<'a>> {
    validator.iter_errors(instance).filter(move |fault| {
        let is_default = |input: &Input| input.default_value().is_some_and(|it| Some(it) == instance.get(&*input.name));
        !input_at(operation, fault).is_some_and(is_default)
    })
}

/// Where the schema refuses a text, tries what the text spells.
fn reread_texts(operation: &Operation, validator: &Validator, instance: &mut Value, entrance: Entrance) {
    let mut refused: Vec<&Input> = Vec::new();
    for fault in validator.iter_errors(instance).filter(|fault| fault.instance().is_string() && is_about_type(fault)) {
        let unseen = |input: &&Input| !refused.iter().any(|seen| seen.name == input.name);
        refused.extend(input_at(operation, &fault).filter(unseen));
    }
    for input in refused {
        let Some(original) = instance.get(&*input.name).cloned() else { continue };
        let readings = readings(&original, comes_as_text(input, entrance));
        // With no reading that fits, a container is still kept, so that the refusal names what is wrong inside it.
        let fallback = readings.first().filter(|reading| reading.is_object()).cloned().unwrap_or(original);
        let fits = readings.into_iter().any(|reading| {
            instance[&*input.name] = reading;
            let is_about_input = |fault| input_at(operation, &fault).is_some_and(|at| at.name == input.name);
            !validator.iter_errors(instance).filter(is_about_type).any(is_about_input)
        });
        if !fits {
            instance[&*input.name] = fallback;
        }
    }
}

fn is_about_type(fault: &ValidationError<'_>) -> bool {
    use ValidationErrorKind::{AnyOf, Constant, Enum, OneOfNotValid, Type};
    matches!(fault.kind(), Type { .. } | AnyOf { .. } | OneOfNotValid { .. } | Enum { .. } | Constant { .. })
}

/// A URL, a header and a command line have only text, whatever is meant.
fn comes_as_text(input: &Input, entrance: Entrance) -> bool {
    let is_textual = |source: &InputSource| {
        !matches!(source, InputSource::BodyField(_) | InputSource::BodyPath(_) | InputSource::WholeBody)
    };
    matches!(entrance, Entrance::Command | Entrance::Test) || input.sources.iter().any(is_textual)
}

fn readings(value: &Value, comes_as_text: bool) -> Vec<Value> {
    let spelt = |value: &Value| serde_json::from_str::<Value>(value.as_str()?).ok();
    let scalar = |value: &Value| spelt(value).filter(|it| it.is_number() || it.is_boolean()).unwrap_or(value.clone());
    match (spelt(value), value) {
        (Some(container @ (Value::Object(_) | Value::Array(_))), _) => vec![container],
        _ if !comes_as_text => Vec::new(),
        (_, Value::Array(items)) => vec![items.iter().map(scalar).collect()],
        _ => vec![scalar(value), Value::Array(vec![value.clone()]), Value::Array(vec![scalar(value)])],
    }
}

fn location(fault: &ValidationError<'_>) -> Vec<String> {
    let pointer = fault.instance_path().as_str();
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

fn input_at<'o>(operation: &'o Operation, fault: &ValidationError<'_>) -> Option<&'o Input> {
    let name = location(fault).into_iter().next()?;
    operation.inputs.iter().find(|input| *input.name == *name)
}

fn describe(operation: &Operation, fault: &ValidationError<'_>) -> String {
    let mut keys = location(fault);
    if let ValidationErrorKind::Required { property } = fault.kind() {
        keys.push(property.as_str().unwrap_or_default().to_owned());
        let name = shorten(keys.join("."));
        let kind = operation.inputs.iter().find(|input| *input.name == *name).and_then(|input| input.kind);
        let kind = kind.map(|kind| format!(" ({})", kind.name())).unwrap_or_default();
        return format!("`{name}`{kind} is required, and was not given");
    }
    let (name, came) = (shorten(keys.join(".")), shorten(fault.instance().to_string()));
    match fault.kind() {
        ValidationErrorKind::Enum { options } => format!("`{name}` must be one of {options}, and {came} came"),
        ValidationErrorKind::Type { .. } => {
            let sentence = fault.masked_with("").to_string();
            let kinds: Vec<&str> = sentence.split('"').skip(1).step_by(2).collect();
            // Text that holds JSON would have been taken, so it helps to know where this text stops being JSON.
            let text = fault.instance().as_str().filter(|_| kinds.contains(&"object") || kinds.contains(&"array"));
            let error = text.and_then(|text| serde_json::from_str::<Value>(text).err());
            let cause = error.map(|error| format!(", which is not JSON: {error}")).unwrap_or_default();
            format!("`{name}` must be of type {}, and {came} came{cause}", kinds.join(" or "))
        }
        _ if keys.is_empty() => fault.masked_with("this set of arguments").to_string(),
        _ => format!("`{name}`: {}", fault.masked_with(came)),
    }
}

fn shorten(mut text: String) -> String {
    if let Some((cut, _)) = text.char_indices().nth(MAX_SHOWN_CHARS) {
        text.replace_range(cut.., "…");
    }
    text
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    match (value, levels.checked_sub(1)) {
        (Value::Array(_) | Value::Object(_), None) => true,
        (Value::Array(items), Some(left)) => items.iter().any(|item| is_deeper_than(item, left)),
        (Value::Object(members), Some(left)) => members.values().any(|member| is_deeper_than(member, left)),
        _ => false,
    }
}
