//! The resolver: turns an action into a flow in which no name is left.
//!
//! Scopes nest, and are resolved from the inside out. The steps and outputs read names, and those that are no step
//! and no bind are *references*. The action's `with` answers some of them, and makes references of its own. What is
//! left decides the inputs. Each time, [`Expr::substitute`] puts the answers where the references were.

mod claim_checks;
mod control;
mod formula;
mod function;
mod inputs;
mod order;
mod output_schema;
mod question;
mod reference;
mod scope;
mod script;
mod shape;
mod steps;
mod templates;
mod with;

use std::sync::Arc;

pub use function::{Functions, functions};
pub use inputs::{add_undeclared, choose_inputs, warn_idle_inputs};
use naftiko_spec::Code;
use naftiko_spec::model::{self, Place};
pub use output_schema::output_schema;
pub use reference::{Reference, Spelling, is_within};
pub use scope::{Names, Scope, look_up};
pub use shape::step_outputs;
pub use templates::{input_in, json_path};
pub use with::Needs;

use crate::consumes::Consumed;
use crate::context::Context;
use crate::report::{Checked, Report, fail_if_broken, non_empty_text};
use crate::{
    Argument, Callee, Expr, Extract, Flow, Function, Id, InputId, Invoke, Node, RawFormat, Scripting, Shape, Signature,
    Step, Target, link,
};

/// What an action can call: the results of the earlier passes.
#[derive(Clone, Copy)]
pub struct Callables<'c> {
    pub consumed: &'c Consumed,
    /// While the functions themselves are resolved, those that are done.
    pub functions: Option<&'c Functions>,
    pub scripting: (Id<Scripting>, &'c Scripting),
}

/// What an action belongs to: an adapter or an aggregate.
#[derive(Default)]
pub struct Owner<'o> {
    pub namespace: &'o str,
    /// The inputs that exist whether or not the action reads them, each with its place if the file states one.
    pub declared: Vec<(Arc<str>, Option<Place>)>,
    /// The variables in a route's path or a resource's URI.
    pub variables: Vec<Arc<str>>,
    /// Whether it has `inputParameters`, so that an optional parameter does not become an input by itself.
    pub lists_inputs: bool,
}

/// A flow whose inputs are not chosen yet. Until then, `Input(n)` in it means `references[n]`.
pub struct OpenFlow {
    pub flow: Flow,
    pub references: Vec<Reference>,
}

impl<'o> Owner<'o> {
    pub fn new(namespace: &'o str, inputs: Option<&[model::Parameter]>) -> Self {
        let declared = inputs.into_iter().flatten().map(|input| (input.name.value.clone(), None)).collect();
        Owner { namespace, declared, variables: Vec::new(), lists_inputs: inputs.is_some() }
    }

    fn scope<'s>(&self, context: &'s Context<'s>) -> Scope<'s>
    where
        'o: 's,
    {
        let declared = self.declared.iter().map(|(name, _)| name).chain(&self.variables).cloned().collect();
        Scope { namespace: self.namespace, declared, lists_inputs: self.lists_inputs, ..Scope::new(context) }
    }
}

impl OpenFlow {
    /// What it needs from its caller, with each name once.
    pub fn needs(&self) -> Vec<Reference> {
        let mut needs = reference::join_by_name(&self.references);
        needs.iter_mut().for_each(|need| need.parameter.required &= need.parameter.default_value().is_none());
        needs
    }

    /// Answers every reference from `names`. One that is not among them has no value.
    pub fn close(mut self, names: &Names) -> Flow {
        let values: Vec<Expr> = self.references.iter().map(|reference| reference.find_in(names)).collect();
        enclose(&mut self.flow, &values, names);
        self.flow
    }
}

