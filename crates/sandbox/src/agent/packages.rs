//! Where a sandbox's own packages go. The shared kernels are read-only, so each sandbox has a virtual environment of
//! its own, which sees their packages beneath its own.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::fs::{OpenOptionsExt, symlink},
    path::{Path, PathBuf},
};

use super::Setup;
use crate::{host::Bundle, jail::PROGRAMS};

pub const VENV: &str = "/opt/sandbox/python";
pub const PYTHON: &str = "/opt/sandbox/python/bin/python";
/// For `npm install --global`.
pub const NPM_PREFIX: &str = "/opt/sandbox/npm";
/// The host's programs, made to work here. They come after the sandbox's own on the path.
pub const SHARED_PROGRAMS: &str = "/run/shared-bin";

const SETTINGS: &str = "pyvenv.cfg";
const SHARED_PACKAGES: &str = "naftiko-shared.pth";

/// It runs before any kernel, and needs nothing to be installed yet.
pub fn prepare(setup: &Setup) -> io::Result<()> {
    let Some(kernels) = &setup.kernels else { return Ok(()) };
    let (venv, version) = (Path::new(VENV), &setup.python_version);
    let packages = PathBuf::from(format!("lib/python{version}/site-packages"));
    for folder in [venv.join("bin"), venv.join(&packages), Path::new(NPM_PREFIX).join("lib"), SHARED_PROGRAMS.into()] {
        fs::create_dir_all(folder)?;
    }
    for name in ["python", "python3", &format!("python{version}")] {
        symlink(&setup.python, venv.join("bin").join(name))?;
    }
    let home = setup.python.parent().unwrap_or(&setup.python).display();
    let settings = format!("home = {home}\ninclude-system-site-packages = false\nversion_info = {version}\n");
    fs::write(venv.join(SETTINGS), settings)?;
    // A JSON string is a Python one too.
    let shared = serde_json::to_string(&Bundle::Python.folder(kernels).join(&packages))?;
    fs::write(venv.join(packages).join(SHARED_PACKAGES), format!("import site; site.addsitedir({shared})\n"))?;

    // pip refuses `--user` in a virtual environment, and here every install is the user's own anyway.
    let pip =
        format!("for word; do shift; [ \"$word\" = --user ] || set -- \"$@\" \"$word\"; done\nexec {PYTHON} -m pip");
    for name in ["pip", "pip3"] {
        write_program(&Path::new(PROGRAMS).join(name), &pip)?;
    }
    for (name, program) in setup.node.iter().flat_map(|node| node.programs()) {
        symlink(program, Path::new(SHARED_PROGRAMS).join(name))?;
    }
    Ok(())
}

/// Whether [`prepare`] makes `path`, which then names things of this host that a saved copy must not.
pub fn is_generated(path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(VENV) else { return false };
    let is_python = || inside.to_str().is_some_and(|name| name.starts_with("bin/python")) && path.is_symlink();
    inside == Path::new(SETTINGS) || inside.ends_with(SHARED_PACKAGES) || is_python()
}

/// The shared environment's commands, such as `pytest`, name its own Python, which cannot see the sandbox's packages.
pub fn adopt_shared_commands(kernels: &Path) -> io::Result<()> {
    for entry in fs::read_dir(Bundle::Python.folder(kernels).join("bin"))? {
        let entry = entry?;
        let mut start = Vec::new();
        File::open(entry.path()).and_then(|file| file.take(1024).read_to_end(&mut start))?;
        let start = String::from_utf8_lossy(&start);
        if start.starts_with("#!") && start.contains(&*kernels.to_string_lossy()) {
            let script = entry.path().to_string_lossy().replace('\'', r"'\''");
            write_program(&Path::new(SHARED_PROGRAMS).join(entry.file_name()), &format!("exec {PYTHON} '{script}'"))?;
        }
    }
    Ok(())
}

/// A shell script whose last command gets its arguments.
fn write_program(path: &Path, commands: &str) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o755).open(path)?;
    write!(file, "#!/bin/sh\n{commands} \"$@\"\n")
}
