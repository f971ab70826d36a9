//! The short-lived process between the service and bubblewrap. It has one thread, so it may change user and namespace.

use std::{
    convert::Infallible,
    env,
    fs::{self, File},
    io,
    os::{fd::AsRawFd, unix::process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
};

use nix::{
    mount::{MsFlags, mount},
    sched::{CloneFlags, unshare},
    sys::stat::{Mode, umask},
    unistd::{Gid, Uid, setgid, setgroups, setuid},
};
use serde::{Deserialize, Serialize};

use super::layout;
use crate::agent::{self, Setup};

pub const ARGUMENT: &str = "__sandbox-launcher";
pub const PLAN_VARIABLE: &str = "NAFTIKO_JAIL_PLAN";

const NOBODY: u32 = 65534;
const STAGE: &str = "/tmp";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub bubblewrap: PathBuf,
    pub agent: PathBuf,
    pub visible: Vec<PathBuf>,
    pub setup: Setup,
}

/// Becomes bubblewrap.
pub fn run() -> io::Result<Infallible> {
    let mut plan: Plan = serde_json::from_str(&env::var(PLAN_VARIABLE).map_err(io::Error::other)?)?;
    umask(Mode::from_bits_truncate(0o022));
    let mut binds = layout::binds(&plan);
    // A jail's user is, to the host, whoever started it. Root would read any file in it and ignore the process limit.
    if Uid::effective().is_root() {
        let bubblewrap = Some(&mut plan.bubblewrap).filter(|path| !layout::is_system(path));
        stage(binds.iter_mut().map(|bind| &mut bind.source).chain(bubblewrap).collect())?;
        become_nobody().map_err(|error| io::Error::other(format!("cannot become the user nobody: {error}")))?;
    }
    let mut bubblewrap = Command::new(&plan.bubblewrap);
    let _open_files = layout::describe(&mut bubblewrap, &binds, &plan.setup)?;
    let error = bubblewrap.env_clear().args([layout::AGENT, agent::ARGUMENT]).exec();
    Err(io::Error::other(format!("cannot run {}: {error}", plan.bubblewrap.display())))
}

/// Moves each path to where the user `nobody` can reach it, as under root's home it could not. Only we see the mounts.
fn stage(paths: Vec<&mut PathBuf>) -> io::Result<()> {
    const NONE: Option<&str> = None;
    // In a container root may lack the right to mount. The sources may well be reachable as they are.
    if unshare(CloneFlags::CLONE_NEWNS).is_err() {
        return Ok(());
    }
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;
    // Opened first, since the stage may cover them.
    let sources = paths.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
    mount(Some("tmpfs"), STAGE, Some("tmpfs"), MsFlags::empty(), Some("mode=755"))?;
    for (index, (path, source)) in paths.into_iter().zip(sources).enumerate() {
        *path = Path::new(STAGE).join(index.to_string());
        if source.metadata()?.is_dir() {
            fs::create_dir(&path)?;
        } else {
            File::create(&path)?;
        }
        let source = format!("/proc/self/fd/{}", source.as_raw_fd());
        mount(Some(source.as_str()), path.as_path(), NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)?;
    }
    Ok(())
}

fn become_nobody() -> nix::Result<()> {
    setgroups(&[])?;
    setgid(Gid::from_raw(NOBODY))?;
    setuid(Uid::from_raw(NOBODY))
}
