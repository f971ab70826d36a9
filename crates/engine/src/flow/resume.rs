//! The steps of a call that has a journal: asking, and recording and restoring those that must not run twice.
//!
//! Only calls and scripts are recorded. Given those and the answers, every other step does again what it did.

use naftiko_plan::{Ask, Node, Step, StepOutcome};
use naftiko_template::as_text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Run;
use super::path::{Segment, StepPath};
use super::ran::{Course, Done, Ran};
use crate::reply_record::ReplyRecord;
use crate::{CallError, Frame, Journal, Question};

#[derive(Serialize, Deserialize)]
struct Record {
    /// In a list, since null is a result too.
    result: Vec<Value>,
    outcome: Option<String>,
    /// None if its criteria accepted an error.
    reply: Option<ReplyRecord>,
    /// Each step that wrote, with what it called.
    writes: Vec<(String, String)>,
}

pub(super) fn is_recorded(step: &Step) -> bool {
    matches!(step.node, Node::Invoke(_) | Node::Script(_))
}

impl Run<'_> {
    pub(super) fn ask(self, ask: &Ask, frame: &Frame<'_>, is_kept: bool) -> Result<Done, CallError> {
        let journal = self.call.journal.as_ref().ok_or_else(|| CallError::cannot_ask(self.operation))?;
        let message = frame.given(&ask.message)?;
        let message = message.ok_or_else(|| CallError::bad_arguments("a name in its `message` has no value"))?;
        let message = self.engine.secrets().redactor().mask(&as_text(&message)).into_owned();
        let content = journal.ask(Question { key: self.place(), message, schema: ask.schema.clone() })?;
        Ok(Done::of_value(Some(content.into()), is_kept, true))
    }

    /// None if the step has yet to finish.
    pub(super) fn restore(self, journal: &Journal, step: &Step, frame: &Frame<'_>) -> Option<Result<Ran, CallError>> {
        let record = journal.recall(&self.place())?;
        let restored = serde_json::from_str(&record).ok().and_then(|Record { mut result, outcome, reply, writes }| {
            let outcome = StepOutcome::ALL.into_iter().find(|known| Some(known.word()) == outcome.as_deref());
            frame.finish(step.id, result.pop(), outcome);
            for (step, callee) in writes {
                self.writes.end(self.writes.begin(Some(step.into()), callee.into()), true);
            }
            reply.map_or(Some(Ran::silent()), |reply| reply.restore(self.engine, self.operation).map(Ran::answered))
        });
        Some(restored.ok_or_else(|| CallError::internal("the record of this step cannot be read")))
    }

    pub(super) async fn record(
        self,
        journal: &Journal,
        step: &Step,
        frame: &Frame<'_>,
        (ran, is_kept): (&Ran, bool),
    ) -> Result<(), CallError> {
        let place = self.place();
        let record = Record {
            result: frame.result(step.id).cloned().into_iter().collect(),
            outcome: frame.outcome(step.id).map(|outcome| outcome.word().to_owned()),
            reply: (ran.course == Course::Answered).then(|| ReplyRecord::of(&ran.reply, self.engine, is_kept)),
            writes: self.writes.within(&place),
        };
        let record = serde_json::to_string(&record).map_err(|error| CallError::internal(error.to_string()))?;
        journal.record(&place, record).await
    }

    /// Whether an earlier round got as far as this turn of the loop at hand, and so has waited for it.
    pub(super) fn has_reached_turn(self, number: usize) -> bool {
        let turn = StepPath { outer: self.path, last: Segment::Turn(number) };
        self.call.journal.as_ref().is_some_and(|journal| journal.has_reached(&turn.to_string()))
    }

    fn place(self) -> String {
        self.path.map(ToString::to_string).unwrap_or_default()
    }
}
