//! From a parameter as the file declares it to its JSON Schema.

use std::sync::Arc;

use naftiko_spec::{Code, Node, Span, model};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::report::{Checked, Report, non_empty_text};
use crate::{Input, Parameter, Purpose, ValueType, type_named};

pub fn declared(
    context: &Context<'_>,
    spec: &model::Parameter,
    required_by_default: bool,
    report: &mut Report,
) -> Checked<Parameter> {
    let (mut kind, mut keywords) = match spec.kind {
        Some(ValueType::File) => (None, file_keywords(spec)),
        kind => (kind, Map::new()),
    };
    if let Some(schema) = &spec.schema {
        let Value::Object(own) = schema.to_json() else {
            let help = "write a mapping such as `{type: string}`";
            return report.fail(Code::BadSchema, schema.span, "`schema` takes a JSON Schema", help);
        };
        kind = kind.or_else(|| type_named(own.get("type")?.as_str()?));
        keywords.extend(own);
    }
    keywords.extend(spec.pattern.as_deref().map(|pattern| ("pattern".to_owned(), pattern.into())));
    keywords.extend(spec.default.as_ref().map(|value| ("default".to_owned(), value.to_json())));
    if !spec.choices.is_empty() {
        let as_declared = |choice: &Node| match choice.text().filter(|_| kind == Some(ValueType::String)) {
            Some(text) => Value::from(&*text),
            None => choice.to_json(),
        };
        keywords.insert("enum".to_owned(), spec.choices.iter().map(as_declared).collect());
    }
    if context.options.purpose == Purpose::Validate && (spec.schema.is_some() || spec.pattern.is_some()) {
        check_schema(&spec.name, keywords.clone(), spec.span, report)?;
    }
    Ok(Parameter {
        kind,
        description: non_empty_text(&spec.description),
        required: spec.required.unwrap_or(required_by_default) && spec.default.is_none(),
        is_essential: spec.required.unwrap_or(required_by_default),
        keywords: (!keywords.is_empty()).then(|| Arc::new(keywords)),
        place: spec.place,
        ..Parameter::named(&spec.name.value)
    })
}

/// An input whose schema does not compile would fail every call. `validate` has checked each one where it is declared,
/// so this is for the other commands, which need only check what a caller is offered.
pub fn check_inputs(
    inputs: &[Input],
    whole: impl FnOnce() -> Map<String, Value>,
    span: Span,
    report: &mut Report,
) -> Checked<()> {
    let is_plain =
        |input: &Input| input.keywords.iter().flat_map(|it| it.keys()).all(|key| key == "default" || key == "enum");
    if inputs.iter().all(is_plain) {
        return Ok(());
    }
    let whole = whole();
    if jsonschema::validator_for(&whole.clone().into()).is_ok() {
        return Ok(());
    }
    inputs.iter().try_for_each(|input| check_schema(&input.name, input.schema(), span, report))?;
    check_schema("inputParameters", whole, span, report)
}

fn check_schema(name: &str, keywords: Map<String, Value>, span: Span, report: &mut Report) -> Checked<()> {
    let Err(error) = jsonschema::validator_for(&keywords.into()) else { return Ok(()) };
    let help = "write JSON Schema 2020-12, with every `$ref` inside its own `$defs`";
    report.fail(Code::BadSchema, span, format!("the schema of `{name}` cannot be used: {error}"), help)
}

fn file_keywords(spec: &model::Parameter) -> Map<String, Value> {
    let members = ["filename", "contentType", "content", "base64"].map(|name| (name, json!({"type": "string"})));
    let mut file = Map::new();
    file.insert("type".to_owned(), json!(["string", "object"]));
    file.insert("properties".to_owned(), Value::from_iter(members));
    let listed = spec.schema.as_ref().and_then(|schema| schema.text_at("type"));
    if listed.is_some_and(|kind| *kind == *"array") {
        Map::from_iter([("items".to_owned(), file.into())])
    } else {
        file
    }
}
