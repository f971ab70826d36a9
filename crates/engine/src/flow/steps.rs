//! Runs the steps of a flow, group by group, and each step at any depth.

use std::borrow::Cow;
use std::pin::pin;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use naftiko_plan::{Expr, Flow, Invoke, Node, Script, Shape, Step, StepId, StepOutcome, Target};
use naftiko_template::as_text;
use serde::Serializer;
use serde_json::Value;

use super::path::{Segment, StepPath};
use super::ran::{Course, Done, Ran, Tally};
use super::{Run, lookup, misses, resume, shape};
use crate::memory::{self, Charge};
use crate::{CallError, Detail, Ending, ErrorKind, Event, Frame, Progress, Reply, Write, script};

const MAX_STEPS_AT_ONCE: usize = 16;

impl<'r> Run<'r> {
    /// Puts each result in the frame, and gives the reply of the last step that answered.
    pub(super) async fn steps(self, flow: &Flow, frame: &Frame<'_>) -> Result<Reply, CallError> {
        for step in flow.steps.iter().take_while(|step| !matches!(step.node, Node::End | Node::Fail(_))) {
            if let (None, Node::Invoke(invoke)) = (&step.only_if, &step.node) {
                let path = self.path_to(step);
                let run = Run { path: Some(&path), ..self };
                self.check_ahead(invoke, frame).map_err(|error| run.locate(error, &step.line))?;
            }
        }
        let is_kept = |StepId(index)| {
            !flow.steps.get(index + 1).is_some_and(Step::always_answers) && !matches!(flow.shape, Shape::Assembled(_))
        };
        let (mut tally, mut last) = (Tally::default(), (0, Ran::silent()));
        'groups: for group in &flow.groups {
            let running: Vec<_> = group.iter().map(|id| self.step(&flow.steps[id.0], frame, is_kept(*id))).collect();
            let mut finished = stream::iter(running).buffered(MAX_STEPS_AT_ONCE).zip(stream::iter(group));
            let mut waiting = None;
            while let Some((ran, id)) = finished.next().await {
                let (mut ran, name) = match ran {
                    // The other questions of the group are put too.
                    Err(error) if error.kind == ErrorKind::Waiting => {
                        waiting.get_or_insert(error);
                        continue;
                    }
                    ran => (ran?, flow.steps[id.0].label()),
                };
                if ran.has_failed() {
                    return Ok(self.with_earlier_writes(ran.reply, name));
                }
                tally.add(&mut ran, || format!("step `{name}`"));
                match ran.course {
                    Course::Ended => break 'groups,
                    Course::Answered if is_kept(*id) && id.0 >= last.0 => last = (id.0, ran),
                    Course::Answered | Course::Silent => {}
                }
            }
            waiting.map_or(Ok(()), Err)?;
        }
        Ok(tally.close(last.1).reply)
    }

    /// A result that is a failure ends the call as an error does, and so says as much of what was written.
    fn with_earlier_writes(self, mut reply: Reply, step: &str) -> Reply {
        if let Some(writes) = Write::describe(&self.writes.list()) {
            reply.outcome.add_notice(format!("step `{step}` failed {writes}"));
        }
        reply
    }

    fn path_to(self, step: &'r Step) -> StepPath<'r> {
        StepPath { outer: self.path, last: Segment::Step(step.label()) }
    }

    /// Tells a caller who listens how far the call has got.
    pub(super) async fn report(self, text: impl FnOnce(&StepPath<'_>) -> String) {
        if let (Some(progress), Some(path)) = (&self.call.progress, self.path) {
            progress.send(Progress::Status(text(path))).await.ok();
        }
    }

    /// [`Run::step`], boxed, since steps hold steps.
    pub(super) fn inner_step<'f>(
        self,
        step: &'f Step,
        frame: &'f Frame<'f>,
        is_kept: bool,
    ) -> BoxFuture<'f, Result<Ran, CallError>>
    where
        'r: 'f,
    {
        Box::pin(self.step(step, frame, is_kept))
    }

    /// Unless the reply `is_kept` for the flow's result, it need only say how the step went.
    async fn step(self, step: &Step, frame: &Frame<'_>, is_kept: bool) -> Result<Ran, CallError> {
        let path = self.path_to(step);
        let run = Run { path: Some(&path), ..self };
        if !run.allows(step, &path, frame).map_err(|error| run.locate(error, &step.line))? {
            return Ok(Ran::silent());
        }
        let journal = self.call.journal.as_deref().filter(|_| resume::is_recorded(step));
        if let Some(restored) = journal.and_then(|journal| run.restore(journal, step, frame)) {
            self.subscribers.detail(Detail::Restored { step, path: &path });
            return restored.map_err(|error| run.locate(error, &step.line));
        }
        // A turn has been announced by its loop, and a question speaks for itself.
        let is_turn = matches!(self.path, Some(StepPath { last: Segment::Turn(_), .. }));
        if !is_turn && !matches!(step.node, Node::Ask(_)) {
            run.report(|path| format!("running step `{path}`")).await;
        }
        let subscribers = &self.subscribers.begin(&Event::StepBegun { operation: self.operation, step, path: &path });
        let run = Run { subscribers, ..run };
        let done = run.until_deadline(pin!(run.node(step, frame, is_kept))).await;
        let done = match done {
            // A call and a loop have counted their results as they gathered them.
            Ok(done) if !matches!(step.node, Node::Invoke(_) | Node::ForEach(_)) => {
                frame.charge_for(step.id, done.result.as_ref()).await.map(|()| done)
            }
            counted_or_failed => counted_or_failed,
        };
        let ran = match step.criteria.is_empty() {
            true => done.map(|Done { ran, result, outcome }| {
                frame.finish(step.id, result, outcome);
                ran
            }),
            false => run.judge(step, done, frame),
        };
        let ran = ran.map_err(|error| run.locate(error, &step.line));
        frame.result(step.id).into_iter().for_each(|result| subscribers.detail(Detail::Gave(result)));
        subscribers.tell(&Event::StepEnded(Ending(ran.as_ref().map(|ran| &ran.reply.outcome))));
        if let (Some(journal), Ok(ran)) = (journal, &ran)
            && !ran.has_failed()
        {
            let recorded = Box::pin(run.record(journal, step, frame, (ran, is_kept))).await;
            recorded.map_err(|error| run.locate(error, &step.line))?;
        }
        ran
    }

    async fn node(self, step: &Step, frame: &Frame<'_>, is_kept: bool) -> Result<Done, CallError> {
        let result = match &step.node {
            Node::Invoke(invoke) => return self.call_step(step, invoke, frame).await,
            Node::Lookup(lookup) => {
                let both = frame.evaluate(&lookup.index)?.zip(frame.given(&lookup.value)?);
                both.and_then(|(index, wanted)| {
                    let (index, field, wanted) = (&*index, &*lookup.field, &*wanted);
                    let found = lookup::find(index, field, wanted, &lookup.keep);
                    if misses::is_nothing(found.as_ref()) {
                        self.subscribers.detail(Detail::NotLookedUp { index, field, wanted });
                    }
                    found
                })
            }
            Node::Script(script) => {
                self.call.journal.iter().try_for_each(|journal| journal.check_not_paused())?;
                let policy = self.engine.script_policy(script.settings);
                let (context, mut in_script) = (context(script, frame)?, Charge::default());
                // Its engine builds a tree of its own, which is about half as heavy as ours.
                in_script.add(context.len() + memory::weight_once_parsed(context.as_bytes()) / 2).await?;
                script::run(script, context, policy, self.engine.python(), self.subscribers).await?
            }
            Node::ForEach(each) => return Box::pin(self.for_each(step, each, frame, is_kept)).await,
            Node::Repeat(repeat) => return Box::pin(self.repeat(repeat, frame, is_kept)).await,
            Node::Parallel(tracks) => return Box::pin(self.parallel(tracks, frame, is_kept)).await,
            Node::Sequence(steps) => return Box::pin(self.sequence(steps, frame, is_kept)).await,
            Node::Choice(choice) => return self.choice(choice, frame, is_kept).await,
            Node::Ask(ask) => return self.ask(ask, frame, is_kept),
            Node::End => return Ok(Done::without_result(Ran { course: Course::Ended, ..Ran::silent() })),
            Node::Fail(fail) => {
                let message = frame.given(&fail.message)?.map(|message| as_text(&message).into_owned());
                return Err(CallError::refused(fail.status, message.unwrap_or_default()));
            }
        };
        Ok(Done::of_value(result, is_kept, step.is_read))
    }

    async fn call_step(self, step: &Step, invoke: &Invoke, frame: &Frame<'_>) -> Result<Done, CallError> {
        let mut reply = self.invoke(invoke, frame, false).await?;
        let is_read = step.is_read && !reply.outcome.failed;
        let json = if is_read && reply.is_large() { Box::pin(reply.large_json(self.engine)).await? } else { None };
        let result = match (json, invoke.target) {
            (Some(json), _) => Box::pin(self.keep_large(step, (json, &reply), invoke, frame)).await?,
            (None, _) if !is_read => None,
            (None, target) => {
                let result = match target {
                    Target::Function(_) => reply.value(self.engine)?.or_else(|| reply.base64()),
                    Target::Callee(id) => shape::step_result(self, step, (id, invoke), &mut reply, frame)?,
                };
                frame.charge_for(step.id, result.as_ref()).await?;
                result
            }
        };
        Ok(Done { ran: Ran::answered(reply), result, outcome: Some(StepOutcome::Success) })
    }
}

/// A script's `context` as JSON, written straight from the frame.
fn context(script: &Script, frame: &Frame<'_>) -> Result<String, CallError> {
    let own = if let Expr::Names(names) = &script.context { names.as_slice() } else { &[] };
    let inherited = frame.evaluate(&script.inherited)?;
    let inherited = inherited.iter().filter_map(|names| names.as_object()).flatten();
    let inherited = inherited.filter(|(name, _)| own.iter().all(|(hiding, _)| **hiding != ***name));
    let mut members: Vec<(&str, Cow<'_, Value>)> =
        inherited.map(|(name, it)| (name.as_str(), Cow::Borrowed(it))).collect();
    for (name, value) in own {
        members.extend(frame.evaluate(value)?.map(|value| (&**name, value)));
    }
    let mut json = Vec::new();
    let written = serde_json::Serializer::new(&mut json).collect_map(members).map_err(|error| error.to_string());
    written.and_then(|()| String::from_utf8(json).map_err(|error| error.to_string())).map_err(CallError::internal)
}
