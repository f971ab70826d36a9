//! The language server, as a real client sees it. The checks themselves are in `tests/lsp/`.

use std::process::Command;

use crate::support::{Run, command, repository, run};

#[test]
fn a_real_client_gets_every_feature() {
    let mut pytest = Command::new(repository("target/test-tools/venv/bin/python"));
    pytest.args(["-B", "-m", "pytest", "-q"]).arg(repository("tests/lsp"));
    pytest.env("NAFTIKO_RS", command(&[]).get_program());
    Run::of(pytest).exits(0);
}

#[test]
fn run_by_hand_it_says_what_it_is_for() {
    run(&["lsp"]).exits(1).says("an editor should start this command");
}
