//! Checks a caller's arguments against an operation's input schema, before anything is sent.

mod convert;
mod nulls;
mod refusal;
mod undeclared;

use std::borrow::Cow;
use std::sync::OnceLock;

use jsonschema::{ValidationError, Validator};
use naftiko_plan::portable::is_safe_member;
use naftiko_plan::schema::{Declared, Types};
use naftiko_plan::{Input, InputSource, Operation};
use serde_json::Value;

use self::convert::Converter;
use self::nulls::Nulls;
pub(crate) use self::undeclared::ignored;
use crate::frame::Inputs;
use crate::{Arguments, CallError, Engine, Entrance};

/// How deep into the arguments their schema is enforced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ArgumentCheck {
    #[default]
    All,
    /// What an object or a list holds is left to the upstream.
    TopLevel,
}

/// An operation's input schema, compiled when it is first called.
pub(crate) type CachedValidator = OnceLock<Box<Result<Compiled, String>>>;

pub(crate) struct Compiled {
    schema: Value,
    validator: Validator,
    /// Whether some member is listed under an alias.
    has_aliases: bool,
}

/// Gives the value of each input, in order.
pub(crate) fn check(
    operation: &Operation,
    cached: &CachedValidator,
    mut given: Arguments,
    entrance: Entrance,
    engine: &Engine,
) -> Result<Inputs<'static>, CallError> {
    if operation.inputs.is_empty() {
        return Ok(Vec::new());
    }
    let (compiled, limits) = (compiled(operation, cached)?, engine.limits());
    let mut declared = Arguments::new();
    let mut needs_converting = compiled.has_aliases;
    for input in &operation.inputs {
        let found = given.swap_remove_entry(&*input.name).or_else(|| given.swap_remove_entry(&*input.key));
        if let Some((key, value)) = found.filter(|(_, value)| !value.is_null() || compiled.keeps_null(input)) {
            needs_converting |= convert::may_hold_whole_float(&value);
            declared.insert(if *key == *input.name { key } else { input.name.to_string() }, value);
        }
    }
    if !given.is_empty() {
        undeclared::refuse_misplaced(operation, &compiled.schema, &given, &declared)?;
    }
    let count_given = declared.len();
    for input in &operation.inputs {
        if let Some(default) = input.default_value().filter(|default| !default.is_null()) {
            declared.entry(&*input.name).or_insert_with(|| default.clone());
        }
    }

    let mut instance = Value::Object(declared);
    if needs_converting || !compiled.validator.is_valid(&instance) {
        let (check, nulls) = (limits.argument_check, Nulls::of(operation, engine.catalogue()));
        let converter = Converter { comes_as_text: false, check, drops_nulls: nulls == Nulls::LeaveOut };
        compiled.convert(operation, &mut instance, count_given, entrance, converter);
        let mut checked = Cow::Borrowed(&instance);
        if nulls == Nulls::Remove && !compiled.validator.is_valid(&instance) {
            checked.to_mut().as_object_mut().into_iter().flatten().for_each(|(_, patch)| nulls::drop_removals(patch));
        }
        compiled.refuse_faults(operation, &checked, check)?;
    }
    let Value::Object(mut values) = instance else { return Ok(Vec::new()) };
    let max_depth = limits.max_json_depth;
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

fn compiled<'v>(operation: &Operation, cached: &'v CachedValidator) -> Result<&'v Compiled, CallError> {
    let compile = || {
        let schema = Value::from(operation.checked_schema());
        let validator = jsonschema::validator_for(&schema).map_err(|error| error.to_string())?;
        Ok(Compiled { has_aliases: has_aliases(&schema), schema, validator })
    };
    cached.get_or_init(|| Box::new(compile())).as_ref().as_ref().map_err(|cause| {
        CallError::internal(format!("the input schema of `{}` is not valid JSON Schema: {cause}", operation.name))
    })
}

impl Compiled {
    fn types(&self, name: &str) -> Types {
        Declared::root(&self.schema).member(name).map_or(Types::ANY, |member| member.types())
    }

    /// Models write null for an optional argument that they mean to leave out, so it is a value only where the schema
    /// names it. For a required one the schema decides, if it has any.
    fn keeps_null(&self, input: &Input) -> bool {
        if input.required {
            return input.kind.is_some() || input.keywords.is_some();
        }
        let types = self.types(&input.name);
        types != Types::ANY && types.has(Types::NULL)
    }

    /// The first `count_given` members of `instance` are the caller's. The defaults after them stay as the file has them.
    fn convert(
        &self,
        operation: &Operation,
        instance: &mut Value,
        count_given: usize,
        from: Entrance,
        converter: Converter,
    ) {
        let root = Declared::root(&self.schema);
        for (name, value) in instance.as_object_mut().into_iter().flatten().take(count_given) {
            let (Some(input), Some(declared)) = (input_named(operation, name), root.member(name)) else { continue };
            match comes_as_text(input, from) {
                // A program that writes a JSON body means its types.
                false if from == Entrance::Rest => convert::parse_container(value, declared.types()),
                comes_as_text => Converter { comes_as_text, ..converter }.argument(value, &declared),
            }
        }
    }

    fn refuse_faults(&self, operation: &Operation, instance: &Value, check: ArgumentCheck) -> Result<(), CallError> {
        let is_excused = |fault: &ValidationError<'_>| {
            let input = refusal::location(fault).first().and_then(|name| input_named(operation, name));
            let Some((input, value)) = input.and_then(|it| Some((it, instance.get(&*it.name)?))) else { return false };
            let is_left_to_upstream = check == ArgumentCheck::TopLevel
                && (value.is_object() || value.is_array())
                && self.types(&input.name).has(Types::of_value(value));
            // Real files often give `"10"` as the default of an integer.
            is_left_to_upstream || input.default_value() == Some(value)
        };
        let faults = self.validator.iter_errors(instance).filter(|fault| !is_excused(fault));
        refusal::message(&self.schema, faults).map_or(Ok(()), |message| Err(CallError::bad_arguments(message)))
    }
}

fn input_named<'o>(operation: &'o Operation, name: &str) -> Option<&'o Input> {
    operation.inputs.iter().find(|input| *input.name == *name)
}

/// A URL, a header and a command line have only text, whatever is meant.
fn comes_as_text(input: &Input, entrance: Entrance) -> bool {
    let is_textual = |source: &InputSource| {
        !matches!(source, InputSource::BodyField(_) | InputSource::BodyPath(_) | InputSource::WholeBody)
    };
    entrance.is_by_author() || input.sources.iter().any(is_textual)
}

fn has_aliases(schema: &Value) -> bool {
    match schema {
        Value::Object(keywords) => {
            let mut names = keywords.get("properties").and_then(Value::as_object).into_iter().flatten();
            names.any(|(name, _)| !is_safe_member(name)) || keywords.values().any(has_aliases)
        }
        Value::Array(items) => items.iter().any(has_aliases),
        _ => false,
    }
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    match (value, levels.checked_sub(1)) {
        (Value::Array(_) | Value::Object(_), None) => true,
        (Value::Array(items), Some(left)) => items.iter().any(|item| is_deeper_than(item, left)),
        (Value::Object(members), Some(left)) => members.values().any(|member| is_deeper_than(member, left)),
        _ => false,
    }
}
