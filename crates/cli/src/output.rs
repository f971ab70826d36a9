//! Results, on stdout or in files.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// Writes to stdout. A reader that has left, as `head` does, is no failure and leaves the exit status alone.
pub fn print(content: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(content.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write to stdout: {error}").into()),
        _ => Ok(()),
    }
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format!("{value:#}\n"))
}

/// Writes to stderr. Unlike `eprint!`, it does not panic when that is closed.
pub fn print_aside(content: impl AsRef<[u8]>) {
    let _ = crate::stderr::Stderr.write_all(content.as_ref());
}

/// Whether a stream takes colours, by the conventions of no-color.org.
pub fn takes_colour(stream: &impl IsTerminal) -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
    let is_capable = stream.is_terminal() && std::env::var_os("TERM").map_or(cfg!(unix), |name| name != "dumb");
    !is_set("NO_COLOR") && (is_capable || is_set("CLICOLOR_FORCE"))
}

/// Such as `1 tool` or `2 tools`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Overwrite {
    /// Replace a file that is already there
    #[arg(long)]
    pub force: bool,
}

impl Overwrite {
    /// Fails if writing `path` would be refused. For commands that write several files, and so check all first.
    pub fn check(self, path: &Path) -> Result<()> {
        if !self.force && path.symlink_metadata().is_ok() { Err(already_there(path)) } else { Ok(()) }
    }

    /// Writes a file and the folders above it, unless it exists and `--force` is absent.
    pub fn write(self, path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
        let failed = |error: io::Error| Error::Failed(format!("cannot write {}: {error}", path.display()));
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        match OpenOptions::new().write(true).create(true).truncate(true).create_new(!self.force).open(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(already_there(path)),
            opened => opened.and_then(|mut file| file.write_all(content.as_ref())).map_err(failed),
        }
    }
}

fn already_there(path: &Path) -> Error {
    Error::Failed(format!("{} already exists: choose another name, or replace it with --force", path.display()))
}

/// A file's text as one line that is safe to show on a terminal, cut to `width` characters.
pub fn one_line(text: &str, width: usize) -> String {
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect();
    let line = words.join(" ");
    match line.char_indices().nth(width) {
        Some((cut, _)) => format!("{}…", &line[..cut]),
        None => line,
    }
}
