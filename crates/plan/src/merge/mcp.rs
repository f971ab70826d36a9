//! One MCP listener from several adapters.

use std::sync::Arc;

use super::naming::{Claim, Named};
use super::{Merger, prefixed};
use crate::exposes::Exposed;
use crate::{Authorization, McpSurface, McpView, Prompt, Resource, ResourceSource, SkillSource, Surface};

fn instructions(adapter: &Exposed) -> Option<(Arc<str>, Option<Arc<Authorization>>)> {
    Some((adapter.description.clone()?, adapter.authorization.clone()))
}

fn view(adapter: &Exposed) -> McpView {
    McpView {
        namespace: adapter.namespace.clone(),
        instructions: instructions(adapter).into_iter().collect(),
        version: adapter
            .offer
            .card
            .as_ref()
            .and_then(|card| card.document.get("version")?.as_str())
            .map(Arc::from)
            .or(adapter.about.version.clone()),
        search: adapter.offer.search.clone(),
        ttl_ms: adapter.offer.ttl_ms,
        cache_scope: adapter.offer.cache_scope,
        ..McpView::default()
    }
}

fn joint_view(group: &[&Exposed]) -> McpView {
    /// More than a few files' descriptions would crowd a model's context.
    const MOST_INSTRUCTIONS: usize = 4;
    let mut descriptions: Vec<_> = group.iter().filter_map(|adapter| instructions(adapter)).collect();
    descriptions.dedup();
    McpView {
        namespace: "naftiko-rs".into(),
        instructions: if descriptions.len() <= MOST_INSTRUCTIONS { descriptions } else { Vec::new() },
        ttl_ms: group.iter().map(|adapter| adapter.offer.ttl_ms).min().unwrap_or(0),
        search: group.iter().find_map(|adapter| adapter.offer.search.clone()),
        ..McpView::default()
    }
}

impl McpSurface {
    fn add(&mut self, adapter: &Exposed, add: impl Fn(&mut McpView)) {
        add(&mut self.all);
        add(self.by_namespace.entry(adapter.namespace.clone()).or_insert_with(|| view(adapter)));
    }
}

impl Merger<'_> {
    pub(super) fn mcp(&mut self, port: Option<u16>, group: &[&Exposed]) -> Option<Surface> {
        let all = if let [only] = group { view(only) } else { joint_view(group) };
        let mut surface = McpSurface {
            all,
            card: group.iter().find_map(|adapter| adapter.offer.card.clone()),
            ..McpSurface::default()
        };
        self.add_tools(port, group, &mut surface);
        self.add_resources(group, &mut surface);
        self.add_prompts(group, &mut surface);
        // Skills are added once every tool and route has its name, and an adapter may have nothing else.
        group
            .iter()
            .filter(|adapter| !adapter.offer.skills.is_empty())
            .for_each(|adapter| surface.add(adapter, |_| ()));
        (!surface.by_namespace.is_empty()).then(|| Surface::Mcp(Box::new(surface)))
    }

    fn add_tools(&mut self, port: Option<u16>, group: &[&Exposed], surface: &mut McpSurface) {
        let tools: Vec<_> =
            group.iter().flat_map(|adapter| adapter.offer.tools.iter().map(move |tool| (*adapter, tool))).collect();
        let claims: Vec<_> = tools
            .iter()
            .map(|(adapter, tool)| Claim { name: tool.name.to_string(), adapter, span: tool.span })
            .collect();
        let identity = self.identity();
        let named = self.settle_names(
            "tool",
            &claims,
            |index| tools.get(index).map(|(_, tool)| identity(tool)).unwrap_or_default(),
            prefixed,
        );
        for ((adapter, tool), Named { name, .. }) in tools.into_iter().zip(named) {
            if self.options.filter.keeps(tool, &name) {
                let name: Arc<str> = name.into();
                surface.add(adapter, |view| _ = view.tools.entry(name.clone()).or_insert_with(|| tool.clone()));
                self.served.insert(tool.id, SkillSource::Tool { name, port, operation: tool.clone() });
            }
        }
    }

    fn add_resources(&mut self, group: &[&Exposed], surface: &mut McpSurface) {
        let resources: Vec<_> =
            group.iter().flat_map(|adapter| adapter.offer.resources.iter().map(move |it| (*adapter, it))).collect();
        let claims: Vec<_> =
            resources.iter().map(|(adapter, it)| Claim { name: it.uri.clone(), adapter, span: adapter.span }).collect();
        let identity = self.identity();
        let identity = |index: usize| match resources.get(index).map(|(_, resource)| &resource.source) {
            Some(ResourceSource::Operation(operation)) => identity(operation),
            other => format!("{other:?} {:?}", resources.get(index).map(|(_, resource)| &resource.authorization)),
        };
        let rename = |prefix: &str, uri: &str| {
            uri.split_once("://")
                .map_or_else(|| format!("{prefix}-{uri}"), |(scheme, rest)| format!("{scheme}://{prefix}/{rest}"))
        };
        let named = self.settle_names("resource", &claims, identity, rename);
        for ((adapter, resource), Named { name: uri, .. }) in resources.iter().zip(named) {
            if !matches!(&resource.source, ResourceSource::Operation(operation) if !self.options.filter.keeps(operation, &resource.name))
            {
                let resource = Arc::new(Resource { uri, ..(*resource).clone() });
                surface.add(adapter, |view| {
                    view.resources
                        .extend(view.resources.iter().all(|it| it.uri != resource.uri).then(|| resource.clone()))
                });
            }
        }
    }

    fn add_prompts(&mut self, group: &[&Exposed], surface: &mut McpSurface) {
        let prompts: Vec<_> =
            group.iter().flat_map(|adapter| adapter.offer.prompts.iter().map(move |it| (*adapter, it))).collect();
        let claims: Vec<_> = prompts
            .iter()
            .map(|(adapter, it)| Claim { name: it.name.to_string(), adapter, span: adapter.span })
            .collect();
        let named = self.settle_names(
            "prompt",
            &claims,
            |index| format!("{:?}", prompts.get(index).map(|(_, prompt)| prompt)),
            prefixed,
        );
        for ((adapter, prompt), Named { name, .. }) in prompts.iter().zip(named) {
            let prompt = Arc::new(Prompt { name: name.into(), ..(*prompt).clone() });
            surface.add(adapter, |view| {
                view.prompts.extend(view.prompts.iter().all(|it| it.name != prompt.name).then(|| prompt.clone()))
            });
        }
    }
}
