//! Runs the steps of a flow, group by group.

use std::borrow::Cow;
use std::pin::pin;

use futures_util::{StreamExt, stream};
use naftiko_plan::{Expr, Flow, Node, Script, Shape, Step, StepId, Target};
use serde::Serializer;
use serde_json::Value;

use super::{Run, lookup, shape};
use crate::{CallError, Ending, Event, Extent, Frame, Outcome, Progress, Reply, Write, script};

const MAX_STEPS_AT_ONCE: usize = 16;

impl Run<'_> {
    /// Puts each result in the frame, and gives the last step's reply.
    pub(super) async fn steps(self, flow: &Flow, frame: &Frame<'_>) -> Result<Reply, CallError> {
        for step in &flow.steps {
            let Step { name, line, node, is_read: _ } = step;
            match node {
                Node::Invoke(invoke) => {
                    self.check_ahead(invoke, frame).map_err(|error| error.at(name.as_ref(), line))?
                }
                Node::Lookup(_) | Node::Script(_) => {}
            }
        }
        let is_kept = |StepId(index)| index + 1 == flow.steps.len() && !matches!(flow.shape, Shape::Assembled(_));
        let (mut last, mut notices, mut extent) = (Reply::default(), Vec::new(), Extent::Whole);
        for group in &flow.groups {
            let running: Vec<_> =
                group.iter().map(|id| self.step(*id, &flow.steps[id.0], frame, is_kept(*id))).collect();
            let mut replies = stream::iter(running).buffered(MAX_STEPS_AT_ONCE).zip(stream::iter(group));
            while let Some((reply, id)) = replies.next().await {
                let (mut reply, name) = (reply?, flow.steps[id.0].name.as_deref().unwrap_or_default());
                if reply.outcome.failed {
                    return Ok(self.with_earlier_writes(reply, name));
                }
                notices.extend(reply.outcome.notice.take().map(|notice| format!("step `{name}`: {notice}")));
                extent = extent.max(reply.outcome.extent);
                if is_kept(*id) {
                    last = reply;
                }
            }
        }
        notices.into_iter().for_each(|notice| last.outcome.add_notice(notice));
        last.outcome.extent = extent;
        Ok(last)
    }

    /// A result that is a failure ends the call as an error does, and so says as much of what was written.
    fn with_earlier_writes(self, mut reply: Reply, step: &str) -> Reply {
        if let Some(writes) = Write::describe(&self.writes.list()) {
            reply.outcome.add_notice(format!("step `{step}` failed {writes}"));
        }
        reply
    }

    /// Unless the reply `is_kept` for the flow's result, it need only say how the step went.
    async fn step(self, id: StepId, step: &Step, frame: &Frame<'_>, is_kept: bool) -> Result<Reply, CallError> {
        if let (Some(progress), Some(name)) = (&self.call.progress, &step.name) {
            progress.send(Progress::Status(format!("running step `{name}`"))).await.ok();
        }
        let subscribers = &self.subscribers.begin(&Event::StepBegun { operation: self.operation, step });
        let run = Run { subscribers, ..self };
        let ran = run.until_deadline(pin!(run.node(step, frame, is_kept))).await;
        let reply = ran.map_err(|error| error.at(step.name.as_ref(), &step.line)).map(|(reply, result)| {
            result.into_iter().for_each(|result| frame.set_step(id, result));
            reply
        });
        subscribers.tell(&Event::StepEnded(Ending(reply.as_ref().map(|reply| &reply.outcome))));
        reply
    }

    /// The step's reply, and its result if something reads that.
    async fn node(self, step: &Step, frame: &Frame<'_>, is_kept: bool) -> Result<(Reply, Option<Value>), CallError> {
        let mut result = match &step.node {
            Node::Invoke(invoke) => {
                let mut reply = self.invoke(step, invoke, frame, false).await?;
                let result = match invoke.target {
                    _ if !step.is_read || reply.outcome.failed => None,
                    Target::Function(_) => reply.value(self.engine)?,
                    Target::Callee(id) => shape::step_result(self, step, (id, invoke), &mut reply, frame)?,
                };
                return Ok((reply, result));
            }
            Node::Lookup(lookup) => {
                let both = frame.evaluate(&lookup.index)?.zip(frame.given(&lookup.value)?);
                both.and_then(|(index, wanted)| lookup::find(&index, &lookup.field, &wanted, &lookup.keep))
            }
            Node::Script(script) => {
                let policy = self.engine.script_policy(script.settings);
                script::run(script, context(script, frame)?, policy, self.engine.python()).await?
            }
        };
        let kept = if is_kept && step.is_read { result.clone() } else { result.take_if(|_| is_kept) };
        Ok((Outcome::json(kept.unwrap_or_default()).into(), result))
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
