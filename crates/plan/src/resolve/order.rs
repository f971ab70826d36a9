//! The order in which steps run: the file's, but for reads that do not depend on each other, which run together.

use super::Callables;
use crate::{Expr, Flow, Node, Step, StepId};

/// Fills in [`Flow::groups`] and [`Step::is_read`](crate::Step::is_read).
pub fn arrange(flow: &mut Flow, callables: Callables<'_>) {
    // A write, a script or a step with any condition runs alone, after all that stands before it. No later read may go ahead of it.
    let (mut group_of, mut earliest) = (Vec::<usize>::new(), 0);
    let (mut last_write, mut follows_question) = (0, false);
    for (index, step) in flow.steps.iter_mut().enumerate() {
        let only_reads = match &step.node {
            _ if !step.always_answers() => false,
            Node::Invoke(invoke) => callables.callee(invoke.target).is_some_and(|callee| !callee.signature.writes),
            Node::Lookup(_) => true,
            _ => false,
        };
        let is_question = matches!(step.node, Node::Ask(_)) && step.only_if.is_none();
        let group = if only_reads {
            let needed = steps_read_by(step.exprs_mut());
            // A track has no group, and is done by `earliest`.
            needed.iter().filter_map(|StepId(needed)| Some(group_of.get(*needed)? + 1)).fold(earliest, usize::max)
        } else if is_question && follows_question && !reads_any(step, flow.groups.last()) {
            // Questions in a row are put together, unless one's message needs another's answer.
            flow.groups.len() - 1
        } else {
            (earliest, last_write) = (flow.groups.len() + 1, index);
            flow.groups.len()
        };
        match flow.groups.get_mut(group) {
            Some(members) => members.push(StepId(index)),
            None => flow.groups.push(vec![StepId(index)]),
        }
        group_of.push(group);
        follows_question = is_question;
    }
    // A reply that cannot be read, such as a login page, must stop the call before it changes anything.
    flow.steps[..last_write].iter_mut().for_each(|step| step.is_read = true);
    for StepId(index) in steps_read_by(flow.exprs_mut()) {
        flow.steps.get_mut(index).into_iter().for_each(|step| step.is_read = true);
    }
}

fn reads_any(step: &mut Step, group: Option<&Vec<StepId>>) -> bool {
    steps_read_by(step.exprs_mut()).iter().any(|id| group.is_some_and(|group| group.contains(id)))
}

fn steps_read_by<'e>(exprs: impl IntoIterator<Item = &'e mut Expr>) -> Vec<StepId> {
    let mut steps = Vec::new();
    for expr in exprs {
        expr.walk(&mut |part| steps.extend(if let Expr::Step(id) = part { Some(*id) } else { None }));
    }
    steps
}
