//! From a parameter as the file declares it to its JSON Schema.

use std::sync::Arc;

use naftiko_spec::{Node, Span, model};
use serde_json::{Map, Value, json};

use crate::context::Context;
use crate::definitions::check_schema;
use crate::report::{Checked, Report, non_empty_text};
use crate::{Extent, Input, Parameter, Purpose, ValueType, type_named};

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
    let definitions = &context.definitions;
    let mut schema = None;
    if let Some(node) = &spec.schema {
        let own = schema.insert(definitions.schema("schema", node, report)?);
        definitions.check_used(node, own, report)?;
        kind = kind.or_else(|| type_named(own.get("type")?.as_str()?));
        keywords.retain(|key, _| !own.contains_key(key));
    }
    let is_named = spec.schema.as_ref().is_some_and(|node| !node.is_map());
    let description =
        schema.as_ref().filter(|_| is_named).and_then(|it| it.get("description")?.as_str().map(Arc::from));
    // A shared schema serves many parameters, and each says for itself what is sent in place of a value.
    if let Some(shared) = schema.as_mut().filter(|it| is_named && it.contains_key("default")) {
        Arc::make_mut(shared).shift_remove("default");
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
    let needs_check = spec.pattern.is_some() || (spec.schema.is_some() && !is_named);
    let keywords = match schema {
        Some(mut schema) if !keywords.is_empty() => {
            Arc::make_mut(&mut schema).extend(keywords);
            schema
        }
        schema => schema.unwrap_or_else(|| Arc::new(keywords)),
    };
    if context.options.purpose == Purpose::Validate && needs_check {
        definitions.check(&spec.name, (*keywords).clone(), spec.span, report)?;
    }
    let is_shared = is_named || !definitions.schemas.named_by(&keywords).is_empty();
    Ok(Parameter {
        kind,
        description: non_empty_text(&spec.description).or(description),
        required: spec.required.unwrap_or(required_by_default) && spec.default.is_none(),
        is_essential: spec.required.unwrap_or(required_by_default),
        keywords: (!keywords.is_empty()).then_some(keywords),
        shared: is_shared.then(|| definitions.schemas.clone()),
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
    // The shared schemas have been checked already, and to compile them for each tool would take their size squared.
    if inputs.iter().any(|input| input.shared.is_some()) {
        let mut unchecked = inputs.iter().filter(|input| !is_plain(input));
        return unchecked.try_for_each(|it| check_schema(&it.name, it.schema_with(Extent::Stubs), span, report));
    }
    let whole = whole();
    if jsonschema::validator_for(&whole.clone().into()).is_ok() {
        return Ok(());
    }
    inputs.iter().try_for_each(|input| check_schema(&input.name, input.schema(), span, report))?;
    check_schema("inputParameters", whole, span, report)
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
