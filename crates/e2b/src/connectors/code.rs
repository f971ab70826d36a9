//! `runcode`: one run of a caller's code, with its output gathered.

use std::time::Duration;

use futures_util::{TryStreamExt, stream};
use naftiko_e2b_wire::{
    StringMap,
    interpreter::{Event, ExecutionError},
    language::PYTHON,
};
use naftiko_engine::{Bridge, Outcome};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    install::await_kernel,
    job::{self, Job},
    kernel::{self, Running},
};
use crate::{
    Error,
    client::{Content, Events, Line, Target},
    fleet::Lease,
    output::{Budget, Logs, Results, Stream, clip_text, share},
};

/// The names of errors that are ours, not the code's.
const TIMED_OUT: &str = "ExecutionTimeout";
const CUT_SHORT: &str = "ExecutionCutShort";
/// Room for the result's own keys and the sandbox's id.
const FRAME_COST: usize = 256;
const WRITES_AT_ONCE: usize = 16;

struct Run<'a> {
    code: &'a str,
    target: Target,
    variables: StringMap,
    limit: Duration,
}

pub async fn run(job: &Job<'_>, bridge: Option<Bridge>) -> Result<Outcome, Error> {
    let (code, variables) = (job.given.content("code")?, job.kernel_variables()?);
    if let Some(name) =
        variables.keys().next().filter(|_| job.backend.local.is_none() && code.trim_start().starts_with("%%"))
    {
        let problem = format!("cannot set {name} for a `%%` cell on E2B. Use `language: bash`, or set it in the cell");
        return Err(Error::argument("envs", problem));
    }
    // A context has its own language, and E2B refuses to be told both.
    let target = match job.given.optional("contextID")? {
        Some(id) => job.given.existing_sandbox_id().map(|_| Target::Context(id.into()))?,
        None => Target::Language(job.given.language()?.unwrap_or_else(|| PYTHON.into())),
    };
    let limit = match &target {
        Target::Language(language) => await_kernel(job, language, job.run_time()?).await?,
        Target::Context(_) => job.run_time()?,
    };
    let run = Run { code, target, variables, limit };
    let lease = job.lease(run.limit).await?;
    let result = run.watch(job, &lease, bridge).await;
    job::finish(lease, result).await
}

impl Run<'_> {
    async fn watch(&self, job: &Job<'_>, lease: &Lease, bridge: Option<Bridge>) -> Result<Outcome, Error> {
        let budget = job.budget();
        let (logs, results) = (Logs::new(job.call, budget), Results::for_call(job.call, budget));
        let mut report = Report { logs, results, error: None, began: false, lost_output: false };
        if let Some(loss) = kernel::recover(lease, &self.target).await {
            report.logs.remark(&format!("The last run was cancelled. {loss}"));
        }
        let work = async {
            // E2B pastes variables above a kernel's first cell, and `%%` must be on a cell's first line.
            if job.backend.local.is_none() && self.code.trim_start().starts_with("%%") {
                kernel::run_quietly(lease, "", &self.target).await?;
            }
            match bridge {
                Some(bridge) => self.bridged(lease, &mut report, bridge).await,
                None => self.execute(lease, &mut report, None).await,
            }
        };
        match tokio::time::timeout(self.limit, work).await {
            Ok(Ok(())) if kernel::has_quit(lease, self.code, &self.target).await => report.fail(
                ExecutionError::CONTEXT_RESTARTING,
                "The code ended its kernel, so its state is gone. Files are kept, and the next run gets a new kernel."
                    .into(),
            ),
            Ok(done) => done?,
            Err(_) => {
                let state = kernel::recover(lease, &self.target).await;
                let state = state.as_deref().unwrap_or("The sandbox can still be used.");
                let seconds = self.limit.as_secs_f64();
                let ending = match report.began {
                    true => format!("The code was interrupted after its limit of {seconds} s."),
                    false => format!("The kernel was busy or starting, and showed no sign of the code in {seconds} s."),
                };
                report.fail(TIMED_OUT, format!("{ending} {state}"));
            }
        }
        if let Some(error) = &mut report.error {
            error.traceback = budget.traceback(job.call, std::mem::take(&mut error.traceback));
        }
        Ok(report.finish(budget))
    }

    async fn bridged(&self, lease: &Lease, report: &mut Report<'_>, bridge: Bridge) -> Result<(), Error> {
        let Bridge { prelude, messages, mut files } = bridge;
        if let Some(problem) = kernel::run_quietly(lease, &prelude, &self.target).await?.error {
            report.error = Some(problem);
            return Ok(());
        }
        let deliver = stream::poll_fn(|context| files.poll_recv(context).map(|file| file.map(Ok)))
            .try_for_each_concurrent(WRITES_AT_ONCE, |(path, bytes)| async move {
                lease.write_file(&path, Content::Bytes(bytes)).await.map(drop)
            });
        let failure = tokio::select! {
            done = self.execute(lease, report, Some(&messages)) => return done,
            Err(error) = deliver => error,
        };
        report.fail(CUT_SHORT, format!("A tool's reply did not reach the code, which was interrupted: {failure}"));
        Ok(())
    }

    async fn execute(&self, lease: &Lease, report: &mut Report<'_>, outlet: Option<Outlet<'_>>) -> Result<(), Error> {
        let mut running = Running::new(lease, &self.target);
        let mut events = lease.execute(self.code, &self.target, &self.variables).await?;
        let cause = match report.gather(&mut events, &mut running, outlet).await {
            Ok(()) => {
                running.ended();
                events.release();
                return Ok(());
            }
            Err(cause) => cause,
        };
        let value = match lease.account.info(&lease.id).await {
            Err(gone @ Error::Gone(_)) => format!("The run ended early ({cause}), and {gone}."),
            _ => format!("The run ended early: {cause}. Some or all of the code may have run. It was not sent again."),
        };
        report.fail(CUT_SHORT, value);
        Ok(())
    }
}

