//! The adapters of one file, before they are merged with other files' by port.

mod attach;
mod control;
mod guard;
mod inputs;
mod mcp;
mod operation;
mod rest;
mod skill;

use std::sync::Arc;

pub use control::{scripting, scripting_block};
use naftiko_spec::model::{Adapter, Transport};
use naftiko_spec::{Code, Span};
pub use rest::route_shape;
pub use skill::{PendingSkill, PendingTool};

use crate::compiler::{Checked, Compiler, shared, sound};
use crate::merge::prefixed;
use crate::{About, AdapterKind, CacheScope, Control, Guard, LeftOut, Operation, Prompt, Purpose, Resource, Route};

#[derive(Clone)]
pub struct Exposed {
    pub kind: AdapterKind,
    pub namespace: Arc<str>,
    pub description: Option<Arc<str>>,
    pub about: Arc<About>,
    pub port: Option<u16>,
    pub address: Option<String>,
    pub guard: Option<Guard>,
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
    pub routes: Vec<Route>,
    pub skills: Vec<PendingSkill>,
    pub control: Option<Control>,
}

impl<'a> Compiler<'a> {
    pub fn adapters(&mut self) -> Vec<Exposed> {
        let document = &self.capability.document;
        if let Some(sections) = &document.capability {
            if let Some(workflow) = &sections.workflow {
                self.warn(
                    Code::NoEffect,
                    workflow.span,
                    "`workflow` and `orchestration` are not run",
                    "write it as `steps` of a tool",
                );
            }
            let is_empty = |it: &Adapter| {
                let offered = it.tools.len() + it.mcp_resources.len() + it.prompts.len() + it.rest_resources.len();
                offered + it.skills.len() == 0 && it.fault.is_none() && it.kind != Some(AdapterKind::Control)
            };
            if sections.exposes.iter().all(is_empty)
                && sections.fault.is_none()
                && self.capability.failed_imports.is_empty()
            {
                self.warn(
                    Code::NothingExposed,
                    sections.span,
                    "this capability exposes nothing",
                    "add an `mcp` adapter with `tools`, or a `rest` one with `resources`, under `exposes`",
                );
            }
        }
        // Adapters at the top of a file are for other files to import, and mean nothing by themselves.
        let mut specs: Vec<&Adapter> = document
            .all_adapters()
            .filter(|_| document.capability.is_some() || document.all_upstreams().count() > 0)
            .collect();
        specs
            .retain(|spec| !self.options.stdio || !matches!(spec.kind, Some(AdapterKind::Rest | AdapterKind::Control)));
        // Skills name the other adapters' operations.
        specs.sort_by_key(|spec| spec.kind == Some(AdapterKind::Skill));
        let mut exposed = Vec::new();
        for spec in specs {
            self.index.turns.clear();
            let adapter = self.adapter(spec, &exposed);
            exposed.extend(adapter);
        }
        exposed
    }

    fn adapter(&mut self, spec: &'a Adapter, siblings: &[Exposed]) -> Option<Exposed> {
        let stem = || self.capability.path.file_stem().unwrap_or_default().to_string_lossy().into();
        let namespace: Arc<str> = shared(&spec.namespace).unwrap_or_else(stem);
        let Some(kind) = spec.kind else {
            self.leave_out(&namespace, spec.fault.unwrap_or(Code::MissingKey));
            return None;
        };
        let on_stdio = self.options.stdio || spec.transport == Some(Transport::Stdio);
        let guard = match &spec.authentication {
            // A skill over stdio is as private as the process that was started.
            Some(auth) if !on_stdio => self.guard(auth),
            _ => Ok(None),
        };
        self.variables.clear();
        let port = match spec.port {
            _ if on_stdio => Ok(None),
            Some(port) => Ok(Some(port.value)),
            None if spec.fault.is_some() => Ok(None),
            None => self.fail(
                Code::MissingKey,
                spec.span,
                "an adapter needs `port`",
                "add `port:`, or `transport: stdio` for MCP",
            ),
        };
        let address = spec.address.as_ref().filter(|_| !on_stdio).map_or(Ok(None), |address| self.setting(address));
        let offer = match kind {
            AdapterKind::Mcp => Ok(self.mcp(spec, &namespace)),
            AdapterKind::Rest => Ok(self.rest(spec, &namespace, guard.as_ref().ok().and_then(Option::as_ref))),
            AdapterKind::Skill => Ok(self.skills(spec, siblings)),
            AdapterKind::Control => {
                self.control(spec).map(|control| Offer { control: Some(control), ..Offer::default() })
            }
        };
        let fault = spec
            .fault
            .or(self.capability.document.capability.as_ref().and_then(|sections| sections.fault))
            .or(self.capability.document.fault);
        let opening = sound(fault).and_then(|()| Ok((guard?, port?, address?)));
        let offer = self.entry(&namespace, "", |_| offer)?;
        let (guard, port, address) = opening.map_err(|cause| self.close(&namespace, &offer, cause)).ok()?;
        let span = spec.port.map_or(spec.span, |port| port.span);
        Some(Exposed {
            kind,
            namespace,
            description: shared(&spec.description),
            about: self.about.clone(),
            port,
            address,
            guard,
            span,
            offer,
        })
    }

    /// Leaves out all that an adapter offers, as it cannot open.
    fn close(&mut self, namespace: &str, offer: &Offer, cause: Code) {
        let operations = offer.tools.iter().chain(offer.routes.iter().map(|route| &route.operation));
        let names: Vec<&str> = operations.map(|operation| &*operation.name).collect();
        for name in if names.is_empty() { vec![namespace] } else { names } {
            self.leave_out(name, cause);
        }
    }

    fn leave_out(&mut self, name: &str, cause: Code) {
        self.left_out.push(LeftOut { name: name.to_owned(), file: self.about.file.clone(), cause });
    }

    /// Compiles one exposed thing. What the filter drops is still compiled, so that the others keep their
    /// names, but nothing is said of it.
    fn entry<T>(&mut self, name: &str, namespace: &str, compile: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let before = self.out.0.len();
        let result = compile(self);
        if self.options.purpose != Purpose::Validate
            && !namespace.is_empty()
            && !self.options.filter.picks(&[name, &prefixed(namespace, name)])
        {
            self.out.0.truncate(before);
            return result.ok();
        }
        result.map_err(|cause| self.leave_out(name, cause)).ok()
    }
}
