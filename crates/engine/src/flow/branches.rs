//! Runs `sequence`, `parallel` and `choice`. Their steps run at most once, so they need no frame of their own.

use futures_util::future::join_all;
use naftiko_plan::{Choice, Step};
use serde_json::Map;

use super::Run;
use super::ran::{Course, Done, Ran, Tally};
use crate::{CallError, Frame};

impl Run<'_> {
    pub(super) async fn sequence(self, steps: &[Step], frame: &Frame<'_>, is_kept: bool) -> Result<Done, CallError> {
        let (mut tally, mut last) = (Tally::default(), Ran::silent());
        for step in steps {
            let mut ran = self.inner_step(step, frame, is_kept).await?;
            if ran.has_failed() {
                return Ok(Done::without_result(ran));
            }
            tally.add(&mut ran, || format!("step `{}`", step.label()));
            match ran.course {
                Course::Ended => break,
                Course::Answered if frame.result(step.id).is_some() || last.course == Course::Silent => last = ran,
                Course::Answered | Course::Silent => {}
            }
        }
        let result = steps.iter().rev().find_map(|step| frame.result(step.id)).cloned();
        let outcome = steps.iter().rev().find_map(|step| frame.outcome(step.id));
        Ok(Done { ran: tally.close(last), result, outcome })
    }

    /// Every track finishes, so that no write is cut off by another track's failure.
    pub(super) async fn parallel(self, tracks: &[Step], frame: &Frame<'_>, is_kept: bool) -> Result<Done, CallError> {
        let running: Vec<_> = tracks.iter().map(|track| self.inner_step(track, frame, false)).collect();
        let (mut tally, mut results) = (Tally::default(), Map::new());
        for (ran, track) in join_all(running).await.into_iter().zip(tracks) {
            let mut ran = ran?;
            if ran.has_failed() {
                return Ok(Done::without_result(ran));
            }
            tally.add(&mut ran, || format!("track `{}`", track.label()));
            results.extend(frame.result(track.id).map(|result| (track.label().to_owned(), result.clone())));
        }
        let done = Done::of_value(Some(results.into()), is_kept, true);
        Ok(Done { ran: tally.close(done.ran), ..done })
    }

    pub(super) async fn choice(self, choice: &Choice, frame: &Frame<'_>, is_kept: bool) -> Result<Done, CallError> {
        let path = if self.holds(&choice.condition, frame)? { Some(&choice.then) } else { choice.otherwise.as_ref() };
        let Some(path) = path else { return Ok(Done::without_result(Ran::silent())) };
        let mut ran = self.inner_step(path, frame, is_kept).await?;
        if ran.course == Course::Ended {
            ran.course = Course::Silent;
        }

        Ok(Done { ran, result: frame.result(path.id).cloned(), outcome: frame.outcome(path.id) })
    }
}
