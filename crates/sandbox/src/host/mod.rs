//! What the jails need from this machine: a Python, and kernels, which are installed into the user's cache.

mod bundle;
mod kernelspecs;
mod python;

use std::{
    env,
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

pub use bundle::Bundle;
pub use python::Python;

use crate::{
    Error, Limits,
    agent::Setup,
    jail::{self, Jail},
    language::{self, KernelSpec},
};

pub struct Host {
    python: &'static Python,
    /// Holds a folder for each [`Bundle`]. Jails see all of it, so a later install reaches those that already run.
    kernels: PathBuf,
}

impl Host {
    /// Checks all that can be checked without installing or starting anything.
    pub async fn inspect() -> Result<Self, Error> {
        jail::find_bubblewrap()?;
        let python = Python::find().await?;
        let kernels = cache_folder()?.join("naftiko-rs/kernels").join(python.cache_key());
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
        Ok(Self { python, kernels })
    }

    /// Installs the kernel of a language if it is one of ours, and otherwise checks that the host has one.
    pub async fn prepare(&self, language: &str) -> Result<(), Error> {
        let language = language::canonical(language);
        if let Some(bundle) = Bundle::of(&language) {
            return bundle.install(self.python, &self.kernels).await;
        }
        let installed = self.other_kernels();
        if installed.iter().any(|spec| spec.runs(&language)) {
            return Ok(());
        }
        Err(Error::NoKernel(language::missing_kernel(&language, &installed)))
    }

    pub fn has_every_bundle(&self) -> bool {
        [Bundle::Python, Bundle::Deno].iter().all(|bundle| bundle.is_installed(&self.kernels))
    }

    pub fn other_kernels(&self) -> Vec<KernelSpec> {
        kernelspecs::find(&[Bundle::Python.folder(&self.kernels), self.python.prefix.clone()])
    }

    pub async fn start_jail(&self, limits: Limits, other_kernels: Vec<KernelSpec>) -> Result<Jail, Error> {
        let mut visible = self.python.files();
        visible.push(self.kernels.clone());
        visible.extend(other_kernels.iter().map(|spec| spec.folder.clone()));
        Jail::start(visible, &Setup { limits, kernels: Some(self.kernels.clone()), other_kernels }).await
    }
}

/// Installs the kernels of `languages` (all of ours, if none is named and there are no `packages`), adds `packages`
/// to Python's, and checks that a jail can be made.
pub async fn setup(languages: &[String], packages: &[String]) -> Result<(), Error> {
    let host = Host::inspect().await?;
    host.start_jail(Limits::default(), Vec::new()).await?.stop().await;
    if !packages.is_empty() {
        Bundle::Python.install(host.python, &host.kernels).await?;
        Bundle::Python.add(packages, &host.kernels).await?;
    } else if languages.is_empty() {
        tokio::try_join!(host.prepare(language::PYTHON), host.prepare(language::JAVASCRIPT))?;
    }
    for language in languages {
        host.prepare(language).await?;
    }
    Ok(())
}

fn cache_folder() -> Result<PathBuf, Error> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    chosen.or_else(|| Some(env::home_dir()?.join(".cache"))).ok_or_else(|| Error::NoCache("no home folder".into()))
}
