//! Evaluates conditions, `items` and `limit`.

use std::borrow::Cow;

use http::StatusCode;
use naftiko_plan::{Formula, Operand, Step};
use naftiko_template::Cel;
use serde_json::{Value, json};

use super::Run;
use super::path::StepPath;
use crate::{CallError, Detail, Frame, Unmet};

impl Run<'_> {
    pub(super) fn holds(self, formula: &Formula, frame: &Frame<'_>) -> Result<bool, CallError> {
        let tell = |unmet: Unmet<'_>| self.subscribers.detail(Detail::DidNotHold(unmet));
        self.evaluate(formula, frame, Cel::holds, tell)
    }

    /// Whether the step's `onlyIf` holds, if it has one.
    pub(super) fn allows(self, step: &Step, path: &StepPath<'_>, frame: &Frame<'_>) -> Result<bool, CallError> {
        let tell = |condition: Unmet<'_>| self.subscribers.detail(Detail::Skipped { step, path, condition });
        step.only_if.as_ref().map_or(Ok(true), |condition| self.evaluate(condition, frame, Cel::holds, tell))
    }

    /// Null counts as absent.
    pub(super) fn value_of(self, formula: &Formula, frame: &Frame<'_>) -> Result<Option<Value>, CallError> {
        let tell = |unmet: Unmet<'_>| self.subscribers.detail(Detail::HadNoValue(unmet));
        Ok(self.evaluate(formula, frame, Cel::value, tell)?.filter(|value| !value.is_null()))
    }

    /// A formula that mentions something absent is not evaluated: it is false, or has no value.
    fn evaluate<T: Default + PartialEq>(
        self,
        formula: &Formula,
        frame: &Frame<'_>,
        evaluate: fn(&Cel, &[&Value], u64) -> Result<T, String>,
        tell_unmet: impl FnOnce(Unmet<'_>),
    ) -> Result<T, CallError> {
        let values: Vec<_> = formula.operands.iter().map(|it| self.operand(it, frame)).collect::<Result<_, _>>()?;
        let result = match values.iter().map(Option::as_deref).collect::<Option<Vec<_>>>() {
            Some(values) => evaluate(&formula.cel, &values, formula.max_turns)
                .map_err(|cause| unusable(formula, &format!("cannot be evaluated: {cause}")))?,
            None => T::default(),
        };
        if result == T::default() {
            tell_unmet(Unmet { formula, values: &values });
        }
        Ok(result)
    }

    fn operand<'v>(self, operand: &'v Operand, frame: &'v Frame<'_>) -> Result<Option<Cow<'v, Value>>, CallError> {
        Ok(Some(Cow::Owned(match operand {
            Operand::Value(value) => return frame.given(value),
            Operand::Outcomes(steps) => {
                steps.iter().filter_map(|(key, id)| Some((&**key, frame.outcome(*id)?.word()))).collect()
            }
            Operand::Auth => {
                let message =
                    "a condition reads `auth.claims`, and this call came with no OAuth token and from no named caller";
                let caller = self.call.caller.as_ref();
                json!({"claims": caller.ok_or_else(|| CallError::refused(StatusCode::FORBIDDEN, message).because("it reads claims, and has no caller"))?.claims})
            }
        })))
    }
}

/// It is the caller's fault only if no upstream had a part in it.
pub(super) fn unusable(formula: &Formula, why: &str) -> CallError {
    let message = format!("`{}` {why}", formula.cel.source());
    if formula.reads_a_step() { CallError::bad_reply(message) } else { CallError::bad_arguments(message) }
}
