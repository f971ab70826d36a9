//! The host's Python.

use std::{path::PathBuf, process::Stdio};

use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::{process::Command, sync::OnceCell};

use crate::Error;

const OLDEST: (u32, u32) = (3, 10);

#[derive(Deserialize)]
pub struct Python {
    /// The real interpreter, behind any shim, link or virtual environment.
    pub executable: PathBuf,
    pub prefix: PathBuf,
    stdlib: PathBuf,
    pub version: (u32, u32),
}

impl Python {
    pub async fn find() -> Result<&'static Self, Error> {
        static FOUND: OnceCell<Python> = OnceCell::const_new();
        FOUND.get_or_try_init(Self::probe).await
    }

    /// Looks each time, so that installing the module mends a service that is already running.
    pub fn has_venv(&self) -> bool {
        self.stdlib.join("ensurepip/__init__.py").exists()
    }

    async fn probe() -> Result<Self, Error> {
        let output = Command::new("python3")
            .args(["-I", "-c", include_str!("../../assets/probe.py")])
            // pyenv picks a version by the working folder, and fails when that has been removed.
            .current_dir(std::env::current_dir().unwrap_or_else(|_| "/".into()))
            .stdin(Stdio::null())
            .output()
            .await
            .map_err(|error| Error::NoPython(error.to_string()))?;
        let python: Self = serde_json::from_slice(&output.stdout)
            .map_err(|_| Error::NoPython(String::from_utf8_lossy(&output.stderr).trim().to_owned()))?;
        if python.version < OLDEST {
            return Err(Error::NoPython(format!("found {}.{}", python.version.0, python.version.1)));
        }
        Ok(python)
    }

    /// What a jail must see to run it. Not the whole prefix, which may be a folder such as `~/.local`.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = [self.executable.clone(), self.prefix.join("lib"), self.prefix.join("lib64")];
        files.into_iter().filter(|path| path.exists()).collect()
    }

    /// Such as `3.12`.
    pub fn version_text(&self) -> String {
        format!("{}.{}", self.version.0, self.version.1)
    }

    /// A virtual environment works only with the interpreter that made it.
    pub fn cache_key(&self) -> String {
        let digest = Sha256::digest(self.executable.as_os_str().as_encoded_bytes());
        format!("python{}-{}", self.version_text(), hex::encode(&digest[..4]))
    }
}
