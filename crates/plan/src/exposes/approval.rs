//! `confirm` and `--confirm`: which operations need a person's approval.

use std::collections::HashSet;
use std::sync::Arc;

use naftiko_spec::model::{Adapter, Confirm};
use naftiko_spec::{Code, Text};
use naftiko_template::Template;

use super::attach::template_of_inputs;
use super::{Exposed, Exposer};
use crate::report::{Checked, Report};
use crate::resolve::numbered;
use crate::{Approval, ApprovalQuestion, Callee, Expr, Method, Operation, OperationKind};

impl Exposer<'_> {
    /// Gives an operation the approval that its `confirm` asks for, or else the operator's flag.
    pub(super) fn settle_approval(
        &self,
        operation: &mut Operation,
        confirm: Option<&Confirm>,
        report: &mut Report,
    ) -> Checked<()> {
        match confirm {
            Some(Confirm::Never) => operation.approval = Approval::Waived,
            Some(Confirm::Always(text)) => {
                let message = text.as_ref().map(|text| message(text, operation, report)).transpose()?;
                self.demand_approval(operation, message, report);
            }
            None if self.context.options.confirms_destructive && self.is_destructive(operation) => {
                self.demand_approval(operation, None, report);
            }
            None => {}
        }
        Ok(())
    }

    /// A route needs approval too if it makes a write for which a tool of its file asks.
    pub(super) fn extend_approval_to_routes(
        &mut self,
        specs: &[&Adapter],
        adapters: &mut [Exposed],
        report: &mut Report,
    ) {
        let guarded = self.guarded_names(specs);
        if guarded.is_empty() {
            return;
        }
        for route in adapters.iter_mut().flat_map(|adapter| &mut adapter.offer.routes) {
            if route.operation.approval == Approval::Unstated && self.reaches(&route.operation, &guarded) {
                let mut operation = Operation::clone(&route.operation);
                self.demand_approval(&mut operation, None, report);
                route.operation = Arc::new(operation);
                self.operations[route.operation.id] = route.operation.clone();
            }
        }
    }

    /// What tools ask approval for, each as `namespace.name`: their writes, or the reads of one that makes none.
    fn guarded_names(&self, specs: &[&Adapter]) -> HashSet<Arc<str>> {
        let tools =
            self.operations.iter().filter(|it| it.kind == OperationKind::Tool && it.approval.question().is_some());
        let callees = tools.flat_map(|tool| self.callees(tool).filter(move |it| it.signature.writes == tool.writes));
        // A tool that is left out for a mistake has no operation, and must still hold its routes back.
        let declared = specs.iter().flat_map(|adapter| &adapter.tools);
        let declared = declared.filter(|tool| matches!(tool.confirm, Some(Confirm::Always(_))));
        let written = declared.filter_map(|tool| tool.call.as_ref().or(tool.reference.as_ref()));
        callees.map(|callee| callee.name.clone()).chain(written.map(|name| name.value.clone())).collect()
    }

    fn reaches(&self, route: &Operation, guarded: &HashSet<Arc<str>>) -> bool {
        if route.kind == OperationKind::Forward {
            let namespace = |name: &'_ Arc<str>| name.split_once('.').map(|(namespace, _)| namespace.to_owned());
            return self.callees(route).any(|own| guarded.iter().any(|name| namespace(name) == namespace(&own.name)));
        }
        let functions = route.flow.invokes().filter_map(|invoke| self.callables.function(invoke.target));
        self.callees(route).map(|it| &it.name).chain(functions.map(|it| &it.name)).any(|name| guarded.contains(name))
    }

    /// Hints are often wrong, so none can vouch for a DELETE.
    fn is_destructive(&self, operation: &Operation) -> bool {
        let deletes = |callee: &Callee| {
            callee.request.as_http().is_some_and(|it| it.method == Method::Delete)
                || callee.request.as_named().is_some_and(|it| it.verb == Some("DELETE"))
        };
        operation.hints.destructive == Some(true)
            || (operation.writes && operation.hints.may_destroy())
            || self.callees(operation).any(deletes)
    }

    fn demand_approval(&self, operation: &mut Operation, message: Option<Template<Expr>>, report: &mut Report) {
        // A question has the name of its step or its upstream's tool as its key, and one answer must not settle both.
        let called = operation.flow.invokes().filter_map(|invoke| self.callables.function(invoke.target));
        let mut steps = called.flat_map(|function| &function.flow.steps).chain(&operation.flow.steps);
        let is_taken = steps.any(|step| step.label() == "approval")
            || self.callees(operation).any(|callee| callee.signature.asks && callee.name.ends_with(".approval"));
        let key = if is_taken { "approval-of-call" } else { "approval" };
        operation.approval = Approval::Needed(Arc::new(ApprovalQuestion { key, message }));
        if operation.kind == OperationKind::Forward {
            let message =
                "writes to this upstream need approval, which `forward` cannot ask for, so it passes on only reads";
            let help = "declare the writes as operations, or let them pass unasked with `confirm: false` in `forward`";
            report.warn(Code::Unsupported, operation.span, message, help);
        } else {
            operation.asks = true;
        }
    }

    fn callees(&self, operation: &Operation) -> impl Iterator<Item = &Callee> {
        operation.callees.iter().map(move |id| &self.callables.consumed.callees[*id])
    }
}

fn message(text: &Text, operation: &Operation, report: &mut Report) -> Checked<Template<Expr>> {
    let inputs = numbered(operation.inputs.iter().map(|input| &input.key));
    template_of_inputs(text, &inputs, "declare it, or ask with an `elicit` step, which can read more", report)
}
