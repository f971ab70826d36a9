//! Diagnostics summed up by code, so that the mistakes of a thousand files fit a screen.

use std::collections::{BTreeMap, BTreeSet};

use naftiko_plan::LeftOut;
use naftiko_spec::Code;

use super::Finding;
use crate::output::{count, one_line};

/// About how many findings are spelt out, over all codes. Each code gets at least one.
const EXAMPLES: usize = 6;
const NAMES: usize = 3;
const WIDTH: usize = 400;

/// One message for each code: what it leaves out, where it first occurs, and the cure.
pub fn grouped(findings: &[Finding], left_out: &[LeftOut]) -> Vec<String> {
    let mut by_code = BTreeMap::<Code, Vec<&Finding>>::new();
    findings.iter().for_each(|finding| by_code.entry(finding.diagnostic.code).or_default().push(finding));
    let examples = (EXAMPLES / by_code.len().max(1)).max(1);
    let describe = |(code, findings): (&Code, &Vec<&Finding>)| {
        let names: Vec<&str> = left_out.iter().filter(|out| out.cause == *code).map(|out| &*out.name).collect();
        let mut lines = Vec::from_iter(describe_left_out(&names));
        lines.extend(describe_findings(findings, examples));
        format!("[{}] {}", code.name(), lines.join("\n  "))
    };
    by_code.iter().map(describe).collect()
}

fn describe_left_out(names: &[&str]) -> Option<String> {
    let shown = one_line(&names.iter().take(NAMES).copied().collect::<Vec<_>>().join(", "), WIDTH);
    let more = if names.len() > NAMES { ", …" } else { "" };
    (!names.is_empty()).then(|| format!("{} left out: {shown}{more}", count(names.len(), "operation")))
}

fn describe_findings(findings: &[&Finding], examples: usize) -> Vec<String> {
    let mut messages = BTreeSet::new();
    let shown: Vec<_> =
        findings.iter().filter(|found| messages.insert(&found.diagnostic.message)).take(examples).collect();
    let mut lines = Vec::new();
    for (index, Finding { at, diagnostic }) in shown.iter().enumerate() {
        let next = shown.get(index + 1);
        let more = match findings.len() - shown.len() {
            unshown if unshown > 0 && next.is_none() => format!(", and {unshown} more"),
            _ => String::new(),
        };
        lines.push(format!("{} ({at}{more})", one_line(&diagnostic.message, WIDTH)));
        if next.is_none_or(|next| next.diagnostic.help != diagnostic.help) {
            lines.push(format!("help: {}", one_line(&diagnostic.help, WIDTH)));
        }
    }
    lines
}
