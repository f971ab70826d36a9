//! REST and skill adapters that `--expose` derives. Each keeps the address and guard of what it comes from.

use std::sync::Arc;

use super::Merger;
use super::skills::skill_name;
use crate::exposes::{Exposed, Offer, PendingSkill, PendingTool};
use crate::{AdapterKind, Input, InputSource, Method, Operation, Route, Skill, SkillSource};

fn derived(from: &Exposed, kind: AdapterKind, port: u16, offer: Offer) -> Exposed {
    Exposed { kind, port: Some(port), offer, ..from.clone() }
}

impl Merger<'_> {
    fn ports(&self, kind: AdapterKind) -> impl Iterator<Item = u16> {
        self.options.expose.iter().filter(move |(wanted, _)| *wanted == kind).map(|(_, port)| *port)
    }

    pub(super) fn derive_rest(&self, adapters: &[Exposed]) -> Vec<Exposed> {
        let route = |tool: &Arc<Operation>| {
            let SkillSource::Tool { name, .. } = self.served.get(&Arc::as_ptr(tool))? else { return None };
            let inputs = tool
                .inputs
                .iter()
                .map(|input| Input { sources: vec![InputSource::BodyField(input.name.clone())], ..input.clone() });
            let operation = Operation {
                attach: Vec::new(),
                input_rules: tool.input_rules.clone(),
                name: name.clone(),
                namespace: tool.namespace.clone(),
                title: tool.title.clone(),
                description: tool.description.clone(),
                tags: tool.tags.clone(),
                inputs: inputs.collect(),
                output_schema: tool.output_schema.clone(),
                flow: tool.flow.clone(),
                about: tool.about.clone(),
                validator: Default::default(),
                ..**tool
            };
            let (path, operation) = (format!("/tools/{name}"), Arc::new(operation));
            Some(Route {
                method: Some(Method::Post),
                path,
                spans_slashes: false,
                operation,
                binary_status: None,
                binary_media_type: None,
            })
        };
        let sources = || adapters.iter().filter(|adapter| adapter.kind == AdapterKind::Mcp);
        let offer = |adapter: &Exposed| Offer {
            routes: adapter.offer.tools.iter().filter_map(route).collect(),
            ..Offer::default()
        };
        self.ports(AdapterKind::Rest)
            .flat_map(|port| sources().map(move |adapter| derived(adapter, AdapterKind::Rest, port, offer(adapter))))
            .collect()
    }

    /// One skill for each MCP adapter, or for each REST adapter of a file that has none.
    pub(super) fn derive_skills(&self, adapters: &[Exposed]) -> Vec<Exposed> {
        let has_mcp = |adapter: &Exposed| {
            adapters.iter().any(|other| other.kind == AdapterKind::Mcp && Arc::ptr_eq(&other.about, &adapter.about))
        };
        let sources = || {
            adapters.iter().filter(|adapter| {
                adapter.kind == AdapterKind::Mcp || (adapter.kind == AdapterKind::Rest && !has_mcp(adapter))
            })
        };
        let offer = |adapter: &Exposed| Offer { skills: vec![skill_of(adapter)], ..Offer::default() };
        self.ports(AdapterKind::Skill)
            .flat_map(|port| sources().map(move |adapter| derived(adapter, AdapterKind::Skill, port, offer(adapter))))
            .collect()
    }
}

fn skill_of(adapter: &Exposed) -> PendingSkill {
    let operations = adapter.offer.tools.iter().chain(adapter.offer.routes.iter().map(|route| &route.operation));
    let tools = operations.map(|operation| PendingTool {
        name: operation.name.clone(),
        description: None,
        source: Ok(operation.clone()),
    });
    let name = skill_name(
        ["-mcp", "-rest"]
            .iter()
            .find_map(|suffix| adapter.namespace.strip_suffix(suffix))
            .unwrap_or(&adapter.namespace),
    );
    let about = adapter.about.description.as_ref().or(adapter.description.as_ref()).or(adapter.about.label.as_ref());
    let description: String =
        about.map_or_else(|| format!("Calls the tools of {name}."), |text| text.trim().chars().take(1024).collect());
    PendingSkill {
        skill: Skill { name: name.into(), description: description.into(), ..Skill::default() },
        has_tools: true,
        tools: tools.collect(),
    }
}
