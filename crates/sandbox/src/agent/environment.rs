//! The environment that sandboxed processes get. Nothing in it comes from the host's.

use std::num::NonZero;

use naftiko_e2b_wire::StringMap;

use super::{
    Setup,
    packages::{NPM_PREFIX, SHARED_PROGRAMS, VENV},
};
use crate::{
    host::{Bundle, npm_folder},
    jail::{CERTIFICATES, HOME, PROGRAMS, USER},
    network::PROXY,
};

/// Caches stay out of the home folder, where callers look for their own files, and out of what is saved.
pub const CACHE: &str = "/var/cache";

/// The sandbox's own servers.
const UNPROXIED: &str = "localhost,.localhost,sandbox,127.0.0.1,127.0.0.0/8,0.0.0.0,::1";

/// Numeric libraries start a thread for each core, which on a large machine would use up the process limit.
const MAX_NUMERIC_THREADS: usize = 4;

/// Linux refuses to start a program with a longer `NAME=value`.
const MAX_VARIABLE: usize = 128 << 10;

pub fn base(setup: &Setup) -> StringMap {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_NUMERIC_THREADS).to_string();
    let mut environment = StringMap::new();
    let mut set = |variables: &[(&str, &str)]| {
        environment.extend(variables.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
    };
    set(&[
        ("PATH", &path(setup)),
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
        ("XDG_CACHE_HOME", CACHE),
        ("MPLCONFIGDIR", &format!("{CACHE}/matplotlib")),
        ("IPYTHONDIR", "/run/ipython"),
    ]);
    let Some(kernels) = &setup.kernels else { return environment };
    set(&[
        ("VIRTUAL_ENV", VENV),
        ("NODE_PATH", &format!("{NPM_PREFIX}/lib/node_modules:{}/node_modules", npm_folder(kernels).display())),
        ("NPM_CONFIG_PREFIX", NPM_PREFIX),
        ("NPM_CONFIG_CACHE", &format!("{CACHE}/npm")),
        // Files take RAM, and nothing is installed twice.
        ("PIP_NO_CACHE_DIR", "1"),
        ("UV_NO_CACHE", "1"),
        // A refusal is final, so it should not be waited out.
        ("PIP_RETRIES", "1"),
        ("UV_HTTP_RETRIES", "1"),
        ("NPM_CONFIG_FETCH_RETRY_MINTIMEOUT", "200"),
        ("NPM_CONFIG_FETCH_RETRY_MAXTIMEOUT", "1000"),
        // These would ask for hosts that nobody meant to use.
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
        ("DENO_NO_UPDATE_CHECK", "1"),
        ("NPM_CONFIG_UPDATE_NOTIFIER", "false"),
        ("NPM_CONFIG_AUDIT", "false"),
        ("NPM_CONFIG_FUND", "false"),
    ]);
    // The proxy is there even if it allows nothing, because its refusal says what would.
    let proxy = format!("http://{PROXY}");
    set(&["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(|name| (name, proxy.as_str())));
    set(&[("NO_PROXY", UNPROXIED), ("no_proxy", UNPROXIED), ("NODE_USE_ENV_PROXY", "1")]);
    if setup.certificates.is_some() {
        let names = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"];
        set(&names.map(|name| (name, CERTIFICATES)));
        set(&[("DENO_TLS_CA_STORE", "system,mozilla")]);
    }
    environment
}

fn path(setup: &Setup) -> String {
    let mut path = format!("{PROGRAMS}:");
    if let Some(kernels) = &setup.kernels {
        path += &format!("{VENV}/bin:{NPM_PREFIX}/bin:{SHARED_PROGRAMS}:");
        let programs = [Bundle::Python, Bundle::Deno].map(|bundle| bundle.folder(kernels).join("bin"));
        for folder in programs.iter().chain([&npm_folder(kernels).join("node_modules/.bin")]) {
            path += &format!("{}:", folder.display());
        }
    }
    path + "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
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
