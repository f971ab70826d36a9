//! Joins the adapters of all files into one listener for each port, or for each mount on it.

mod built_in;
mod derive;
mod fingerprint;
mod identity;
mod mcp;
mod naming;
mod rest;
mod skills;

use std::collections::{BTreeMap, HashMap, HashSet};

use naftiko_spec::{Code, Diagnostics};
pub use naming::{fit_name, prefixed, short_hash};

use crate::exposes::Exposed;
use crate::file::{CompiledFile, FileRows};
use crate::{
    AdapterKind, Catalogue, Filter, Guard, Id, Listener, Mount, Operation, Options, Purpose, Secrets, SkillSource,
    Surface, Tables, is_loopback,
};

struct Merger<'a> {
    options: &'a Options<'a>,
    tables: &'a Tables,
    secrets: &'a Secrets,
    out: &'a mut Diagnostics,
    /// How each operation came to be served.
    served: HashMap<Id<Operation>, SkillSource>,
    /// What no file declares, such as the routes of `--expose`. It goes into the tables as one more file.
    generated: FileRows,
}

pub fn merge(files: Vec<CompiledFile>, options: &Options<'_>, out: &mut Diagnostics) -> (Catalogue, Secrets) {
    let (mut catalogue, mut secrets, mut adapters) = (Catalogue::default(), Secrets::default(), Vec::new());
    let generated = FileRows::new(files.len());
    for file in files {
        add_rows(&mut catalogue.tables, file.rows);
        secrets.add(file.report.secrets, &file.report.masked);
        out.0.extend(file.report.diagnostics);
        catalogue.left_out.extend(file.left_out);
        adapters.extend(file.adapters);
    }
    let mut merger =
        Merger { options, tables: &catalogue.tables, secrets: &secrets, out, served: HashMap::new(), generated };
    let (listeners, generated) = (merger.listeners(adapters), merger.generated);
    catalogue.listeners = listeners;
    add_rows(&mut catalogue.tables, generated);
    (catalogue, secrets)
}

fn add_rows(tables: &mut Tables, rows: FileRows) {
    tables.operations.add(rows.operations);
    tables.functions.add(rows.functions);
    tables.callees.add(rows.callees);
    tables.upstreams.add(rows.upstreams);
    tables.scripting.add(rows.scripting);
}

fn by_port<'e>(adapters: impl Iterator<Item = &'e Exposed>) -> BTreeMap<Option<u16>, Vec<&'e Exposed>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    adapters.for_each(|adapter| groups.entry(adapter.port).or_default().push(adapter));
    groups
}

impl<'a> Merger<'a> {
    fn listeners(&mut self, mut adapters: Vec<Exposed>) -> Vec<Listener> {
        // Derived routes need the tools' final names, and skills need both.
        let mut listeners = self.listen(AdapterKind::Mcp, &adapters, Merger::mcp);
        adapters.extend(self.derive_rest(&adapters));
        listeners.extend(self.listen(AdapterKind::Rest, &adapters, Merger::rest));
        adapters.extend(self.derive_skills(&adapters));
        self.add_skills_to_mcp(&adapters, &mut listeners);
        if !self.options.stdio {
            listeners.extend(self.listen(AdapterKind::Skill, &adapters, Merger::skills));
        }
        listeners.extend(self.listen(AdapterKind::Control, &adapters, |_, _, group| {
            group.first()?.offer.control.clone().map(Surface::Control)
        }));
        let clashing = self.clashing_ports(&adapters);
        listeners.retain(|listener| !clashing.contains(&listener.port));
        listeners.sort_by_key(|listener| listener.port);
        self.add_built_in_tools(&mut listeners);
        // It goes last, so that the telemetry settings of a declared control adapter win.
        if let Some(port) = self.options.control_port.filter(|port| listeners.iter().all(|it| it.port != Some(*port))) {
            listeners.push(built_in::control_listener(port, &listeners));
        }
        listeners
    }

    fn identity(&self) -> impl Fn(&Operation) -> String + Sync + use<'a> {
        let (tables, secrets) = (self.tables, self.secrets);
        move |operation| identity::identity(operation, tables, secrets)
    }

    /// `validate` reads no variable, so to it two names are two secrets.
    fn is_same_guard(&self, one: &Option<Guard>, other: &Option<Guard>) -> bool {
        let with_values = |guard: &Option<Guard>| guard.as_ref().map(|it| it.map(|name| self.secrets.get(name)));
        if self.options.purpose == Purpose::Validate { one == other } else { with_values(one) == with_values(other) }
    }

    fn listen(
        &mut self,
        kind: AdapterKind,
        adapters: &[Exposed],
        surface: fn(&mut Self, Option<u16>, &[&Exposed]) -> Option<Surface>,
    ) -> Vec<Listener> {
        let mut groups: BTreeMap<_, Vec<&Exposed>> = BTreeMap::new();
        for adapter in adapters.iter().filter(|adapter| adapter.kind == kind) {
            groups.entry((adapter.port, adapter.mount.clone())).or_default().push(adapter);
        }
        let listener = |((port, mount), group): ((Option<u16>, Mount), Vec<&Exposed>)| {
            let (first, surface) = (group.first()?, surface(self, port, &group)?);
            Some(Listener {
                port,
                address: first.address.clone(),
                mount,
                max_requests: group.iter().filter_map(|adapter| adapter.max_requests).min(),
                guard: first.guard.clone(),
                trust: first.trust.clone(),
                demands_scopes: group.iter().any(|adapter| !adapter.picks_scopes),
                rate_limit: group
                    .iter()
                    .filter_map(|adapter| adapter.rate_limit.clone())
                    .max_by_key(|it| it.rate.per / it.rate.calls),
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
                _ => "give one of them another port or `path`, in the file or with `--overlay`",
            };
            for adapter in &group {
                let is_control = |it: &Exposed| it.kind == AdapterKind::Control;
                // Adapters on mounts that are apart need to agree only on the address.
                let met = group
                    .iter()
                    .find(|it| it.mount.overlaps(&adapter.mount) || is_control(it) || is_control(adapter))
                    .unwrap_or(adapter);
                let differences = [
                    ("type", met, met.kind != adapter.kind),
                    ("address", first, address(first) != address(adapter)),
                    ("`path` or `hosts` that overlap", met, met.mount != adapter.mount),
                    ("authentication", met, !self.is_same_guard(&met.guard, &adapter.guard)),
                    ("`trust`", met, met.trust != adapter.trust),
                ];
                if let Some((what, other, _)) = differences.iter().find(|(.., differs)| *differs) {
                    let other = self.options.sources.locate(other.span);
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
    pub(crate) fn has_globs(&self) -> bool {
        self.only.is_some() || self.exclude.is_some()
    }

    /// Whether something known by any of `names` is to be served.
    pub(crate) fn picks(&self, names: &[&str]) -> bool {
        let matches = |globs: &globset::GlobSet| names.iter().any(|name| globs.is_match(name));
        self.only.as_ref().is_none_or(matches) && !self.exclude.as_ref().is_some_and(matches)
    }

    fn keeps(&self, operation: &Operation, served_name: &str) -> bool {
        // Hints are often wrong, so they can only take an operation away.
        let reads =
            !operation.writes && operation.hints.read_only != Some(false) && operation.hints.destructive != Some(true);
        let is_picked =
            || self.picks(&[&operation.name, served_name, &prefixed(&operation.namespace, &operation.name)]);
        (!self.has_globs() || is_picked()) && (!self.read_only || reads)
    }
}
