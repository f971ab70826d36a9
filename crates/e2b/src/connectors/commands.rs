//! Shell commands, with their output and exit code.

use std::time::Duration;

use naftiko_e2b_wire::process::{Data, ProcessEvent};
use naftiko_engine::Outcome;
use serde_json::json;

use super::job::{self, Job};
use crate::{
    Error,
    client::Command,
    fleet::Lease,
    output::{Logs, Stream, share},
};

/// We stop the command ourselves. The sandbox's own, later limit is for when we cannot.
const GRACE: Duration = Duration::from_secs(2);
/// Room for the result's own keys and error.
const FRAME_COST: usize = 320;

pub struct Finished {
    /// Absent when the command did not end by itself.
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub error: Option<String>,
    pub truncated: bool,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    pub fn into_outcome(self) -> Outcome {
        let failed = !self.succeeded();
        let mut result =
            json!({"exitCode": self.exit_code, "stdout": self.stdout, "stderr": self.stderr, "error": self.error});
        if self.truncated {
            result["truncated"] = true.into();
        }
        Outcome { failed, ..Outcome::json(result) }
    }
}

pub async fn run(job: &Job<'_>) -> Result<Outcome, Error> {
    let command = Command {
        line: job.given.required("command")?.into(),
        cwd: job.given.optional("cwd")?.map(Into::into),
        variables: job.given.variables()?,
    };
    run_then(job, &command, Finished::into_outcome).await
}

/// Runs `command` in the job's sandbox, and has `conclude` make the result.
pub async fn run_then(
    job: &Job<'_>,
    command: &Command,
    conclude: impl FnOnce(Finished) -> Outcome,
) -> Result<Outcome, Error> {
    let limit = job.run_time()?;
    let lease = job.lease(limit).await?;
    let result = watch(job, &lease, command, limit).await.map(conclude);
    job::finish(lease, result).await
}

async fn watch(job: &Job<'_>, lease: &Lease, command: &Command, limit: Duration) -> Result<Finished, Error> {
    let budget = job.budget();
    let mut logs = Logs::new(job.call, budget);
    let mut process = Process { lease, pid: None };
    let work = async {
        let mut events = lease.start(command, limit + GRACE).await?;
        while let Some(event) = events.next().await? {
            match event {
                ProcessEvent::Start { pid } => process.pid = Some(pid),
                ProcessEvent::Data(Data::Stderr(bytes)) => logs.push_bytes(Stream::Err, &bytes, false).await,
                ProcessEvent::Data(Data::Stdout(bytes) | Data::Pty(bytes)) => {
                    logs.push_bytes(Stream::Out, &bytes, false).await;
                }
                ProcessEvent::End(end) => {
                    process.pid = None;
                    logs.push_bytes(Stream::Out, &[], true).await;
                    logs.push_bytes(Stream::Err, &[], true).await;
                    return Ok(end);
                }
                ProcessEvent::Keepalive {} => {}
            }
        }
        Err(Error::Broken("the stream stopped before the command's end".into()))
    };
    let (exit_code, error) = match tokio::time::timeout(limit, work).await {
        Ok(Ok(end)) if end.exit_code < 0 => (None, Some(format!("The command was ended: {}.", end.status))),
        Ok(Ok(end)) => (Some(end.exit_code), None),
        Ok(Err(error)) if process.pid.is_none() => return Err(error),
        Ok(Err(error)) => (None, Some(format!("The command was cut short, and not run again: {error}."))),
        Err(_) => (None, Some(format!("The command was killed after its limit of {} s.", limit.as_secs_f64()))),
    };
    if let Some(pid) = process.pid.take() {
        tokio::time::timeout(GRACE, lease.kill_process(pid)).await.ok();
    }
    let shares = share(budget.text.saturating_sub(FRAME_COST), &logs.wants());
    let (stdout, stderr, truncated) = logs.finish(shares[0], shares[1]);
    Ok(Finished { exit_code, stdout: stdout.concat(), stderr: stderr.concat(), error, truncated })
}

/// Kills the process if the call is dropped, since hanging up does not.
struct Process<'a> {
    lease: &'a Lease,
    pid: Option<u32>,
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if let Some(pid) = self.pid {
            self.lease.kill_process_later(pid);
        }
    }
}
