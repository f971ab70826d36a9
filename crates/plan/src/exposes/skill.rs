//! Skills. Their tools get their served names once all files are merged.

use std::collections::HashSet;
use std::sync::Arc;

use naftiko_spec::model::{self, Adapter};
use naftiko_spec::{Code, Text, suggest};

use super::operation::action_name;
use super::{Exposed, Offer};
use crate::compiler::{Checked, Compiler, all, shared, sound};
use crate::{AdapterKind, Operation, Skill};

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
    /// The operation, or else the path of the instruction.
    pub source: Result<Arc<Operation>, Arc<str>>,
}

impl Compiler<'_> {
    pub fn skills(&mut self, adapter: &Adapter, siblings: &[Exposed]) -> Offer {
        let mut seen = HashSet::new();
        let skills = adapter.skills.iter().filter_map(|spec| {
            self.entry(&spec.name, "", |compiler| {
                compiler.check_unique("skills", &spec.name, &mut seen).and(compiler.skill(spec, siblings))
            })
        });
        Offer { skills: skills.collect(), ..Offer::default() }
    }

    fn skill(&mut self, spec: &model::Skill, siblings: &[Exposed]) -> Checked<PendingSkill> {
        sound(spec.fault)?;
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        if spec.name.len() > 64 || !spec.name.split('-').all(is_word) || spec.description.chars().count() > 1024 {
            let help = "a name is up to 64 lower-case letters, digits and single hyphens, and a description up to 1,024 characters";
            self.warn(Code::SkillFormat, spec.name.span, format!("agents will refuse the skill `{}`", spec.name), help);
        }
        let location = spec
            .location
            .as_ref()
            .map(|location| self.locate(location).inspect(|path| self.warn_if_absent(path, location)))
            .transpose();
        let files = all(spec
            .files
            .0
            .iter()
            .map(|(path, text)| self.check_relative(path).map(|()| (path.value.clone(), text.value.clone()))));
        let tools = all(spec.tools.iter().map(|tool| self.skill_tool(tool, spec, siblings)));
        if let Ok(Some(folder)) = &location
            && self.options.files.real_path(folder).is_some()
        {
            let is_inline = |path: &&Text| spec.files.0.iter().any(|(inline, _)| inline.value == path.value);
            for path in spec.tools.iter().filter_map(|tool| tool.instruction.as_ref()).filter(|path| !is_inline(path)) {
                self.warn_if_absent(&folder.join(&**path), path);
            }
        }
        let skill = Skill {
            name: spec.name.value.clone(),
            description: spec.description.value.clone(),
            license: shared(&spec.license),
            compatibility: shared(&spec.compatibility),
            metadata: spec.metadata.0.iter().map(|(key, value)| (key.value.clone(), value.value.clone())).collect(),
            allowed_tools: shared(&spec.allowed_tools),
            argument_hint: shared(&spec.argument_hint),
            user_invocable: spec.user_invocable,
            disable_model_invocation: spec.disable_model_invocation,
            location: location?,
            instructions: shared(&spec.instructions),
            files: files?,
            tools: Vec::new(),
        };
        Ok(PendingSkill { skill, has_tools: !spec.tools.is_empty(), tools: tools?.into_iter().flatten().collect() })
    }

    /// None for a tool whose operation is left out: the skill goes on without it.
    fn skill_tool(
        &mut self,
        spec: &model::SkillTool,
        skill: &model::Skill,
        siblings: &[Exposed],
    ) -> Checked<Option<PendingTool>> {
        let source = match (&spec.from, &spec.instruction) {
            (Some(from), None) => match self.skill_source(from, siblings)? {
                Some(operation) => Ok(operation),
                None => return Ok(None),
            },
            (None, Some(path)) => {
                if !skill.files.0.iter().any(|(inline, _)| inline.value == path.value) {
                    self.required(skill.location.as_ref(), "location", "a skill with an `instruction`", skill.span)?;
                }
                self.check_relative(path)?;
                Err(path.value.clone())
            }
            _ => {
                return self.fail(
                    Code::MissingKey,
                    spec.span,
                    "a skill's tool needs either `from` or `instruction`",
                    "give one of them",
                );
            }
        };
        Ok(Some(PendingTool { name: spec.name.value.clone(), description: shared(&spec.description), source }))
    }

    fn skill_source(&mut self, from: &model::ToolSource, siblings: &[Exposed]) -> Checked<Option<Arc<Operation>>> {
        let adapters = self
            .capability
            .document
            .all_adapters()
            .filter(|adapter| matches!(adapter.kind, Some(AdapterKind::Mcp | AdapterKind::Rest)));
        let Some(adapter) = adapters.clone().find(|adapter| adapter.namespace.as_deref() == Some(&from.namespace))
        else {
            let help = suggest(&from.namespace, adapters.filter_map(|adapter| adapter.namespace.as_deref()));
            return self.fail(
                Code::UnknownOperation,
                from.namespace.span,
                format!("there is no MCP or REST adapter `{}`", from.namespace),
                help,
            );
        };
        let actions =
            adapter.tools.iter().chain(adapter.rest_resources.iter().flat_map(|resource| &resource.operations));
        let names: Vec<_> = actions.filter_map(action_name).collect();
        if !names.iter().any(|name| name.value == from.action.value) {
            let help = suggest(&from.action, names.iter().map(|name| &**name));
            return self.fail(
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
}
