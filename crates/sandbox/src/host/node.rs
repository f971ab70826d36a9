//! The host's Node.js, when it lives where a jail would not see it, as under nvm.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::jail;

#[derive(Clone, Serialize, Deserialize)]
pub struct Node {
    executable: PathBuf,
    npm: PathBuf,
}

impl Node {
    pub fn find() -> Option<Self> {
        let executable = jail::find_program("node")?.canonicalize().ok().filter(|path| !jail::is_system(path))?;
        let npm = executable.parent()?.parent()?.join("lib/node_modules/npm").canonicalize().ok()?;
        Some(Self { executable, npm })
    }

    /// Not the whole prefix, which may be a folder such as `~/.local`.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.executable.clone(), self.npm.clone()]
    }

    pub fn programs(&self) -> [(&'static str, PathBuf); 3] {
        let script = |name: &str| self.npm.join(format!("bin/{name}-cli.js"));
        [("node", self.executable.clone()), ("npm", script("npm")), ("npx", script("npx"))]
    }
}
