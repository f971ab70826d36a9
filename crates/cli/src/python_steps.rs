//! Python script steps run in a jail on this machine whatever `--sandbox` says, so that upstream data stays here.

use async_trait::async_trait;
use naftiko_engine::script::{PythonEnding, PythonJob, PythonRunner};
use naftiko_sandbox::{Limits, Script, ScriptStatus, run_python};

pub struct FreshJail;

#[async_trait]
impl PythonRunner for FreshJail {
    async fn run(&self, job: PythonJob) -> Result<PythonEnding, String> {
        let PythonJob { program, stdin, time_limit, output_cap } = job;
        let script = Script { program: program.to_owned(), stdin, time_limit, output_cap, limits: Limits::default() };
        let output = run_python(script).await.map_err(|error| error.to_string())?;
        Ok(match output.status {
            ScriptStatus::Exited(0) => PythonEnding::Finished(output.stdout),
            ScriptStatus::Exited(status) => {
                let stderr = String::from_utf8_lossy(&output.stderr);
                let last_words: String = stderr.lines().last().unwrap_or_default().chars().take(500).collect();
                PythonEnding::Died(format!("Python left with status {status}. {last_words}"))
            }
            ScriptStatus::Killed(cause) => PythonEnding::Died(cause),
            ScriptStatus::TimedOut => PythonEnding::TimedOut,
            ScriptStatus::OutputTooLarge => PythonEnding::OutputTooLarge,
        })
    }
}