impl<'c> Callables<'c> {
    pub fn function(&self, target: Target) -> Option<&'c Function> {
        if let Target::Function(id) = target { Some(&self.functions?.rows[id]) } else { None }
    }

    pub fn callee(&self, target: Target) -> Option<&'c Callee> {
        if let Target::Callee(id) = target { Some(&self.consumed.callees[id]) } else { None }
    }

    /// What `name` means after `call`, or after `ref` if it `is_function`.
    fn find(
        &self,
        context: &Context<'_>,
        name: &naftiko_spec::Text,
        is_function: bool,
        report: &mut Report,
    ) -> Checked<(Target, &'c Signature)> {
        let (target, signature) = match self.functions.filter(|_| is_function) {
            Some(functions) => {
                let id = functions.find(context, name, report)?;
                (Target::Function(id), &functions.rows[id].signature)
            }
            None => {
                let id = self.consumed.find(name, report)?;
                (Target::Callee(id), &self.consumed.callees[id].signature)
            }
        };
        context.record(|symbols| symbols.call(name, signature, self.function(target)));
        Ok((target, signature))
    }

    /// Whether a step may ask the caller: itself, through a step within it, or through a function.
    pub fn asks(&self, node: &Node) -> bool {
        match node {
            Node::Ask(_) => true,
            Node::Invoke(invoke) if self.callee(invoke.target).is_some_and(|it| it.signature.asks) => true,
            Node::Invoke(invoke) => {
                self.function(invoke.target).is_some_and(|it| it.flow.steps.iter().any(|step| self.asks(&step.node)))
            }
            other => other.steps().into_iter().any(|step| self.asks(&step.node)),
        }
    }

    /// Everything upstream that a flow may call.
    pub fn callees(&self, flow: &Flow) -> Vec<Id<Callee>> {
        let of_invoke = |invoke: &Invoke| match (invoke.target, self.function(invoke.target)) {
            (Target::Callee(id), _) => vec![id],
            (_, function) => function.map(|function| self.callees(&function.flow)).unwrap_or_default(),
        };
        flow.invokes().flat_map(of_invoke).collect()
    }

    /// Whether the last step's reply is in a format that becomes JSON.
    fn ends_in_decoded_reply(&self, flow: &Flow) -> bool {
        let Some(Node::Invoke(Invoke { target, .. })) = flow.steps.last().map(|step| &step.node) else { return false };
        let format = self.callee(*target).and_then(|callee| callee.reply.format);
        !matches!(format, None | Some(RawFormat::Json | RawFormat::Text | RawFormat::Binary))
            || self.function(*target).is_some_and(|function| self.ends_in_decoded_reply(&function.flow))
    }
}

pub fn action<'a>(
    context: &'a Context<'a>,
    spec: &'a model::Action,
    owner: &Owner<'a>,
    callables: Callables<'_>,
    report: &mut Report,
) -> Checked<OpenFlow> {
    context.record(|symbols| symbols.begin_action(&owner.scope(context), spec));
    check_form(spec, report)?;
    let mut inner = owner.scope(context);
    inner.declared.extend(spec.with.0.iter().map(|(key, _)| key.value.clone()));
    if !spec.steps.is_empty() {
        inner.read_outside = with::inputs_read(owner.scope(context), spec, report);
    }
    let functions = || context.document.all_aggregates().flat_map(|aggregate| &aggregate.functions);
    let calls_function = |name: &naftiko_spec::Text| {
        link::names_a_function(context, name) && functions().any(|function| std::ptr::eq(function, spec))
    };
    let is_function = spec.reference.is_some() || spec.call.as_ref().is_some_and(calls_function);
    let (called, steps) = match spec.call.as_ref().or(spec.reference.as_ref()) {
        Some(name) => match sole_step(&mut inner, name, is_function, callables, report) {
            Ok((signature, step)) => (Some((name, signature)), Ok(vec![step])),
            Err(code) => (None, Err(code)),
        },
        None => (None, steps::steps(&mut inner, &spec.steps, callables, report)),
    };
    context.record(|symbols| symbols.end_action(&inner, spec));
    let shape = shape::shape(&mut inner, spec, report);

    let mut outer = owner.scope(context);
    let needs = Needs {
        references: &inner.references,
        reserved: called.map_or(&[], |(_, signature)| &signature.reserved),
        callee: called.map(|(name, _)| &**name),
        is_function,
    };
    let given = with::arguments(&mut outer, &spec.with, &needs, report);
    if let Ok(steps) = &steps {
        with::warn_idle_keys(&spec.with, &needs, steps, report);
    }
    fail_if_broken(spec.fault)?;
    let (steps, shape, given) = (steps?, shape?, given?);
    steps::check_depth(&steps, spec.span, callables, report)?;

    let mut flow = Flow {
        steps,
        shape,
        media_type: non_empty_text(&spec.media_type),
        deadline: spec.deadline.map(|period| period.0),
        line: context.line(spec.outputs.first().map_or(spec.span, |output| output.span)),
        with_keys: given.keys.iter().map(|(key, _)| key.clone()).collect(),
        groups: Vec::new(),
        ids: inner.ids,
    };
    let function = flow.invokes().next().and_then(|invoke| callables.function(invoke.target));
    if spec.reference.is_some() && function.is_some_and(|function| function.flow.shape != Shape::PassThrough) {
        flow.shape = Shape::PassThrough;
    } else if flow.shape == Shape::PassThrough && !spec.outputs.is_empty() && callables.ends_in_decoded_reply(&flow) {
        // Even an output that keeps the whole reply asks for it as JSON.
        flow.shape = Shape::Mapped(vec![Extract::Path { path: Default::default(), max_length: None }]);
    }
    order::arrange(&mut flow, callables);
    let values: Vec<Expr> = given.arguments.into_iter().map(|argument| argument.value).collect();
    enclose(&mut flow, &values, &given.keys);
    reference::qualify_places(&mut outer.references, owner);
    Ok(OpenFlow { flow, references: outer.references })
}

