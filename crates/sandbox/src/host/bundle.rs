//! The kernels that install themselves, each set in a virtual environment of its own.

use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use super::{
    Python,
    installer::{Installer, progress},
    libraries,
};
use crate::{Error, language};

/// Written last, so an install that was cut short is begun again. It holds the requirements that were met.
const MARKER: &str = "installed";
/// The same for Python's default libraries, which an environment from before there were any gets in place.
const LIBRARIES_MARKER: &str = "libraries";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bundle {
    Python,
    Deno,
}

impl Bundle {
    pub fn of(language: &str) -> Option<Self> {
        match language {
            language::PYTHON | language::BASH => Some(Self::Python),
            language::JAVASCRIPT | language::TYPESCRIPT => Some(Self::Deno),
            _ => None,
        }
    }

    fn requirements(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["ipykernel>=7,<8", "pandas<4", "matplotlib<4", "e2b-charts<2", "bash_kernel>=0.10,<0.11"],
            Self::Deno => &["deno>=2.9,<3"],
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Python => "the Python and Bash kernels",
            Self::Deno => "the JavaScript and TypeScript kernel",
        }
    }

    pub fn folder(self, kernels: &Path) -> PathBuf {
        kernels.join(if self == Self::Python { "python" } else { "deno" })
    }

    pub fn is_installed(self, kernels: &Path) -> bool {
        fs::read_to_string(self.folder(kernels).join(MARKER)).is_ok_and(|met| met == self.requirements().join("\n"))
    }

    /// Whether it also has all that comes with it.
    pub fn is_complete(self, kernels: &Path) -> bool {
        let marker = || fs::read_to_string(self.folder(kernels).join(LIBRARIES_MARKER));
        self.is_installed(kernels) && (self != Self::Python || marker().is_ok_and(|met| met == library_names()))
    }

    pub async fn install(self, python: &'static Python, kernels: &Path) -> Result<(), Error> {
        if self.is_complete(kernels) {
            return Ok(());
        }
        if !python.has_venv() && !self.is_installed(kernels) {
            return Err(Error::NoVenv(python.executable.display().to_string()));
        }
        let (folder, kernels) = (self.folder(kernels), kernels.to_owned());
        let work = move |installer: &Installer| {
            if self.is_complete(&kernels) { Ok(()) } else { self.fill(installer, python) }
        };
        Installer::run(self.description().into(), folder, work).await
    }

    fn fill(self, installer: &Installer, python: &Python) -> io::Result<()> {
        let folder = &installer.folder;
        progress(&format!("Installing {} into {}. This happens once.", self.description(), folder.display()));
        // A finished environment is upgraded in place, which keeps the packages that the user added.
        if !folder.join(MARKER).exists() {
            let mut venv = Command::new(&python.executable);
            installer.step(venv.args(["-I", "-m", "venv", "--clear"]).arg(folder).current_dir("/"))?;
        }
        let mut requirements: Vec<_> = self.requirements().iter().map(ToString::to_string).collect();
        if self == Self::Python {
            installer.fetch_uv();
            requirements.extend(libraries::missing(python, folder));
        }
        // Not the working folder, which may be removed while a server runs.
        installer.install(&requirements, Path::new("/"))?;
        if self == Self::Python {
            write_marker(&folder.join(LIBRARIES_MARKER), &library_names())?;
        }
        write_marker(&folder.join(MARKER), &self.requirements().join("\n"))?;
        progress(&format!("Installed {}.", self.description()));
        Ok(())
    }
}

fn library_names() -> String {
    libraries::default_names().collect::<Vec<_>>().join("\n")
}

fn write_marker(path: &Path, met: &str) -> io::Result<()> {
    fs::write(path, met)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o644))
}
