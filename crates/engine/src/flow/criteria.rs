//! `successCriteria`: which outcomes of a call let the flow go on.

use http::StatusCode;
use naftiko_plan::{Step, StepOutcome};

use super::Run;
use super::ran::{Done, Ran};
use crate::{CallError, ErrorKind, Frame};

impl Run<'_> {
    /// The criteria read the step's own outcome and result, so those go into the frame first.
    pub(super) fn judge(self, step: &Step, done: Result<Done, CallError>, frame: &Frame<'_>) -> Result<Ran, CallError> {
        let (ran, result, outcome) = match done {
            Ok(Done { ran, .. }) if ran.has_failed() => (Ok(ran), None, StepOutcome::Failure),
            Ok(Done { ran, result, .. }) => (Ok(ran), result, StepOutcome::Success),
            Err(error) => match self.outcome_of(&error) {
                Some(outcome) => (Err(error), None, outcome),
                None => return Err(error),
            },
        };
        frame.finish(step.id, result, Some(outcome));
        for criterion in &step.criteria {
            if self.holds(criterion, frame)? {
                return if outcome == StepOutcome::Success { ran } else { Ok(Ran::silent()) };
            }
        }
        if outcome != StepOutcome::Success {
            return ran;
        }
        let criteria: Vec<String> = step.criteria.iter().map(|it| format!("`{}`", it.cel.source())).collect();
        Err(CallError::bad_reply(format!("the reply does not meet its `successCriteria`: {}", criteria.join(" or "))))
    }

    /// None for an error that says nothing of the upstream, which no criterion may pass over.
    fn outcome_of(self, error: &CallError) -> Option<StepOutcome> {
        if error.lacks_memory
            || self.requests.was_refused()
            || self.deadline.is_some_and(|deadline| deadline.has_passed())
        {
            return None;
        }
        Some(match (error.kind, error.status()) {
            (ErrorKind::Unreachable | ErrorKind::TimedOut, _) => StepOutcome::Unreachable,
            (ErrorKind::Upstream | ErrorKind::Refused(_), StatusCode::NOT_FOUND | StatusCode::GONE) => {
                StepOutcome::NotFound
            }
            (ErrorKind::Upstream | ErrorKind::Refused(_), StatusCode::TOO_MANY_REQUESTS) => StepOutcome::Throttled,
            (ErrorKind::Upstream | ErrorKind::Refused(_) | ErrorKind::BadReply, _) => StepOutcome::Failure,
            _ => return None,
        })
    }
}
