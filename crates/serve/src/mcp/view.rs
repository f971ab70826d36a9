//! What one MCP endpoint offers.

use super::tasks::Homes;
use super::tools::Described;
use crate::Endpoints;
use crate::lifecycle::Runner;
use crate::pattern::PatternTree;
use naftiko_engine::Access;
use naftiko_plan::portable::ToolNames;
use naftiko_plan::{McpView, Resource, ResourceSource};
use rmcp::model::{CacheScope, Implementation, ServerCapabilities, ServerConfig, TASKS_EXTENSION_ID};
use std::sync::{Arc, OnceLock};

pub(super) struct View {
    pub offer: McpView,
    pub has_rules: bool,
    pub runner: Runner,
    pub endpoints: Arc<Endpoints>,
    /// Built on first use, since thousands of tools may never be listed. Each is in the place of its operation.
    pub tools: Vec<OnceLock<Box<Described>>>,
    pub names: OnceLock<ToolNames>,
    pub homes: OnceLock<Homes>,
    /// The resources that run an operation, by URI or template.
    pub computed: PatternTree<Arc<Resource>>,
}

impl View {
    pub fn new(offer: &McpView, runner: &Runner, endpoints: &Arc<Endpoints>) -> Self {
        let mut computed = PatternTree::default();
        for resource in
            offer.resources.iter().filter(|resource| matches!(resource.source, ResourceSource::Operation(_)))
        {
            computed.insert(&resource.uri, resource.clone());
        }
        let tools = offer.tools.iter().map(|_| OnceLock::new()).collect();
        Self {
            offer: offer.clone(),
            has_rules: offer.has_rules(),
            runner: runner.clone(),
            endpoints: endpoints.clone(),
            tools,
            names: OnceLock::new(),
            homes: OnceLock::new(),
            computed,
        }
    }

    pub fn info(&self) -> ServerConfig {
        let offer = &self.offer;
        let (has_skills, has_prompts) = (!offer.skills.is_empty(), !offer.prompts.is_empty());
        let base = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        let base =
            base.enable_prompts().enable_prompts_list_changed().enable_resources().enable_resources_list_changed();
        let mut capabilities = if has_skills {
            base.enable_extensions().enable_skills_with_directory_read().build()
        } else {
            base.build()
        };
        if !self.homes().is_empty() {
            capabilities.extensions.get_or_insert_default().insert(TASKS_EXTENSION_ID.to_owned(), Default::default());
        }
        capabilities.prompts.take_if(|_| !has_prompts);
        capabilities.resources.take_if(|_| offer.resources.is_empty() && !has_skills);
        capabilities.completions = (has_prompts || !offer.resources.is_empty()).then(Default::default);
        let version = offer.version.as_deref().unwrap_or("1.0.0");
        ServerConfig::new(capabilities).with_server_info(Implementation::new(&*offer.namespace, version))
    }

    pub fn instructions(&self, access: Access<'_>) -> Option<String> {
        let shown = self.offer.instructions.iter().filter(|(_, rule)| access.allows(rule));
        shown.map(|(text, _)| text.to_string()).reduce(|all, next| format!("{all}\n\n{next}"))
    }

    pub fn ttl_ms(&self) -> u64 {
        self.offer.ttl_ms.into()
    }

    /// For lists. Under rules, each caller has its own.
    pub fn cache_scope(&self) -> CacheScope {
        match self.offer.cache_scope {
            Some(naftiko_plan::CacheScope::Public) if !self.has_rules => CacheScope::Public,
            _ => CacheScope::Private,
        }
    }
}

pub(super) fn owned(text: &Option<Arc<str>>) -> Option<String> {
    text.as_deref().map(str::to_owned)
}
