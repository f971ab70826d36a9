//! What MCP clients are shown: every tool, or search and code mode in their place, and the form of the results.

use std::sync::Arc;

use naftiko_engine::Connector;
use naftiko_plan::{Catalogue, Listener, Surface};
use naftiko_serve::{McpSettings, Results};
use naftiko_toolbox::{Mode, Toolbox};

use super::ListingFlags;
use crate::error::Result;
use crate::load::{Environment, Loaded};
use crate::logs;
use crate::sandboxes::Sandboxes;
use crate::values::positive;

/// Beyond this many, clients start to refuse or to drop tools, and models to choose badly.
const MANY_TOOLS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Listing {
    /// Every tool
    All,
    /// search-tools, describe-tool and call-tool
    Search,
    /// Those and run-code, in which every tool is a function
    Code,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ResultForm {
    /// Whole, for programs
    Full,
    /// Shaped for a model, and kept to --result-size
    Compact,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tools")]
pub struct ToolFlags {
    /// What MCP clients are shown
    #[arg(long = "tools", value_name = "MODE", default_value = "all")]
    listing: Listing,
    /// The most tool calls that one run-code may make
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = 1000)]
    max_tool_calls: usize,
    /// The form of results over MCP. A client can choose for itself, with ?results=FORM on the URL
    #[arg(long, value_name = "FORM", default_value = "full")]
    results: ResultForm,
    #[command(flatten)]
    form: ListingFlags,
}

impl ToolFlags {
    pub fn settings(&self, result_size: usize) -> McpSettings {
        let results = match self.results {
            ResultForm::Full => Results::Full,
            ResultForm::Compact => Results::Compact,
        };
        McpSettings { results, result_size, schemas: self.form.schemas(), longest_name: self.form.max_tool_name }
    }

    /// None where every tool is listed.
    pub fn mode(&self) -> Option<Mode> {
        match self.listing {
            Listing::All => None,
            Listing::Search => Some(Mode::Search),
            Listing::Code => Some(Mode::Code),
        }
    }

    /// Fails if code has nowhere to run. `is_exposed` says whether callers beyond loopback can reach a listener.
    pub fn check(
        &self,
        catalogue: &Catalogue,
        sandboxes: &Sandboxes,
        environment: &Environment,
        is_exposed: impl Fn(&Listener) -> bool,
    ) -> Result<()> {
        if self.mode().is_some() && mcp_listeners(catalogue).next().is_none() {
            logs::warning("--tools changes only MCP adapters, and none is served");
        } else if self.mode() == Some(Mode::Code) {
            sandboxes.code_runner(environment, mcp_listeners(catalogue).any(|(listener, _)| is_exposed(listener)))?;
        }
        Ok(())
    }

    pub fn connector(&self, loaded: &Loaded, sandboxes: &Sandboxes) -> Option<Arc<dyn Connector>> {
        let mut listeners = loaded.catalogue.listeners.iter();
        let files_search = listeners.any(|it| matches!(&it.surface, Surface::Mcp(mcp) if mcp.by_namespace.values().any(|view| view.search.is_some())));
        let (runner, sandbox_origin) = (sandboxes.connector(), sandboxes.remote_origin());
        let settings = naftiko_toolbox::Settings {
            mode: self.mode().or(files_search.then_some(Mode::Search))?,
            schemas: self.form.schemas(),
            runner,
            max_calls: self.max_tool_calls,
            sandbox_origin,
        };
        Some(Arc::new(Toolbox::new(&loaded.catalogue, &loaded.secrets, settings)))
    }
}

pub fn suggest_search(catalogue: &Catalogue) {
    if let Some(most) = mcp_listeners(catalogue).map(|(_, count)| count).max().filter(|most| *most > MANY_TOOLS) {
        logs::notice(&format!(
            "{most} tools are more than a model can choose from well. With `--tools search` it is shown three, \
             and finds the rest."
        ));
    }
}

/// Each with its number of tools, or with none if its file lets a model search.
fn mcp_listeners(catalogue: &Catalogue) -> impl Iterator<Item = (&Listener, usize)> {
    catalogue.listeners.iter().filter_map(|listener| match &listener.surface {
        Surface::Mcp(mcp) => Some((listener, if mcp.all.search.is_some() { 0 } else { mcp.all.tools.len() })),
        _ => None,
    })
}
