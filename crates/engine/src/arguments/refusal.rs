//! Words the faults in a call's arguments, each with the member that it is in and what would be right there.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use naftiko_plan::schema::{Declared, Keywords, Types, words};
use serde_json::Value;

const MAX_FAULTS: usize = 10;
const MAX_SHOWN_CHARS: usize = 80;

/// None if there is no fault.
pub(super) fn message<'e>(schema: &Value, faults: impl Iterator<Item = ValidationError<'e>>) -> Option<String> {
    let mut sentences: Vec<String> = Vec::new();
    for sentence in faults.take(MAX_FAULTS).flat_map(|fault| describe(schema, &fault)) {
        sentences.extend((sentences.len() < MAX_FAULTS && !sentences.contains(&sentence)).then_some(sentence));
    }
    (!sentences.is_empty()).then(|| sentences.join("; "))
}

pub(super) fn location(fault: &ValidationError<'_>) -> Vec<String> {
    let pointer = fault.instance_path().as_str();
    pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

pub(super) fn shown(text: String) -> String {
    words::shorten(text, MAX_SHOWN_CHARS)
}

fn describe(schema: &Value, fault: &ValidationError<'_>) -> Vec<String> {
    let mut keys = location(fault);
    let (name, came) = (shown(keys.join(".")), fault.instance());
    let subject = if keys.is_empty() { "this set of arguments".to_owned() } else { format!("`{name}`") };
    vec![match fault.kind() {
        Kind::Required { property } => {
            keys.push(property.as_str().unwrap_or_default().to_owned());
            let types = declared_at(schema, &keys).map(|it| it.types()).filter(|types| *types != Types::ANY);
            let types = types.map(|types| format!(" ({})", types.names().join(" or "))).unwrap_or_default();
            format!("`{}`{types} is required, and was not given", shown(keys.join(".")))
        }
        Kind::Enum { .. } | Kind::Constant { .. } => wrong_choice(&name, &choices(fault), came),
        Kind::Type { .. } => wrong_type(&name, wanted_types(fault), came),
        Kind::AdditionalProperties { unexpected } if !keys.is_empty() => {
            let known = declared_at(schema, &keys).map(|it| it.member_names()).unwrap_or_default();
            let sentence = |member: &String| {
                let cure = naftiko_spec::suggest(member, known.iter().copied());
                let cure = if known.is_empty() { "leave it out" } else { &cure };
                format!("`{name}` has no member `{}`: {cure}", shown(member.clone()))
            };
            return unexpected.iter().take(MAX_FAULTS).map(sentence).collect();
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } if !is_only_about_presence(schema, fault) => {
            return closest_branch(schema, fault, context);
        }
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } | Kind::OneOfMultipleValid { .. } | Kind::Not { .. } => {
            let rule = holder(schema, fault).and_then(|holder| words::sentence(holder, fault.kind().keyword()));
            match rule {
                Some(rule) => format!("{subject} breaks a rule: {}", rule.trim_end_matches('.')),
                None => format!("{subject}: {}", fault.masked_with("it")),
            }
        }
        _ if keys.is_empty() => fault.masked_with(subject).to_string(),
        _ => format!("{subject}: {}", fault.masked_with(shown(came.to_string()))),
    }]
}

/// The faults of the branch that the caller most likely meant: one of the right type, whose fixed members agree.
fn closest_branch(schema: &Value, union: &ValidationError<'_>, branches: &[Vec<ValidationError<'_>>]) -> Vec<String> {
    let (keys, came) = (location(union), union.instance());
    let of_its_type: Vec<&[ValidationError<'_>]> =
        branches.iter().map(Vec::as_slice).filter(|faults| types_wanted_at(union, faults).is_none()).collect();
    if of_its_type.is_empty() {
        let wanted = branches.iter().filter_map(|faults| types_wanted_at(union, faults)).fold(Types::NONE, Types::or);
        return vec![wrong_type(&shown(keys.join(".")), wanted, came)];
    }
    // A member such as `kind: crate`, or the value itself, that each branch fixes differently.
    let is_tag = |fault: &&ValidationError<'_>| !choices(fault).is_empty() && location(fault).len() <= keys.len() + 1;
    let first_tags = of_its_type.iter().take(1).flat_map(|faults| faults.iter().filter(is_tag));
    for tag in first_tags.filter(|_| of_its_type.len() > 1) {
        let is_same = |fault: &&ValidationError<'_>| fault.instance_path() == tag.instance_path() && is_tag(fault);
        let each = of_its_type.iter().map(|faults| faults.iter().find(is_same).map(choices));
        if let Some(all) = each.collect::<Option<Vec<_>>>() {
            let mut options = Vec::new();
            all.concat().into_iter().for_each(|it| options.extend((!options.contains(&it)).then_some(it)));
            return vec![wrong_choice(&shown(location(tag).join(".")), &options, tag.instance())];
        }
    }
    let distance = |faults: &&[ValidationError<'_>]| {
        let wrong_tags = faults.iter().filter(is_tag).filter(|tag| choices(tag).len() == 1).count();
        let is_shallow = |fault: &&ValidationError<'_>| fault.instance_path() == union.instance_path();
        (wrong_tags, faults.iter().filter(is_shallow).count(), faults.len())
    };
    let closest = of_its_type.into_iter().min_by_key(distance).unwrap_or_default();
    closest.iter().take(MAX_FAULTS).flat_map(|fault| describe(schema, fault)).collect()
}

/// The types that a branch takes, if the value is of none of them.
fn types_wanted_at(union: &ValidationError<'_>, faults: &[ValidationError<'_>]) -> Option<Types> {
    let mut here = faults.iter().filter(|fault| fault.instance_path() == union.instance_path());
    here.find_map(|fault| match fault.kind() {
        Kind::Type { .. } => Some(wanted_types(fault)),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().try_fold(Types::NONE, |all, faults| Some(all.or(types_wanted_at(union, faults)?)))
        }
        _ => None,
    })
}

