//! Skills, with the names and routes under which their tools came to be served.

use std::sync::Arc;

use super::naming::Claim;
use super::{Merger, fit_name};
use crate::exposes::{Exposed, PendingSkill, PendingSource};
use crate::{AdapterKind, Listener, Skill, SkillSource, SkillTool, Surface};

impl Merger<'_> {
    pub(super) fn skills(&mut self, _: Option<u16>, group: &[&Exposed]) -> Option<Surface> {
        let skills: Vec<_> = self.name_skills(group).into_iter().map(|(_, skill)| skill).collect();
        (!skills.is_empty()).then_some(Surface::Skill(skills))
    }

    /// An MCP listener also offers its files' skills, unless they are guarded and it is not guarded alike.
    pub(super) fn add_skills_to_mcp(&mut self, adapters: &[Exposed], listeners: &mut [Listener]) {
        for listener in listeners {
            let Surface::Mcp(surface) = &mut listener.surface else { continue };
            let here: Vec<&Exposed> = adapters
                .iter()
                .filter(|it| it.kind == AdapterKind::Mcp && it.port == listener.port && it.mount == listener.mount)
                .collect();
            let offers = |mcp: &Exposed, skills: &Exposed| match skills.kind {
                AdapterKind::Skill => Arc::ptr_eq(&mcp.about, &skills.about),
                _ => std::ptr::eq(mcp, skills),
            };
            let offered = adapters.iter().filter(|it| {
                let keeps_scopes = listener.demands_scopes || it.picks_scopes;
                !it.offer.skills.is_empty()
                    && (it.guard.is_none() || (keeps_scopes && self.is_same_guard(&it.guard, &listener.guard)))
                    && here.iter().any(|mcp| offers(mcp, it))
            });
            let offered: Vec<&Exposed> = offered.collect();
            let before = self.out.0.len();
            for (adapter, skill) in self.name_skills(&offered) {
                for sibling in here.iter().filter(|mcp| offers(mcp, adapter)) {
                    surface
                        .by_namespace
                        .get_mut(&sibling.namespace)
                        .into_iter()
                        .for_each(|view| view.skills.push(skill.clone()));
                }
                surface.all.skills.push(skill);
            }
            // The skill listener reports any clash.
            if offered.iter().all(|it| it.kind == AdapterKind::Skill) {
                self.out.0.truncate(before);
            }
        }
    }

    fn name_skills<'e>(&mut self, group: &[&'e Exposed]) -> Vec<(&'e Exposed, Arc<Skill>)> {
        let pending = group.iter().flat_map(|adapter| adapter.offer.skills.iter().map(move |skill| (*adapter, skill)));
        let skills: Vec<_> = pending.filter_map(|(adapter, skill)| Some((adapter, self.finish(skill)?))).collect();
        let claims: Vec<_> = skills
            .iter()
            .map(|(adapter, skill)| Claim { name: skill.name.to_string(), adapter, span: adapter.span })
            .collect();
        let identity = |index: usize| {
            let facts = skills.get(index).map(|(_, it)| {
                (
                    &it.description,
                    &it.location,
                    &it.instructions,
                    &it.files,
                    &it.authorization,
                    it.tools.iter().map(|tool| &tool.name).collect::<Vec<_>>(),
                )
            });
            format!("{facts:?}")
        };
        let named =
            self.settle_names("skill", &claims, identity, |prefix, name| skill_name(&format!("{prefix}-{name}")));
        let originals = skills.iter().zip(named).enumerate().filter(|(index, (_, named))| named.original == *index);
        originals
            .map(|(_, ((adapter, skill), named))| {
                (*adapter, Arc::new(Skill { name: named.name.into(), ..skill.clone() }))
            })
            .collect()
    }

    /// None if it had tools and none of them is served.
    fn finish(&self, pending: &PendingSkill) -> Option<Skill> {
        let tools = pending.tools.iter().filter_map(|tool| {
            let (source, inherited) = match &tool.source {
                PendingSource::Operation(operation) => {
                    (self.served.get(&operation.id)?.clone(), operation.description.clone())
                }
                PendingSource::Instruction(path) => (SkillSource::Instruction(path.clone()), None),
            };
            Some(SkillTool {
                name: tool.name.clone(),
                description: tool.description.clone().or(inherited).unwrap_or_default(),
                source,
            })
        });
        let tools: Vec<_> = tools.collect();
        (!tools.is_empty() || !pending.has_tools).then(|| Skill { tools, ..pending.skill.clone() })
    }
}

/// Lower-case words joined by single hyphens, as Agent Skills demands.
pub fn skill_name(text: &str) -> String {
    let text = text.to_ascii_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "skill".to_owned() } else { fit_name(&words.join("-")) }
}
