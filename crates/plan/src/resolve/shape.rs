//! From `outputParameters` and `mappings` to the shape of a result.

use std::sync::Arc;

use naftiko_spec::model::{self, Items, Output};
use naftiko_spec::{Code, NodeKind, Text, closest};
use naftiko_template::JsonPath;
use serde_json::Value;

use super::{Scope, json_path};
use crate::report::{Checked, Report, all, non_empty_text};
use crate::{Expr, Extract, Mapping, Members, Shape, ValueType};

pub fn shape(scope: &mut Scope<'_>, spec: &model::Action, report: &mut Report) -> Checked<Shape> {
    let first = scope.references.len();
    warn_outputs_that_name_steps(spec, report);
    let shape = match spec.steps.is_empty() || spec.mappings.is_empty() {
        true => mapped(scope, spec, report),
        false => assembled(scope, spec, report),
    };
    // A result can do without any of its parts.
    scope.references[first..].iter_mut().for_each(|reference| reference.parameter.required = false);
    shape
}

/// What later steps see of a reply. One entry that is the whole reply leaves it as it is.
pub fn step_outputs(scope: &mut Scope<'_>, outputs: &[Output], report: &mut Report) -> Checked<Members> {
    let outputs = outputs.iter().filter(|output| takes_something(output));
    let members = Extractor { scope, report, is_mock: false }.named_members(outputs)?;
    Ok(if matches!(members.as_slice(), [(_, only)] if is_whole(only)) { Vec::new() } else { members })
}

fn assembled(scope: &mut Scope<'_>, spec: &model::Action, report: &mut Report) -> Checked<Shape> {
    warn_unfilled_outputs(spec, report);
    let members = spec.mappings.iter().filter(|mapping| mapping.fault.is_none()).map(|mapping| {
        let value = scope.path(&mapping.value, report)?;
        match scope.mark_shown(&value) {
            true => Ok(Mapping {
                target: mapping.target.split('.').map(Arc::from).collect(),
                value,
                line: scope.context.line(mapping.value.span),
            }),
            false => {
                report.fail(Code::ExposedSecret, mapping.span, "this would show a bind to the caller", "remove it")
            }
        }
    });
    all(members).map(Shape::Assembled)
}

fn mapped(scope: &mut Scope<'_>, spec: &model::Action, report: &mut Report) -> Checked<Shape> {
    let is_mock = spec.call.is_none() && spec.reference.is_none() && spec.steps.is_empty();
    let outputs: Vec<&Output> = spec.outputs.iter().filter(|output| takes_something(output)).collect();
    if let Some(output) = outputs.iter().find(|output| is_mock && output.mapping.is_some() && output.value.is_none()) {
        let help = "add `call: namespace.operation`, or give a `value` in place of `mapping`";
        return report.fail(Code::MissingKey, output.span, "this output maps a reply, but there is no `call`", help);
    }
    // As in the official engine, one of several outputs is the result. A named header is ours, and makes an object.
    let is_object = is_mock || outputs.iter().any(|output| output.header.is_some() && output.name.is_some());
    if !is_object {
        warn_several_names(&outputs, report);
    }
    let mut extractor = Extractor { scope, report, is_mock };
    let extracts = match is_object {
        true => vec![Extract::Object { members: extractor.named_members(outputs)?, within: None }],
        false => all(outputs.iter().map(|output| extractor.extract(output, true)))?,
    };
    Ok(if extracts.first().is_none_or(is_whole) { Shape::PassThrough } else { Shape::Mapped(extracts) })
}

struct Extractor<'e, 's> {
    scope: &'e mut Scope<'s>,
    report: &'e mut Report,
    is_mock: bool,
}

