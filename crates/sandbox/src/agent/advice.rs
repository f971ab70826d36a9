//! Explains failures that come from the jail, which code that works on E2B would not expect.

use super::Setup;
use crate::Limits;

/// What pip prints when it cannot get a package.
pub const PIP_FAILED: &str = "No matching distribution found for";

/// As Python, Node.js and our own import hook word it.
const NO_MODULE: &str = "ModuleNotFoundError";
const NO_NPM_PACKAGE: [&str; 2] = ["Cannot find module '", "Cannot find package '"];

/// What a program prints when it has tried to go round the proxy.
const NO_ROUTE: [&str; 7] = [
    "Network is unreachable",
    "failure in name resolution",
    "Could not resolve host",
    "could not translate host name",
    "ENETUNREACH",
    "EAI_AGAIN",
    "getaddrinfo ENOTFOUND",
];

/// Advice on an error message, if it has the marks of a limit.
pub fn on_failure(message: &str, setup: &Setup) -> Option<String> {
    let limits = &setup.limits;
    let has = |marks: &[&str]| marks.iter().any(|mark| message.contains(mark));
    let lacks_npm_package = NO_NPM_PACKAGE
        .iter()
        .any(|mark| message.split_once(mark).is_some_and(|(_, name)| !name.starts_with(['.', '/'])));
    Some(if has(&[PIP_FAILED, NO_MODULE]) && setup.kernels.is_none() {
        "A script can count on Python's standard library only.".into()
    } else if has(&[PIP_FAILED, NO_MODULE]) {
        return on_missing_package("pip", "pypi.org --sandbox-allow files.pythonhosted.org", has(&[PIP_FAILED]), setup);
    } else if lacks_npm_package {
        return on_missing_package("npm", "registry.npmjs.org", false, setup);
    } else if has(&["npm: command not found", "npx: command not found", "node: command not found"]) {
        "The local sandbox uses the host's Node.js. Install it there (`sudo apt install npm`).".into()
    } else if has(&["/var/lib/dpkg/lock", "/var/lib/apt/lists"]) {
        "The local sandbox cannot install system packages. It can run those that are installed on the host.".into()
    } else if has(&["MemoryError", "Cannot allocate memory", "cannot allocate vector"]) {
        format!("A process in the local sandbox may use {} of memory (--sandbox-memory).", limits.memory)
    } else if has(&["No space left on device", "ENOSPC"]) {
        format!("The local sandbox's files may take {} (--sandbox-disk).", limits.disk)
    } else if has(&["Resource temporarily unavailable", "can't start new thread", "pids-limit"]) {
        format!("The local sandbox may have {} processes and threads (--sandbox-processes).", limits.processes)
    } else if has(&NO_ROUTE) && setup.kernels.is_none() {
        "A script has no network.".into()
    } else if has(&NO_ROUTE) {
        let state = if setup.has_network { "has no direct network" } else { "has no network" };
        format!(
            "The local sandbox {state}. It reaches the hosts that --sandbox-allow names, through the proxy in \
             HTTPS_PROXY. A program that cannot use a proxy needs --sandbox-allow NAME:PORT, with a port above 1023."
        )
    } else if has(&["Address already in use", "EADDRINUSE"]) && !setup.direct_targets.is_empty() {
        let ports: Vec<_> = setup.direct_targets.iter().map(|(target, _)| target.port.to_string()).collect();
        format!("In the local sandbox, the ports that --sandbox-allow names are taken: {}.", ports.join(", "))
    } else {
        return None;
    })
}

fn on_missing_package(tool: &str, hosts: &str, was_tried: bool, setup: &Setup) -> Option<String> {
    if setup.has_network {
        return (!was_tried).then(|| format!("To add a package to this sandbox, run `{tool} install PACKAGE`."));
    }
    Some(format!(
        "The local sandbox has no network. To add a library, run `naftiko-rs sandbox setup --{tool} PACKAGE` on the \
         host, or restart naftiko-rs with --sandbox-allow {hosts} and run `{tool} install PACKAGE` here."
    ))
}

pub fn on_memory_kill(limits: &Limits) -> String {
    let limit = limits.total_memory;
    format!(
        "The sandbox passed its total of {limit} of memory (--sandbox-total-memory), so its largest process was killed."
    )
}
