//! The environment that sandboxed processes get. Nothing in it comes from the host's.

use std::num::NonZero;

use naftiko_e2b_wire::StringMap;

use super::Setup;
use crate::{
    host::Bundle,
    jail::{HOME, PROGRAMS, USER},
};

/// Numeric libraries start a thread for each core, which on a large machine would use up the process limit.
const MAX_NUMERIC_THREADS: usize = 4;

/// Linux refuses to start a program with a longer `NAME=value`.
const MAX_VARIABLE: usize = 128 << 10;

pub fn base(setup: &Setup) -> StringMap {
    let mut path = format!("{PROGRAMS}:");
    for folder in
        setup.kernels.iter().flat_map(|kernels| [Bundle::Python.folder(kernels), Bundle::Deno.folder(kernels)])
    {
        path += &format!("{}/bin:", folder.display());
    }
    path += "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_NUMERIC_THREADS).to_string();
    let variables = [
        ("PATH", path.as_str()),
        ("HOME", HOME),
        ("USER", USER),
        ("LOGNAME", USER),
        ("SHELL", "/bin/bash"),
        ("LANG", "C.UTF-8"),
        ("TZ", "UTC"),
        ("E2B_SANDBOX", "true"),
        ("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        ("NO_COLOR", "1"),
        ("OMP_NUM_THREADS", &threads),
        // Caches and settings stay out of the home folder, where callers look for their own files.
        ("XDG_CACHE_HOME", "/var/cache"),
        ("MPLCONFIGDIR", "/var/cache/matplotlib"),
        ("IPYTHONDIR", "/run/ipython"),
        // With no network, these fail at once and not after minutes of retries.
        ("PIP_NO_INDEX", "1"),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
        ("DENO_NO_UPDATE_CHECK", "1"),
    ];
    variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Refuses, by name, a variable that no process could be given.
pub fn check_variables(variables: &StringMap) -> Result<(), String> {
    for (name, value) in variables {
        let fault = if name.is_empty() || name.contains(['=', '\0']) {
            "needs a name that is not empty and has no `=` or NUL"
        } else if value.contains('\0') {
            "cannot hold a NUL character"
        } else if name.len() + value.len() + 2 > MAX_VARIABLE {
            "is longer than 128 KiB: put the value in a file"
        } else {
            continue;
        };
        return Err(format!("the environment variable {name:?} {fault}"));
    }
    Ok(())
}
