//! Commands that go on after their call. All that is known of one is in its sandbox, so any replica can serve it.

use std::time::Duration;

use naftiko_e2b_wire::process::{Data, ProcessEvent};
use naftiko_engine::Outcome;
use serde_json::json;

use super::{Job, commands::Finished, job::finish, ownership};
use crate::{
    Error,
    client::{Command, Output, STOP_TREE, random_name},
    fleet::Lease,
    output::{Logs, Stream},
};

const ID_LENGTH: usize = 12;
/// A command that fails at once, as a mistyped one does, says so in the result of its start.
const FIRST_WAIT: u64 = 1;
/// The most of a stream that one read fetches.
const MAX_READ: u64 = 4 << 20;
/// The time for one of our scripts, beside any wait.
const SCRIPT_TIME: Duration = Duration::from_secs(30);
/// Room for the members that a command in the foreground does not have.
const FRAME_COST: usize = 128;

/// How much of standard output and of standard error has been read.
type Cursor = [u64; 2];

/// The number is the version of what the folder holds, which a saved sandbox may bring to a later release.
fn folder(id: &str) -> String {
    format!("/tmp/.naftiko-commands-v1/{id}")
}

fn script(function: &str, id: &str, words: &[&str]) -> Command {
    let source = [STOP_TREE, include_str!("../../scripts/background.sh")].concat();
    Command::script(&source, &[&[function, &folder(id), id], words].concat())
}

pub async fn start(job: &Job<'_>) -> Result<Outcome, Error> {
    let limit = job.given.timeout()?.map(|_| job.run_time()).transpose()?.unwrap_or_default();
    let id = &random_name()?[..ID_LENGTH];
    let words = [job.given.required("command")?, &limit.as_secs().to_string()];
    let mut command = script("start", id, &words).in_folder(job.given.optional("cwd")?);
    command.process.envs = job.given.variables()?;
    // Python holds back what it prints to a file, and loses it when it is stopped.
    command.process.envs.entry("PYTHONUNBUFFERED".into()).or_insert_with(|| "1".into());
    let lease = job.lease(limit.max(SCRIPT_TIME)).await?;
    let work = async {
        ownership::hand_over(job, &lease).await;
        tokio::time::timeout(SCRIPT_TIME, launch(&lease, &command)).await.map_err(|_| Error::late(SCRIPT_TIME))??;
        report(job, &lease, id, FIRST_WAIT, Cursor::default()).await
    };
    let result = work.await;
    finish(lease, result).await
}

/// Hangs up once the script has made the command's folder.
async fn launch(lease: &Lease, command: &Command) -> Result<(), Error> {
    let mut events = lease.start(command, None).await?;
    let mut output = Output { exit_code: -1, stdout: Vec::new(), stderr: Vec::new() };
    while let Some(event) = events.next().await? {
        match event {
            ProcessEvent::Data(Data::Stdout(_)) => return Ok(()),
            ProcessEvent::Data(Data::Stderr(bytes)) => output.stderr = bytes,
            ProcessEvent::End(end) => output.exit_code = end.exit_code,
            _ => {}
        }
    }
    Err(Error::Refused { status: 502, message: format!("cannot start the command: {}", output.complaint()) })
}

pub async fn read(job: &Job<'_>) -> Result<Outcome, Error> {
    let (id, cursor) = (command_id(job)?, cursor(job)?);
    let wait = job.within_max_run_time("wait", Duration::from_secs(job.given.whole("wait")?.unwrap_or(0).into()))?;
    let lease = job.lease(wait + SCRIPT_TIME).await?;
    let result = report(job, &lease, id, wait.as_secs(), cursor).await;
    finish(lease, result).await
}

pub async fn stop(job: &Job<'_>) -> Result<Outcome, Error> {
    let (id, cursor) = (command_id(job)?, cursor(job)?);
    let lease = job.lease(SCRIPT_TIME).await?;
    let work = async {
        lease.output(&script("stop", id, &[]).run_as_root(), SCRIPT_TIME).await?.or_fail("cannot stop the command")?;
        // However the command ended, the call did what it was asked to.
        Ok(Outcome { failed: false, ..report(job, &lease, id, 2, cursor).await? })
    };
    let result = work.await;
    finish(lease, result).await
}

