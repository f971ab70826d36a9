//! Finds the paths in `with` and `mappings` that lead nowhere, for an author who asks.
//!
//! Evaluation only says that a value is absent. So the paths are followed once more here, and no other call pays.

use naftiko_plan::{Expr, Flow, Invoke, Line, Mapping, Shape};
use naftiko_template::JsonPath;
use serde_json::Value;

use super::Run;
use crate::{Detail, Frame};

impl Run<'_> {
    pub(super) fn tell_missed_arguments(self, invoke: &Invoke, frame: &Frame<'_>) {
        for argument in invoke.arguments.iter().filter(|_| self.subscribers.want_details()) {
            self.tell_misses(&argument.value, frame, None, |_, _| argument.written.as_deref().map(str::to_owned));
        }
    }

    pub(super) fn tell_missed_mappings(self, flow: &Flow, frame: &Frame<'_>) {
        let Shape::Assembled(members) = &flow.shape else { return };
        let written = |whole: &Expr, path: &JsonPath| {
            let step = flow.all_steps().into_iter().find(|step| *whole == Expr::Step(step.id))?;
            Some(format!("$.{}{}", step.label(), path.tail()))
        };
        for Mapping { value, line, .. } in members.iter().filter(|_| self.subscribers.want_details()) {
            self.tell_misses(value, frame, Some(line), written);
        }
    }

    fn tell_misses(
        self,
        value: &Expr,
        frame: &Frame<'_>,
        line: Option<&Line>,
        written: impl Fn(&Expr, &JsonPath) -> Option<String>,
    ) {
        // A template has each of its paths twice: in its text, and as a gap.
        let mut seen = Vec::new();
        value.walk(&mut |part| {
            let Expr::Path(whole, path) = part else { return };
            if seen.contains(&part) {
                return;
            }
            seen.push(part);
            let Ok(within) = frame.evaluate(whole) else { return };
            // An optional argument that was left out is no miss.
            let is_miss = match &within {
                Some(within) => is_nothing(path.find(Some(within), false).as_deref()),
                None => matches!(**whole, Expr::Step(_)),
            };
            if is_miss {
                let (within, written) = (within.as_deref(), written(whole, path));
                self.subscribers.detail(Detail::Missed { path, within, written: written.as_deref(), line });
            }
        });
    }
}

/// A path with a wildcard gives an empty list where it finds nothing.
pub(super) fn is_nothing(found: Option<&Value>) -> bool {
    found.is_none_or(|found| found.as_array().is_some_and(Vec::is_empty))
}
