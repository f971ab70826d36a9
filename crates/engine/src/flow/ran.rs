//! What comes of running a step.

use naftiko_plan::StepOutcome;
use serde_json::Value;

use crate::{Extent, Outcome, Reply};

/// The notices that a result shows in full. A thousand items could each bring one.
const MAX_NOTICES: usize = 5;

/// What the list around a step learns of it. Its result is in the frame.
pub(super) struct Ran {
    pub reply: Reply,
    pub course: Course,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Course {
    /// Its reply is the flow's, unless a later step answers too.
    Answered,
    /// It was skipped, chose no path, or met an error that its criteria accept.
    Silent,
    /// It was an `end`.
    Ended,
}

/// A step's work, before it is put in the frame.
pub(super) struct Done {
    pub ran: Ran,
    pub result: Option<Value>,
    pub outcome: Option<StepOutcome>,
}

/// Gathers what several steps say of being incomplete, for the one reply that stands for them all.
#[derive(Default)]
pub(super) struct Tally {
    notices: Vec<String>,
    further_notices: usize,
    extent: Extent,
}

impl Ran {
    pub fn answered(reply: Reply) -> Ran {
        Ran { reply, course: Course::Answered }
    }

    pub fn silent() -> Ran {
        Ran { reply: Outcome::json(Value::Null).into(), course: Course::Silent }
    }

    /// Whether its reply is a failure, as when code raised. That ends the call as an error does.
    pub fn has_failed(&self) -> bool {
        self.reply.outcome.failed
    }
}

impl Done {
    /// The value is copied only if it is both the flow's answer and read by an expression.
    pub fn of_value(mut result: Option<Value>, is_kept: bool, is_read: bool) -> Done {
        let kept = if is_kept && is_read { result.clone() } else { result.take_if(|_| is_kept) };
        let ran = Ran::answered(Outcome::json(kept.unwrap_or_default()).into());
        Done { ran, result, outcome: Some(StepOutcome::Success) }
    }

    pub fn without_result(ran: Ran) -> Done {
        Done { ran, result: None, outcome: None }
    }
}

impl Tally {
    pub fn add(&mut self, ran: &mut Ran, source: impl FnOnce() -> String) {
        self.extent = self.extent.max(ran.reply.outcome.extent);
        match ran.reply.outcome.notice.take() {
            Some(_) if self.notices.len() >= MAX_NOTICES => self.further_notices += 1,
            Some(notice) => self.notices.push(format!("{}: {notice}", source())),
            None => {}
        }
    }

    pub fn cut(&mut self, notice: String) {
        self.extent = Extent::Cut;
        self.notices.push(notice);
    }

    pub fn close(self, mut ran: Ran) -> Ran {
        let further = (self.further_notices > 0).then(|| format!("and {} more notices", self.further_notices));
        self.notices.into_iter().chain(further).for_each(|notice| ran.reply.outcome.add_notice(notice));
        ran.reply.outcome.extent = self.extent;
        ran
    }
}
