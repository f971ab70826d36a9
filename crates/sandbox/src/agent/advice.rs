//! Explains failures that come from the jail, which code that works on E2B would not expect.

use super::Setup;
use crate::Limits;

/// What pip prints when it cannot get a package.
pub const PIP_FAILED: &str = "No matching distribution found for";

pub const ADD_A_PACKAGE: &str =
    "The local sandbox has no network. To add a library, run `naftiko-rs sandbox setup --pip PACKAGE` on the host.";

const SCRIPTS_HAVE_NO_PACKAGES: &str = "A script can count on Python's standard library only.";

/// Advice on an error message, if it has the marks of a limit.
pub fn on_failure(message: &str, setup: &Setup) -> Option<String> {
    let limits = &setup.limits;
    let has = |marks: &[&str]| marks.iter().any(|mark| message.contains(mark));
    Some(if has(&[PIP_FAILED, "ModuleNotFoundError"]) {
        if setup.kernels.is_some() { ADD_A_PACKAGE } else { SCRIPTS_HAVE_NO_PACKAGES }.into()
    } else if has(&["MemoryError", "Cannot allocate memory", "cannot allocate vector"]) {
        format!("A process in the local sandbox may use {} of memory (--sandbox-memory).", limits.memory)
    } else if has(&["No space left on device"]) {
        format!("The local sandbox's files may take {} (--sandbox-disk).", limits.disk)
    } else if has(&["Resource temporarily unavailable", "can't start new thread", "pids-limit"]) {
        format!("The local sandbox may have {} processes and threads (--sandbox-processes).", limits.processes)
    } else if has(&["Network is unreachable", "failure in name resolution", "Could not resolve host"]) {
        "The local sandbox has no network.".into()
    } else {
        return None;
    })
}

pub fn on_memory_kill(limits: &Limits) -> String {
    let limit = limits.total_memory;
    format!(
        "The sandbox passed its total of {limit} of memory (--sandbox-total-memory), so its largest process was killed."
    )
}
