//! E2B's official SDKs against `sandbox serve`. The checks themselves are in `tests/clients/`.

use std::path::Path;
use std::process::Command;

use crate::sandbox_service::Service;
use crate::support::{Run, repository};

fn drive(mut client: Command, flags: &[&str]) {
    let program = Path::new(client.get_program());
    assert!(program.is_relative() || program.exists(), "the SDKs are missing: run `make test`");
    let service = Service::ready(flags);
    client.env_clear().envs(std::env::vars().filter(|(name, _)| name == "PATH")).envs(&service.settings);
    Run::of(client).exits(0);
}

fn python_sdk(classes: &[&str], flags: &[&str]) {
    let mut python = Command::new(repository("target/test-tools/venv/bin/python"));
    python.arg(repository("tests/clients/e2b_sdk.py")).args(classes);
    drive(python, flags);
}

#[test]
fn python_sdk_runs_five_languages() {
    python_sdk(&["Languages"], &[]);
}

#[test]
fn python_sdk_gets_rich_results_and_contexts() {
    python_sdk(&["Results", "Contexts"], &[]);
}

#[test]
fn python_sdk_uses_files_and_commands() {
    python_sdk(&["Files", "Commands"], &[]);
}

#[test]
fn python_sdk_manages_sandboxes() {
    python_sdk(&["Lifecycle"], &[]);
}

#[test]
fn code_that_meets_a_limit_fails_with_a_message() {
    let flags = "--sandbox-memory=512M --sandbox-total-memory=700M --sandbox-processes=64 --sandbox-disk=32M";
    python_sdk(&["Limits"], &flags.split(' ').collect::<Vec<_>>());
}

#[test]
fn npm_sdk_works_throughout() {
    let mut node = Command::new("node");
    node.args([repository("tests/clients/e2b_sdk.mjs"), repository("target/test-tools")]);
    drive(node, &[]);
}
