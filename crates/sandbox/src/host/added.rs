//! The names of the packages that `sandbox setup` has added, for telling a model what it can use.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// One name on each line, beside the packages. Its name carries the format's version.
const FILE: &str = "added-v1";

pub fn record(folder: &Path, requirements: &[String]) -> io::Result<()> {
    let lines: String = requirements.iter().filter_map(|it| name_of(it)).map(|name| format!("{name}\n")).collect();
    File::options().append(true).create(true).open(folder.join(FILE))?.write_all(lines.as_bytes())
}

pub fn read(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_to_string(folder.join(FILE)).unwrap_or_default().lines().map(Into::into).collect();
    names.sort();
    names.dedup();
    names
}

/// `scipy` of `scipy>=1.9`, and `@types/node` of `@types/node@20`. A path or a URL has none, and may hold a password.
fn name_of(requirement: &str) -> Option<&str> {
    let end = requirement.char_indices().skip(1).find(|(_, letter)| "=<>!~[;@ ".contains(*letter));
    let name = &requirement[..end.map_or(requirement.len(), |(index, _)| index)];
    let bare = name.strip_prefix('@').map_or(name.to_owned(), |scoped| scoped.replacen('/', "-", 1));
    let is_plain = bare.starts_with(char::is_alphanumeric) && !bare.contains([':', '/']) && !bare.ends_with(".whl");
    is_plain.then_some(name)
}
