//! Diagnostics for programs: our own JSON, SARIF and GitHub's workflow commands.

use std::collections::BTreeSet;
use std::path::Path;

use naftiko_spec::{Code, Sources, Span};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Finding;

pub fn json(findings: &[Finding]) -> Value {
    let entry = |Finding { at, diagnostic }: &Finding| {
        json!({
            "file": at.file,
            "line": at.line,
            "column": at.column,
            "severity": diagnostic.code.severity().name(),
            "code": diagnostic.code.name(),
            "message": diagnostic.message,
            "help": diagnostic.help,
        })
    };
    Value::from_iter([("diagnostics", findings.iter().map(entry).collect::<Value>())])
}

pub fn sarif(findings: &[Finding], sources: &Sources) -> Value {
    let codes: BTreeSet<Code> = findings.iter().map(|finding| finding.diagnostic.code).collect();
    let rule = |code: &Code| {
        json!({
            "id": code.name(),
            "shortDescription": {"text": code.summary()},
            "defaultConfiguration": {"level": code.severity().name()},
        })
    };
    let result = |Finding { at, diagnostic }: &Finding| {
        let end = sources.locate(Span { start: diagnostic.span.end.max(diagnostic.span.start), ..diagnostic.span });
        json!({
            "ruleId": diagnostic.code.name(),
            "level": diagnostic.code.severity().name(),
            "message": {"text": format!("{}\nhelp: {}", diagnostic.message, diagnostic.help)},
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(&at.file)},
                "region": {"startLine": at.line, "startColumn": at.column, "endLine": end.line, "endColumn": end.column},
            }}],
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "naftiko-rs",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": codes.iter().map(rule).collect::<Value>(),
            }},
            "columnKind": "unicodeCodePoints",
            "results": findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn uri(file: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    url::Url::from_file_path(Path::new(file))
        .map_or_else(|()| utf8_percent_encode(&repository_path(file), ESCAPED).to_string(), String::from)
}

/// Forges match a finding to a file by the exact text of its path.
fn repository_path(file: &str) -> String {
    file.replace(std::path::MAIN_SEPARATOR, "/").trim_start_matches("./").to_owned()
}

pub fn workflow_command(Finding { at, diagnostic }: &Finding) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    format!(
        "::{} file={},line={},col={},title={}::{}\n",
        diagnostic.code.severity().name(),
        escape(&repository_path(&at.file)).replace(':', "%3A").replace(',', "%2C"),
        at.line,
        at.column,
        diagnostic.code.name(),
        escape(&format!("{}\nhelp: {}", diagnostic.message, diagnostic.help)),
    )
}
