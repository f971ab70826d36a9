//! The tools and resources of an MCP adapter.

use std::collections::HashSet;
use std::sync::Arc;

use naftiko_spec::model::{Adapter, Confirm};
use naftiko_spec::{Code, Node, Text};
use serde_json::Value;

use super::attach::attachments;
use super::operation::{Exposure, action_name, operation, warn_misplaced};
use super::prompt::prompt;
use super::{Exposer, Offer, apps, cache, check_unique};
use crate::portable::is_safe_member;
use crate::report::{Checked, Report, fail_if_broken, non_empty_text};
use crate::resolve::{self, Owner, numbered};
use crate::{Input, Operation, OperationKind, Parameter, Prompt, Resource, ResourceSource, fit_name, locations};

pub fn offer(exposer: &mut Exposer<'_>, adapter: &Adapter, namespace: &Arc<str>, report: &mut Report) -> Offer {
    let mut offer = Offer {
        ttl_ms: adapter.ttl_ms.unwrap_or(0),
        cache_scope: cache::mcp_scope(exposer, adapter, adapter.cache_scope),
        ..Offer::default()
    };
    let mut seen = HashSet::new();
    for spec in &adapter.tools {
        let (name, rule) = (action_name(spec), spec.authorization.as_ref());
        let exposure =
            Exposure { kind: OperationKind::Tool, name: name.as_deref().unwrap_or(""), spec, adapter, namespace, rule };
        let shown = name.as_deref().unwrap_or("(unnamed tool)");
        offer.tools.extend(exposer.entry(shown, Some(namespace), report, |exposer, report| {
            let tool = tool(exposer, exposure, report);
            let name = report.required(name.as_ref(), "name", "a tool", spec.span)?;
            check_unique("tools", name, &mut seen, report).and(tool).map(|tool| exposer.add(tool))
        }));
    }
    seen.clear();
    for spec in &adapter.mcp_resources {
        let shown = spec.name.as_deref().unwrap_or("(unnamed resource)");
        offer.resources.extend(exposer.entry(shown, Some(namespace), report, |exposer, report| {
            let uri = report.required(spec.uri.as_ref(), "uri", "a resource", spec.span)?;
            check_unique("resources", uri, &mut seen, report)?;
            let name = &non_empty_text(&spec.name).unwrap_or_else(|| uri.value.clone());
            let (kind, rule) = (OperationKind::Resource, spec.authorization.as_ref());
            resource(exposer, Exposure { kind, name, spec, adapter, namespace, rule }, uri, report)
        }));
    }
    seen.clear();
    for spec in &adapter.prompts {
        offer.prompts.extend(exposer.entry(&spec.name, None, report, |exposer, report| {
            let prompt = prompt(exposer.context, spec, adapter, report);
            let prompt = check_unique("prompts", &spec.name, &mut seen, report).and(prompt)?;
            Ok(Prompt { authorization: exposer.rules.of(spec.authorization.as_ref(), report)?, ..prompt })
        }));
    }
    offer
}

fn tool(exposer: &Exposer<'_>, exposure: Exposure<'_>, report: &mut Report) -> Checked<Operation> {
    let (context, spec) = (exposer.context, exposure.spec);
    let misplaced = [
        ("method", spec.method.is_some()),
        ("path", spec.path.is_some()),
        ("uri", spec.uri.is_some()),
        ("semantics", spec.semantics.is_some()),
    ];
    warn_misplaced(spec, "a tool", &misplaced, report);
    let owner = Owner::new(exposure.namespace, spec.inputs.as_deref());
    let open = resolve::action(context, spec, &owner, exposer.callables, report)?;
    resolve::warn_idle_inputs(spec, &open, report);
    let inputs = with_safe_names(resolve::choose_inputs(context, spec.inputs.as_deref(), open.needs(), report)?);
    let flow = open.close(&numbered(inputs.iter().map(|input| &input.key)));
    let attach =
        attachments(&spec.attach, &numbered(inputs.iter().map(|input| &input.name)), exposure.adapter, report)?;
    let mut tool = Operation { attach, ..operation(exposer, exposure, flow, inputs, report)? };
    exposer.settle_approval(&mut tool, spec.confirm.as_ref(), report)?;
    tool.ui = spec.ui.as_ref().map(|ui| apps::of_tool(ui, exposure.adapter, report)).transpose()?;
    if let Some(rules) = &spec.input_schema {
        add_input_rules(&mut tool, rules, report)?;
    }
    Ok(tool)
}

/// Clients take only `[A-Za-z0-9_.-]{1,64}` as an argument's name, so others are shown under an alias.
fn with_safe_names(parameters: Vec<Parameter>) -> Vec<Input> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let mut taken: Vec<Arc<str>> = parameters.iter().map(|parameter| parameter.name.clone()).collect();
    let aliased = |mut input: Input| {
        if !is_safe_member(&input.key) {
            let words: Vec<&str> = input.key.split(|c| !is_safe(c)).filter(|word| !word.is_empty()).collect();
            let mut alias = if words.is_empty() { "value".to_owned() } else { words.join("_") };
            while taken.iter().any(|name| **name == *fit_name(&alias)) {
                alias.push('_');
            }
            input.name = fit_name(&alias).into();
            taken.push(input.name.clone());
        }
        input
    };
    parameters.into_iter().map(Input::of).map(aliased).collect()
}

