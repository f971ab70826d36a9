//! What is remembered of one sandbox.

use std::{
    sync::Mutex,
    time::{Duration, Instant, SystemTime},
};

use naftiko_e2b_wire::StringMap;
use sha2::{Digest, Sha256};

use super::{Order, Source};
use crate::client::{Sandbox, Target};

const OWNER_KEY: &str = "naftikoOwner";
const OFFLINE_KEY: &str = "naftikoOffline";

pub struct Record {
    pub sandbox: Sandbox,
    /// When this process made it, if it did.
    pub made: Option<SystemTime>,
    /// See [`Order::is_kept`].
    pub is_kept: bool,
    pub usage: Mutex<Usage>,
}

pub struct Usage {
    /// It lives at least until then. By the wall clock, which runs on while a laptop sleeps.
    pub expires: SystemTime,
    /// When we found that it cannot live as long as was asked.
    pub cut_short: Option<Instant>,
    pub is_paused: bool,
    /// Whether root may own files in the home folder, as it does once code has run on E2B.
    pub has_root_files: bool,
    pub last_used: Instant,
    pub leases: usize,
    pub reused: bool,
    /// Unknown for a sandbox that a caller brought, until somebody needs them.
    pub marks: Option<Marks>,
    /// Kernels whose last run was interrupted, and when.
    pub interrupted: Vec<(Target, Instant)>,
}

/// Each starts with one lease.
impl Record {
    /// `life` is as much of the order's as it was given.
    pub fn made(sandbox: Sandbox, life: Duration, order: Order) -> Self {
        let (now, cut_short) = (SystemTime::now(), (life < order.life).then(Instant::now));
        // A fork holds work from the start, so it is no spare.
        let reused = matches!(order.source, Source::Fork(_));
        let usage = Usage { expires: now + life, cut_short, reused, ..Usage::new(Some(order.marks)) };
        Self { sandbox, made: Some(now), is_kept: order.is_kept, usage: Mutex::new(usage) }
    }

    pub fn brought(sandbox: Sandbox, marks: Option<Marks>) -> Self {
        Self { sandbox, made: None, is_kept: true, usage: Mutex::new(Usage::new(marks)) }
    }

    pub fn is_ours(&self) -> bool {
        self.made.is_some()
    }
}

impl Usage {
    fn new(marks: Option<Marks>) -> Self {
        Self {
            expires: SystemTime::now(),
            cut_short: None,
            is_paused: false,
            has_root_files: true,
            last_used: Instant::now(),
            leases: 1,
            reused: false,
            marks,
            interrupted: Vec::new(),
        }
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
