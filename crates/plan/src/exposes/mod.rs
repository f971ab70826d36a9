//! The last pass: the adapters of one file, before they are merged with other files' by port.

mod approval;
mod apps;
mod attach;
mod authorization;
mod cache;
mod caller_needs;
mod callers;
mod card;
mod control;
mod durability;
mod guard;
mod mcp;
mod mount;
mod operation;
mod prompt;
mod rest;
mod route_inputs;
mod skill;
mod tool_search;
mod trust;

use std::collections::HashSet;
use std::sync::Arc;

pub use control::{scripting, scripting_block};
pub use durability::{SEALING_KEY_HELP, is_sealing_key, task_mode};
use naftiko_spec::model::{Adapter, Transport};
use naftiko_spec::{Code, Span, Text};
pub use rest::route_shape;
pub use skill::{PendingSkill, PendingSource, PendingTool};

use crate::context::Context;
use crate::merge::prefixed;
use crate::report::{Checked, Report, fail_if_broken, non_empty_text};
use crate::resolve::Callables;
use crate::{
    About, AdapterKind, CacheScope, Control, Guard, LeftOut, Operation, Prompt, Purpose, Resource, Route, Rows, binds,
};

pub struct ExposedFile {
    pub adapters: Vec<Exposed>,
    pub operations: Rows<Operation, Arc<Operation>>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone)]
pub struct Exposed {
    pub kind: AdapterKind,
    pub namespace: Arc<str>,
    pub description: Option<Arc<str>>,
    pub about: Arc<About>,
    pub port: Option<u16>,
    pub address: Option<String>,
    pub mount: crate::Mount,
    pub max_requests: Option<u32>,
    pub guard: Option<Guard>,
    pub trust: Option<crate::Trust>,
    /// The rule for what has none of its own.
    pub authorization: authorization::Rule,
    /// Whether its rules, and not its OAuth guard, demand the guard's scopes.
    pub picks_scopes: bool,
    pub rate_limit: Option<crate::CallerLimit>,
    pub span: Span,
    pub offer: Offer,
}

/// What an adapter offers. Each kind fills its own fields.
#[derive(Clone, Default)]
pub struct Offer {
    pub tools: Vec<Arc<Operation>>,
    pub resources: Vec<Resource>,
    pub prompts: Vec<Prompt>,
    pub ttl_ms: u32,
    pub cache_scope: Option<CacheScope>,
    pub search: Option<Arc<crate::ToolSearch>>,
    pub card: Option<Arc<crate::Card>>,
    pub routes: Vec<Route>,
    pub skills: Vec<PendingSkill>,
    pub control: Option<Control>,
}

/// The inputs of this pass, and the parts of its output that every kind of adapter adds to.
struct Exposer<'a> {
    context: &'a Context<'a>,
    callables: Callables<'a>,
    rules: authorization::Rules,
    operations: Rows<Operation, Arc<Operation>>,
    left_out: Vec<LeftOut>,
}

/// The adapters that this load serves. Skills come last, since they name the others' operations.
pub fn served_adapters<'a>(context: &Context<'a>) -> Vec<&'a Adapter> {
    let document = context.document;
    // Adapters at the top of a file are for other files to import, and mean nothing by themselves.
    let is_library = document.capability.is_none() && document.all_upstreams().next().is_none();
    let needs_a_port = |spec: &Adapter| matches!(spec.kind, Some(AdapterKind::Rest | AdapterKind::Control));
    let adapters = document.all_adapters().filter(|spec| !(is_library || context.options.stdio && needs_a_port(spec)));
    let mut adapters: Vec<&Adapter> = adapters.collect();
    adapters.sort_by_key(|spec| spec.kind == Some(AdapterKind::Skill));
    adapters
}

pub fn compile<'a>(
    context: &'a Context<'a>,
    specs: &[&'a Adapter],
    callables: Callables<'a>,
    report: &mut Report,
) -> ExposedFile {
    warn_if_idle(context, report);
    let mut exposer = Exposer {
        context,
        callables,
        rules: Default::default(),
        operations: Rows::new(context.file),
        left_out: Vec::new(),
    };
    let mut adapters = Vec::new();
    for spec in specs {
        let compiled = adapter(&mut exposer, spec, &adapters, report);
        adapters.extend(compiled);
    }
    exposer.extend_approval_to_routes(specs, &mut adapters, report);
    ExposedFile { adapters, operations: exposer.operations, left_out: exposer.left_out }
}

fn warn_if_idle(context: &Context<'_>, report: &mut Report) {
    let Some(sections) = &context.document.capability else { return };
    if let Some(workflow) = &sections.workflow {
        let message = "`workflow` and `orchestration` are not run";
        report.warn(Code::NoEffect, workflow.span, message, "write it as `steps` of a tool");
    }
    let is_empty = |it: &Adapter| {
        let offered = it.tools.len() + it.mcp_resources.len() + it.prompts.len() + it.rest_resources.len();
        offered + it.skills.len() == 0 && it.fault.is_none() && it.kind != Some(AdapterKind::Control)
    };
    if sections.exposes.iter().all(is_empty) && sections.fault.is_none() && context.capability.failed_imports.is_empty()
    {
        let help = "add an `mcp` adapter with `tools`, or a `rest` one with `resources`, under `exposes`";
        report.warn(Code::NothingExposed, sections.span, "this capability exposes nothing", help);
    }
}

