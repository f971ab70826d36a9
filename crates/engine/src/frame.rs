//! Evaluates expressions. A frame holds the values of one run of an operation, a function or a callee.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use naftiko_plan::{Expr, Flow, InputId, Secrets, StepId, StepOutcome};
use naftiko_template::{Escape, JsonPath, Template, Values};
use serde_json::{Map, Value};

use crate::memory::{self, Charge};
use crate::{Call, CallError, Caller, claims, heavy};

/// An argument is borrowed from the caller's frame wherever it can be, so a large value is not copied from step to step.
pub(crate) type Inputs<'f> = Vec<Option<Cow<'f, Value>>>;

/// What each path that the flow follows into a large result finds there.
pub(crate) type Parts = Vec<(JsonPath, Option<Value>)>;

pub struct Frame<'f> {
    inputs: Inputs<'f>,
    /// By id, from `first_id`.
    steps: Vec<Slot>,
    /// Whose steps they are, unless they are those of a turn.
    flow: Option<&'f Flow>,
    first_id: usize,
    /// In a turn of a loop, the frame that has all other steps.
    outer: Option<&'f Frame<'f>>,
    secrets: &'f Secrets,
    caller: Option<&'f Caller>,
}

/// Each part is set at most once.
#[derive(Clone, Default)]
struct Slot {
    finished: OnceLock<Finished>,
    held: OnceLock<Box<Held>>,
}

#[derive(Clone)]
struct Held {
    /// These stand in for the result.
    parts: Option<Parts>,
    _charge: Charge,
}

#[derive(Clone)]
struct Finished {
    /// It is kept only if something reads it.
    result: Option<Value>,
    outcome: Option<StepOutcome>,
}

impl<'f> Frame<'f> {
    pub fn new(inputs: Inputs<'f>, secrets: &'f Secrets) -> Self {
        Frame { inputs, steps: Vec::new(), flow: None, first_id: 0, outer: None, secrets, caller: None }
    }

    /// Lets its expressions read the claims of that call's caller.
    pub fn of_call(self, call: &'f Call) -> Self {
        Frame { caller: call.caller.as_deref(), ..self }
    }

    pub(crate) fn of_flow(self, flow: &'f Flow) -> Self {
        Frame { flow: Some(flow), ..self }.with_steps(flow.ids)
    }

    pub(crate) fn flow(&self) -> Option<&'f Flow> {
        self.flow
    }

    fn with_steps(self, count: usize) -> Self {
        Frame { steps: vec![Slot::default(); count], ..self }
    }

    /// A frame in which the steps with these ids can run once more.
    pub(crate) fn for_turn(&self, ids: Range<usize>) -> Frame<'_> {
        let frame = Frame { first_id: ids.start, outer: Some(self), ..Frame::new(self.lent_inputs(), self.secrets) };
        Frame { caller: self.caller, ..frame }.with_steps(ids.len())
    }

    fn lent_inputs(&self) -> Inputs<'_> {
        self.inputs.iter().map(|input| input.as_deref().map(Cow::Borrowed)).collect()
    }

    /// The same inputs, but for one.
    pub fn with_input(&self, InputId(index): InputId, value: Value) -> Frame<'_> {
        let mut inputs = self.lent_inputs();
        if let Some(input) = inputs.get_mut(index) {
            *input = Some(Cow::Owned(value));
        }
        Frame { caller: self.caller, ..Frame::new(inputs, self.secrets) }
    }

    pub fn input(&self, InputId(index): InputId) -> Option<&Value> {
        self.inputs.get(index)?.as_deref()
    }

    pub(crate) fn finish(&self, id: StepId, result: Option<Value>, outcome: Option<StepOutcome>) {
        if let Some(slot) = self.slot(id) {
            slot.finished.get_or_init(|| Finished { result, outcome });
        }
    }

    /// Keeps the charge for a step's result for as long as the frame lasts.
    pub(crate) fn hold(&self, id: StepId, parts: Option<Parts>, charge: Charge) {
        if let Some(slot) = self.slot(id).filter(|_| parts.is_some() || !charge.is_empty()) {
            slot.held.get_or_init(|| Box::new(Held { parts, _charge: charge }));
        }
    }

    /// Finds room for a result that has been built already.
    pub(crate) async fn charge_for(&self, id: StepId, result: Option<&Value>) -> Result<(), CallError> {
        let mut charge = Charge::default();
        charge.add(result.map_or(0, memory::weight)).await?;
        if !charge.is_empty() && memory::is_heavy(result) {
            heavy::step_aside().await;
        }
        self.hold(id, None, charge);
        Ok(())
    }

    fn parts(&self, whole: &Expr) -> Option<&Parts> {
        let Expr::Step(id) = whole else { return None };
        self.slot(*id)?.held.get()?.parts.as_ref()
    }

    pub(crate) fn result(&self, id: StepId) -> Option<&Value> {
        self.slot(id)?.finished.get()?.result.as_ref()
    }

    pub(crate) fn outcome(&self, id: StepId) -> Option<StepOutcome> {
        self.slot(id)?.finished.get()?.outcome
    }

    pub(crate) fn into_result(mut self, StepId(id): StepId) -> Option<Value> {
        self.steps.get_mut(id.checked_sub(self.first_id)?)?.finished.take()?.result
    }

    fn slot(&self, id: StepId) -> Option<&Slot> {
        id.0.checked_sub(self.first_id).and_then(|index| self.steps.get(index)).or_else(|| self.outer?.slot(id))
    }

    /// It fails only where a filter does.
    pub fn evaluate<'v>(&'v self, expr: &'v Expr) -> Result<Option<Cow<'v, Value>>, CallError> {
        self.value(expr).map_err(CallError::bad_arguments)
    }

    /// As [`Frame::evaluate`], with null counted as absent.
    pub fn given<'v>(&'v self, expr: &'v Expr) -> Result<Option<Cow<'v, Value>>, CallError> {
        Ok(self.evaluate(expr)?.filter(|value| !value.is_null()))
    }

    pub fn render(&self, template: &Template<Expr>, escape: Escape) -> Result<String, CallError> {
        template.render(self, escape).map_err(CallError::bad_arguments)
    }

    /// The URIs of `attach`. A value stays within its segment, unless it is the whole URI.
    pub fn uris(&self, templates: &[Template<Expr>]) -> Result<Vec<String>, CallError> {
        let escape =
            |it: &Template<Expr>| if it.sole_variable().is_some() { Escape::None } else { Escape::PathSegment };
        templates.iter().map(|template| self.render(template, escape(template))).collect()
    }
}

