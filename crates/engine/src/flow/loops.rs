//! Runs `forEach` and `repeat`. Each turn has a frame of its own, of which only the result comes out.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use humantime::format_duration;
use naftiko_plan::{ForEach, Node, Repeat, Step, Turn};
use naftiko_template::as_text;
use serde_json::Value;
use tokio::time::Instant;

use super::Run;
use super::formula::unusable;
use super::path::{Segment, StepPath};
use super::ran::{Done, Ran, Tally};
use crate::heavy;
use crate::memory::{self, Charge};
use crate::{CallError, Frame, start_of};

impl Run<'_> {
    pub(super) async fn for_each(
        self,
        step: &Step,
        each: &ForEach,
        frame: &Frame<'_>,
        is_kept: bool,
    ) -> Result<Done, CallError> {
        let mut tally = Tally::default();
        let items = self.items(each, frame, &mut tally)?;
        let (count, mut charge) = (items.len(), Charge::default());
        charge.add(items.iter().map(|item| 2 * size_of::<Value>() + memory::weight(item)).sum()).await?;
        if matches!(&*each.turn.step, Step { only_if: None, node: Node::Invoke(it), .. } if it.target.is_callee()) {
            // Better to fail now than after a thousand writes.
            self.requests.check_room(count)?;
        }
        let (mut results, mut waiting) = (vec![Value::Null; count], items.into_iter().enumerate());
        let (mut running, mut failures) = (FuturesUnordered::new(), Vec::new());
        loop {
            // After a failure nothing is begun, and what is under way finishes, so that no write is cut off.
            while failures.is_empty()
                && running.len() < each.concurrency
                && let Some((index, item)) = waiting.next()
            {
                running.push(self.item(each, (index, count), item, frame));
            }
            match running.next().await {
                None => break,
                Some((index, Ok((mut ran, result)))) if !ran.has_failed() => {
                    tally.add(&mut ran, || format!("item {index}"));
                    // Waiting here would also hold up the turns under way, whose memory it may be waiting for.
                    results[index] = result.unwrap_or_default();
                    if let Err(shortage) = charge.add_now(memory::weight(&results[index])) {
                        failures.push((index, Err(shortage.into())));
                    }
                }
                Some((index, failure)) => failures.push((index, failure)),
            }
        }
        if let Some((_, failure)) = failures.into_iter().min_by_key(|(index, _)| *index) {
            return failure.map(|(ran, _)| Done::without_result(ran));
        }
        frame.hold(step.id, None, charge);
        let done = Done::of_value(Some(results.into()), is_kept, step.is_read);
        Ok(Done { ran: tally.close(done.ran), ..done })
    }

    fn items(self, each: &ForEach, frame: &Frame<'_>, tally: &mut Tally) -> Result<Vec<Value>, CallError> {
        let shown = |value: &Value| start_of(value.to_string(), 80);
        let mut items = match self.value_of(&each.items, frame)? {
            None => Vec::new(),
            Some(Value::Array(items)) => items,
            Some(other) => return Err(unusable(&each.items, &format!("is no list, but {}", shown(&other)))),
        };
        if let Some(limit) = &each.limit
            && let Some(value) = self.value_of(limit, frame)?
        {
            let most = as_text(&value).parse::<f64>().ok().filter(|most| *most >= 1.0 && most.fract() == 0.0);
            let why = || format!("is {}, and a `limit` is a whole number from 1", shown(&value));
            let most = most.ok_or_else(|| unusable(limit, &why()))? as usize;
            if items.len() > most {
                tally.cut(format!("its `limit` took only the first {most} of {} items", items.len()));
                items.truncate(most);
            }
        }
        Ok(items)
    }

    async fn item(
        self,
        each: &ForEach,
        (index, count): (usize, usize),
        item: Value,
        outer: &Frame<'_>,
    ) -> (usize, Result<(Ran, Option<Value>), CallError>) {
        self.report(|path| format!("step `{path}`: item {} of {count}", index + 1)).await;
        let frame = outer.for_turn(each.turn.ids.clone());
        frame.finish(each.item, Some(item), None);
        let ran = self.turn(&each.turn, index, &frame, false).await;
        (index, ran.map(|ran| (ran, frame.into_result(each.turn.step.id))))
    }

    pub(super) async fn repeat(self, repeat: &Repeat, outer: &Frame<'_>, is_kept: bool) -> Result<Done, CallError> {
        let (Repeat { turn, until, every, timeout }, began) = (repeat, Instant::now());
        let (mut polls, mut waited) = (0, Duration::ZERO);
        loop {
            self.report(|path| format!("step `{path}`: poll {}", polls + 1)).await;
            let frame = outer.for_turn(turn.ids.clone());
            let ran = self.turn(turn, polls, &frame, is_kept).await?;
            if ran.has_failed() || self.holds(until, &frame)? {
                return Ok(Done { ran, outcome: frame.outcome(turn.step.id), result: frame.into_result(turn.step.id) });
            }
            polls += 1;
            if self.has_reached_turn(polls) {
                continue;
            }
            waited += *every;
            // Under `test` no time passes in a wait, so the waits are counted too.
            let next = waited.max(began.elapsed() + *every);
            if next > *timeout {
                let (until, timeout) = (until.cel.source(), format_duration(*timeout));
                let message = format!("`{until}` did not hold within the `timeout` of {timeout}, in {polls} polls");
                return Err(CallError::timed_out(message));
            }
            if let Some(deadline) = self.deadline.filter(|deadline| began + next >= deadline.at) {
                return Err(deadline.passed());
            }
            self.engine.clock().sleep(*every).await;
        }
    }

    async fn turn(self, turn: &Turn, number: usize, frame: &Frame<'_>, is_kept: bool) -> Result<Ran, CallError> {
        // Turns that wait for nothing would keep the thread from other calls, and from this call's cancellation.
        heavy::pace().await;
        let path = StepPath { outer: self.path, last: Segment::Turn(number) };
        Run { path: Some(&path), ..self }.inner_step(&turn.step, frame, is_kept).await
    }
}
