//! `elicit` steps: the message, and the schema of the answer.

use naftiko_spec::model::{self, Field, FieldType, QuestionMode};
use naftiko_spec::{Code, Text};
use serde_json::{Map, Value, json};

use super::Scope;
use super::steps::{Steps, Within};
use crate::report::{Checked, Report, all, fail_if_broken};
use crate::{Ask, Expr, ForEach, Node};

impl Steps<'_, '_> {
    pub(super) fn question(&mut self, spec: &model::Step, within: Within) -> Checked<Node> {
        if within != Within::Flow {
            let help = "move it to the flow's own `steps`, with `onlyIf` if it is not always asked";
            return self.report.fail(Code::InvalidValue, spec.span, "`elicit` cannot stand inside another step", help);
        }
        ask(self.scope, spec, self.report).map(Node::Ask)
    }

    /// Beside a question nothing else may run, since it could write while the caller refuses.
    pub(super) fn check_asks_alone(&mut self, node: Node, spec: &model::Step) -> Checked<Node> {
        let is_crowded = matches!(node, Node::Parallel(_) | Node::ForEach(ForEach { concurrency: 2.., .. }));
        if is_crowded && self.callables.asks(&node) {
            let message = format!("`{}` runs steps at once, and one of them calls something that asks", spec.name);
            return self.report.fail(
                Code::InvalidValue,
                spec.span,
                message,
                "ask before it, or run them one at a time",
            );
        }
        Ok(node)
    }
}

fn ask(scope: &mut Scope<'_>, spec: &model::Step, report: &mut Report) -> Checked<Ask> {
    if spec.mode == Some(QuestionMode::Url) || spec.url.is_some() || spec.check.is_some() {
        let help = "put the link in the `message` of a form, and check the outcome in a later step";
        return report.fail(Code::Unsupported, spec.span, "questions of `mode: url` are not supported", help);
    }
    let message = match &spec.question {
        Some(text) => scope.public_value(text, report).map(Expr::gapless),
        None => Ok(Expr::constant(Value::from(&*spec.name))),
    };
    let fields = &spec.fields.0;
    let properties = all(fields.iter().map(|(name, field)| Ok((name.to_string(), schema(name, field, report)?))))?;
    let required = fields.iter().filter(|(_, field)| field.required != Some(false)).map(|(name, _)| &**name);
    let (properties, required) = (Map::from_iter(properties), required.collect::<Vec<_>>());
    Ok(Ask { message: message?, schema: json!({"type": "object", "properties": properties, "required": required}) })
}

fn schema(name: &Text, field: &Field, report: &mut Report) -> Checked<Value> {
    fail_if_broken(field.fault)?;
    let kind = field.kind.unwrap_or(FieldType::String);
    if let Some((fault, help)) = fault(field, kind) {
        return report.fail(Code::InvalidValue, name.span, format!("the field `{name}` {fault}"), help);
    }
    let text = |text: &Text| Value::from(&**text);
    let list = |texts: &[Text]| (!texts.is_empty()).then(|| texts.iter().map(text).collect::<Value>());
    let titled = field.titled_choices.iter().map(|it| json!({"const": *it.value, "title": *it.title}));
    let (plain, titled) = (list(&field.choices), (titled.len() > 0).then(|| titled.collect::<Value>()));
    let (least, most) = match kind {
        FieldType::String => ("minLength", "maxLength"),
        FieldType::Array => ("minItems", "maxItems"),
        _ => ("minimum", "maximum"),
    };
    let choices = match (kind, plain, titled) {
        (FieldType::Array, _, Some(titled)) => ("items", Some(json!({"anyOf": titled}))),
        (FieldType::Array, plain, None) => ("items", Some(json!({"type": "string", "enum": plain}))),
        (_, _, Some(titled)) => ("oneOf", Some(titled)),
        (_, plain, None) => ("enum", plain),
    };
    let keywords = [
        ("type", Some(kind.name().into())),
        ("title", field.title.as_ref().map(text)),
        ("description", field.description.as_ref().map(text)),
        choices,
        ("enumNames", list(&field.choice_names)),
        ("format", field.format.map(|format| format.name().into())),
        (least, field.minimum.as_ref().map(|it| it.to_json())),
        (most, field.maximum.as_ref().map(|it| it.to_json())),
        ("default", field.default.as_ref().map(|it| it.to_json())),
    ];
    let schema =
        Value::Object(keywords.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect());
    if let Some(default) = &field.default
        && !jsonschema::validator_for(&schema).is_ok_and(|validator| validator.is_valid(&default.to_json()))
    {
        let message = format!("the `default` of `{name}` is not a value that the field takes");
        return report.fail(Code::InvalidValue, default.span, message, "match its `type`, choices and bounds");
    }
    Ok(schema)
}

/// What MCP's forms cannot show, with the cure.
fn fault(field: &Field, kind: FieldType) -> Option<(&'static str, &'static str)> {
    let has_choices = !field.choices.is_empty() || !field.titled_choices.is_empty();
    let is_free_text = kind == FieldType::String && !has_choices;
    let takes_bound = |bound: Value| match kind {
        FieldType::Number => bound.is_number(),
        FieldType::Integer => bound.is_i64(),
        FieldType::String | FieldType::Array => {
            (is_free_text || kind == FieldType::Array) && bound.as_u64().is_some_and(|count| count <= u32::MAX.into())
        }
        FieldType::Boolean => false,
    };
    let faults = [
        (
            kind == FieldType::Array && !has_choices,
            "is an array with nothing to choose from",
            "give it `enum` or `oneOf`",
        ),
        (
            has_choices && !matches!(kind, FieldType::String | FieldType::Array),
            "has choices, which are always text",
            "set `type: string`",
        ),
        (!field.choices.is_empty() && !field.titled_choices.is_empty(), "has both `enum` and `oneOf`", "keep one"),
        (
            !field.choice_names.is_empty()
                && (field.choice_names.len() != field.choices.len() || kind != FieldType::String),
            "has `enumNames` that do not match the `enum` of a string",
            "write `oneOf: [{const: VALUE, title: LABEL}]`",
        ),
        (field.format.is_some() && !is_free_text, "has a `format`, which only free text takes", "remove it"),
        (
            !field.minimum.iter().chain(&field.maximum).all(|bound| takes_bound(bound.to_json())),
            "has a `minimum` or `maximum` that it cannot take",
            "bound a number, the length of free text or the count of an array, with a plain number",
        ),
    ];
    faults.into_iter().find(|(holds, ..)| *holds).map(|(_, fault, help)| (fault, help))
}