fn add_input_rules(tool: &mut Operation, rules: &Node, report: &mut Report) -> Checked<()> {
    let help = "declare each argument under `inputParameters`, and give only keywords such as `anyOf` here";
    let Value::Object(keywords) = rules.to_json() else {
        return report.fail(Code::BadSchema, rules.span, "`inputSchema` takes a mapping of keywords", help);
    };
    if let Some(key) = ["type", "properties", "required"].into_iter().find(|key| keywords.contains_key(*key)) {
        return report.fail(Code::BadSchema, rules.span, format!("`inputSchema` cannot set `{key}`"), help);
    }
    tool.input_rules = Some(Arc::new(keywords));
    match jsonschema::validator_for(&tool.input_schema().into()) {
        Ok(_) => Ok(()),
        Err(error) => report.fail(Code::BadSchema, rules.span, format!("not valid JSON Schema: {error}"), help),
    }
}

fn resource(exposer: &mut Exposer<'_>, exposure: Exposure<'_>, uri: &Text, report: &mut Report) -> Checked<Resource> {
    let spec = exposure.spec;
    let uri = Text::new(&uri.replace("{{", "{").replace("}}", "}"), uri.span);
    let source = match &spec.location {
        Some(location) => {
            fail_if_broken(spec.fault)?;
            if matches!(spec.confirm, Some(Confirm::Always(_))) {
                let help = "remove it, and say who may read this with `authorization`";
                return report.fail(Code::UnknownCondition, location.span, "a file cannot have `confirm`", help);
            }
            let path = locations::locate(exposer.context, location, report)?;
            locations::warn_if_absent(exposer.context, &path, location, report);
            ResourceSource::Location(path)
        }
        None => {
            let mut operation = resource_operation(exposer, exposure, &uri, report)?;
            exposer.settle_approval(&mut operation, spec.confirm.as_ref(), report)?;
            ResourceSource::Operation(exposer.add(operation))
        }
    };
    let is_page = uri.starts_with("ui://") && (spec.ui.is_some() || spec.written_in >= crate::Version::Beta6);
    Ok(Resource {
        name: exposure.name.into(),
        title: non_empty_text(&spec.label),
        description: non_empty_text(&spec.description),
        uri: uri.to_string(),
        mime_type: non_empty_text(&spec.mime_type).or_else(|| is_page.then(|| apps::PAGE_TYPE.into())),
        cache: cache::of_resource(exposer, spec, exposure.adapter, &source, report),
        ui: spec.ui.as_ref().map(|ui| apps::of_resource(ui, report)),
        binary: spec.binary.unwrap_or(false),
        authorization: match &source {
            ResourceSource::Operation(operation) => operation.authorization.clone(),
            ResourceSource::Location(_) => exposer.rules.of(exposure.rule, report)?,
        },
        source,
    })
}

/// Its inputs are the variables of its URI.
fn resource_operation(
    exposer: &Exposer<'_>,
    exposure: Exposure<'_>,
    uri: &Text,
    report: &mut Report,
) -> Checked<Operation> {
    let mut variables: Vec<Arc<str>> = Vec::new();
    for (name, _) in uri.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
        if name.starts_with(['+', '#', '.', '/', ';', '?', '&']) || name.contains([',', '*', ':']) {
            let message = format!("`{{{name}}}` is not supported in a `uri`: only plain variables are");
            let help = "write `{name}`, or a final `{path}` for a value with slashes";
            return report.fail(Code::Unsupported, uri.span, message, help);
        }
        variables.extend(variables.iter().all(|known| **known != *name).then(|| name.into()));
    }
    let owner = Owner { namespace: exposure.namespace, variables, lists_inputs: true, ..Owner::default() };
    let open = resolve::action(exposer.context, exposure.spec, &owner, exposer.callables, report)?;
    let needs = open.needs();
    if let Some(need) = needs.iter().find(|need| need.parameter.required && !owner.variables.contains(need.name())) {
        let message = format!("`{}` is needed, and the URI has no such variable", need.name());
        let help = format!("add `{{{}}}` to `uri`, or a constant to `with`", need.name());
        return report.fail(Code::UnknownInput, need.written_at.unwrap_or(uri.span), message, help);
    }
    // A variable takes the type and choices of the parameter that it fills.
    let input = |name: &Arc<str>| {
        let filled = needs.iter().find(|need| need.name() == name).map(|need| need.parameter.clone());
        Input::of(Parameter { required: true, ..filled.unwrap_or_else(|| Parameter::named(name)) })
    };
    let inputs = owner.variables.iter().map(input).collect();
    operation(exposer, exposure, open.close(&numbered(&owner.variables)), inputs, report)
}
