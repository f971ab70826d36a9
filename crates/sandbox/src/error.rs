//! Why a sandbox cannot be had. Each message names the cure, and reaches clients as it stands.

use std::net::SocketAddr;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("the local sandbox cannot listen on {address}: {cause}. Choose another address with --listen")]
    Listen { address: SocketAddr, cause: String },

    #[error(
        "the local sandbox needs bubblewrap, and there is no `bwrap` on PATH. Install it (`sudo apt install bubblewrap` \
         or `sudo dnf install bubblewrap`), or set E2B_API_KEY to run code on E2B"
    )]
    NoBubblewrap,

    #[error(
        "the local sandbox needs bubblewrap 0.8 or later ({0}). Install a newer one, or set E2B_API_KEY to run code on E2B"
    )]
    OldBubblewrap(String),

    #[error(
        "the local sandbox needs user namespaces, which this system blocks ({0}). On Ubuntu 24.04 and later, run `sudo \
         sysctl kernel.apparmor_restrict_unprivileged_userns=0` or give bwrap an AppArmor profile; elsewhere, set \
         `user.max_user_namespaces` above 0; in a container, lift its seccomp, AppArmor and /proc restrictions. Or set \
         E2B_API_KEY to run code on E2B"
    )]
    NamespacesBlocked(String),

    #[error(
        "the local sandbox needs Python 3.10 or later as `python3` on PATH ({0}). Install it (`sudo apt install python3 \
         python3-venv`), or set E2B_API_KEY to run code on E2B"
    )]
    NoPython(String),

    #[error(
        "the local sandbox installs its kernels with Python's venv module, which {0} lacks. Install it (`sudo apt \
         install python3-venv`), or set E2B_API_KEY to run code on E2B"
    )]
    NoVenv(String),

    #[error(
        "the local sandbox has nowhere to keep its kernels ({0}). Set XDG_CACHE_HOME to a folder that you can write"
    )]
    NoCache(String),

    #[error(
        "could not install {what}: {cause}\nCheck that pip can reach PyPI (for --npm, the npm registry), then run `naftiko-rs sandbox setup` again"
    )]
    Install { what: String, cause: String },

    #[error("--sandbox-state cannot use {}: {cause}", folder.display())]
    State { folder: std::path::PathBuf, cause: String },

    #[error("the sandbox's files could not be saved: {0}")]
    Save(String),

    #[error(
        "the sandbox's saved files could not be put back ({0}). They are kept. If there is no space, raise \
         --sandbox-disk"
    )]
    Restore(String),

    #[error("{0}")]
    NoKernel(String),

    #[error("the local sandbox failed: {0}")]
    Jail(String),
}

impl Error {
    pub(crate) fn jail(cause: impl ToString) -> Self {
        Self::Jail(cause.to_string())
    }
}
