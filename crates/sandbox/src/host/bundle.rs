//! The kernels that install themselves, each set in a virtual environment of its own.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

use nix::sys::{
    prctl,
    signal::Signal,
    stat::{Mode, umask},
};

use super::Python;
use crate::{Error, language};

/// Written last, so an install that was cut short is begun again. It holds the requirements that were met.
const MARKER: &str = "installed";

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

    pub async fn install(self, python: &'static Python, kernels: &Path) -> Result<(), Error> {
        if self.is_installed(kernels) {
            return Ok(());
        }
        if !python.has_venv() {
            return Err(Error::NoVenv(python.executable.display().to_string()));
        }
        let (folder, kernels) = (self.folder(kernels), kernels.to_owned());
        Installer::run(self.description().into(), folder, move |installer| {
            if self.is_installed(&kernels) {
                return Ok(());
            }
            let (folder, marker) = (&installer.folder, installer.folder.join(MARKER));
            progress(&format!("Installing {} into {}. This happens once.", self.description(), folder.display()));
            // A finished environment is upgraded in place, which keeps the packages that the user added.
            if !marker.exists() {
                let mut venv = Command::new(&python.executable);
                installer.step(venv.args(["-I", "-m", "venv", "--clear"]).arg(folder).current_dir("/"))?;
            }
            // Not the working folder, which may be removed while a server runs.
            installer.step(installer.pip(self.requirements()).current_dir("/"))?;
            fs::write(&marker, self.requirements().join("\n"))?;
            fs::set_permissions(&marker, std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
            progress(&format!("Installed {}.", self.description()));
            Ok(())
        })
        .await
    }

    pub async fn add(self, packages: &[String], kernels: &Path) -> Result<(), Error> {
        let packages = packages.to_vec();
        Installer::run(packages.join(", "), self.folder(kernels), move |installer| {
            installer.step(&mut installer.pip(&packages))
        })
        .await
    }
}

/// The sole right, among all processes, to change one virtual environment.
struct Installer {
    folder: PathBuf,
    lock: File,
}

impl Installer {
    /// Does `work` on a thread of its own, so that it carries on when the caller stops waiting.
    async fn run(
        what: String,
        folder: PathBuf,
        work: impl FnOnce(&Self) -> io::Result<()> + Send + 'static,
    ) -> Result<(), Error> {
        let (done, outcome) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || done.send(Self::acquire(folder).and_then(|installer| work(&installer))));
        let outcome = outcome.await.unwrap_or_else(|error| Err(io::Error::other(error)));
        outcome.map_err(|error| Error::Install { what, cause: error.to_string() })
    }

    fn acquire(folder: PathBuf) -> io::Result<Self> {
        // Sandboxed code can lock any file that it sees, so the lock sits outside the folder that jails are shown.
        let mut name = folder.parent().unwrap_or(&folder).as_os_str().to_owned();
        name.push("-");
        name.push(folder.file_name().unwrap_or_default());
        name.push(".lock");
        let lock = File::options().read(true).append(true).create(true).open(name)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            progress(&format!("Waiting for another install into {}.", folder.display()));
        }
        lock.lock()?;
        Ok(Self { folder, lock })
    }

    fn pip(&self, requirements: &[impl AsRef<str>]) -> Command {
        let mut pip = Command::new(self.folder.join("bin/python"));
        pip.args(["-I", "-m", "pip", "install", "--no-input", "--no-user", "--disable-pip-version-check", "--"]);
        pip.args(requirements.iter().map(AsRef::as_ref));
        pip
    }

    /// Runs a command, showing its milestones. If it fails, the error is the end of its output.
    fn step(&self, command: &mut Command) -> io::Result<()> {
        let (output, writer) = io::pipe()?;
        // As standard input, the lock stays held for as long as any part of the install lives.
        command.stdin(self.lock.try_clone()?).stdout(writer.try_clone()?).stderr(writer);
        #[allow(unsafe_code)] // Both calls are bare system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(|| {
                umask(Mode::from_bits_truncate(0o022));
                Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
            });
        }
        let mut child = command.spawn()?;
        // The command holds the pipe's writing end, which would keep the loop below from ending.
        command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null());
        let mut lines = Vec::new();
        for line in BufReader::new(output).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            if line.starts_with("Installing collected") {
                progress("  unpacking");
            } else if let Some(package) = line.strip_prefix("Collecting ").filter(|rest| !rest.contains("(from ")) {
                progress(&format!("  fetching {package}"));
            }
            lines.push(line);
        }
        if child.wait()?.success() {
            return Ok(());
        }
        Err(io::Error::other(lines[lines.len().saturating_sub(4)..].join("\n")))
    }
}

/// Standard output may belong to MCP, and a closed standard error must not stop an install.
fn progress(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
