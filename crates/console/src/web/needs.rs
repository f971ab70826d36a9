//! What an operation reads of its caller.

use http::HeaderName;
use http::header::AUTHORIZATION;
use indexmap::IndexSet;
use naftiko_engine::Call;
use naftiko_plan::{Catalogue, Flow, Formula, Node, Operand, Operation, Target};

pub(super) fn headers(catalogue: &Catalogue, operation: &Operation) -> IndexSet<HeaderName> {
    let requests = catalogue.callees(operation).filter_map(|(_, callee)| callee.request.over_http());
    let forwarded = requests.flat_map(|request| &request.forward_headers).map(|header| header.from.clone());
    forwarded.chain(operation.caller_needs.token.then_some(AUTHORIZATION)).collect()
}

pub(super) fn reads_claims(catalogue: &Catalogue, operation: &Operation) -> bool {
    !operation.caller_needs.claims.is_empty() || tests_claims(catalogue, &operation.flow)
}

/// The call with only what the operation reads of it, so that a saved case says no more of its caller than it needs.
pub(super) fn narrowed(call: &Call, catalogue: &Catalogue, operation: &Operation) -> Call {
    let read = headers(catalogue, operation).into_iter();
    let headers = read.filter_map(|name| call.headers.get(&name).map(|value| (name, value.clone()))).collect();
    let caller = call.caller.clone().filter(|_| operation.caller_needs.token || reads_claims(catalogue, operation));
    Call::new(call.entrance, headers, caller)
}

/// Whether a condition has `auth.claims` in it, through functions too.
fn tests_claims(catalogue: &Catalogue, flow: &Flow) -> bool {
    let reads = |formula: &Formula| formula.operands.contains(&Operand::Auth);
    flow.all_steps().into_iter().any(|step| {
        let within = match &step.node {
            Node::Choice(choice) => reads(&choice.condition),
            Node::ForEach(each) => reads(&each.items) || each.limit.iter().any(reads),
            Node::Repeat(repeat) => reads(&repeat.until),
            Node::Invoke(invoke) => {
                matches!(invoke.target, Target::Function(id) if tests_claims(catalogue, &catalogue.tables.functions[id].flow))
            }
            _ => false,
        };
        within || step.only_if.iter().chain(&step.criteria).any(reads)
    })
}
