//! An agent's whole task, with real package managers, git and a browser. The steps are in `tests/clients/`.

use std::process::Command;

use crate::sandbox_service::install_kernels;
use crate::support::{command, repository};

#[test]
fn an_agent_installs_clones_analyses_and_shows_a_page() {
    install_kernels();
    let mut script = Command::new(repository("target/test-tools/venv/bin/python"));
    script.arg("-B").arg(repository("tests/clients/agent_task.py")).env("NAFTIKO_RS", command(&[]).get_program());
    // It has deadlines of its own, for each step.
    assert!(script.status().expect("the clients are missing: run `make test`").success());
}
