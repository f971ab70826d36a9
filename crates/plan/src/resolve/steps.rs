//! Steps: calls and lookups. Each sees the results of those before it.

use naftiko_spec::model::{self, StepKind};
use naftiko_spec::{Code, Node as YamlNode};

use super::with::{self, Needs};
use super::{Callables, Reference, Scope, script};
use crate::report::{Checked, Report, all, fail_if_broken};
use crate::{Argument, Expr, Invoke, Lookup, Node, Parameter, RawFormat, Step, Target};

pub fn steps(
    scope: &mut Scope<'_>,
    specs: &[model::Step],
    callables: Callables<'_>,
    report: &mut Report,
) -> Checked<Vec<Step>> {
    scope.later_steps = specs.iter().map(|spec| spec.name.value.clone()).collect();
    let steps = all(specs.iter().map(|spec| {
        scope.step_span = Some(spec.span);
        let node = node(scope, spec, callables, report);
        scope.finish_step(&spec.name.value);
        let line = scope.context.line(spec.span);
        Ok(Step { name: Some(spec.name.value.clone()), line, node: node?, is_read: false })
    }));
    scope.step_span = None;
    steps
}

fn node(scope: &mut Scope<'_>, spec: &model::Step, callables: Callables<'_>, report: &mut Report) -> Checked<Node> {
    if scope.step(&spec.name).is_some() {
        let message = format!("two steps are named `{}`", spec.name);
        return report.fail(Code::DuplicateName, spec.name.span, message, "rename one");
    }
    fail_if_broken(spec.fault)?;
    match spec.kind.unwrap_or(StepKind::Call) {
        StepKind::Call => invoke(scope, spec, callables, report).map(Node::Invoke),
        StepKind::Lookup => lookup(scope, spec, report).map(Node::Lookup),
        StepKind::Script => script::script(scope, spec, callables, report).map(Node::Script),
    }
}

fn invoke(scope: &mut Scope<'_>, spec: &model::Step, callables: Callables<'_>, report: &mut Report) -> Checked<Invoke> {
    let id = callables.consumed.find(&spec.call, report);
    // With no callee, `with` is checked all the same.
    let callee = id.ok().map(|id| &callables.consumed.callees[id]);
    let parameters = callee.map_or(&[][..], |callee| &callee.signature.parameters);
    let needs = Needs {
        references: &parameters.iter().map(Reference::to).collect::<Vec<_>>(),
        reserved: callee.map_or(&[], |callee| &callee.signature.reserved),
        callee: callee.map(|_| &*spec.call),
        is_function: false,
    };
    let given = with::arguments(scope, &spec.with, &needs, report);
    if callee.is_some_and(|callee| callee.reply.format == Some(RawFormat::Xml)) {
        scope.xml_steps.push(spec.name.value.clone());
    }
    let (target, given) = (Target::Callee(id?), given?);
    let arguments = given.arguments.into_iter().zip(parameters).map(|(it, parameter)| with_default(it, parameter));
    Ok(Invoke { target, arguments: arguments.collect() })
}

/// Spells out what counts as no value for a parameter, and the default that then takes its place.
pub fn with_default(argument: Argument, parameter: &Parameter) -> Argument {
    let (is_essential, from_steps) = (parameter.is_essential, argument.value.reads_a_step());
    let must_hold_something = match parameter.drops_empty {
        true => is_essential || (from_steps && parameter.default_value().is_some()),
        // A caller may mean `{}`. An object that was to hold what the steps found does not.
        false => is_essential && from_steps && matches!(argument.value, Expr::Tree(_)),
    };
    let value = if is_essential { argument.value.gapless() } else { argument.value };
    let value = if must_hold_something { value.non_empty() } else { value };
    let default = parameter.default_value().cloned().map_or(Expr::Absent, Expr::constant);
    Argument { value: value.or(default), ..argument }
}

fn lookup(scope: &mut Scope<'_>, spec: &model::Step, report: &mut Report) -> Checked<Lookup> {
    let index = scope.step(&spec.index).map_or_else(|| scope.unknown_step(&spec.index, spec.index.span, report), Ok);
    let (written, need) = (YamlNode::from_text(&spec.lookup_value), Reference::named(&spec.field.value));
    let value = with::resolve_value(scope, &spec.field, &written, &need, report)?;
    if !scope.mark_shown(&value) {
        let message = "`lookupValue` holds a bind, and the entry that it finds would show its value";
        let help = "have the upstream filter by it, or write the value itself if it is no secret";
        return report.fail(Code::ExposedSecret, spec.lookup_value.span, message, help);
    }
    let keep = spec.kept_fields.iter().map(|field| field.value.clone()).collect();
    Ok(Lookup { index: index?, field: spec.field.value.clone(), value, keep })
}
