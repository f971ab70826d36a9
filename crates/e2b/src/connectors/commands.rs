//! Shell commands, with their output and exit code.

use std::time::Duration;

use naftiko_e2b_wire::{
    StringMap,
    process::{Data, ProcessEvent},
};
use naftiko_engine::Outcome;
use serde_json::json;

use super::{
    background,
    job::{self, Job},
    ownership,
};
use crate::{
    Error,
    client::{Command, random_name},
    fleet::Lease,
    output::{Budget, Logs, Stream, share},
};

/// We stop the command ourselves. The sandbox's own, later limit is for when we cannot.
const GRACE: Duration = Duration::from_secs(5);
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
    pub fn new(exit_code: Option<i32>, error: Option<String>, logs: Logs<'_>, budget: Budget) -> Self {
        let shares = share(budget.text.saturating_sub(FRAME_COST), &logs.wants());
        let (stdout, stderr, truncated) = logs.finish(shares[0], shares[1]);
        Self { exit_code, stdout: stdout.concat(), stderr: stderr.concat(), error, truncated }
    }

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
    if job.given.flag("background") {
        return background::start(job).await;
    }
    let (line, cwd) = (job.given.required("command")?, job.given.optional("cwd")?);
    run_then(job, Line { text: line, cwd, variables: job.given.variables()? }, Finished::into_outcome).await
}

/// A line for a login shell.
pub struct Line<'a> {
    pub text: &'a str,
    pub cwd: Option<&'a str>,
    pub variables: StringMap,
}

/// Runs `line` in the job's sandbox, and has `conclude` make the result.
pub async fn run_then(
    job: &Job<'_>,
    line: Line<'_>,
    conclude: impl FnOnce(Finished) -> Outcome,
) -> Result<Outcome, Error> {
    let limit = job.run_time()?;
    let lease = job.lease(limit).await?;
    ownership::hand_over(job, &lease).await;
    let result = watch(job, &lease, line, limit).await.map(conclude);
    job::finish(lease, result).await
}

async fn watch(job: &Job<'_>, lease: &Lease, line: Line<'_>, limit: Duration) -> Result<Finished, Error> {
    let budget = job.budget();
    let mut logs = Logs::new(job.call, budget);
    let mut process = Process { lease, pid: None, mark: random_name()? };
    let command = Command::shell(line.text, line.variables, &process.mark).in_folder(line.cwd);
    let work = async {
        let mut events = lease.start(&command, Some(limit + GRACE)).await?;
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
        Err(_) => {
            let cure = "Give it a longer `timeout`, or run it in the background";
            (None, Some(format!("The command was killed after its limit of {} s. {cure}.", limit.as_secs_f64())))
        }
    };
    if let Some(pid) = process.pid {
        lease.stop_command(pid, &process.mark).await;
        process.pid = None;
    }
    Ok(Finished::new(exit_code, error, logs, budget))
}

/// Kills the command if the call is dropped, since hanging up does not.
struct Process<'a> {
    lease: &'a Lease,
    pid: Option<u32>,
    mark: String,
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        if let Some(pid) = self.pid {
            self.lease.stop_command_later(pid, std::mem::take(&mut self.mark));
        }
    }
}
