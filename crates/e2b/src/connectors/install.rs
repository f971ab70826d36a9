//! Waiting for a local kernel's install, which goes on whether or not anybody waits.

use std::time::{Duration, Instant};

use naftiko_engine::Progress;

use super::Job;
use crate::{Error, Unready};

const NOTE_INTERVAL: Duration = Duration::from_secs(5);
/// What the wait leaves of a run's time, for the code.
const LEAST_RUN: Duration = Duration::from_secs(15);

/// Returns what is left of `limit`. A client gives up soon after that, so the wait counts against it.
pub async fn await_kernel(job: &Job<'_>, language: &str, limit: Duration) -> Result<Duration, Error> {
    let Some(local) = &job.backend.local else { return Ok(limit) };
    // `call` ends with its answer, and the install would end with it.
    let is_patient = job.call.entrance.is_by_hand();
    let (mut ready, began, mut waited) = (local.prepare(language), Instant::now(), Duration::ZERO);
    loop {
        match tokio::time::timeout(NOTE_INTERVAL, &mut ready).await {
            Ok(Ok(())) if is_patient || waited.is_zero() => return Ok(limit),
            Ok(Ok(())) => return Ok(limit.saturating_sub(Duration::from_secs(began.elapsed().as_secs()))),
            Ok(Err(Unready::Language(message))) => return Err(Error::Refused { status: 400, message }),
            Ok(Err(Unready::Machine(message))) => return Err(Error::Host(message)),
            Err(_) => waited = began.elapsed(),
        }
        if !is_patient && waited + NOTE_INTERVAL + LEAST_RUN > limit {
            return Err(Error::Host(format!(
                "the {language} kernel is being installed, which happens once and can take some minutes. \
                 The install goes on, and nothing was run: send the same call again"
            )));
        }
        if let Some(progress) = &job.call.progress {
            let note = format!("Installing the {language} kernel, which happens once ({} s)", waited.as_secs());
            progress.try_send(Progress::Status(note)).ok();
        }
    }
}