impl Extractor<'_, '_> {
    fn named_members<'o>(&mut self, outputs: impl IntoIterator<Item = &'o Output>) -> Checked<Members> {
        let member = |output: &Output| {
            Ok((non_empty_text(&output.name).unwrap_or_else(|| "value".into()), self.extract(output, false)?))
        };
        all(outputs.into_iter().map(member))
    }

    fn extract(&mut self, output: &Output, is_top: bool) -> Checked<Extract> {
        let constant = |value: Value| Extract::Value { value: Expr::constant(value), kind: None };
        if let Some(value) = &output.constant {
            return Ok(constant(value.to_json()));
        }
        if let Some(header) = &output.header {
            return Ok(Extract::Header { name: self.report.header_name(header)?, kind: output.kind });
        }
        let is_mock = self.is_mock;
        let written_path = written_path(output).filter(|_| !is_mock);
        if let Some(value) = output.value.as_ref().filter(|_| written_path.is_none()) {
            let is_text = matches!(value.kind, NodeKind::Text(_)) || output.kind == Some(ValueType::String);
            let Some(text) = value.text().filter(|_| is_text) else { return Ok(constant(value.to_json())) };
            return Ok(Extract::Value { value: self.scope.public_value(&text, self.report)?, kind: output.kind });
        }
        let path = written_path.as_ref().map(|text| json_path(text, self.report)).transpose();
        let properties = || output.properties.iter().flat_map(|pairs| &pairs.0);
        let members = properties().filter(|(_, member)| !is_mock || takes_something(member));
        let members = all(members.map(|(name, member)| Ok((name.value.clone(), self.extract(member, false)?))));
        let item = match (&output.items, &output.values) {
            (Some(Items::One(item)), _) | (None, Some(item)) if takes_something(item) => {
                self.extract(item, false).map(Some)
            }
            (Some(Items::Members(members)), _) if members.iter().any(takes_something) => {
                self.named_members(members).map(|members| Some(Extract::Object { members, within: None }))
            }
            _ => Ok(None),
        };
        let (path, members, item) = (path?, members?, item?.filter(|item| !is_whole(item)).map(Box::new));
        let maps_members = properties().any(|(_, member)| takes_something(member));
        Ok(match (path, item) {
            (_, Some(item)) if is_mock => Extract::List(vec![*item]),
            (path, Some(value)) if output.items.is_none() => Extract::Values { path: path.unwrap_or_default(), value },
            (Some(path), _) if maps_members && !is_top && !path.is_root() => Extract::Within { path, members },
            (path, _) if maps_members => Extract::Object { members, within: path.filter(|path| !path.is_root()) },
            (path, item @ Some(_)) => Extract::Array { path: path.unwrap_or_default(), item },
            (Some(path), None) if output.kind == Some(ValueType::Array) => Extract::Array { path, item: None },
            (Some(path), None) => Extract::Path { path, max_length: output.max_length.map(|length| length as usize) },
            (None, None) => constant(Value::Null),
        })
    }
}

/// The JSONPath that an output reads: its `mapping`, or a `value` written as one.
fn written_path(output: &Output) -> Option<Text> {
    let is_path = |text: &Text| **text == *"$" || text.starts_with("$.") || text.starts_with("$[");
    match &output.value {
        Some(value) if output.mapping.is_none() => value.text().filter(is_path),
        Some(_) => None,
        None => output.mapping.clone(),
    }
}

fn takes_something(output: &Output) -> bool {
    let own =
        output.mapping.is_some() || output.value.is_some() || output.constant.is_some() || output.header.is_some();
    own || output.children().any(takes_something)
}

fn is_whole(extract: &Extract) -> bool {
    matches!(extract, Extract::Path { path, max_length: None } | Extract::Array { path, item: None } if path.is_root())
}

/// An author who names two outputs expects an object with both.
fn warn_several_names(outputs: &[&Output], report: &mut Report) {
    let mut names = outputs.iter().filter_map(|output| output.name.as_ref());
    if let (Some(first), Some(second)) = (names.next(), names.next()) {
        let message =
            format!("`{first}` and `{second}` make no object: the result is the first output that is not null");
        let help =
            format!("for an object, write one output: `{{type: object, properties: {{{first}: …, {second}: …}}}}`");
        report.warn(Code::NoEffect, second.span, message, help);
    }
}

/// An output reads the last step's reply, so `$.step.key` there does not lead to that step.
fn warn_outputs_that_name_steps(spec: &model::Action, report: &mut Report) {
    let is_assembled = |output: &&Output| spec.mappings.iter().any(|it| output.name.as_deref() == Some(&it.target));
    let outputs = spec.outputs.iter().filter(|output| !spec.steps.is_empty() && !is_assembled(output));
    let members = outputs.clone().flat_map(|output| &output.properties).flat_map(|pairs| &pairs.0);
    let named = outputs.map(|it| (it.name.as_deref(), it)).chain(members.map(|(name, it)| (Some(&**name), it)));
    for (name, text) in named.filter_map(|(name, output)| Some((name, written_path(output)?))) {
        let path = JsonPath::parse(&text).unwrap_or_default();
        if let Some((step, _)) =
            path.split_first().filter(|(first, _)| spec.steps.iter().any(|it| it.name.value == **first))
        {
            let message = format!("`{text}` does not read the step `{step}`: only `mappings` can name a step");
            let help = format!("add `{{targetName: {}, value: {text}}}` to `mappings`", name.unwrap_or("NAME"));
            report.warn(Code::NoEffect, text.span, message, help);
        }
    }
}

/// Clients are promised these in `outputSchema`.
fn warn_unfilled_outputs(spec: &model::Action, report: &mut Report) {
    let targets = || spec.mappings.iter().flat_map(|it| it.target.split('.').take(1).chain([&*it.target]));
    let is_sound = spec.mappings.iter().all(|mapping| mapping.fault.is_none());
    let unmapped = spec.outputs.iter().filter(|output| is_sound && !takes_something(output));
    for name in unmapped.filter_map(|output| output.name.as_ref()).filter(|name| targets().all(|it| *it != ***name)) {
        let help = match closest(name, targets()) {
            Some(target) => format!("an entry of `mappings` fills `{target}`: give both one name"),
            None => format!("add `{{targetName: {name}, value: $.step.key}}` to `mappings`"),
        };
        report.warn(Code::NoEffect, name.span, format!("nothing fills the output `{name}`"), help);
    }
}
