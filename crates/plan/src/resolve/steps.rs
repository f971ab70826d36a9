//! Lists of steps, calls and lookups. Each step sees the results of those before it.

use naftiko_spec::model::{self, StepKind};
use naftiko_spec::{Code, Node as YamlNode, Span, Text};

use super::formula::formula;
use super::function::CALLERS_NAMES;
use super::with::{self, Needs};
use super::{Callables, Reference, Scope, script};
use crate::report::{Checked, Report, all, fail_if_broken};
use crate::{
    Argument, Expr, Formula, Invoke, Lookup, Node, Parameter, RawFormat, Reader, Signature, Step, StepId, link,
};

/// Deeper than this, steps are hard to follow.
const READABLE_DEPTH: usize = 3;
/// Through functions too. The evaluator recurses, and a thread's stack is small.
const MAX_DEPTH: usize = 20;

/// Resolves the steps of one action.
pub struct Steps<'r, 's> {
    pub scope: &'r mut Scope<'s>,
    pub callables: Callables<'r>,
    pub report: &'r mut Report,
    /// How many steps stand around the one at hand, sequences apart.
    depth: usize,
}

/// Where a step stands. The steps of a `sequence` stand where it does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Flow,
    Track,
    /// Under `do`.
    Body,
    /// Under `then` or `else`.
    Path,
}

pub fn steps(
    scope: &mut Scope<'_>,
    specs: &[model::Step],
    callables: Callables<'_>,
    report: &mut Report,
) -> Checked<Vec<Step>> {
    let ids = specs.iter().map(|_| scope.new_id()).collect();
    Steps { scope, callables, report, depth: 0 }.list(specs, ids, Within::Flow)
}

pub fn check_depth(steps: &[Step], span: Span, callables: Callables<'_>, report: &mut Report) -> Checked<()> {
    if steps.iter().all(|step| depth(step, callables) <= MAX_DEPTH) { Ok(()) } else { too_deep(span, report) }
}

fn depth(step: &Step, callables: Callables<'_>) -> usize {
    let called = if let Node::Invoke(invoke) = &step.node { callables.function(invoke.target) } else { None };
    let inner = step.node.steps().into_iter().chain(called.into_iter().flat_map(|function| &function.flow.steps));
    1 + inner.map(|step| depth(step, callables)).max().unwrap_or(0)
}

fn too_deep<T>(span: Span, report: &mut Report) -> Checked<T> {
    let message =
        format!("steps nest more than {MAX_DEPTH} levels deep here, with those of the functions that they call");
    report.fail(Code::TooLarge, span, message, "do the inner work in a `script` step")
}

/// The names that a step gives to the list that it stands in: its own, and those of its tracks.
fn names_of(spec: &model::Step) -> impl Iterator<Item = &Text> {
    [spec].into_iter().chain(&spec.tracks).map(|step| &step.name)
}

impl Steps<'_, '_> {
    pub fn list(&mut self, specs: &[model::Step], ids: Vec<StepId>, within: Within) -> Checked<Vec<Step>> {
        let names: Vec<&Text> = specs.iter().flat_map(names_of).collect();
        let distinct = self.check_distinct(&names);
        self.scope.later_steps.extend(names.iter().map(|name| name.value.clone()));
        let steps = all(specs.iter().zip(ids).map(|(spec, id)| {
            let step = self.step(spec, id, within);
            self.scope.finish_step(&spec.name.value, id);
            step
        }));
        distinct.and(steps)
    }

    /// A track, a turn or a path. What is named in it is not known afterwards.
    pub fn alone(&mut self, spec: &model::Step, id: StepId, within: Within) -> Checked<Step> {
        let (known, later) = (self.scope.steps.len(), self.scope.later_steps.clone());
        let distinct = self.check_distinct(&names_of(spec).collect::<Vec<_>>());
        let step = self.step(spec, id, within);
        self.scope.steps.truncate(known);
        self.scope.later_steps = later;
        distinct.and(step)
    }

    fn check_distinct(&mut self, names: &[&Text]) -> Checked<()> {
        let is_repeated = |(index, name): &(usize, &&Text)| names[..*index].iter().any(|it| it.value == name.value);
        let repeated = names.iter().enumerate().filter(is_repeated).map(|(_, name)| {
            let message = format!("two steps are named `{name}`");
            self.report.fail::<()>(Code::DuplicateName, name.span, message, "rename one")
        });
        all(repeated).map(drop)
    }

    pub fn step(&mut self, spec: &model::Step, id: StepId, within: Within) -> Checked<Step> {
        let (outer_span, known) = (self.scope.step_span.replace(spec.span), self.scope.steps.len());
        self.scope.context.record(|symbols| symbols.scope(self.scope, spec.span, Reader::ShownTemplate));
        let node = self.node(spec, id, within).and_then(|node| self.check_asks_alone(node, spec));
        self.scope.context.record(|symbols| symbols.step(id, spec));
        // A condition may name an input that only this step's `with` makes, but none of the step's own tracks.
        let tracks = self.scope.steps.split_off(known);
        let only_if = spec.only_if.as_ref().map(|text| formula(self.scope, text, self.report)).transpose();
        self.scope.steps.extend(tracks);
        let criteria = self.criteria(spec, id);
        self.scope.step_span = outer_span;
        let (name, line) = (Some(spec.name.value.clone()), self.scope.context.line(spec.span));
        let (node, only_if, criteria) = (node?, only_if?, criteria?);
        super::claim_checks::warn_if_lenient(&node, only_if.as_ref(), spec.span, self.report);
        let is_read = within != Within::Flow || !criteria.is_empty();
        Ok(Step { id, name, line, only_if, node, criteria, is_read })
    }

