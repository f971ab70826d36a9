//! No request leaves without a required parameter. This is judged at the upstream, and uses no model.

use crate::check::{Coverage, Fault, assert_holds};
use crate::flow::{Flow, Parameter, Place};
use crate::generate;
use crate::observe::{Call, SECRET, serve_and_call};
use crate::upstream::Received;

#[test]
fn no_request_lacks_a_required_parameter() {
    let coverage = assert_holds(&generate::with_control_flow(1000), |flows, coverage| {
        let calls = serve_and_call(flows, SECRET);
        flows.iter().zip(calls).map(|(flow, call)| judge(flow, call?, coverage)).collect()
    });
    coverage.assert_each_at_least(20);
}

fn judge(flow: &Flow, call: Call, coverage: &mut Coverage) -> Option<Fault> {
    let was_stopped = call.outcome.as_ref().is_err_and(|error| error.contains("has no value"));
    coverage.count("a call stopped for a missing value", was_stopped);
    coverage.count("a call stopped after some requests", was_stopped && !call.requests.is_empty());
    coverage.count("a call with control flow stopped", was_stopped && flow.has_control_flow());
    for request in &call.requests {
        let operation = flow.operations().find(|operation| operation.number == request.operation).unwrap();
        for parameter in operation.parameters.iter().filter(|parameter| parameter.is_required()) {
            coverage.count("required in a path", parameter.place == Place::Path);
            coverage.count("required in a query", parameter.place == Place::Query);
            coverage.count("required in a header", parameter.place == Place::Header);
            coverage.count("required in a body", parameter.place == Place::Body);
            if !holds(request, parameter) {
                let rule = match request.method.as_str() {
                    "GET" => "a read has its required parameters",
                    _ => "a write has its required parameters",
                };
                let expected = format!("a request with `{}`, or none", parameter.name);
                return Some(Fault { rule, arguments: call.arguments, expected, happened: request.to_string() });
            }
        }
    }
    None
}

fn holds(request: &Received, Parameter { name, place, .. }: &Parameter) -> bool {
    match place {
        Place::Path => request.path.get(name).is_some_and(|segment| !segment.is_empty()),
        Place::Query => request.query.keys().any(|key| key.split('[').next() == Some(name)),
        Place::Header => request.headers.contains_key(name),
        Place::Body => request.body.get(name).is_some_and(|value| !value.is_null()),
    }
}
