//! Finds the operation to call, or says why it is not there.

use std::sync::Arc;

use naftiko_plan::portable::{MAX_NAME, ToolNames};
use naftiko_plan::{Catalogue, Operation};
use naftiko_spec::{Code, suggest};

use crate::error::{Error, Result};
use crate::load::{Loaded, Loading};
use crate::sandboxes::Sandboxes;

/// Without `sandboxes`, nothing is going to be run.
pub fn find(loading: &mut Loading<'_>, sandboxes: Option<&Sandboxes>, name: &str) -> Result<(Loaded, Arc<Operation>)> {
    let mut load = |stdio| {
        loading.stdio = stdio;
        sandboxes.map_or_else(|| loading.run(), |sandboxes| sandboxes.load(loading, |_| false))
    };
    // Tools are tried first as on stdio, where no guard demands its secret and no ports clash.
    let mut loaded = load(true)?;
    let tools: Vec<Arc<str>> = loaded.catalogue.tools().map(|(name, _)| name.clone()).collect();
    let names = ToolNames::new(tools.iter(), MAX_NAME);
    let name = names.served(name);
    let mut known: Vec<String> = operations(&loaded.catalogue).map(|(name, _)| name.to_owned()).collect();
    if !known.iter().any(|known| known == name) && !loaded.catalogue.left_out.iter().any(|out| out.name == name) {
        loaded = load(false)?;
        known.extend(loaded.catalogue.routes().map(|route| route.operation.name.to_string()));
    }
    let found: Vec<_> = operations(&loaded.catalogue).filter(|(served, _)| *served == name).collect();
    match found.as_slice() {
        [] => Err(absence(loaded, name, &known)),
        [(_, operation)] => {
            let operation = Arc::clone(operation);
            // Whoever runs a command holds the credentials, and needs no reminder that no rule stops them.
            loaded.diagnostics.retain(|found| found.code != Code::NoCallers);
            loaded.focus_on(&operation.about.file);
            Ok((loaded.accept()?, operation))
        }
        several => Err(format!("{} REST operations are named `{name}`: name just one file", several.len()).into()),
    }
}

fn operations(catalogue: &Catalogue) -> impl Iterator<Item = (&str, &Arc<Operation>)> {
    let tools = catalogue.tools().map(|(name, tool)| (&**name, tool));
    let routes = catalogue.routes().filter(|route| route.method.is_some());
    tools.chain(routes.map(|route| (&*route.operation.name, &route.operation)))
}

fn absence(mut loaded: Loaded, name: &str, known: &[String]) -> Error {
    if let Some(out) = loaded.catalogue.left_out.iter().find(|out| out.name == name).cloned() {
        loaded.diagnostics.retain(|found| found.code == out.cause);
        loaded.explain(true);
        return Error::Failed(format!("`{name}` in {} cannot be called: {}", out.file, out.cause.name()));
    }
    let renamed = operations(&loaded.catalogue).filter(|(_, operation)| *operation.name == *name);
    let renamed: Vec<&str> = renamed.map(|(served, _)| served).collect();
    if !renamed.is_empty() {
        return Error::Failed(format!("several tools are named `{name}`: call one of {}", renamed.join(", ")));
    }
    let help = suggest(name, known.iter().map(String::as_str));
    loaded.accept().err().unwrap_or_else(|| Error::Failed(format!("there is no tool `{name}`: {help}")))
}
