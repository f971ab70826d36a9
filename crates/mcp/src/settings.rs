//! What compiling leaves in the catalogue for the connector.

use std::path::PathBuf;

use naftiko_plan::{Secrets, Upstream};
use serde::{Deserialize, Serialize};

use crate::link::child::Launch;

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Settings {
    /// Present if we start the server.
    pub command: Option<CommandSettings>,
    /// Without it, the latest that both sides know is spoken.
    pub revision: Option<String>,
    pub verifies: bool,
    /// Whether any of its tools may ask. A session declares that once, for all of them.
    pub takes_questions: bool,
}

/// The texts may name binds, so they are among the upstream's secrets, under [`word_key`] and [`variable_key`].
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CommandSettings {
    /// The program and its arguments.
    pub words: usize,
    pub variables: Vec<String>,
    pub folder: PathBuf,
}

/// An upstream's `settings`.
#[derive(Default, Serialize, Deserialize)]
pub struct Compiled {
    pub settings: Settings,
    /// In an imported file, the name of each tool, served or not. Any other is new upstream.
    pub imported: Option<Vec<String>>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ToolSettings {
    pub may_elicit: bool,
    pub on_misfit: OnMisfit,
    pub fingerprint: Option<String>,
}

/// What follows when a result breaks the server's own schema.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum OnMisfit {
    #[default]
    Fail,
    Warn,
    Nothing,
}

pub fn word_key(index: usize) -> String {
    format!("word {index}")
}

pub fn variable_key(name: &str) -> String {
    format!("variable {name}")
}

impl CommandSettings {
    pub fn launch(&self, upstream: &Upstream, secrets: &Secrets) -> Launch {
        let text = |key: String| upstream.secrets.get(&key).map_or("", |name| secrets.get(name).reveal()).to_owned();
        Launch {
            program: text(word_key(0)),
            arguments: (1..self.words).map(word_key).map(text).collect(),
            variables: self.variables.iter().map(|name| (name.clone(), text(variable_key(name)))).collect(),
            folder: std::path::absolute(&self.folder).unwrap_or_else(|_| self.folder.clone()),
        }
    }
}