    fn node(&mut self, spec: &model::Step, id: StepId, within: Within) -> Checked<Node> {
        fail_if_broken(spec.fault)?;
        match spec.kind.unwrap_or(StepKind::Call) {
            StepKind::Call => invoke(self.scope, spec, id, self.callables, self.report).map(Node::Invoke),
            StepKind::Lookup => lookup(self.scope, spec, self.report).map(Node::Lookup),
            StepKind::Script => script::script(self.scope, spec, self.callables, self.report).map(Node::Script),
            StepKind::ForEach => self.nested(spec, Self::for_each),
            StepKind::Repeat => self.nested(spec, Self::repeat),
            StepKind::Parallel => self.nested(spec, Self::parallel),
            StepKind::Choice => self.nested(spec, Self::choice),
            StepKind::Sequence => self.sequence(spec, within),
            StepKind::End => self.end(spec, within),
            StepKind::Fail => self.fail(spec),
            StepKind::Elicit => self.question(spec, within),
        }
    }

    fn nested(&mut self, spec: &model::Step, resolve: fn(&mut Self, &model::Step) -> Checked<Node>) -> Checked<Node> {
        if self.depth == MAX_DEPTH {
            return too_deep(spec.span, self.report);
        }
        if self.depth == READABLE_DEPTH {
            let message = format!("steps nest more than {READABLE_DEPTH} levels deep here");
            self.report.warn(Code::DeepSteps, spec.span, message, "move the inner ones to a function, and `call` it");
        }
        self.depth += 1;
        let node = resolve(self, spec);
        self.depth -= 1;
        node
    }

    /// They see the step's own result and outcome.
    fn criteria(&mut self, spec: &model::Step, id: StepId) -> Checked<Vec<Formula>> {
        let Some(criteria) = &spec.criteria else { return Ok(Vec::new()) };
        if criteria.is_empty() && spec.fault.is_none() {
            let help = "list a condition, or remove the key";
            return self.report.fail(Code::InvalidValue, spec.span, "`successCriteria` is empty", help);
        }
        self.scope.steps.push((spec.name.value.clone(), Expr::Step(id)));
        let criteria = all(criteria.iter().map(|text| formula(self.scope, text, self.report)));
        self.scope.steps.pop();
        criteria
    }
}

fn invoke(
    scope: &mut Scope<'_>,
    spec: &model::Step,
    id: StepId,
    callables: Callables<'_>,
    report: &mut Report,
) -> Checked<Invoke> {
    if let Some(what) = spec.what.as_ref().filter(|_| spec.call.is_some()) {
        return report.fail(Code::DuplicateKey, what.span, "`call` and `what` are one key", "keep one of them");
    }
    let name = report.required(spec.target(), "call", "a step", spec.span)?;
    let is_function = link::names_a_function(scope.context, name);
    let found = callables.find(scope.context, name, is_function, report);
    // With no target, `with` is checked all the same.
    let signature = found.ok().map(|(_, signature)| signature);
    let parameters = signature.map_or(&[][..], |signature| &signature.parameters);
    // The scripts of a function that a step calls see its inputs, and none of the step's names.
    let named = parameters.iter().filter(|parameter| *parameter.name != *CALLERS_NAMES);
    let needs = Needs {
        references: &named.map(Reference::to).collect::<Vec<_>>(),
        reserved: signature.map_or(&[], |signature| &signature.reserved),
        callee: signature.map(|_| &**name),
        is_function,
    };
    let given = with::arguments(scope, &spec.with, &needs, report);
    let (target, signature) = found?;
    if callables.callee(target).is_some_and(|callee| callee.reply.format == Some(RawFormat::Xml)) {
        scope.xml_steps.push(id);
    }
    let arguments = given?.arguments.into_iter().chain(std::iter::repeat_with(Argument::default));
    let arguments = arguments.zip(parameters).map(|(it, parameter)| with_default(it, parameter, signature));
    Ok(Invoke { target, arguments: arguments.collect() })
}

/// Spells out what counts as no value for a parameter, and the default that then takes its place.
pub fn with_default(argument: Argument, parameter: &Parameter, signature: &Signature) -> Argument {
    let (is_essential, from_steps) = (parameter.is_essential, argument.value.reads_a_step());
    let must_hold_something = match parameter.drops_empty {
        true => is_essential || (from_steps && parameter.default_value().is_some()),
        // A caller may mean `{}`. An object that was to hold what the steps found does not.
        false => is_essential && from_steps && matches!(argument.value, Expr::Tree(_)),
    };
    let value = if is_essential { argument.value.gapless() } else { argument.value };
    let value = if must_hold_something { value.non_empty() } else { value };
    let value = match parameter.default_value().cloned() {
        Some(default) if signature.sends_null && parameter.takes_null() => Expr::IfAbsent(value.into(), default.into()),
        default => value.or(default.map_or(Expr::Absent, Expr::constant)),
    };
    Argument { value, ..argument }
}

fn lookup(scope: &mut Scope<'_>, spec: &model::Step, report: &mut Report) -> Checked<Lookup> {
    let index = scope.step(&spec.index).map_or_else(|| scope.unknown_step(&spec.index, spec.index.span, report), Ok);
    index.iter().for_each(|step| scope.record(&spec.index, spec.index.span, step));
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
