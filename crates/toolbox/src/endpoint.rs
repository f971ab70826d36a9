//! The tools behind one MCP endpoint's toolbox.
//!
//! A caller gets a directory of just those that it may use. So no search, ranking, suggestion or list of functions has to
//! remember the rules, and none can give a tool away.

use std::sync::Arc;

use indexmap::IndexMap;
use naftiko_engine::{Access, ByAccess};
use naftiko_plan::Operation;
use naftiko_plan::portable::{MAX_NAME, ToolNames};

use crate::directory::{Directory, Shared};

pub(crate) struct Endpoint {
    /// The same for every caller.
    pub names: ToolNames,
    tools: IndexMap<Arc<str>, Arc<Operation>>,
    directories: ByAccess<Directory>,
    shared: Arc<Shared>,
}

impl Endpoint {
    pub(crate) fn new(tools: IndexMap<Arc<str>, Arc<Operation>>, shared: Arc<Shared>) -> Self {
        Endpoint {
            names: ToolNames::new(tools.keys(), MAX_NAME),
            directories: ByAccess::new(tools.values()),
            tools,
            shared,
        }
    }

    pub(crate) fn directory(&self, access: Access<'_>) -> Arc<Directory> {
        self.directories.get(access, || {
            let (open, withheld) = self.tools.clone().into_iter().partition(|(_, it)| access.allows(&it.authorization));
            Directory::new(open, withheld, self.shared.clone())
        })
    }
}
