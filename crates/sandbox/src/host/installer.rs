//! Running pip, uv and their like, one install at a time.

use std::{
    fs::{File, TryLockError},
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

use super::uv;
use crate::Error;

const UV: &str = "uv>=0.11,<1";

/// The sole right, among all processes, to change one folder of packages.
pub struct Installer {
    pub folder: PathBuf,
    lock: File,
}

impl Installer {
    /// Does `work` on a thread of its own, so that it carries on when the caller stops waiting.
    pub async fn run(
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

    /// Installs with uv if the environment has it, and otherwise, or if that fails, with pip. `from` is the folder
    /// that relative paths start in.
    pub fn install(&self, requirements: &[impl AsRef<str>], from: &Path) -> io::Result<()> {
        let requirements = || requirements.iter().map(AsRef::as_ref);
        if self.uv().is_some_and(|mut uv| self.step(uv.arg("--").args(requirements()).current_dir(from)).is_ok()) {
            return Ok(());
        }
        self.step(self.pip_install().arg("--").args(requirements()).current_dir(from))
    }

    /// Adds uv to the environment, where it is built for this machine. Installs go on without it.
    pub fn fetch_uv(&self) {
        let _ = self.step(self.pip_install().args(["--only-binary=:all:", "--retries=0", UV]).current_dir("/"));
    }

    fn uv(&self) -> Option<Command> {
        let program = Some(self.folder.join("bin/uv")).filter(|program| program.exists())?;
        let settings = self.pip().args(["config", "list"]).current_dir("/").output().ok()?;
        let options = uv::options(str::from_utf8(&settings.stdout).ok().filter(|_| settings.status.success())?)?;
        let mut uv = Command::new(program);
        // A jail cannot write the compiled files, and would compile each library anew at every import.
        uv.args(["pip", "install", "--compile-bytecode", "--no-cache", "--no-config", "--python"]);
        uv.arg(self.folder.join("bin/python")).envs(options);
        Some(uv)
    }

    fn pip(&self) -> Command {
        let mut pip = Command::new(self.folder.join("bin/python"));
        pip.args(["-I", "-m", "pip"]);
        pip
    }

    fn pip_install(&self) -> Command {
        let mut pip = self.pip();
        pip.args(["install", "--no-input", "--no-user", "--disable-pip-version-check"]);
        pip
    }

    /// Runs a command, showing its milestones. If it fails, the error is the end of its output.
    pub fn step(&self, command: &mut Command) -> io::Result<()> {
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
            if line.starts_with("Installing collected") || line.starts_with("Prepared ") {
                progress("  unpacking");
            } else if let Some(package) = line.strip_prefix("Collecting ").filter(|rest| !rest.contains("(from ")) {
                progress(&format!("  fetching {package}"));
            } else if let Some(package) = line.strip_prefix("Downloading ") {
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
pub fn progress(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
