//! Makes failing flows small enough to read.
//!
//! proptest shrinks one value at a time, and each would need a server. Here a whole round of candidates shares one.

use serde_json::Value;

use crate::check::Fault;
use crate::flow::{Body, Flow, Output};

pub fn size(flow: &Flow) -> usize {
    serde_json::to_string(flow).unwrap().len()
}

/// Takes parts away from each flow for as long as it breaks the same rule.
pub fn shrink(
    mut failures: Vec<(Flow, Fault)>,
    faults_of: impl Fn(&[Flow]) -> Vec<Option<Fault>>,
) -> Vec<(Flow, Fault)> {
    let mut untried: Vec<_> = failures.iter().map(|(flow, _)| candidates(flow, 0)).collect();
    while untried.iter().any(|queue| !queue.is_empty()) {
        let share = (64 / untried.iter().filter(|queue| !queue.is_empty()).count()).clamp(1, 8);
        let round: Vec<Vec<_>> =
            untried.iter_mut().map(|queue| queue.drain(..share.min(queue.len())).collect()).collect();
        let flows: Vec<_> = round.iter().flatten().map(|(_, flow)| flow.clone()).collect();
        let mut faults = faults_of(&flows).into_iter();
        for ((tried, failure), queue) in round.into_iter().zip(&mut failures).zip(&mut untried) {
            let judged: Vec<_> = tried.into_iter().zip(faults.by_ref()).collect();
            let mut broken = judged.into_iter().filter_map(|(candidate, fault)| Some((candidate, fault?)));
            if let Some(((position, flow), fault)) = broken.find(|(_, fault)| fault.rule == failure.1.rule) {
                *queue = candidates(&flow, position);
                *failure = (flow, fault);
            }
        }
    }
    failures
}

/// Every flow that is this one with one part taken away, and its position in that list.
/// Those before `start` come last, since their like has just been tried.
fn candidates(flow: &Flow, start: usize) -> Vec<(usize, Flow)> {
    let reduced = reductions(&serde_json::to_value(flow).unwrap());
    let mut flows: Vec<Flow> = reduced.into_iter().filter_map(|value| serde_json::from_value(value).ok()).collect();
    if let Body::Ref(function) = &flow.tool.body {
        flows.insert(0, Flow { tool: (**function).clone(), ..flow.clone() });
    }
    let mut numbered: Vec<_> = flows.into_iter().filter(is_well_formed).enumerate().collect();
    numbered.sort_by_key(|(position, _)| *position < start);
    numbered
}

/// The value with one item removed, one member set to null, or one `true` set to `false`.
fn reductions(value: &Value) -> Vec<Value> {
    let mut reduced = Vec::new();
    match value {
        Value::Bool(true) => reduced.push(false.into()),
        Value::Array(items) => {
            for (position, item) in items.iter().enumerate() {
                let spliced = |middle: &[Value]| [&items[..position], middle, &items[position + 1..]].concat().into();
                reduced.push(spliced(&[]));
                reduced.extend(reductions(item).into_iter().map(|smaller| spliced(&[smaller])));
            }
        }
        // A constant, a default and `env.key` stay whole, since the generator could not have drawn a part of one.
        Value::Object(members) if !members.contains_key("Constant") && value["name"] != "env" => {
            for (key, member) in members.iter().filter(|(_, member)| !member.is_null()) {
                let inner = if key == "default" { Vec::new() } else { reductions(member) };
                for smaller in [Value::Null].into_iter().chain(inner) {
                    let mut copy = value.clone();
                    copy[key] = smaller;
                    reduced.push(copy);
                }
            }
        }
        _ => {}
    }
    reduced
}

fn is_well_formed(flow: &Flow) -> bool {
    flow.actions().all(|action| match (&action.body, &action.output) {
        (Body::Steps(steps), _) if steps.is_empty() => false,
        (_, Some(Output::Templates(paths) | Output::Mappings(paths))) => !paths.is_empty(),
        _ => true,
    })
}
