//! From `outputParameters` and `mappings` to the shape of a result.

use std::sync::Arc;

use naftiko_spec::model::{self, Items, Output};
use naftiko_spec::{Code, NodeKind, Text, closest};
use naftiko_template::JsonPath;
use serde_json::Value;

use crate::compiler::{Checked, Compiler, all, shared};
use crate::templates::Names;
use crate::{Extract, Shape, ValueType};

type Members = Vec<(Arc<str>, Extract)>;

/// The JSONPath that an output reads: its `mapping`, or a `value` written as one.
fn path_of(output: &Output) -> Option<Text> {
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

impl Compiler<'_> {
    pub fn shape(&mut self, spec: &model::Action, is_mock: bool, names: &mut Names<'_>) -> Checked<Shape> {
        if !spec.steps.is_empty() && !spec.mappings.is_empty() {
            self.warn_unfilled_outputs(spec);
            let steps: Vec<Arc<str>> = spec.steps.iter().map(|step| step.name.value.clone()).collect();
            let mappings = spec.mappings.iter().filter(|mapping| mapping.fault.is_none()).map(|mapping| {
                let path = self.scope_path(&mapping.value, &steps, &names.declared)?;
                names
                    .wants
                    .extend(path.first_key().map(|key| crate::want::Want { key: key.clone(), ..Default::default() }));
                Ok((mapping.target.split('.').map(Arc::from).collect(), path))
            });
            return all(mappings).map(Shape::Orchestrated);
        }
        let outputs: Vec<&Output> = spec.outputs.iter().filter(|output| takes_something(output)).collect();
        if is_mock
            && let Some(output) = outputs.iter().find(|output| output.mapping.is_some() && output.value.is_none())
        {
            let help = "add `call: namespace.operation`, or give a `value` in place of `mapping`";
            return self.fail(Code::MissingKey, output.span, "this output maps a reply, but there is no `call`", help);
        }
        // Officially the first entry is the whole result. A named header would be lost that way.
        let is_object = is_mock || outputs.iter().any(|output| output.header.is_some() && output.name.is_some());
        let extracts = if is_object {
            vec![Extract::Object { members: self.named_members(outputs, is_mock, names)?, within: None }]
        } else {
            all(outputs.iter().map(|output| self.extract(output, false, true, names)))?
        };
        Ok(if extracts.first().is_none_or(is_whole) { Shape::PassThrough } else { Shape::Mapped(extracts) })
    }

    /// Clients are promised these in `outputSchema`.
    fn warn_unfilled_outputs(&mut self, spec: &model::Action) {
        let targets = || spec.mappings.iter().flat_map(|it| it.target.split('.').take(1).chain([&*it.target]));
        let is_sound = spec.mappings.iter().all(|mapping| mapping.fault.is_none());
        let unmapped = spec.outputs.iter().filter(|output| is_sound && !takes_something(output));
        for name in unmapped.filter_map(|output| output.name.as_ref()).filter(|name| targets().all(|it| *it != ***name))
        {
            let help = match closest(name, targets()) {
                Some(target) => format!("an entry of `mappings` fills `{target}`: give both one name"),
                None => format!("add `{{targetName: {name}, value: $.step.key}}` to `mappings`"),
            };
            self.warn(Code::NoEffect, name.span, format!("nothing fills the output `{name}`"), help);
        }
    }

    /// What later steps see of a reply. One entry that is the whole reply leaves it as it is.
    pub fn step_outputs(&mut self, outputs: &[Output]) -> Checked<Members> {
        let members =
            self.named_members(outputs.iter().filter(|output| takes_something(output)), false, &mut Names::default())?;
        Ok(if matches!(members.as_slice(), [(_, only)] if is_whole(only)) { Vec::new() } else { members })
    }

    fn named_members<'o>(
        &mut self,
        outputs: impl IntoIterator<Item = &'o Output>,
        is_mock: bool,
        names: &mut Names<'_>,
    ) -> Checked<Members> {
        all(outputs.into_iter().map(|output| {
            Ok((shared(&output.name).unwrap_or_else(|| "value".into()), self.extract(output, is_mock, false, names)?))
        }))
    }

    fn extract(&mut self, output: &Output, is_mock: bool, is_top: bool, names: &mut Names<'_>) -> Checked<Extract> {
        if let Some(constant) = &output.constant {
            return Ok(Extract::Constant(constant.to_json()));
        }
        if let Some(header) = &output.header {
            return Ok(Extract::Header { name: self.header_name(header)?, kind: output.kind });
        }
        let written_path = path_of(output).filter(|_| !is_mock);
        if let Some(value) = output.value.as_ref().filter(|_| written_path.is_none()) {
            let is_text = matches!(value.kind, NodeKind::Text(_)) || output.kind == Some(ValueType::String);
            let Some(text) = value.text().filter(|_| is_text) else { return Ok(Extract::Constant(value.to_json())) };
            return Ok(Extract::Template { template: self.public_template(&text, names)?, kind: output.kind });
        }
        let path = written_path.as_ref().map(|text| self.json_path(text)).transpose();
        let properties = output
            .properties
            .iter()
            .flat_map(|pairs| &pairs.0)
            .filter(|(_, member)| !is_mock || takes_something(member));
        let members = all(
            properties.map(|(name, member)| Ok((name.value.clone(), self.extract(member, is_mock, false, names)?)))
        );
        let item = match (&output.items, &output.values) {
            (Some(Items::One(item)), _) | (None, Some(item)) if takes_something(item) => {
                self.extract(item, is_mock, false, names).map(Some)
            }
            (Some(Items::Members(members)), _) if members.iter().any(takes_something) => self
                .named_members(members, is_mock, names)
                .map(|members| Some(Extract::Object { members, within: None })),
            _ => Ok(None),
        };
        let (path, members, item) = (path?, members?, item?.filter(|item| !is_whole(item)).map(Box::new));
        let maps_members =
            output.properties.iter().flat_map(|pairs| &pairs.0).any(|(_, member)| takes_something(member));
        Ok(match (path, item) {
            (_, Some(item)) if is_mock => Extract::List(vec![*item]),
            (path, Some(value)) if output.items.is_none() => Extract::Values { path: path.unwrap_or_default(), value },
            (Some(path), _) if maps_members && !is_top && !path.is_root() => Extract::Within { path, members },
            (path, _) if maps_members => Extract::Object { members, within: path.filter(|path| !path.is_root()) },
            (path, item @ Some(_)) => Extract::Array { path: path.unwrap_or_else(JsonPath::default), item },
            (Some(path), None) if output.kind == Some(ValueType::Array) => Extract::Array { path, item: None },
            (Some(path), None) => Extract::Path { path, max_length: output.max_length.map(|length| length as usize) },
            (None, None) => Extract::Constant(Value::Null),
        })
    }

    /// A template whose text reaches the caller.
    pub fn public_template(&mut self, text: &Text, names: &mut Names<'_>) -> Checked<naftiko_template::Template> {
        let template = self.template(text, names);
        if std::mem::take(&mut names.uses_binds) {
            return self.fail(
                Code::ExposedSecret,
                text.span,
                "this would show a bind to the caller",
                "write the value itself, if it is no secret",
            );
        }
        template
    }
}
