//! What a model should know of a local sandbox before it writes code for one.

use std::{fs, path::PathBuf};

use super::{Bundle, added, cache_folder, libraries, npm_folder};
use crate::{Config, network::HOST_NAME};

/// It starts no process, so that it costs a server's start nothing.
pub fn summary(config: &Config) -> String {
    let kernels = latest_kernels().unwrap_or_default();
    let mut python: Vec<_> = libraries::default_names().map(str::to_owned).collect();
    let added = added::read(&Bundle::Python.folder(&kernels));
    python.extend(added.into_iter().filter(|name| libraries::default_names().all(|default| default != name)));
    let mut summary = format!("Python has {}. ", python.join(", "));
    let npm = added::read(&npm_folder(&kernels));
    if !npm.is_empty() {
        summary += &format!("JavaScript has {}. ", npm.join(", "));
    }
    summary + &network(config)
}

fn network(config: &Config) -> String {
    let hosts: Vec<_> = config.allowed.iter().map(ToString::to_string).collect();
    if hosts.is_empty() {
        return "There is no network, so nothing else can be installed or fetched.".into();
    }
    let describe = |host: &String| match host.as_str() {
        "*" => "any public host".into(),
        _ if host.starts_with(HOST_NAME) => format!("{host} (the machine outside)"),
        _ => host.clone(),
    };
    let hosts: Vec<_> = hosts.iter().map(describe).collect();
    format!(
        "Through a proxy, which pip, npm, git and curl use by themselves, the network reaches only: {}.",
        hosts.join(", ")
    )
}

/// Which Python is in use is known only by running it. Nearly always there is one, and otherwise the newest is likely.
fn latest_kernels() -> Option<PathBuf> {
    let folders = fs::read_dir(cache_folder().ok()?).ok()?.flatten().map(|entry| entry.path());
    folders.filter(|folder| folder.is_dir()).max_by_key(|folder| folder.metadata().and_then(|it| it.modified()).ok())
}