fn adapter<'a>(
    exposer: &mut Exposer<'a>,
    spec: &'a Adapter,
    siblings: &[Exposed],
    report: &mut Report,
) -> Option<Exposed> {
    let context = exposer.context;
    let stem = || context.capability.path.file_stem().unwrap_or_default().to_string_lossy().into();
    let namespace: Arc<str> = non_empty_text(&spec.namespace).unwrap_or_else(stem);
    let Some(kind) = spec.kind else {
        exposer.leave_out(&namespace, spec.fault.unwrap_or(Code::MissingKey));
        return None;
    };
    // On stdio an adapter is as private as the process that was started, so it needs no guard.
    let has_port = !context.options.stdio && spec.transport != Some(Transport::Stdio);
    let guard =
        spec.authentication.as_ref().filter(|_| has_port).map_or(Ok(None), |it| guard::guard(context, it, report));
    let port = match spec.port {
        None if has_port && spec.fault.is_none() => {
            let help = "add `port:`, or `transport: stdio` for MCP";
            report.fail(Code::MissingKey, spec.span, "an adapter needs `port`", help)
        }
        port => Ok(port.filter(|_| has_port).map(|port| port.value)),
    };
    let address = spec.address.as_ref().filter(|_| has_port).map_or(Ok(None), |it| binds::setting(context, it, report));
    let mount = mount::mount(context, spec, has_port, report);
    let trust = trust::trust(spec, has_port, report);
    exposer.rules = authorization::Rules::new(spec, has_port, report);
    let offer = match kind {
        AdapterKind::Mcp => {
            let offer = mcp::offer(exposer, spec, &namespace, report);
            let skills = skill::skills(exposer, spec, &offer.tools, siblings, report);
            let search = spec.tool_search.as_ref().and_then(|it| {
                exposer.entry("toolSearch", None, report, |_, report| tool_search::search(it, spec, report))
            });
            let card = spec.card.as_ref().filter(|_| !context.options.stdio).and_then(|it| {
                exposer.entry("card", None, report, |_, report| card::card(context, it, spec, &namespace, report))
            });
            Offer { skills, search: search.map(Arc::new), card: card.map(Arc::new), ..offer }
        }
        AdapterKind::Rest => {
            rest::offer(exposer, spec, &namespace, guard.as_ref().ok().and_then(Option::as_ref), report)
        }
        AdapterKind::Skill => Offer { skills: skill::skills(exposer, spec, &[], siblings, report), ..Offer::default() },
        AdapterKind::Control => exposer.entry(&namespace, None, report, |exposer, report| {
            let control = control::control(context, spec, exposer.callables.scripting.0, report)?;
            Ok(Offer { control: Some(control), ..Offer::default() })
        })?,
    };
    let document = context.document;
    let fault = spec.fault.or(document.capability.as_ref().and_then(|sections| sections.fault)).or(document.fault);
    let opening = fail_if_broken(fault).and_then(|()| Ok((guard?, port?, address?, mount?, trust?)));
    let (guard, port, address, (mount, max_requests), trust) =
        opening.map_err(|cause| exposer.leave_all_out(&namespace, &offer, cause)).ok()?;
    let (usual, span) = (exposer.rules.of(None, report), spec.port.map_or(spec.span, |port| port.span));
    let description = non_empty_text(&spec.description).filter(|_| usual.is_ok());
    let rate_limit =
        exposer.rules.rate_limit(spec, report).map(|rate| crate::CallerLimit { rate, port, mount: mount.clone() });
    Some(Exposed {
        kind,
        namespace,
        description,
        about: context.about.clone(),
        port,
        address,
        mount,
        max_requests,
        guard,
        trust,
        authorization: usual.unwrap_or_default(),
        picks_scopes: exposer.rules.picks_scopes,
        rate_limit,
        span,
        offer,
    })
}

impl Exposer<'_> {
    /// Compiles one exposed thing, which is left out if it fails. With a `namespace`, `--only` and `--exclude` apply
    /// to it. What they drop is still compiled, so that the others keep their names, but nothing is said of it.
    fn entry<T>(
        &mut self,
        name: &str,
        namespace: Option<&str>,
        report: &mut Report,
        compile: impl FnOnce(&mut Self, &mut Report) -> Checked<T>,
    ) -> Option<T> {
        let before = report.diagnostics.len();
        let result = compile(self, report);
        let options = self.context.options;
        let is_dropped =
            |namespace| options.filter.has_globs() && !options.filter.picks(&[name, &prefixed(namespace, name)]);
        if options.purpose != Purpose::Validate && namespace.is_some_and(is_dropped) {
            report.diagnostics.truncate(before);
            return result.ok();
        }
        result.map_err(|cause| self.leave_out(name, cause)).ok()
    }

    /// Adds an operation that was made with the next id.
    fn add(&mut self, operation: Operation) -> Arc<Operation> {
        let id = self.operations.push(Arc::new(operation));
        self.operations[id].clone()
    }

    fn leave_out(&mut self, name: &str, cause: Code) {
        self.left_out.push(LeftOut { name: name.to_owned(), file: self.context.about.file.clone(), cause });
    }

    /// For an adapter that cannot open.
    fn leave_all_out(&mut self, namespace: &str, offer: &Offer, cause: Code) {
        let operations = offer.tools.iter().chain(offer.routes.iter().map(|route| &route.operation));
        let names: Vec<&str> = operations.map(|operation| &*operation.name).collect();
        for name in if names.is_empty() { vec![namespace] } else { names } {
            self.leave_out(name, cause);
        }
    }
}

fn check_unique(things: &str, name: &Text, seen: &mut HashSet<Arc<str>>, report: &mut Report) -> Checked<()> {
    if seen.insert(name.value.clone()) {
        return Ok(());
    }
    let message = format!("two {things} of this adapter are named `{name}`");
    report.fail(Code::DuplicateName, name.span, message, "rename one; the first is served")
}