impl Values<Expr> for Frame<'_> {
    fn value<'v>(&'v self, expr: &'v Expr) -> Result<Option<Cow<'v, Value>>, String> {
        Ok(match expr {
            Expr::Absent => None,
            Expr::Const(value) => Some(Cow::Borrowed(&**value)),
            Expr::Input(id) => self.input(*id).map(Cow::Borrowed),
            Expr::Step(id) => self.result(*id).map(Cow::Borrowed),
            Expr::Bind(name) => Some(Cow::Owned(self.secrets.get(name).reveal().into())),
            Expr::Claim(claim) => claims::value(claim, self.caller)?.map(Cow::Owned),
            Expr::Path(whole, path) if let Some(parts) = self.parts(whole) => {
                parts.iter().find(|(known, _)| known == &**path).and_then(|(_, part)| part.as_ref()).map(Cow::Borrowed)
            }
            Expr::Path(whole, path) => match self.value(whole)? {
                Some(Cow::Borrowed(whole)) => path.find(Some(whole), false),
                Some(Cow::Owned(whole)) => path.find(Some(&whole), false).map(|part| Cow::Owned(part.into_owned())),
                None => None,
            },
            Expr::Or(first, second) => match self.value(first)? {
                Some(value) if !value.is_null() => Some(value),
                null_or_absent => self.value(second)?.or(null_or_absent),
            },
            Expr::IfAbsent(first, default) => self.value(first)?.or(Some(Cow::Borrowed(&**default))),
            Expr::Template(template) => template.value(self)?,
            Expr::Gapless(value, gaps) => {
                for gap in gaps {
                    if self.value(gap)?.is_none_or(|value| value.is_null()) {
                        return Ok(None);
                    }
                }
                self.value(value)?
            }
            Expr::NonEmpty(inner) => self.value(inner)?.filter(|value| value.is_null() || holds_something(value)),
            Expr::Tree(tree) => tree.render(self)?.map(Cow::Owned),
            Expr::Names(names) => {
                let mut object = Map::new();
                for (name, value) in names {
                    object.extend(self.value(value)?.map(|value| (name.to_string(), value.into_owned())));
                }
                Some(Cow::Owned(object.into()))
            }
        })
    }
}

fn holds_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Array(items) => items.iter().any(holds_something),
        Value::Object(members) => members.values().any(holds_something),
        _ => true,
    }
}