fn check_form(spec: &model::Action, report: &mut Report) -> Checked<()> {
    let ways = [spec.call.is_some(), spec.reference.is_some(), !spec.steps.is_empty()].iter().filter(|it| **it).count();
    if ways > 1 {
        let message = "only one of `call`, `ref` and `steps` can be given";
        return report.fail(Code::InvalidValue, spec.span, message, "keep one of them");
    }
    if let Some(mapping) = spec.mappings.first().filter(|_| spec.steps.is_empty()) {
        let help = "shape a single call with `outputParameters`";
        report.warn(Code::NoEffect, mapping.span, "`mappings` do nothing without `steps`", help);
    }
    if ways == 0 && spec.outputs.is_empty() && spec.fault.is_none() {
        let help = "add `call: namespace.operation`, `steps`, `ref`, or `outputParameters` with values for a mock";
        return report.fail(Code::MissingKey, spec.span, "this does nothing: it needs `call`", help);
    }
    Ok(())
}

/// `call` or `ref` as a step. It has no `with` of its own, so each parameter is a reference for the action's to answer.
fn sole_step<'c>(
    scope: &mut Scope<'_>,
    name: &naftiko_spec::Text,
    is_function: bool,
    callables: Callables<'c>,
    report: &mut Report,
) -> Checked<(&'c Signature, Step)> {
    let (target, signature) = callables.find(scope.context, name, is_function, report)?;
    let arguments = signature.parameters.iter().map(|parameter| {
        if *parameter.name == *function::CALLERS_NAMES {
            return Argument { value: Expr::Names(Vec::new()), written: None };
        }
        let mut reference = Reference::to(parameter);
        // An operation's own outputs, through which it could show a value, are used only in `steps`.
        reference.parameter.is_shown &= is_function;
        steps::with_default(Argument { value: scope.refer(reference), written: None }, parameter, signature)
    });
    let node = Node::Invoke(Invoke { target, arguments: arguments.collect() });
    Ok((signature, Step::sole(scope.context.line(name.span), node)))
}

/// Moves a flow into the scope around it, which has these `values` for its references and these `names` for scripts.
fn enclose(flow: &mut Flow, values: &[Expr], names: &Names) {
    for expr in flow.exprs_mut() {
        expr.substitute(values);
        if let Expr::Names(own) = expr {
            let is_new = |name: &Arc<str>| own.iter().all(|(known, _)| known != name);
            let public = |value: &Expr| if value.holds_secret() { Expr::Absent } else { value.clone() };
            let outer =
                names.iter().filter(|(name, _)| is_new(name)).map(|(name, value)| (name.clone(), public(value)));
            let outer: Vec<_> = outer.collect();
            own.splice(..0, outer);
        }
    }
}

/// Each name with the input at its position.
pub fn numbered<'n>(names: impl IntoIterator<Item = &'n Arc<str>>) -> Vec<(Arc<str>, Expr)> {
    names.into_iter().enumerate().map(|(index, name)| (name.clone(), Expr::Input(InputId(index)))).collect()
}
