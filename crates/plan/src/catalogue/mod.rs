//! The compiled form of capabilities: all that the engine and the adapters see.

mod listener;
mod operation;
mod request;

use std::sync::Arc;

pub use listener::*;
use naftiko_spec::Code;
use naftiko_template::Redactor;
pub use operation::*;
pub use request::*;

#[derive(Debug, Default)]
pub struct Catalogue {
    /// One for each port, in order of port. MCP adapters on stdio make one with no port.
    pub listeners: Vec<Listener>,
    /// Those that something exposed uses.
    pub upstreams: Vec<Arc<Upstream>>,
    pub left_out: Vec<LeftOut>,
    /// Masks every secret that was resolved.
    pub redactor: Redactor,
}

/// Something exposed that cannot be served. A diagnostic with the same code says why.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub name: String,
    pub file: Arc<str>,
    pub cause: Code,
}

impl Catalogue {
    pub fn tools(&self) -> impl Iterator<Item = &Arc<Operation>> {
        self.listeners
            .iter()
            .flat_map(|listener| match &listener.surface {
                Surface::Mcp(mcp) => Some(mcp.all.tools.values()),
                _ => None,
            })
            .flatten()
    }

    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.listeners.iter().flat_map(|listener| match &listener.surface {
            Surface::Rest(rest) => rest.routes.as_slice(),
            _ => &[],
        })
    }
}
