//! Runs steps in the file's order, but for reads that do not depend on each other, which run together.

use futures_util::{StreamExt, stream};
use naftiko_plan::{Shape, Step, StepKind, Target};
use naftiko_template::Scope;
use serde_json::Value;

use super::{Run, lookup, shape};
use crate::answer::Answer;
use crate::scope::{given, lay_over};
use crate::telemetry::{Span, failure};
use crate::{CallError, Outcome, Progress, script};

const MAX_STEPS_AT_ONCE: usize = 16;

#[derive(Default)]
struct Finished<'a> {
    /// What joins the scope.
    result: Option<Value>,
    /// The reply, if the step was a call.
    answer: Option<Answer<'a>>,
}

/// What a step can see.
#[derive(Clone, Copy)]
struct Known<'s> {
    steps: &'s [Step],
    /// The scope before any step.
    start: &'s Scope,
    /// The scope with every finished step.
    scope: &'s Scope,
}

impl<'a> Run<'a> {
    /// Adds each result to the scope, and gives the last step's.
    pub(super) async fn steps(
        self,
        steps: &'a [Step],
        shape: &Shape,
        scope: &mut Scope,
    ) -> Result<Answer<'a>, CallError> {
        let start = scope.clone();
        let gives_last = !matches!(shape, Shape::Orchestrated(_));
        let (mut last, mut notices) = (Answer::default(), Vec::new());
        for wave in waves(steps) {
            let known = Known { steps, start: &start, scope };
            let running: Vec<_> = wave.iter().map(|at| self.step(&steps[*at], known)).collect();
            let mut running = stream::iter(running).buffered(MAX_STEPS_AT_ONCE);
            let mut finished = Vec::new();
            while let Some(step) = running.next().await {
                finished.push(step?);
            }
            drop(running);

            for (at, Finished { result, mut answer }) in wave.into_iter().zip(finished) {
                let name = &steps[at].name;
                if let Some(failed) = answer.take_if(|answer| answer.outcome.failed) {
                    return Ok(failed);
                }
                let notice = answer.as_mut().and_then(|answer| answer.outcome.notice.take());
                notices.extend(notice.map(|notice| format!("step `{name}`: {notice}")));
                if gives_last && at + 1 == steps.len() {
                    last = answer.unwrap_or_else(|| Outcome::json(result.clone().unwrap_or_default()).into());
                }
                // An argument of the same name must not pass for the result of a step that found nothing.
                match result {
                    Some(result) => scope.insert(name.to_string(), result),
                    None => scope.swap_remove(&**name),
                };
            }
        }
        last.outcome.notice = (!notices.is_empty()).then(|| notices.join("; "));
        Ok(last)
    }

    async fn step(self, step: &'a Step, known: Known<'_>) -> Result<Finished<'a>, CallError> {
        if let Some(progress) = &self.call.progress {
            progress.send(Progress::Status(format!("running step `{}`", step.name))).await.ok();
        }
        let kind = match step.kind {
            StepKind::Call(_) => "call",
            StepKind::Lookup { .. } => "lookup",
            StepKind::Script(_) => "script",
        };
        let span = Span::step(kind, &step.name, &self.operation.namespace);
        let finished = span.around(self.step_by_kind(step, known)).await;
        span.end(None, failure(&finished, |step| step.answer.as_ref().is_some_and(|answer| answer.outcome.failed)));
        finished.map_err(|error| error.reword(|message| format!("step `{}`: {message}", step.name)))
    }

    async fn step_by_kind(self, step: &'a Step, known: Known<'_>) -> Result<Finished<'a>, CallError> {
        match &step.kind {
            StepKind::Call(target) => {
                // Copying only what it needs keeps a long flow linear.
                let mut own = known.start.clone();
                for name in step.needs.iter().filter_map(|at| known.steps.get(*at)).map(|needed| &*needed.name) {
                    match known.scope.get(name) {
                        Some(result) => own.insert(name.to_owned(), result.clone()),
                        None => own.swap_remove(name),
                    };
                }
                lay_over(&step.with, &mut own)?;
                let mut answer = self.target(target, &mut own, false).await?;
                let outputs = match target {
                    Target::Http(request) => &request.outputs,
                    Target::Connector(call) => &call.outputs,
                };
                Ok(Finished { result: shape::step_result(outputs, &mut answer, &own)?, answer: Some(answer) })
            }
            StepKind::Lookup { index, field, value, keep } => {
                let both = known.scope.get(&**index).zip(given(value, known.scope)?);
                let result = both.and_then(|(index, wanted)| lookup::find(index, field, &wanted, keep));
                Ok(Finished { result, answer: None })
            }
            StepKind::Script(source) => {
                let mut context = known.scope.clone();
                lay_over(&step.with, &mut context)?;
                let result = script::run(source, &context, self.engine.python.as_deref()).await?;
                Ok(Finished { result, answer: None })
            }
        }
    }
}

/// Groups of steps that may run together. A write or a script runs alone, after all that stands before it.
fn waves(steps: &[Step]) -> Vec<Vec<usize>> {
    let (mut waves, mut wave_of, mut earliest) = (Vec::<Vec<usize>>::new(), Vec::<usize>::new(), 0);
    for (at, step) in steps.iter().enumerate() {
        let only_reads = match &step.kind {
            StepKind::Call(target) => target.is_read_only(),
            StepKind::Lookup { .. } => true,
            StepKind::Script(_) => false,
        };
        let wave = if only_reads {
            step.needs.iter().filter_map(|needed| wave_of.get(*needed)).map(|wave| wave + 1).fold(earliest, usize::max)
        } else {
            earliest = waves.len() + 1;
            waves.len()
        };
        match waves.get_mut(wave) {
            Some(members) => members.push(at),
            None => waves.push(vec![at]),
        }
        wave_of.push(wave);
    }
    waves
}
