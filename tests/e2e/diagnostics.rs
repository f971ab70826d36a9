//! Every diagnostic code has a fixture, `tests/diagnostics/CODE.yaml`, that raises it and nothing else.
//!
//! `# <- here` marks the line. A first line `# naftiko-rs …` gives the command, where plain `validate` will not do.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Run, command, repository, run};

/// Each code's severity, name and summary.
fn codes() -> Vec<[String; 3]> {
    let columns = |line: &str| {
        let (severity, rest) = line.split_once(' ').unwrap();
        let (name, summary) = rest.trim().split_once(' ').unwrap();
        [severity, name, summary.trim()].map(str::to_owned)
    };
    run(&["validate", "--codes"]).exits(0).stdout.lines().map(columns).collect()
}

fn check_fixture(severity: &str, code: &str) -> Result<(), String> {
    let file = format!("{code}.yaml");
    let text = fs::read_to_string(repository("tests/diagnostics").join(&file)).map_err(|error| error.to_string())?;
    let line = text.lines().position(|line| line.ends_with("# <- here")).ok_or("no line is marked")? + 1;
    let words = text.lines().next().and_then(|first| first.strip_prefix("# naftiko-rs ")).unwrap_or("validate");
    let is_served = words.starts_with("serve");
    let mut binary = command(&words.split(' ').collect::<Vec<_>>());
    binary.arg(&file).args(if is_served { ["--port", "9090=0"] } else { ["--format", "json"] });
    binary.current_dir(repository("tests/diagnostics"));
    let run = Run::of(binary);
    let is_right = if is_served {
        run.code == Some(1)
            && run.stderr.contains(&format!("[{code}]"))
            && run.stderr.contains(&format!("{file}:{line}:"))
    } else {
        let report = run.json();
        let found = report["diagnostics"].as_array().unwrap();
        run.code == Some((severity == "error").into())
            && found.iter().all(|one| one["code"] == code && one["severity"] == severity && one["help"] != "")
            && found.iter().any(|one| one["file"] == file && one["line"] == line)
    };
    if is_right { Ok(()) } else { Err(format!("expected at line {line}, got {}{}", run.stdout, run.stderr)) }
}

#[test]
fn each_code_is_raised_by_its_fixture() {
    let check = |[severity, code, _]: [String; 3]| Some(format!("{code}: {}", check_fixture(&severity, &code).err()?));
    let failures: Vec<String> = codes().into_iter().filter_map(check).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_manual_lists_exactly_the_codes() {
    let page = fs::read_to_string(repository("docs/validate.md")).unwrap();
    let is_code_row = |line: &&str| line.contains("` | error | ") || line.contains("` | warning | ");
    let listed: BTreeSet<String> = page.lines().filter(is_code_row).map(str::to_owned).collect();
    let row = |[severity, code, summary]: [String; 3]| format!("| `{code}` | {severity} | {summary} |");
    let real: BTreeSet<String> = codes().into_iter().map(row).collect();
    let (missing, stale): (Vec<_>, Vec<_>) = (real.difference(&listed).collect(), listed.difference(&real).collect());
    assert!(missing.is_empty() && stale.is_empty(), "docs/validate.md lacks {missing:#?} and should drop {stale:#?}");
}
