//! What the jails need from this machine: a Python, and kernels, which are installed into the user's cache.

mod added;
mod bundle;
mod installer;
mod kernelspecs;
mod libraries;
mod node;
mod python;
mod setup;
mod summary;
mod uv;

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

pub use bundle::Bundle;
pub use libraries::Preset;
pub use node::Node;
pub use python::Python;
pub use setup::{Extras, setup};
pub use summary::summary;

use crate::{
    Config, Error,
    agent::Setup,
    jail::{self, Jail},
    language::{self, KernelSpec},
    network,
};

pub struct Host {
    python: &'static Python,
    /// Holds a folder for each [`Bundle`]. Jails see all of it, so a later install reaches those that already run.
    kernels: PathBuf,
    /// Whether adding the default libraries to a working kernel has failed, as it does with no network.
    does_without_libraries: AtomicBool,
}

impl Host {
    /// Checks all that can be checked without installing or starting anything.
    pub async fn inspect() -> Result<Self, Error> {
        jail::find_bubblewrap()?;
        let python = Python::find().await?;
        let kernels = cache_folder()?.join(python.cache_key());
        // Root's jails run as nobody, who must be able to read it whatever the umask.
        let kernels = fs::create_dir_all(&kernels)
            .and_then(|()| {
                let readable = fs::metadata(&kernels)?.permissions().mode() & 0o005 == 0o005;
                if readable { Ok(()) } else { fs::set_permissions(&kernels, Permissions::from_mode(0o755)) }
            })
            .and_then(|()| kernels.canonicalize())
            .map_err(|error| Error::NoCache(format!("{}: {error}", kernels.display())))?;
        if !python.has_venv() && !Bundle::Python.is_installed(&kernels) {
            return Err(Error::NoVenv(python.executable.display().to_string()));
        }
        Ok(Self { python, kernels, does_without_libraries: AtomicBool::new(false) })
    }

    /// Installs the kernel of a language if it is one of ours, and otherwise checks that the host has one.
    pub async fn prepare(&self, language: &str) -> Result<(), Error> {
        let language = language::canonical(language);
        if let Some(bundle) = Bundle::of(&language) {
            return self.install(bundle).await;
        }
        let installed = self.other_kernels();
        if installed.iter().any(|spec| spec.runs(&language)) {
            return Ok(());
        }
        Err(Error::NoKernel(language::missing_kernel(&language, &installed)))
    }

    async fn install(&self, bundle: Bundle) -> Result<(), Error> {
        if self.has(bundle) {
            return Ok(());
        }
        match bundle.install(self.python, &self.kernels).await {
            Err(error) if bundle.is_installed(&self.kernels) => {
                self.does_without_libraries.store(true, Ordering::Relaxed);
                tracing::warn!("Python runs without some of its default libraries: {error}");
                Ok(())
            }
            outcome => outcome,
        }
    }

    pub fn has(&self, bundle: Bundle) -> bool {
        bundle.is_complete(&self.kernels)
            || (self.does_without_libraries.load(Ordering::Relaxed) && bundle.is_installed(&self.kernels))
    }

    pub fn other_kernels(&self) -> Vec<KernelSpec> {
        kernelspecs::find(&[Bundle::Python.folder(&self.kernels), self.python.prefix.clone()])
    }

    pub async fn start_jail(&self, config: &Config, other_kernels: Vec<KernelSpec>) -> Result<Jail, Error> {
        let (node, has_network) = (Node::find(), !config.allowed.is_empty());
        let mut visible = self.python.files();
        visible.push(self.kernels.clone());
        visible.extend(other_kernels.iter().map(|spec| spec.folder.clone()));
        visible.extend(node.iter().flat_map(Node::files));
        let setup = Setup {
            limits: config.limits,
            kernels: Some(self.kernels.clone()),
            other_kernels,
            python: self.python.executable.clone(),
            python_version: self.python.version_text(),
            node,
            has_network,
            certificates: has_network.then(|| openssl_probe::probe().cert_file).flatten(),
            direct_targets: network::direct_targets(&config.allowed),
        };
        Jail::start(visible, &setup).await
    }
}

/// Where `sandbox setup --npm` installs.
pub fn npm_folder(kernels: &Path) -> PathBuf {
    kernels.join("npm")
}

/// It has a folder for each Python.
fn cache_folder() -> Result<PathBuf, Error> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache.ok_or_else(|| Error::NoCache("no home folder".into()))?.join("naftiko-rs/kernels"))
}
