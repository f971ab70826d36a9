//! REST and skill adapters that `--expose` derives. Each keeps the address and guard of what it comes from.

use std::sync::Arc;

use naftiko_spec::Code;

use super::Merger;
use super::skills::skill_name;
use crate::exposes::{Exposed, Offer, PendingSkill, PendingSource, PendingTool};
use crate::{AdapterKind, Input, InputSource, Method, Operation, OperationKind, Route, Skill, SkillSource};

fn derived(from: &Exposed, kind: AdapterKind, port: u16, offer: Offer) -> Exposed {
    Exposed { kind, port: Some(port), mount: Default::default(), offer, ..from.clone() }
}

impl Merger<'_> {
    fn ports(&self, kind: AdapterKind) -> impl Iterator<Item = u16> {
        self.options.expose.iter().filter(move |(wanted, _)| *wanted == kind).map(|(_, port)| *port)
    }

    pub(super) fn derive_rest(&mut self, adapters: &[Exposed]) -> Vec<Exposed> {
        let mut rest = Vec::new();
        for port in self.ports(AdapterKind::Rest).collect::<Vec<_>>() {
            for adapter in adapters.iter().filter(|adapter| adapter.kind == AdapterKind::Mcp) {
                let routes = adapter.offer.tools.iter().filter_map(|tool| self.route_to(tool, adapter)).collect();
                rest.push(derived(adapter, AdapterKind::Rest, port, Offer { routes, ..Offer::default() }));
            }
        }
        rest
    }

    /// `POST /tools/NAME`, with the arguments as its body.
    fn route_to(&mut self, tool: &Operation, adapter: &Exposed) -> Option<Route> {
        let SkillSource::Tool { name, .. } = self.served.get(&tool.id)? else { return None };
        if tool.authorization.is_some() && adapter.port.is_none() {
            let message = format!("`{name}` has `authorization` and no guard, so `--expose` gives it no route");
            self.out.report(Code::UncheckedRule, tool.span, message, "serve its adapter over HTTP, behind a guard");
            return None;
        }
        let in_body =
            |input: &Input| Input { sources: vec![InputSource::BodyField(input.name.clone())], ..input.clone() };
        let operation = Arc::new(Operation {
            id: self.generated.operations.next_id(),
            kind: OperationKind::Route,
            name: name.clone(),
            inputs: tool.inputs.iter().map(in_body).collect(),
            attach: Vec::new(),
            ..tool.clone()
        });
        self.generated.operations.push(operation.clone());
        let (method, path) = (Some(Method::Post), format!("/tools/{name}"));
        Some(Route {
            method,
            path,
            spans_slashes: false,
            operation,
            binary_status: None,
            binary_media_type: None,
            cache_headers: None,
        })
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
        source: PendingSource::Operation(operation.clone()),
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
