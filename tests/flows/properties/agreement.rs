//! The engine does what the model of the manual says.

use std::collections::BTreeMap;

use serde_json::json;

use crate::check::{Coverage, Fault, assert_holds};
use crate::flow::*;
use crate::generate;
use crate::model::{self, Failure, LeftOut, Prediction, Slot};
use crate::observe::{Call, SECRET, is_required, listed_inputs, serve_and_call};
use crate::upstream::Received;

#[test]
fn the_engine_agrees_with_the_model() {
    let coverage = assert_holds(&generate::flows(2000), |flows, coverage| {
        let calls = serve_and_call(flows, SECRET);
        flows.iter().zip(calls).map(|(flow, call)| judge(flow, call, coverage)).collect()
    });
    coverage.assert_each_at_least(10);
    coverage.assert_at_least("served", 1300);
    coverage.assert_at_least("a result", 900);
}

fn judge(flow: &Flow, call: Option<Call>, coverage: &mut Coverage) -> Option<Fault> {
    let is_unspecified = flow.actions().any(model::is_unspecified);
    coverage.count("not judged, since the manual leaves it open", is_unspecified);
    if is_unspecified {
        return None;
    }
    let loaded = model::load(&flow.tool);
    coverage.count("served", loaded.is_ok());
    coverage.count("left out for an unknown name", matches!(loaded, Err(LeftOut::UnknownName)));
    coverage.count("left out for an exposed secret", matches!(loaded, Err(LeftOut::ExposedSecret)));
    let at_load = |rule, expected, happened| Some(Fault { rule, arguments: Default::default(), expected, happened });
    let (inputs, call) = match (loaded, call) {
        (Ok(inputs), Some(call)) => (inputs, call),
        (Err(_), None) => return None,
        (Ok(_), None) => return at_load("a sound tool is served", "served".into(), "left out".into()),
        (Err(why), Some(_)) => return at_load("a broken tool is left out", format!("{why:?}"), "served".into()),
    };
    if let Some((rule, expected, happened)) = compare_inputs(&inputs, &call) {
        return at_load(rule, expected, happened);
    }

    let prediction = model::predict(&flow.tool, &call.arguments);
    count_situations(flow, &inputs, &prediction, coverage);
    let rule = match (&prediction.outcome, &call.outcome) {
        (Ok(_), Err(_)) => "a sound call succeeds",
        (Err(_), Ok(_)) => "a call with a missing value fails",
        _ if !requests_agree(&prediction, &call.requests) => "the described requests are sent",
        (Ok(expected), Ok(result)) if expected != result => "the described result comes back",
        (Err(failures), Err(error)) if !failures.iter().any(|it| names(error, it)) => "an error names its cause",
        _ => return None,
    };
    let outcome = prediction.outcome.map_or_else(|failures| format!("one of {failures:?}"), |it| it.to_string());
    let (sent, possibly) = (list("sent", &prediction.requests), list("may be sent", &prediction.possible_requests));
    let happened = call.outcome.map_or_else(|error| error, |result| result.to_string()) + &list("sent", &call.requests);
    Some(Fault { rule, arguments: call.arguments, expected: outcome + &sent + &possibly, happened })
}

fn compare_inputs(inputs: &[Slot], call: &Call) -> Option<(&'static str, String, String)> {
    let schema = &call.input_schema;
    let expected: BTreeMap<_, _> = inputs.iter().map(|input| (&input.name, input)).collect();
    let listed: BTreeMap<_, _> = listed_inputs(schema).collect();
    let has_type = |input: &Slot| {
        input.kinds.is_empty() || input.kinds.iter().any(|kind| json!(kind) == listed[&input.name]["type"])
    };
    let rule = if !expected.keys().eq(listed.keys()) {
        "a tool takes the described inputs"
    } else if inputs.iter().any(|input| input.required != is_required(schema, &input.name)) {
        "the described inputs are required"
    } else if inputs.iter().any(|input| input.default.as_ref() != listed[&input.name].get("default")) {
        "an input has the described default"
    } else if inputs.iter().any(|input| !has_type(input)) {
        "an input has the described type"
    } else {
        return None;
    };
    let describe = |input: &Slot| {
        let Slot { name, kinds, required, default, .. } = input;
        (name.clone(), json!({"type": kinds, "required": required, "default": default}))
    };
    Some((rule, inputs.iter().map(describe).collect::<serde_json::Value>().to_string(), schema.to_string()))
}

