//! The compiled form of capabilities: all that the engine and the adapters see.
//!
//! It is plain data. It holds no secret's value and no state, and nothing changes it once it is made.

mod access;
mod approval;
mod authorization;
mod caller;
mod control;
mod credential;
mod expr;
mod flow;
mod http;
mod interaction;
mod listener;
mod mount;
mod operation;
mod print;
mod reads;
mod shared;
mod signature;
mod table;
mod trust;
mod upstream;

use std::collections::HashSet;
use std::sync::Arc;

pub use access::*;
pub use approval::*;
pub use authorization::*;
pub use caller::*;
pub use control::*;
pub use credential::*;
pub use expr::*;
pub use flow::*;
pub use http::*;
pub use interaction::*;
pub use listener::*;
pub use mount::*;
use naftiko_spec::Code;
pub use operation::*;
pub use shared::*;
pub use signature::*;
pub(crate) use table::Rows;
pub use table::{Id, Table};
pub use trust::*;
pub use upstream::*;

#[derive(Debug, Default, PartialEq)]
pub struct Catalogue {
    /// One for each mount of each port, in order of port. MCP adapters on stdio make one with no port.
    pub listeners: Vec<Listener>,
    pub left_out: Vec<LeftOut>,
    pub tables: Tables,
}

/// What ids refer to. These also hold what was compiled and is not served, such as a tool that `--only` drops.
#[derive(Debug, Default, PartialEq)]
pub struct Tables {
    pub operations: Table<Operation, Arc<Operation>>,
    pub functions: Table<Function>,
    pub callees: Table<Callee>,
    pub upstreams: Table<Upstream>,
    pub scripting: Table<Scripting>,
}

/// Something exposed that cannot be served. A diagnostic with the same code says why.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftOut {
    pub name: String,
    pub file: Arc<str>,
    pub cause: Code,
}

impl Catalogue {
    /// Everything that a caller can reach. A rule about what is served starts here, so that it misses nothing.
    pub fn operations(&self) -> impl Iterator<Item = &Arc<Operation>> {
        self.listeners.iter().flat_map(Listener::operations)
    }

    /// The tools that clients are shown, each with its served name.
    pub fn tools(&self) -> impl Iterator<Item = (&Arc<str>, &Arc<Operation>)> {
        let surfaces = self.listeners.iter().map(|listener| &listener.surface);
        surfaces
            .filter_map(|surface| if let Surface::Mcp(mcp) = surface { Some(&mcp.all.tools) } else { None })
            .flatten()
    }

    pub fn routes(&self) -> impl Iterator<Item = &Route> {
        self.listeners.iter().flat_map(|listener| match &listener.surface {
            Surface::Rest(rest) => rest.routes.as_slice(),
            _ => &[],
        })
    }

    /// The upstreams that something served may call, each once.
    pub fn upstreams(&self) -> impl Iterator<Item = &Upstream> {
        let mut seen = HashSet::new();
        let callees = self.operations().flat_map(|operation| &operation.callees);
        let ids = callees.map(|callee| self.tables.callees[*callee].upstream).filter(move |id| seen.insert(*id));
        ids.map(|id| &self.tables.upstreams[id])
    }

    /// Everything upstream that an operation may call.
    pub fn callees<'c>(&'c self, operation: &'c Operation) -> impl Iterator<Item = (&'c Upstream, &'c Callee)> {
        let callees = operation.callees.iter().map(|id| &self.tables.callees[*id]);
        callees.map(|callee| (&self.tables.upstreams[callee.upstream], callee))
    }
}