/// Where the code's calls of tools go.
type Outlet<'a> = &'a mpsc::Sender<Value>;

struct Report<'a> {
    logs: Logs<'a>,
    results: Results,
    error: Option<ExecutionError>,
    began: bool,
    lost_output: bool,
}

impl Report<'_> {
    async fn gather(
        &mut self,
        events: &mut Events,
        running: &mut Running<'_>,
        outlet: Option<Outlet<'_>>,
    ) -> Result<(), Error> {
        while let Some(line) = events.next().await? {
            if line != Line::Event(Event::Keepalive) {
                running.began();
                self.began = true;
            }
            match line {
                Line::Event(Event::Stdout(output)) => self.logs.push(Stream::Out, output.text).await,
                Line::Event(Event::Stderr(output)) => self.logs.push(Stream::Err, output.text).await,
                Line::Event(Event::Result(mut result)) => {
                    match (result.extra.shift_remove(Bridge::MEDIA_TYPE), outlet) {
                        (Some(message), Some(outlet)) => drop(outlet.send(message).await),
                        // The code would wait for a reply until its limit.
                        (Some(_), None) => return Err(Error::Broken("`tools` works only in `run-code`".into())),
                        (None, _) => self.results.push(*result),
                    }
                }
                Line::Event(Event::Error(error)) => self.raise(error),
                Line::Event(Event::EndOfExecution) => return Ok(()),
                Line::Event(Event::NumberOfExecutions { .. } | Event::Keepalive | Event::Unknown) => {}
                Line::Unreadable(bytes) => {
                    self.lost_output = true;
                    self.logs.remark(&format!("… {bytes} bytes cut: too large or not readable …"))
                }
            }
        }
        Err(Error::Broken("the stream stopped without its end marker".into()))
    }

    /// The last error is the run's. An earlier one is kept as a remark.
    fn raise(&mut self, mut error: ExecutionError) {
        // Bash's kernel gives only the exit code, as the value.
        if error.name.trim().is_empty() {
            error.name = if error.value.trim().parse::<i32>().is_ok() { "NonZeroExit" } else { "Error" }.into();
        }
        if let Some(earlier) = self.error.replace(error) {
            self.logs.remark(&format!("Earlier error: {}: {}", earlier.name, earlier.value));
        }
    }

    fn fail(&mut self, name: &str, value: String) {
        self.raise(ExecutionError { name: name.into(), value, traceback: String::new() });
    }

    fn finish(self, budget: Budget) -> Outcome {
        let mut cut = self.lost_output;
        let failed = self.error.is_some();
        let error = json!(self.error.map(|error| {
            let mut fit = |text, part| {
                let mut text = budget.plain(text);
                cut |= clip_text(&mut text, budget.text / part);
                text
            };
            ExecutionError { name: fit(error.name, 16), value: fit(error.value, 4), traceback: fit(error.traceback, 4) }
        }));
        let [out, err] = self.logs.wants();
        let room = budget.text.saturating_sub(FRAME_COST + error.to_string().len());
        let shares = share(room, &[out, err, self.results.want()]);
        let (stdout, stderr, logs_cut) = self.logs.finish(shares[0], shares[1]);
        let (results, media, results_cut) = self.results.finish(shares[2]);
        let mut result = json!({"results": results, "logs": {"stdout": stdout, "stderr": stderr}, "error": error});
        if cut || logs_cut || results_cut {
            result["truncated"] = true.into();
        }
        Outcome { failed, media, ..Outcome::json(result) }
    }
}
