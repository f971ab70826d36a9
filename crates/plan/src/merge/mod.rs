//! Joins the adapters of all files into one listener for each port.

mod derive;
mod identity;
mod mcp;
mod naming;
mod rest;
mod skills;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use naftiko_spec::{Code, Diagnostics};
pub use naming::{fit_name, prefixed};

use crate::compiler::CompiledFile;
use crate::exposes::Exposed;
use crate::locations::is_loopback;
use crate::{
    Action, AdapterKind, Catalogue, Filter, Listener, Operation, Options, ResourceSource, SkillSource, Surface,
};

struct Merger<'a> {
    options: &'a Options<'a>,
    out: &'a mut Diagnostics,
    /// How each operation came to be served, by its address.
    served: HashMap<*const Operation, SkillSource>,
}

pub fn merge(files: Vec<CompiledFile>, options: &Options<'_>, out: &mut Diagnostics) -> Catalogue {
    let mut catalogue = Catalogue::default();
    let mut adapters = Vec::new();
    for file in files {
        file.secrets.iter().for_each(|secret| catalogue.redactor.add(secret));
        catalogue.left_out.extend(file.left_out);
        adapters.extend(file.adapters);
    }
    let mut merger = Merger { options, out, served: HashMap::new() };
    // Derived routes need the tools' final names, and skills need both.
    let mut listeners = merger.listen(AdapterKind::Mcp, &adapters, Merger::mcp);
    adapters.extend(merger.derive_rest(&adapters));
    listeners.extend(merger.listen(AdapterKind::Rest, &adapters, Merger::rest));
    adapters.extend(merger.derive_skills(&adapters));
    merger.add_skills_to_mcp(&adapters, &mut listeners);
    if !options.stdio {
        listeners.extend(merger.listen(AdapterKind::Skill, &adapters, Merger::skills));
    }
    listeners.extend(merger.listen(AdapterKind::Control, &adapters, |_, _, group| {
        group.first()?.offer.control.clone().map(Surface::Control)
    }));
    let clashing = merger.clashing_ports(&adapters);
    listeners.retain(|listener| !clashing.contains(&listener.port));
    listeners.sort_by_key(|listener| listener.port);
    catalogue.listeners = listeners;
    catalogue.upstreams = used_upstreams(&catalogue);
    catalogue
}

fn by_port<'e>(adapters: impl Iterator<Item = &'e Exposed>) -> BTreeMap<Option<u16>, Vec<&'e Exposed>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    adapters.for_each(|adapter| groups.entry(adapter.port).or_default().push(adapter));
    groups
}

impl Merger<'_> {
    fn listen(
        &mut self,
        kind: AdapterKind,
        adapters: &[Exposed],
        surface: fn(&mut Self, Option<u16>, &[&Exposed]) -> Option<Surface>,
    ) -> Vec<Listener> {
        let groups = by_port(adapters.iter().filter(|adapter| adapter.kind == kind));
        let listener = |(port, group): (Option<u16>, Vec<&Exposed>)| {
            let (first, surface) = (group.first()?, surface(self, port, &group)?);
            Some(Listener {
                port,
                address: first.address.clone(),
                guard: first.guard.clone(),
                surface,
                span: first.span,
            })
        };
        groups.into_iter().filter_map(listener).collect()
    }

    fn clashing_ports(&mut self, adapters: &[Exposed]) -> HashSet<Option<u16>> {
        let address = |adapter: &Exposed| adapter.address.clone().filter(|address| !is_loopback(address));
        let mut clashing = HashSet::new();
        let meeting = by_port(adapters.iter().filter(|adapter| adapter.port.is_some()));
        for (port, group) in meeting {
            let Some(first) = group.first() else { continue };
            let help = match port {
                Some(0) => "declare different ports, and move each to a free one with `--port DECLARED=0`",
                _ => "give one of them another port, in the file or with `--overlay`",
            };
            for adapter in &group {
                let differences = [
                    ("type", first.kind != adapter.kind),
                    ("address", address(first) != address(adapter)),
                    ("authentication", first.guard != adapter.guard),
                ];
                if let Some((what, _)) = differences.iter().find(|(_, differs)| *differs) {
                    let other = self.options.sources.locate(first.span);
                    let message = format!("port {} is also used at {other}, with another {what}", port.unwrap_or(0));
                    self.out.report(Code::PortClash, adapter.span, message, help);
                    clashing.insert(port);
                }
            }
        }
        clashing
    }
}

impl Filter {
    /// Whether something known by any of `names` is to be served.
    pub(crate) fn picks(&self, names: &[&str]) -> bool {
        let matches = |globs: &globset::GlobSet| names.iter().any(|name| globs.is_match(name));
        self.only.as_ref().is_none_or(matches) && !self.exclude.as_ref().is_some_and(matches)
    }

    fn keeps(&self, operation: &Operation, served_name: &str) -> bool {
        // Hints are often wrong, so they can only take an operation away.
        let reads = || {
            operation.hints.read_only != Some(false)
                && operation.hints.destructive != Some(true)
                && !matches!(operation.flow.action, Action::Forward { .. })
                && operation.flow.targets().iter().all(|target| target.is_read_only())
        };
        let has_globs = self.only.is_some() || self.exclude.is_some();
        (!has_globs || self.picks(&[&operation.name, served_name, &prefixed(&operation.namespace, &operation.name)]))
            && (!self.read_only || reads())
    }
}

fn used_upstreams(catalogue: &Catalogue) -> Vec<Arc<crate::Upstream>> {
    let resources = catalogue.listeners.iter().flat_map(|listener| match &listener.surface {
        Surface::Mcp(mcp) => mcp.all.resources.as_slice(),
        _ => &[],
    });
    let resources = resources.filter_map(|resource| {
        if let ResourceSource::Operation(operation) = &resource.source { Some(operation) } else { None }
    });
    let operations = catalogue.tools().chain(catalogue.routes().map(|route| &route.operation)).chain(resources);
    let mut seen = HashSet::new();
    let upstreams = operations.flat_map(|operation| operation.flow.targets()).map(|target| target.upstream().clone());
    upstreams.filter(|upstream| seen.insert(Arc::as_ptr(upstream))).collect()
}
