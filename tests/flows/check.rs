//! Checks a property on many flows, and reports the smallest that break it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::capability::{document, yaml};
use crate::flow::Flow;
use crate::shrink::{shrink, size};

/// How many flows share one capability file and one server.
const BATCH: usize = 250;

pub struct Fault {
    /// The rule that was broken. Shrinking keeps to it, and the report has an example for each.
    pub rule: &'static str,
    pub arguments: Map<String, Value>,
    pub expected: String,
    pub happened: String,
}

/// Counts the situations that the flows met, so that a property cannot hold just because nothing tested it.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<&'static str, usize>);

impl Coverage {
    pub fn count(&mut self, situation: &'static str, happened: bool) {
        *self.0.entry(situation).or_default() += usize::from(happened);
    }

    /// Asserts that every situation that was counted came up at least so often.
    #[track_caller]
    pub fn assert_each_at_least(&self, least: usize) {
        let rare: Vec<_> = self.0.iter().filter(|(_, count)| **count < least).collect();
        assert!(!self.0.is_empty() && rare.is_empty(), "these came up fewer than {least} times: {rare:#?}");
    }

    #[track_caller]
    pub fn assert_at_least(&self, situation: &str, least: usize) {
        assert!(self.0[situation] >= least, "`{situation}` came up {} times, not {least}", self.0[situation]);
    }
}

/// Runs a batch of flows, and gives the fault of each, if it has one.
pub type Property = fn(&[Flow], &mut Coverage) -> Vec<Option<Fault>>;

#[track_caller]
pub fn assert_holds(flows: &[Flow], property: Property) -> Coverage {
    let mut coverage = Coverage::default();
    let mut by_rule = BTreeMap::<_, Vec<_>>::new();
    for batch in flows.chunks(BATCH) {
        for (flow, fault) in batch.iter().zip(property(batch, &mut coverage)) {
            fault.into_iter().for_each(|fault| by_rule.entry(fault.rule).or_default().push((flow.clone(), fault)));
        }
    }
    println!("{coverage:#?}");
    let examples =
        std::env::var("FLOWS_EXAMPLES").map_or(1, |count| count.parse().expect("FLOWS_EXAMPLES is a number"));
    let (mut report, mut chosen) = (String::new(), Vec::new());
    for (rule, mut failures) in by_rule {
        report += &format!("{} of {} flows break the rule that {rule}.\n", failures.len(), flows.len());
        failures.sort_by_cached_key(|(flow, _)| size(flow));
        chosen.extend(failures.into_iter().take(examples.max(1)));
    }
    report.extend(shrink(chosen, |flows| property(flows, &mut Coverage::default())).into_iter().map(describe));
    assert!(report.is_empty(), "{report}");
    coverage
}

fn describe((flow, fault): (Flow, Fault)) -> String {
    let Fault { rule, arguments, expected, happened } = fault;
    let file = yaml(&document(&[flow], "http://upstream.test"));
    format!(
        "\n=== It should hold that {rule}.\n{file}\narguments: {}\nexpected:  {expected}\nhappened:  {happened}\n",
        Value::from(arguments)
    )
}