/// Each expected request came once, nothing else came, and the writes came in order.
fn requests_agree(prediction: &Prediction, received: &[Received]) -> bool {
    let times = |request| received.iter().filter(|it| *it == request).count();
    let possible: usize = prediction.possible_requests.iter().map(|request| times(request).min(1)).sum();
    let is_write = |request: &&Received| request.method != "GET";
    prediction.requests.iter().all(|request| times(request) == 1)
        && received.len() == prediction.requests.len() + possible
        && received.iter().filter(is_write).eq(prediction.requests.iter().filter(is_write))
}

fn names(error: &str, failure: &Failure) -> bool {
    match failure {
        // Steps share their names with parameters, so the name of the step must not count.
        Failure::Input(name) | Failure::BeforeSteps(name) | Failure::Parameter(name) => {
            error.replace(&format!("step `{name}`"), "").contains(&format!("`{name}`"))
        }
        Failure::NotFound => error.contains("404 Not Found"),
    }
}

fn list(label: &str, requests: &[Received]) -> String {
    requests.iter().map(|request| format!("\n           {label}: {request}")).collect()
}

fn count_situations(flow: &Flow, inputs: &[Slot], prediction: &Prediction, coverage: &mut Coverage) {
    let fails = |test: fn(&Failure) -> bool| prediction.outcome.as_ref().is_err_and(|all| all.iter().any(test));
    let lacks_parameter = fails(|failure| matches!(failure, Failure::Parameter(_)));
    coverage.count("a result", prediction.outcome.is_ok());
    coverage.count("a missing input", fails(|failure| matches!(failure, Failure::Input(_))));
    coverage.count("a failure before the first step", fails(|failure| matches!(failure, Failure::BeforeSteps(_))));
    coverage.count("a missing parameter", lacks_parameter);
    coverage.count("a missing parameter after a missed lookup", lacks_parameter && prediction.missed_a_lookup);
    coverage.count("an upstream's error", fails(|failure| *failure == Failure::NotFound));
    if prediction.outcome.is_err() {
        return;
    }

    let tool = &flow.tool;
    let is_input = |name: &String| inputs.iter().any(|input| input.name == *name);
    let is_step = |name: &String| tool.steps().iter().any(|step| step.name == *name);
    let parameters: Vec<_> = flow.operations().flat_map(|operation| &operation.parameters).collect();
    let defaults = || parameters.iter().filter(|it| it.default.is_some());
    let defaults_clash = defaults().any(|a| defaults().any(|b| a.name == b.name && a.default != b.default));
    let fixed_clashes = |fixed| parameters.iter().any(|it| it.fixed == Some(fixed) && is_input(&it.name));
    coverage.count("a step named like an input", inputs.iter().any(|input| is_step(&input.name)));
    coverage.count("a step named like a parameter", parameters.iter().any(|it| is_step(&it.name)));
    coverage.count("a step named like a key of `with`", tool.with.iter().any(|(key, _)| is_step(key)));
    coverage.count("a key of `with` named like an input", tool.with.iter().any(|(key, _)| is_input(key)));
    coverage.count("a fixed text named like an input", fixed_clashes(Fixed::Text));
    coverage.count("a fixed secret named like an input", fixed_clashes(Fixed::Secret));
    coverage.count("an input named like the bind", is_input(&BIND.to_owned()));
    coverage.count("two defaults for one name", defaults_clash);
    coverage.count("an input added to the declared ones", (1..inputs.len()).contains(&tool.inputs.len()));
    coverage.count("a function with steps", flow.actions().skip(1).any(|action| !action.steps().is_empty()));
    coverage.count("a script", flow.actions().any(Action::has_script));
    coverage.count("a missed lookup that does no harm", prediction.missed_a_lookup);
    coverage.count("output templates", matches!(tool.output, Some(Output::Templates(_))));
    coverage.count("mappings", matches!(tool.output, Some(Output::Mappings(_))));
}
