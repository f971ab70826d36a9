//! One call's hold on a sandbox.

use std::{ops::Deref, sync::Arc, time::Instant};

use super::{Fleet, Marks, record::Record};
use crate::{
    Error,
    client::{Sandbox, Target},
    lock,
};

/// While it exists the sandbox is not evicted. If it is dropped before anybody has been told the id of a new sandbox,
/// that sandbox is killed.
pub struct Lease {
    pub(super) fleet: Arc<Fleet>,
    pub(super) record: Arc<Record>,
    pub(super) untold: bool,
}

impl Lease {
    /// Ends the call. A success carries the id to the caller.
    pub async fn settle<T>(mut self, result: Result<T, Error>) -> Result<T, Error> {
        match &result {
            Ok(_) => self.untold = false,
            Err(Error::Gone(id)) if self.untold => {
                self.fleet.forget(&self.account, id);
                self.untold = false;
                return Err(Error::Broken(format!("the new sandbox `{id}` was gone before it could be used")));
            }
            Err(Error::Gone(id)) => self.fleet.forget(&self.account, id),
            Err(_) if self.untold && !self.fleet.settings.stateless => {
                self.untold = false;
                self.fleet.discard(self.record.clone()).await.ok();
            }
            Err(_) => {}
        }
        result
    }

    /// Whether no other call of this process is using the sandbox.
    pub fn is_alone(&self) -> bool {
        lock(&self.record.usage).leases == 1
    }

    /// For a call that is being dropped, and so cannot wait.
    pub fn stop_command_later(&self, pid: u32, mark: String) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let record = self.record.clone();
            self.fleet.tasks.spawn_on(async move { record.sandbox.stop_command(pid, &mark).await }, &runtime);
        }
    }

    pub async fn marks(&self) -> Result<Marks, Error> {
        let known = lock(&self.record.usage).marks.clone();
        match known {
            Some(marks) => Ok(marks),
            None => Ok(Marks::read(&self.account.info(&self.id).await?.metadata)),
        }
    }

    pub fn note_root_files(&self) {
        lock(&self.record.usage).has_root_files = true;
    }

    /// Whether code may have made files since this was last asked. It may have, unseen, where others run code too.
    pub fn take_root_files(&self) -> bool {
        let is_shared = self.fleet.settings.stateless || !self.record.is_ours() || !self.is_alone();
        std::mem::take(&mut lock(&self.record.usage).has_root_files) || is_shared
    }

    pub fn note_interrupt(&self, target: &Target) {
        self.take_interrupt(target);
        lock(&self.record.usage).interrupted.push((target.clone(), Instant::now()));
    }

    /// When the kernel's last run was interrupted, if nobody has looked after it since.
    pub fn take_interrupt(&self, target: &Target) -> Option<Instant> {
        lock(&self.record.usage).interrupted.extract_if(.., |(known, _)| known == target).last().map(|(_, when)| when)
    }
}

impl Deref for Lease {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.record.sandbox
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut usage = lock(&self.record.usage);
        usage.leases -= 1;
        usage.last_used = Instant::now();
        drop(usage);
        if self.untold && !self.fleet.settings.stateless && tokio::runtime::Handle::try_current().is_ok() {
            self.fleet.discard(self.record.clone());
        }
    }
}