fn wanted_types(fault: &ValidationError<'_>) -> Types {
    match fault.kind() {
        Kind::Type { kind: TypeKind::Single(kind) } => Types::named(&kind.to_string()),
        Kind::Type { kind: TypeKind::Multiple(kinds) } => {
            kinds.iter().map(|kind| Types::named(&kind.to_string())).fold(Types::NONE, Types::or)
        }
        _ => Types::NONE,
    }
}

fn choices(fault: &ValidationError<'_>) -> Vec<Value> {
    match fault.kind() {
        Kind::Enum { options } => options.as_array().cloned().unwrap_or_default(),
        Kind::Constant { expected_value } => vec![(**expected_value).clone()],
        _ => Vec::new(),
    }
}

fn wrong_choice(name: &str, options: &[Value], came: &Value) -> String {
    const MAX_OPTIONS: usize = 50;
    let meant = came.as_str().and_then(|text| naftiko_spec::closest(text, options.iter().filter_map(Value::as_str)));
    let meant = meant.map(|meant| format!("; did you mean {}?", Value::from(meant))).unwrap_or_default();
    let (listed, more) = options.split_at(options.len().min(MAX_OPTIONS));
    let more = if more.is_empty() { String::new() } else { format!(" or {} more", more.len()) };
    format!("`{name}` must be one of {}{more}, and {} came{meant}", Value::from(listed), shown(came.to_string()))
}

fn wrong_type(name: &str, wanted: Types, came: &Value) -> String {
    let takes_container = wanted.has(Types::OBJECT) || wanted.has(Types::ARRAY);
    let cure = match came {
        Value::Null => "; it cannot be cleared, so give a value, or leave it out if it is optional".to_owned(),
        Value::String(text) if text.is_empty() => "; to give no value, leave it out".to_owned(),
        Value::String(text) if wanted.has(Types::ARRAY) && !text.starts_with(['[', '{']) => {
            "; write a JSON array, with each item by itself".to_owned()
        }
        // Text that holds JSON would have been taken, so it helps to know where this text stops being JSON.
        Value::String(text) if takes_container => {
            serde_json::from_str::<Value>(text).err().map(|it| format!(", which is not JSON: {it}")).unwrap_or_default()
        }
        Value::Number(_) if wanted.has(Types::STRING) => "; put it in quotes, so that every digit is kept".to_owned(),
        Value::String(_) | Value::Number(_) if wanted.has(Types::BOOLEAN) => "; write true or false".to_owned(),
        _ => String::new(),
    };
    format!("`{name}` must be of type {}, and {} came{cure}", wanted.names().join(" or "), shown(came.to_string()))
}

/// The schema that has the fault's keyword.
fn holder<'s>(schema: &'s Value, fault: &ValidationError<'_>) -> Option<&'s Keywords> {
    schema.pointer(fault.schema_path().as_str().rsplit_once('/')?.0)?.as_object()
}

/// As in `oneOf: [{required: [flag]}, {required: [limit]}]`, where no branch is closer than another.
fn is_only_about_presence(schema: &Value, fault: &ValidationError<'_>) -> bool {
    let branches = holder(schema, fault).and_then(|holder| holder.get(fault.kind().keyword())?.as_array());
    let only_requires = |branch: &Value| branch.as_object().is_some_and(|it| it.keys().eq(["required"]));
    branches.is_some_and(|branches| branches.iter().all(only_requires))
}

fn declared_at<'s>(schema: &'s Value, keys: &[String]) -> Option<Declared<'s>> {
    keys.iter().try_fold(Declared::root(schema), |at, key| {
        at.member(key).or_else(|| at.items()).or_else(|| at.other_members())
    })
}
