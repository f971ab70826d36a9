//! What a name means where it is written. A bind is found before it gets here, in `templates.rs`.

use std::sync::Arc;

use naftiko_spec::{Code, Span, Text, closest, suggest};
use naftiko_template::JsonPath;

use super::{Reference, Spelling, is_within, json_path};
use crate::context::Context;
use crate::report::{Checked, Report};
use crate::{Expr, InputId, StepId};

/// Names with their values. Of two that are alike, the later wins.
pub type Names = [(Arc<str>, Expr)];

pub struct Scope<'s> {
    pub context: &'s Context<'s>,
    /// The prefix that means a caller's input, beside `tools.` and `rest.`.
    pub namespace: &'s str,
    /// The names that the scopes around this one are known to define: inputs, and the keys of the action's `with`.
    pub declared: Vec<Arc<str>>,
    /// The inputs that the action's `with` reads, declared or not.
    pub read_outside: Vec<Arc<str>>,
    /// See [`Owner::lists_inputs`](super::Owner::lists_inputs).
    pub lists_inputs: bool,
    /// The upstream operation, if this is the scope of its templates.
    pub callee: Option<String>,
    /// The steps that have run by now, and the items of the loops around. Of two with one name, the later wins.
    pub steps: Vec<(Arc<str>, Expr)>,
    /// Those of them whose reply is XML.
    pub xml_steps: Vec<StepId>,
    /// Those of them that are items.
    pub items: Vec<StepId>,
    /// The other tracks of each `parallel` around the step at hand.
    pub running_beside: Vec<Arc<str>>,
    /// How many ids have been given to steps and items.
    pub ids: usize,
    /// Where the step at hand is. None outside steps.
    pub step_span: Option<Span>,
    /// The step at hand, and those after it.
    pub later_steps: Vec<Arc<str>>,
    /// What `Input(n)` means in the expressions that were resolved here.
    pub references: Vec<Reference>,
}

impl<'s> Scope<'s> {
    pub fn new(context: &'s Context<'s>) -> Self {
        Scope {
            context,
            namespace: "",
            declared: Vec::new(),
            read_outside: Vec::new(),
            lists_inputs: false,
            callee: None,
            steps: Vec::new(),
            xml_steps: Vec::new(),
            items: Vec::new(),
            running_beside: Vec::new(),
            ids: 0,
            step_span: None,
            later_steps: Vec::new(),
            references: Vec::new(),
        }
    }

    /// Leaves a name for the scope around this one to answer.
    pub fn refer(&mut self, reference: Reference) -> Expr {
        self.references.push(reference);
        Expr::Input(InputId(self.references.len() - 1))
    }

    pub fn new_id(&mut self) -> StepId {
        self.ids += 1;
        StepId(self.ids - 1)
    }

    pub fn is_item(&self, value: &Expr) -> bool {
        matches!(value, Expr::Step(id) if self.items.contains(id))
    }

    /// What a condition may name. Unlike a template, it makes no input.
    pub fn readable_names(&self) -> Vec<Arc<str>> {
        let inferred = self.references.iter().filter(|it| !it.in_section && !it.parameter.is_unlisted);
        let inferred = inferred.map(Reference::name).filter(|name| !self.lists_inputs || self.is_input(name));
        let steps = self.steps.iter().map(|(name, _)| name);
        steps.chain(&self.declared).chain(&self.read_outside).chain(inferred).cloned().collect()
    }

    pub fn finish_step(&mut self, name: &Arc<str>, id: StepId) {
        self.steps.push((name.clone(), Expr::Step(id)));
        self.later_steps.retain(|later| later != name);
    }

    /// A name that the action writes, as in `{{order.id}}`. An earlier step wins over an input, unless a prefix such
    /// as `tools.` says that the input is meant.
    pub fn resolve_name(&mut self, reference: Reference, span: Span, report: &mut Report) -> Checked<Expr> {
        let name = reference.name().clone();
        self.step_or_reference(reference, span, report).inspect(|value| self.record(&name, span, value))
    }

    /// Tells the language server what a name was resolved to.
    pub fn record(&self, name: &str, span: Span, value: &Expr) {
        self.context.record(|symbols| symbols.name(self, name, span, value));
    }

    fn step_or_reference(&mut self, reference: Reference, span: Span, report: &mut Report) -> Checked<Expr> {
        let name = reference.name();
        let means_input = match reference.spelling {
            Spelling::Plain => false,
            Spelling::Prefixed => self.has_input_for(name),
            Spelling::Placed(..) => true,
        };
        if means_input {
            return Ok(self.refer(reference));
        }
        if let Some(step) = look_up(&self.steps, name) {
            if matches!(step, Expr::Step(_)) && !self.is_item(&step) && self.declared.contains(name) {
                let message = format!("`{name}` here is the step's result, and not the input");
                let help = format!("rename the step, or write `tools.{name}` to mean the input");
                report.warn(Code::AmbiguousParameter, span, message, help);
            }
            return Ok(step);
        }
        let later = self.later_steps.iter().find(|later| *later != name && is_within(name, later));
        let later = later.or_else(|| self.running_beside.iter().find(|track| is_within(name, track)));
        match later.filter(|_| !self.has_input_for(name)) {
            Some(later) => self.unknown_step(later, span, report),
            None => {
                self.warn_if_misspelt_step(name, span, report);
                Ok(self.refer(reference))
            }
        }
    }

