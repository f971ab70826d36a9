//! Letting commands change what code made. On E2B code runs as root, and commands as `user`.

use std::time::Duration;

use super::Job;
use crate::{client::Command, fleet::Lease};

const PATIENCE: Duration = Duration::from_secs(10);

/// To be done before a command. The command runs even if this fails, since it may have no need of it.
pub async fn hand_over(job: &Job<'_>, lease: &Lease) {
    let has_one_user = job.backend.local.is_some() || lease.is_on_this_machine();
    if has_one_user || !lease.take_root_files() {
        return;
    }
    let script = Command::script(include_str!("../../scripts/hand_over.sh"), &["hand_over"]).run_as_root();
    let retry = Unfinished(lease);
    match lease.output(&script, PATIENCE).await {
        Ok(_) => std::mem::forget(retry),
        Err(error) => tracing::debug!("root keeps its files in sandbox {}: {error}", lease.id),
    }
}

/// Leaves the work for the next command, also when the call is dropped.
struct Unfinished<'a>(&'a Lease);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.note_root_files();
    }
}
