//! The variables that binds read: the real environment over `--env-file`.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use naftiko_spec::env_file;

use super::Disk;
use crate::error::Result;
use crate::logs;

/// It holds secrets, and so has no `Debug`.
#[derive(Default)]
pub struct Environment {
    from_files: HashMap<String, String>,
    /// Every variable counts as unset, so that tests end alike on every machine.
    pub is_hidden: bool,
    /// Names that were said to be blank, so that it is said once.
    warned: Mutex<BTreeSet<String>>,
}

impl Environment {
    pub fn read(env_files: &[PathBuf], disk: &Disk) -> Result<Self> {
        let mut environment = Environment::default();
        for path in env_files {
            let pairs = env_file::parse(&disk.read_text(path)?);
            let pairs = pairs.map_err(|(line, cause)| format!("{}:{line}: {cause}", path.display()))?;
            environment.from_files.extend(pairs);
        }
        Ok(environment)
    }

    /// Gives a variable the value that it has unless the environment or a file says otherwise.
    pub fn default_to(&mut self, name: &str, value: &str) {
        self.from_files.entry(name.to_owned()).or_insert_with(|| value.to_owned());
    }

    /// A value that is empty, or a `${NAME}` that a client failed to expand, counts as unset, and we say so.
    pub fn get(&self, name: &str) -> Option<String> {
        if self.is_hidden {
            return None;
        }
        let mut given = std::env::var(name).into_iter().chain(self.from_files.get(name).cloned()).peekable();
        let flaw = given.peek().and_then(|value| flaw(value));
        if let Some(flaw) = flaw
            && self.warned.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned())
        {
            logs::warning(&format!("{name} {flaw}, so that value counts as unset"));
        }
        given.find(|value| self::flaw(value).is_none())
    }
}

fn flaw(value: &str) -> Option<&'static str> {
    match value.trim() {
        "" => Some("is empty"),
        value if value.starts_with("${") && value.ends_with('}') => Some("holds a `${…}` that nothing expanded"),
        _ => None,
    }
}
