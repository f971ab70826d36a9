//! Skills. Their tools get their served names once all files are merged.

use std::collections::HashSet;
use std::sync::Arc;

use naftiko_spec::model::{self, Adapter, Instructions, Taught};
use naftiko_spec::{Code, Text, suggest};

use super::operation::action_name;
use super::{Exposed, Exposer, check_unique};
use crate::context::Context;
use crate::report::{Checked, Report, all, fail_if_broken, non_empty_text};
use crate::{AdapterKind, Operation, Skill, locations};

#[derive(Clone)]
pub struct PendingSkill {
    pub skill: Skill,
    pub tools: Vec<PendingTool>,
    /// Whether it declares any, served or not.
    pub has_tools: bool,
}

#[derive(Clone)]
pub struct PendingTool {
    pub name: Arc<str>,
    pub description: Option<Arc<str>>,
    pub source: PendingSource,
}

#[derive(Clone)]
pub enum PendingSource {
    Operation(Arc<Operation>),
    /// A path under the skill's `location`.
    Instruction(Arc<str>),
}

/// `own` are the adapter's tools, if it is an MCP one.
pub fn skills(
    exposer: &mut Exposer<'_>,
    adapter: &Adapter,
    own: &[Arc<Operation>],
    siblings: &[Exposed],
    report: &mut Report,
) -> Vec<PendingSkill> {
    let mut seen = HashSet::new();
    let skills = adapter.skills.iter().filter_map(|spec| {
        exposer.entry(&spec.name, None, report, |exposer, report| {
            let pending = skill(exposer.context, spec, (adapter, own), siblings, report);
            let mut pending = check_unique("skills", &spec.name, &mut seen, report).and(pending)?;
            pending.skill.authorization = exposer.rules.of(spec.authorization.as_ref(), report)?;
            Ok(pending)
        })
    });
    skills.collect()
}

fn skill(
    context: &Context<'_>,
    spec: &model::Skill,
    own: (&Adapter, &[Arc<Operation>]),
    siblings: &[Exposed],
    report: &mut Report,
) -> Checked<PendingSkill> {
    fail_if_broken(spec.fault)?;
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if spec.name.len() > 64 || !spec.name.split('-').all(is_word) || spec.description.chars().count() > 1024 {
        let help = "a name is up to 64 lower-case letters, digits and single hyphens, and a description up to 1,024 characters";
        report.warn(Code::SkillFormat, spec.name.span, format!("agents will refuse the skill `{}`", spec.name), help);
    }
    let location = spec
        .location
        .as_ref()
        .map(|location| {
            locations::locate(context, location, report)
                .inspect(|path| locations::warn_if_absent(context, path, location, report))
        })
        .transpose();
    let files = all(spec.files.0.iter().map(|(path, text)| {
        locations::check_relative(path, report).map(|()| (path.value.clone(), text.value.clone()))
    }));
    let (mut markdown, mut taught) = (None, spec.tools.clone());
    match &spec.instructions {
        Some(Instructions::Markdown(text)) => markdown = Some(text.clone()),
        Some(Instructions::Files(files)) => taught.extend(files.0.iter().map(|(name, path)| {
            let tool = model::SkillTool { name: name.clone(), instruction: Some(path.clone()), ..Default::default() };
            Taught::Described(Box::new(tool))
        })),
        None => {}
    }
    let tools = all(taught.iter().map(|tool| match tool {
        Taught::Own(name) => own_tool(name, own, report),
        Taught::Described(tool) => skill_tool(context, tool, spec, siblings, report),
    }));
    if let Ok(Some(folder)) = &location
        && context.options.files.real_path(folder).is_some()
    {
        let is_inline = |path: &&Text| spec.files.0.iter().any(|(inline, _)| inline.value == path.value);
        let paths = taught.iter().filter_map(|tool| match tool {
            Taught::Described(tool) => tool.instruction.as_ref(),
            Taught::Own(_) => None,
        });
        for path in paths.filter(|path| !is_inline(path)) {
            locations::warn_if_absent(context, &folder.join(&**path), path, report);
        }
    }
    let skill = Skill {
        name: spec.name.value.clone(),
        description: spec.description.value.clone(),
        license: non_empty_text(&spec.license),
        compatibility: non_empty_text(&spec.compatibility),
        metadata: spec.metadata.0.iter().map(|(key, value)| (key.value.clone(), value.value.clone())).collect(),
        allowed_tools: non_empty_text(&spec.allowed_tools),
        argument_hint: non_empty_text(&spec.argument_hint),
        user_invocable: spec.user_invocable,
        disable_model_invocation: spec.disable_model_invocation,
        location: location?,
        instructions: non_empty_text(&markdown),
        files: files?,
        tools: Vec::new(),
        authorization: None,
    };
    Ok(PendingSkill { skill, has_tools: !spec.tools.is_empty(), tools: tools?.into_iter().flatten().collect() })
}

