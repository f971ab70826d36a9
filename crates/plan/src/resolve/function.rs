//! The third pass: the functions of aggregates, which `ref`, steps and other functions name.

use std::collections::HashMap;

use naftiko_spec::model::{self, Aggregate};
use naftiko_spec::{Code, Text};

use super::{Callables, Owner, action, choose_inputs, numbered, output_schema, warn_idle_inputs};
use crate::context::Context;
use crate::link::{self, Links, NodeId};
use crate::report::{Checked, Deferred, Report, non_empty_text};
use crate::{Claim, Expr, Flow, Function, Hints, Id, InputId, Node, Parameter, Purpose, Rows, Signature, Step};

/// The last parameter of a function with a script, which is given all its caller's names for the script's `context`.
pub const CALLERS_NAMES: &str = "(names of the caller)";

const DEFAULT_MAX_CALL_DEPTH: u32 = 8;

pub struct Functions {
    pub rows: Rows<Function>,
    by_address: HashMap<NodeId, Deferred<Id<Function>>>,
}

impl Functions {
    pub fn find(&self, context: &Context<'_>, reference: &Text, report: &mut Report) -> Checked<Id<Function>> {
        let (_, spec) = link::find_function(context, reference, report)?;
        match self.by_address.get(&NodeId::of(spec)) {
            Some(compiled) => compiled.get(report),
            // Functions are compiled after those that they call, so this one is waiting for its caller.
            None => {
                let message = format!("calling `{reference}` leads back here");
                report.fail(Code::CallCycle, reference.span, message, "to repeat something, use `forEach` or `repeat`")
            }
        }
    }
}

impl Callables<'_> {
    /// The claims that a flow reads, itself or through what it calls. Nothing in it is changed.
    pub fn claims(&self, flow: &mut Flow) -> Vec<Claim> {
        let mut claims = Vec::new();
        flow.exprs_mut().for_each(|expr| expr.add_claims_to(&mut claims));
        for invoke in flow.invokes() {
            let function = self.function(invoke.target).map(|function| &function.signature);
            let called = function.or(self.callee(invoke.target).map(|callee| &callee.signature));
            claims.extend(called.iter().flat_map(|signature| &signature.claims).cloned());
        }
        claims
    }
}

pub fn functions<'a>(
    context: &'a Context<'a>,
    links: &Links<'a>,
    callables: Callables<'_>,
    report: &mut Report,
) -> Functions {
    let mut functions = Functions { rows: Rows::new(context.file), by_address: HashMap::new() };
    for (aggregate, spec) in &links.functions {
        let compiled = report.defer(|report| {
            let callables = Callables { functions: Some(&functions), ..callables };
            let function = function(context, aggregate, spec, callables, report)?;
            Ok(functions.rows.push(function))
        });
        if context.options.purpose == Purpose::Validate {
            compiled.get(report).ok();
        }
        functions.by_address.insert(NodeId::of(*spec), compiled);
    }
    functions
}

/// The functions in the longest chain that starts with this flow.
fn depth(flow: &Flow, callables: Callables<'_>) -> u32 {
    let called = flow.invokes().filter_map(|invoke| callables.function(invoke.target));
    1 + called.map(|function| depth(&function.flow, callables)).max().unwrap_or(0)
}

fn function<'a>(
    context: &'a Context<'a>,
    aggregate: &'a Aggregate,
    spec: &'a model::Action,
    callables: Callables<'_>,
    report: &mut Report,
) -> Checked<Function> {
    let name = report.required(spec.name.as_ref(), "name", "a function", spec.span)?;
    if let Some(reference) = &spec.reference {
        return report.fail(
            Code::InvalidValue,
            reference.span,
            "a function cannot `ref` another",
            "use `call` or `steps`",
        );
    }
    if spec.confirm.is_some() {
        let help = "put it on the tool, which covers the routes that make its writes too, or use an `elicit` step";
        return report.fail(Code::UnknownCondition, name.span, "a function cannot have `confirm`", help);
    }
    let owner = Owner::new(&aggregate.namespace, spec.inputs.as_deref());
    let open = action(context, spec, &owner, callables, report)?;
    let mut management = context.document.all_adapters().filter_map(|adapter| adapter.management.as_ref());
    let most = management.find_map(|it| it.flows.as_ref()?.max_call_depth).unwrap_or(DEFAULT_MAX_CALL_DEPTH);
    if depth(&open.flow, callables) > most {
        let message = format!("`{name}` starts a chain of more than {most} functions");
        let help = "shorten it, or raise `management.flows.maxCallDepth` on the control adapter";
        return report.fail(Code::CallCycle, name.span, message, help);
    }
    warn_idle_inputs(spec, &open, report);
    let mut parameters = choose_inputs(context, spec.inputs.as_deref(), open.needs(), report)?;
    // What it reads and does not list, such as an optional parameter of its upstream, the caller may still fill.
    for reference in &open.references {
        if !parameters.iter().any(|parameter| reference.reads(&parameter.name)) {
            parameters.push(Parameter { is_unlisted: true, ..Parameter::named(reference.name()) });
        }
    }
    let has_script = open.flow.has_script();
    for parameter in &mut parameters {
        // Whether an empty list will do is for each operation that it reaches to say.
        parameter.drops_empty = false;
        parameter.is_shown =
            has_script || open.references.iter().any(|it| it.parameter.is_shown && it.reads(&parameter.name));
    }
    let mut flow = open.close(&numbered(parameters.iter().map(|parameter| &parameter.name)));
    if has_script {
        let mut inherit = |step: &mut Step| {
            if let Node::Script(script) = &mut step.node {
                script.inherited = Expr::Input(InputId(parameters.len()));
            }
        };
        flow.steps.iter_mut().for_each(|step| step.walk_mut(&mut inherit));
        parameters.push(Parameter { is_unlisted: true, ..Parameter::named(&CALLERS_NAMES.into()) });
    }
    let callees = callables.callees(&flow);
    let signatures = || callees.iter().map(|id| &callables.consumed.callees[*id].signature);
    let semantics = spec.semantics.clone().unwrap_or_default();
    Ok(Function {
        name: format!("{}.{name}", aggregate.namespace).into(),
        signature: Signature {
            parameters,
            claims: callables.claims(&mut flow),
            writes: signatures().any(|signature| signature.writes),
            runs_code: signatures().any(|signature| signature.runs_code),
            ..Signature::default()
        },
        description: non_empty_text(&spec.description),
        tags: spec.tags.iter().map(|tag| tag.value.clone()).collect(),
        hints: Hints {
            read_only: semantics.safe,
            destructive: (semantics.safe == Some(true)).then_some(false),
            idempotent: semantics.idempotent,
            open_world: None,
        },
        task: crate::exposes::task_mode(context, spec, report),
        output_schema: output_schema(spec, &flow, callables),
        flow,
    })
}
