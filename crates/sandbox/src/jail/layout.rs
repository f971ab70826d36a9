//! What a jail holds, as bubblewrap's arguments.

use std::{
    fs::{self, File},
    io::{self, Seek, Write},
    os::fd::AsRawFd,
    path::{Path, PathBuf},
    process::Command,
};

use nix::sys::memfd::{MFdFlags, memfd_create};

use super::{HOME, PROGRAMS, USER, USER_ID, launcher::Plan};
use crate::{
    agent::{self, Setup},
    token,
};

/// Where this program appears inside.
pub const AGENT: &str = "/run/naftiko-agent";

/// Where the authorities that the host trusts appear inside, once there is a network to use them on.
pub const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";

/// E2B's SDKs tell by it whether a sandbox was started afresh. The host's own is nobody's business.
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";

/// Folders of programs and libraries. On most systems all but the first are links into it.
const SYSTEM: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];

/// The parts of `/etc` that programs need and that say nothing about the host. Java's carry its version.
const SETTINGS: [&str; 7] = ["alternatives", "fonts", "ld.so.cache", "mime.types", "papersize", "R", "java"];

/// The kernels' own small files live apart, so that a full disk does not stop a kernel from starting.
const RUN_SIZE: u64 = 16 << 20;

/// A host path that appears inside, read-only.
pub struct Bind {
    pub source: PathBuf,
    target: PathBuf,
}

/// Whether every jail, and every user, can see `path` anyway.
pub fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

/// Paths keep their names, because virtual environments and shared libraries record them.
pub fn binds(plan: &Plan) -> Vec<Bind> {
    let beyond_system = plan.visible.iter().filter(|path| !is_system(path));
    let mut binds: Vec<_> = beyond_system.map(|path| Bind { source: path.clone(), target: path.clone() }).collect();
    binds.extend(plan.setup.certificates.clone().map(|source| Bind { source, target: CERTIFICATES.into() }));
    binds.push(Bind { source: plan.agent.clone(), target: AGENT.into() });
    binds
}

/// Adds every option to `bubblewrap`. The files returned must stay open until it runs.
pub fn describe(bubblewrap: &mut Command, binds: &[Bind], setup: &Setup) -> io::Result<Vec<File>> {
    let id = USER_ID.to_string();
    bubblewrap.args(["--unshare-all", "--unshare-user", "--disable-userns", "--as-pid-1", "--new-session"]);
    bubblewrap.args(["--hostname", "sandbox", "--uid", &id, "--gid", &id, "--cap-drop", "ALL"]);

    let disk = setup.limits.disk.0.to_string();
    bubblewrap.args(["--size", &disk, "--tmpfs", "/", "--dir", HOME, "--perms", "1777", "--dir", "/tmp"]);
    bubblewrap.args(["--size", &RUN_SIZE.to_string(), "--tmpfs", "/run", "--proc", "/proc"]);
    bubblewrap.args(["--dev", "/dev", "--size", &disk, "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]);
    for folder in SYSTEM {
        match fs::read_link(folder) {
            Ok(target) => bubblewrap.arg("--symlink").arg(target).arg(folder),
            Err(_) => bubblewrap.args(["--ro-bind-try", folder, folder]),
        };
    }

    bubblewrap.args(["--tmpfs", "/etc"]);
    for path in fs::read_dir("/etc")?.flatten().map(|entry| entry.path()).filter(|path| is_shared_setting(path)) {
        bubblewrap.arg("--ro-bind-try").args([&path, &path]);
    }
    let mut open_files = Vec::new();
    for (path, content) in generated_files(setup)? {
        let mut file = File::from(memfd_create("jail", MFdFlags::empty())?);
        file.write_all(content.as_bytes())?;
        file.rewind()?;
        let mode = if path.starts_with(PROGRAMS) { "0755" } else { "0644" };
        let option = if path == BOOT_ID { "--ro-bind-data" } else { "--file" };
        bubblewrap.args(["--perms", mode, option, &file.as_raw_fd().to_string(), path]);
        open_files.push(file);
    }
    for bind in binds {
        bubblewrap.arg("--ro-bind").args([&bind.source, &bind.target]);
    }
    bubblewrap.args(["--remount-ro", "/etc", "--chdir", "/"]);
    Ok(open_files)
}

fn is_shared_setting(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    SETTINGS.contains(&name.as_ref()) || name.starts_with("java-")
}

fn generated_files(setup: &Setup) -> io::Result<[(&'static str, String); 7]> {
    let direct = setup.direct_targets.iter().map(|(target, inside)| format!("{} {}\n", inside.ip(), target.host));
    let id = token::random::<16>().map_err(io::Error::other)?;
    Ok([
        (BOOT_ID, format!("{}-{}-{}-{}-{}\n", &id[..8], &id[8..12], &id[12..16], &id[16..20], &id[20..])),
        ("/etc/passwd", format!("{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash\n")),
        ("/etc/group", format!("{USER}:x:{USER_ID}:\n")),
        ("/etc/hosts", format!("127.0.0.1 localhost sandbox\n::1 localhost\n{}", direct.collect::<String>())),
        ("/etc/gitconfig", format!("[user]\nname = {USER}\nemail = {USER}@sandbox.invalid\n")),
        ("/run/bin/sudo", include_str!("../../assets/sudo.sh").into()),
        (agent::SETUP_FILE, serde_json::to_string(setup)?),
    ])
}
