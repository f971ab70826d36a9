//! What is remembered of one sandbox.

use std::{
    sync::Mutex,
    time::{Instant, SystemTime},
};

use naftiko_e2b_wire::StringMap;
use sha2::{Digest, Sha256};

use crate::client::{Sandbox, Target};

const OWNER_KEY: &str = "naftikoOwner";
const OFFLINE_KEY: &str = "naftikoOffline";

pub struct Record {
    pub sandbox: Sandbox,
    /// Whether this process made it.
    pub ours: bool,
    pub usage: Mutex<Usage>,
}

pub struct Usage {
    /// It lives at least until then. By the wall clock, which runs on while a laptop sleeps.
    pub expires: SystemTime,
    pub last_used: Instant,
    pub leases: usize,
    pub reused: bool,
    /// Unknown for a sandbox that a caller brought, until somebody needs them.
    pub marks: Option<Marks>,
    /// Kernels whose last run was interrupted, and when.
    pub interrupted: Vec<(Target, Instant)>,
}

impl Record {
    /// It starts with one lease.
    pub fn new(sandbox: Sandbox, ours: bool, expires: SystemTime, marks: Option<Marks>) -> Self {
        let usage = Usage { expires, last_used: Instant::now(), leases: 1, reused: false, marks, interrupted: vec![] };
        Self { sandbox, ours, usage: Mutex::new(usage) }
    }
}

/// What we write in a sandbox's metadata, where every replica can read it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// A hash, since the whole team can list metadata.
    pub owner: Option<String>,
    pub offline: bool,
}

impl Marks {
    pub fn new(caller: Option<&str>, offline: bool) -> Self {
        Self { owner: caller.map(|caller| hex::encode(Sha256::digest(caller))), offline }
    }

    pub fn read(metadata: &StringMap) -> Self {
        Self { owner: metadata.get(OWNER_KEY).cloned(), offline: metadata.contains_key(OFFLINE_KEY) }
    }

    pub fn metadata(&self) -> StringMap {
        let owner = self.owner.clone().map(|owner| (OWNER_KEY.into(), owner));
        owner.into_iter().chain(self.offline.then(|| (OFFLINE_KEY.into(), "true".into()))).collect()
    }
}