fn own_tool(
    name: &Text,
    (adapter, served): (&Adapter, &[Arc<Operation>]),
    report: &mut Report,
) -> Checked<Option<PendingTool>> {
    check_is_tool(name, adapter, report)?;
    let source = served.iter().find(|tool| tool.name == name.value).cloned().map(PendingSource::Operation);
    Ok(source.map(|source| PendingTool { name: name.value.clone(), description: None, source }))
}

pub fn check_is_tool(name: &Text, adapter: &Adapter, report: &mut Report) -> Checked<()> {
    let names: Vec<Text> = adapter.tools.iter().filter_map(action_name).collect();
    if names.iter().any(|known| known.value == name.value) {
        return Ok(());
    }
    let help = suggest(name, names.iter().map(|name| &**name));
    report.fail(Code::UnknownOperation, name.span, format!("this adapter has no tool `{name}`"), help)
}

/// None for a tool whose operation is left out: the skill goes on without it.
fn skill_tool(
    context: &Context<'_>,
    spec: &model::SkillTool,
    skill: &model::Skill,
    siblings: &[Exposed],
    report: &mut Report,
) -> Checked<Option<PendingTool>> {
    let source = match (&spec.from, &spec.instruction) {
        (Some(from), None) => match skill_source(context, from, siblings, report)? {
            Some(operation) => PendingSource::Operation(operation),
            None => return Ok(None),
        },
        (None, Some(path)) => {
            if !skill.files.0.iter().any(|(inline, _)| inline.value == path.value) {
                report.required(skill.location.as_ref(), "location", "a skill with an `instruction`", skill.span)?;
            }
            locations::check_relative(path, report)?;
            PendingSource::Instruction(path.value.clone())
        }
        _ => {
            return report.fail(
                Code::MissingKey,
                spec.span,
                "a skill's tool needs either `from` or `instruction`",
                "give one of them",
            );
        }
    };
    Ok(Some(PendingTool { name: spec.name.value.clone(), description: non_empty_text(&spec.description), source }))
}

fn skill_source(
    context: &Context<'_>,
    from: &model::ToolSource,
    siblings: &[Exposed],
    report: &mut Report,
) -> Checked<Option<Arc<Operation>>> {
    let adapters = context
        .document
        .all_adapters()
        .filter(|adapter| matches!(adapter.kind, Some(AdapterKind::Mcp | AdapterKind::Rest)));
    let Some(adapter) = adapters.clone().find(|adapter| adapter.namespace.as_deref() == Some(&from.namespace)) else {
        let help = suggest(&from.namespace, adapters.filter_map(|adapter| adapter.namespace.as_deref()));
        return report.fail(
            Code::UnknownOperation,
            from.namespace.span,
            format!("there is no MCP or REST adapter `{}`", from.namespace),
            help,
        );
    };
    let actions = adapter.tools.iter().chain(adapter.rest_resources.iter().flat_map(|resource| &resource.operations));
    let names: Vec<_> = actions.filter_map(action_name).collect();
    if !names.iter().any(|name| name.value == from.action.value) {
        let help = suggest(&from.action, names.iter().map(|name| &**name));
        return report.fail(
            Code::UnknownOperation,
            from.action.span,
            format!("`{}` has no operation `{}`", from.namespace, from.action),
            help,
        );
    }
    let offers =
        siblings.iter().filter(|sibling| sibling.namespace == from.namespace.value).map(|sibling| &sibling.offer);
    let mut operations =
        offers.flat_map(|offer| offer.tools.iter().chain(offer.routes.iter().map(|route| &route.operation)));
    Ok(operations.find(|operation| operation.name == from.action.value).cloned())
}