async fn report(job: &Job<'_>, lease: &Lease, id: &str, wait: u64, cursor: Cursor) -> Result<Outcome, Error> {
    let numbers = [wait, MAX_READ, cursor[0], cursor[1]].map(|number| number.to_string());
    let command = script("report", id, &numbers.each_ref().map(String::as_str));
    let output = lease.output(&command, Duration::from_secs(wait) + SCRIPT_TIME).await?;
    let Output { mut stdout, stderr, .. } = output.or_fail("cannot read the command's output")?;
    let length = stdout.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    let head = String::from_utf8_lossy(&stdout.drain(..length).collect::<Vec<_>>()).into_owned();
    let (state, cause, starts) = match head.split_whitespace().collect::<Vec<_>>()[..] {
        ["unknown"] => return Err(Error::argument("commandID", "names no command of this sandbox")),
        [state, cause, out, err] => (state, cause, [out, err].map(|start| start.parse::<u64>().unwrap_or_default())),
        _ => return Err(Error::Broken(format!("the command's record in {} is damaged", folder(id)))),
    };
    let (is_running, exit_code) = (state == "running", state.parse().ok().filter(|_| cause == "itself"));
    let mut budget = job.budget();
    budget.text = budget.text.saturating_sub(FRAME_COST);
    let (mut logs, mut next) = (Logs::new(job.call, budget), starts);
    for (stream, bytes) in [(Stream::Out, stdout), (Stream::Err, stderr)] {
        let bytes = if is_running { whole_characters(&bytes) } else { &bytes };
        next[stream as usize] = next[stream as usize].saturating_add(bytes.len() as u64);
        logs.push_bytes(stream, bytes, true).await;
    }
    let error = match (state, cause) {
        ("running", _) => None,
        (_, "stopped") => Some("The command was stopped."),
        (_, "late") => Some("The command was killed at its `timeout`."),
        _ if exit_code.is_none() => Some("The command ended with no exit code, as when its sandbox restarts."),
        _ => None,
    };
    let mut finished = Finished::new(exit_code, error.map(Into::into), logs, budget);
    finished.truncated |= starts[0] > cursor[0] || starts[1] > cursor[1];
    let mut own = json!({"commandID": id, "running": is_running, "cursor": format!("{}:{}", next[0], next[1])});
    if finished.truncated {
        own["outputFolder"] = folder(id).into();
    }
    let failed = !(is_running || cause == "stopped" || finished.succeeded());
    Ok(Outcome { failed, ..super::result::led_by(own, finished.into_outcome()) })
}

/// Leaves a character that is only half written for the next read.
fn whole_characters(bytes: &[u8]) -> &[u8] {
    let rest = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_unfinished = str::from_utf8(rest).is_err_and(|error| error.error_len().is_none());
    &bytes[..bytes.len() - if is_unfinished { rest.len() } else { 0 }]
}

fn command_id<'a>(job: &'a Job<'_>) -> Result<&'a str, Error> {
    job.given.existing_sandbox_id()?;
    let id = job.given.required("commandID")?.trim();
    match id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        true => Ok(id),
        false => Err(Error::argument("commandID", "must be the one that starting a command in the background gave")),
    }
}

fn cursor(job: &Job<'_>) -> Result<Cursor, Error> {
    let Some(text) = job.given.optional("cursor")? else { return Ok(Cursor::default()) };
    // The script counts in signed numbers.
    let offset = |text: &str| u64::try_from(text.parse::<i64>().ok()?).ok();
    let cursor = text.trim().split_once(':').and_then(|(out, err)| Some([offset(out)?, offset(err)?]));
    cursor.ok_or_else(|| Error::argument("cursor", "must be one that an earlier result gave. Omit it to read it all"))
}
