//! Python steps, each in a jail that the wiring supplies.

use std::time::Duration;

use async_trait::async_trait;
use naftiko_plan::Script;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::{Failure, MAX_RESULT_BYTES, Printed, result_too_large, unreadable_result};

/// Each jail is several processes, so a burst of calls waits its turn.
static JAILS: Semaphore = Semaphore::const_new(8);

/// Runs a Python program on this machine, with no network and none of the host's files.
#[async_trait]
pub trait PythonRunner: Send + Sync {
    /// The error says why no jail could be made. Dropping the future ends the program.
    async fn run(&self, job: PythonJob) -> Result<PythonEnding, String>;
}

pub struct PythonJob {
    pub program: &'static str,
    pub stdin: Vec<u8>,
    pub time_limit: Duration,
    /// In bytes.
    pub output_cap: usize,
}

pub enum PythonEnding {
    /// With its standard output.
    Finished(Vec<u8>),
    /// It was killed or left with a failing status, as the text says.
    Died(String),
    TimedOut,
    OutputTooLarge,
}

pub(super) async fn run(
    runner: &dyn PythonRunner,
    script: &Script,
    context: String,
    time_limit: Duration,
    printed: Option<&Printed>,
) -> Result<Option<Value>, Failure> {
    let sources: Vec<Value> =
        script.files.iter().map(|(name, text)| json!({ "name": **name, "text": **text })).collect();
    let (sources, room) = (Value::from(sources), printed.map_or(0, |_| Printed::MAX_BYTES));
    let stdin = format!(r#"{{"sources":{sources},"roomToPrint":{room},"context":{context}}}"#).into_bytes();
    let job = PythonJob { program: include_str!("python_harness.py"), stdin, time_limit, output_cap: MAX_RESULT_BYTES };
    let _turn = JAILS.acquire().await;
    let mut verdict: Value = match runner.run(job).await.map_err(Failure::CannotRun)? {
        PythonEnding::Finished(stdout) => serde_json::from_slice(&stdout).map_err(unreadable_result)?,
        PythonEnding::Died(cause) => return Err(Failure::Bug(cause)),
        PythonEnding::TimedOut => return Err(Failure::OutOfTime),
        PythonEnding::OutputTooLarge => return Err(result_too_large()),
    };
    if let (Some(printed), Some(text)) = (printed, verdict["printed"].as_str()) {
        printed.add(text);
    }
    match verdict.get("error").and_then(Value::as_str) {
        Some(cause) if verdict["raised"] == true => Err(Failure::Raised(cause.to_owned())),
        Some(cause) => Err(Failure::Bug(cause.to_owned())),
        None => Ok(verdict.get_mut("result").map(Value::take)),
    }
}