    /// `{{hti.id}}` for `{{hit.id}}` would become an input, and the step's value would never be sent.
    fn warn_if_misspelt_step(&self, name: &str, span: Span, report: &mut Report) {
        let Some((whole, _)) = name.split_once('.').filter(|_| !self.has_input_for(name)) else { return };
        if let Some(meant) = closest(whole, self.steps.iter().map(|(step, _)| &**step)) {
            let message = format!("no earlier step is named `{whole}`, so `{name}` is taken as an input");
            report.warn(Code::UnknownParameter, span, message, format!("did you mean `{meant}`?"));
        }
    }

    /// A parameter that no `with` names. Here an input wins over a step, since nobody asked for the step's result.
    pub fn pass_through(&mut self, reference: &Reference, report: &mut Report) -> Expr {
        use naftiko_spec::model::Place::{Cookie, Header, Query};
        let (name, parameter, span) = (reference.name(), &reference.parameter, self.step_span.unwrap_or_default());
        let Some(step) = look_up(&self.steps, name) else { return self.refer(reference.clone()) };
        if !matches!(step, Expr::Step(_)) || self.is_item(&step) {
            return step;
        }
        if self.is_input(name) {
            let message =
                format!("`{name}` is both an input and a step, and the input fills the parameter of that name");
            let help = format!("rename the step, or write `with: {{{name}: $.{name}}}` to send its result");
            report.warn(Code::AmbiguousParameter, span, message, help);
            return self.refer(reference.clone());
        }
        if matches!(parameter.place, Some(Query | Header | Cookie)) && !parameter.required {
            let message = format!("the result of the step `{name}` is sent as the parameter of that name");
            report.warn(Code::AmbiguousParameter, span, message, "rename the step");
        }
        step
    }

    /// A JSONPath that starts at an earlier step or at a declared name, as `$.order.id` does.
    pub fn path(&mut self, text: &Text, report: &mut Report) -> Checked<Expr> {
        let path = json_path(text, report)?;
        let Some((first, rest)) = path.split_first() else {
            let message = format!("`{text}` does not start at a step");
            return report.fail(Code::UnknownStep, text.span, message, "write `$.step-name.key`");
        };
        let value = match self.step(first) {
            Some(Expr::Step(id)) if self.xml_steps.contains(&id) => Ok(Expr::Step(id).path(rest.over_xml())),
            Some(step) => Ok(step.path(rest)),
            None if self.declared.contains(first) => Ok(self.refer(Reference::named(first)).path(rest)),
            None if self.steps.is_empty() && !self.later_steps.contains(first) => {
                let message = format!("`{first}` is no earlier step, and no declared input");
                let help = format!("declare it; or, to send this as text, write `\"{{{{!}}}}{text}\"`");
                report.fail(Code::UnknownStep, text.span, message, help)
            }
            None => self.unknown_step(first, text.span, report),
        };
        value.inspect(|value| self.record(first, text.span, value))
    }

    pub fn step(&self, name: &str) -> Option<Expr> {
        self.steps.iter().rfind(|(step, _)| **step == *name).map(|(_, result)| result.clone())
    }

    pub fn unknown_step<T>(&self, name: &str, span: Span, report: &mut Report) -> Checked<T> {
        if self.running_beside.iter().any(|track| **track == *name) {
            let message = format!("the track `{name}` runs at the same time as this one");
            return report.fail(Code::UnknownStep, span, message, "read it in a step after the `parallel`");
        }
        if self.later_steps.iter().any(|later| **later == *name) {
            let message = format!("the step `{name}` has not run yet");
            return report.fail(Code::UnknownStep, span, message, "only a later step can read its result");
        }
        let help = suggest(name, self.steps.iter().map(|(name, _)| &**name));
        report.fail(Code::UnknownStep, span, format!("no earlier step is named `{name}`"), help)
    }

    /// Notes that a value reaches a result or a script, so that no scope around this one may put a secret in it.
    /// False if it holds one already, which the caller must refuse.
    #[must_use]
    pub fn mark_shown(&mut self, value: &Expr) -> bool {
        value.walk(&mut |part| {
            if let Expr::Input(InputId(index)) = part {
                self.references[*index].parameter.is_shown = true;
            }
        });
        !value.holds_secret()
    }

    /// Whether `name` is an input that the action means to have, as against an optional parameter that it just offers.
    fn is_input(&self, name: &str) -> bool {
        let makes_input = |it: &Reference| {
            let is_meant = it.parameter.required || it.written_at.is_some();
            **it.name() == *name && is_meant && !it.in_section && !it.parameter.is_unlisted
        };
        self.declared.iter().chain(&self.read_outside).any(|known| **known == *name)
            || self.references.iter().any(makes_input)
    }

    fn has_input_for(&self, name: &str) -> bool {
        self.is_input(name) || name.split_once('.').is_some_and(|(whole, _)| self.is_input(whole))
    }
}

/// A dotted name is that name, if it has a value, and otherwise a way down from the longest name that it starts with.
pub fn look_up(names: &Names, name: &str) -> Option<Expr> {
    let exact = names.iter().rfind(|(known, _)| **known == *name).map(|(_, value)| value.clone());
    let wholes =
        names.iter().rev().filter_map(|(known, value)| Some((name.strip_prefix(&**known)?.strip_prefix('.')?, value)));
    let part = wholes.min_by_key(|(rest, _)| rest.len());
    let part = part.map(|(rest, whole)| whole.clone().path(JsonPath::of_keys(rest.split('.'))));
    exact.into_iter().chain(part).reduce(Expr::or)
}
