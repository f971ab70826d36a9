//! Questions in `call` and `test`.

use super::{HELD, Library, WITHDRAWN, withdrawn};
use crate::support::{Run, assert_contains, repository};

fn call(library: &Library, flags: &[&str]) -> Run {
    library.folder.run(&[&["call", "library.yaml", "withdraw", "id=7"], flags].concat())
}

#[test]
fn call_takes_answers_ahead_and_runs_nothing_without_any() {
    let library = Library::new();
    call(&library, &[]).exits(2).says("--answer STEP.FIELD=VALUE");
    assert_eq!(library.upstream.requests().len(), 0);
    assert_eq!(call(&library, &["--answer", "confirm.reason=worn"]).exits(0).json(), withdrawn());
    call(&library, &["--answer", "confirm=decline"]).exits(1).says("declined");
    call(&library, &["--answer", "confirm.reason=worn", "--answer", "confirm.copies=0"]).exits(1).says("`copies`");
    call(&library, &["--answer", "confrim.reason=worn"]).exits(1).says("--answer confirm.reason=…").says("confrim");
    assert_eq!(library.writes(), [&WITHDRAWN[..], &HELD, &HELD, &HELD].concat());
}

#[test]
fn call_asks_at_a_terminal() {
    let library = Library::new();
    let typing = |keys: &str| {
        let mut python = std::process::Command::new(repository("target/test-tools/venv/bin/python"));
        python.arg(repository("tests/clients/terminal.py")).current_dir(library.folder.root());
        python.args([keys, env!("CARGO_BIN_EXE_naftiko-rs"), "call", "library.yaml", "withdraw", "id=7"]);
        Run::of(python)
    };
    let run = typing("bored\nworn\n\n").exits(0).says("Withdraw Dune?\n  reason (worn, lost): ").says("try again");
    assert_eq!(run.says("copies (integer) [1]: ").json(), withdrawn());
    typing("\u{4}").exits(1).says("cancelled");
    assert_eq!(library.writes(), [&WITHDRAWN[..], &HELD].concat());
}

#[test]
fn a_case_records_and_gives_answers() {
    let library = Library::new();
    call(&library, &["--answer", "confirm.reason=worn", "--record"]).exits(0);
    call(&library, &["--answer", "confirm=decline", "--record"]).exits(1).says("Recorded");
    let cases = library.folder.read("library.test.yaml");
    assert_contains(&cases, "confirm: Withdraw Dune?");
    library.folder.run(&["test", "library.yaml"]).exits(0).says("2 passed");
    for (old, new, complaint) in [
        ("confirm: Withdraw Dune?", "confirm: Keep Dune?", "the question `confirm`"),
        ("confirm: decline", "other: decline", "`answers` has no `confirm`, which asks: Withdraw Dune?"),
        ("confirm: decline", "{confirm: decline, other: accept}", "the question `other` was never asked"),
        ("confirm: decline", "confirm: {reason: bored}", "does not fit"),
        ("confirm: decline", "confirm: maybe", "an answer is a mapping of fields"),
    ] {
        library.folder.write("library.test.yaml", cases.replace(old, new));
        library.folder.run(&["test", "library.yaml"]).exits(1).says(complaint);
    }
}
