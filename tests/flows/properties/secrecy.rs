//! The value of a secret changes nothing that a caller or a script can see. This uses no model.

use serde_json::{Map, Value};

use crate::capability::{document, tool_name};
use crate::check::{Coverage, Fault, assert_holds};
use crate::flow::{Action, Flow, Method, Task};
use crate::generate;
use crate::observe::{Call, FILE, SECRET, folder, serve_and_call};
use crate::support::{Run, Upstream};
use crate::upstream::{self, LISTED_SECRET};

#[test]
fn a_secret_changes_no_result_script_input_or_error() {
    let coverage = assert_holds(&generate::with_control_flow(800), |flows, coverage| {
        let calls = serve_and_call(flows, SECRET).into_iter().zip(serve_and_call(flows, LISTED_SECRET));
        flows.iter().zip(calls).map(|(flow, calls)| judge_calls(flow, calls, coverage)).collect()
    });
    coverage.assert_each_at_least(8);
    coverage.assert_at_least("a secret was sent", 80);
}

#[test]
fn a_secret_changes_no_dry_run() {
    // A dry run needs a process for each call, so it gets only a few flows, and only ones that name a bind.
    let names_bind = |flow: &Flow| {
        let tools_and_upstreams = document(std::slice::from_ref(flow), "")["capability"].to_string();
        ["{{address}}", "{{key}}", "{{env.key}}"].iter().any(|bind| tools_and_upstreams.contains(bind))
    };
    let flows: Vec<_> = generate::flows(400).into_iter().filter(names_bind).take(90).collect();
    let coverage = assert_holds(&flows, |flows, coverage| {
        let calls = serve_and_call(flows, SECRET);
        flows.iter().zip(calls).map(|(flow, call)| judge_dry_runs(flow, call?.arguments, coverage)).collect()
    });
    coverage.assert_each_at_least(8);
}

fn judge_calls(flow: &Flow, calls: (Option<Call>, Option<Call>), coverage: &mut Coverage) -> Option<Fault> {
    let describe = |call: &Option<Call>| match call {
        None => "left out".to_owned(),
        Some(Call { input_schema, outcome: Ok(result), .. }) => format!("{result}, from a tool with {input_schema}"),
        Some(Call { input_schema, outcome: Err(error), .. }) => format!("{error}, from a tool with {input_schema}"),
    };
    let (expected, happened) = (describe(&calls.0), describe(&calls.1));
    // Of two reads that run together and both fail, either may be reported.
    let lost_race = match (failed_step(&calls.0), failed_step(&calls.1)) {
        (Some(first), Some(second)) if first != second => {
            let is_read = |name: &str| {
                let mut steps = flow.actions().flat_map(Action::steps).filter(|step| step.name == name);
                steps.any(|step| matches!(&step.task, Task::Call(operation, _) if operation.method == Method::Get))
            };
            is_read(first) && is_read(second) && !expected.contains(SECRET) && !happened.contains(LISTED_SECRET)
        }
        _ => false,
    };
    let call = calls.0.or(calls.1)?;

    let was_sent = call.requests.iter().any(|request| request.to_string().contains(SECRET));
    coverage.count("a secret was sent", was_sent);
    coverage.count("a secret was sent, and the call failed", was_sent && call.outcome.is_err());
    coverage.count("a secret was sent beside control flow", was_sent && flow.has_control_flow());
    coverage.count("a secret was sent by a function", was_sent && flow.actions().count() > 1);
    coverage.count("a secret was sent beside a script", was_sent && flow.actions().any(Action::has_script));
    coverage.count("a secret was sent beside an output", was_sent && flow.actions().any(|it| it.output.is_some()));

    let rule = match &call.outcome {
        _ if expected == happened || lost_race => return None,
        Err(error) if error.contains("a secret is in the context") => "no script sees a secret",
        Err(_) => "a secret changes no error",
        Ok(_) => "a secret changes no result",
    };
    let expected = format!("the same with either secret. With `{SECRET}`: {expected}");
    Some(Fault { rule, arguments: call.arguments, expected, happened: format!("with `{LISTED_SECRET}`: {happened}") })
}

fn failed_step(call: &Option<Call>) -> Option<&str> {
    call.as_ref()?.outcome.as_ref().err()?.strip_prefix("step `")?.split('`').next()
}

fn judge_dry_runs(flow: &Flow, arguments: Map<String, Value>, coverage: &mut Coverage) -> Option<Fault> {
    let flows = std::slice::from_ref(flow);
    let upstream = upstream::start(flows);
    let [first, second] = [SECRET, LISTED_SECRET].map(|secret| dry_run(flows, &upstream, secret, &arguments));
    assert!(upstream.requests().is_empty(), "a dry run sent a request");

    let shown: Vec<_> = flow.operations().filter(|it| first.stdout.contains(&format!("/op0-{}", it.number))).collect();
    let shows_bound_address = shown.iter().any(|operation| operation.bound_address);
    coverage.count("a request to a bound address", shows_bound_address);
    coverage.count("a masked parameter", !shows_bound_address && first.stdout.contains("***"));

    let [expected, happened] = [first, second].map(|run| format!("exit {:?}\n{}{}", run.code, run.stdout, run.stderr));
    (expected != happened).then(|| Fault {
        rule: "a secret changes no dry run",
        arguments,
        expected: format!("the same with either secret. With `{SECRET}`: {expected}"),
        happened: format!("with `{LISTED_SECRET}`: {happened}"),
    })
}

fn dry_run(flows: &[Flow], upstream: &Upstream, secret: &str, arguments: &Map<String, Value>) -> Run {
    let words: Vec<_> = arguments.iter().map(|(name, value)| format!("{name}:={value}")).collect();
    let tool = tool_name(0);
    let args = ["call", "--dry-run", FILE, &tool].into_iter().chain(words.iter().map(String::as_str));
    folder(flows, upstream, secret).run(&args.collect::<Vec<_>>())
}
