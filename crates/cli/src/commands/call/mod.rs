//! `naftiko-rs call`: one call, with its result on stdout.

mod arguments;
pub(super) mod caller;
pub(super) mod dry_run;
mod lookup;
mod questions;
pub(super) mod record;

use std::io::IsTerminal;
use std::path::PathBuf;

use naftiko_console::Trace;
use naftiko_engine::{Arguments, Call, Engine, Outcome, Payload, Progress};
use naftiko_plan::{Operation, Purpose};
use serde_json::{Value, json};

use self::questions::Answerer;
use crate::engine::{UpstreamFlags, engine};
use crate::error::{Error, Result};
use crate::load::{LoadFlags, Loading};
use crate::logs;
use crate::output::{print, print_aside};
use crate::sandboxes::{SandboxFlags, Sandboxes};
use crate::signals::Signals;

#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  naftiko-rs call builtin:code-interpreter-execute e2b-run-code code='1+1'
  naftiko-rs call builtin:code-interpreter-execute e2b-run-code code@report.py
  naftiko-rs call shop.yaml add-order body:='{\"item\": 7}' --dry-run

The result goes to stdout, and output that arrives during the call to stderr.")]
pub struct Args {
    /// A file, a folder or builtin:NAME
    path: PathBuf,
    /// The name of an MCP tool, or of a REST operation
    tool: String,
    /// name=text, name:=json, or name@file for a file's text (name@- reads stdin)
    #[arg(value_name = "ARGUMENT")]
    arguments: Vec<arguments::Argument>,
    /// Answer a question ahead: STEP.FIELD=VALUE, STEP=accept or STEP=decline. Others are asked at the terminal
    #[arg(long = "answer", value_name = "ANSWER")]
    answers: Vec<questions::Given>,
    /// Print the upstream request with secrets masked, and send nothing. Needs no secret
    #[arg(long)]
    dry_run: bool,
    /// Print each step on stderr, with its request, its reply and what found nothing. Secrets are masked
    #[arg(long)]
    trace: bool,
    /// Add the call, without secrets, to the cases that `test` runs: those beside the capability, or those in FILE
    #[arg(long, value_name = "FILE", require_equals = true, conflicts_with = "dry_run")]
    record: Option<Option<PathBuf>>,
    #[command(flatten)]
    caller: caller::CallerFlags,
    #[command(flatten)]
    audit: crate::audit::AuditFlags,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    upstream: UpstreamFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub async fn run(mut args: Args) -> Result<()> {
    args.sandbox.is_one_call = true;
    let purpose = if args.dry_run { Purpose::Describe } else { Purpose::Run };
    let mut loading = Loading::new(std::slice::from_ref(&args.path), &args.load, purpose)?;
    let sandboxes = Sandboxes::new(&args.sandbox, &loading.environment, args.upstream.network()?, false)?;
    let (loaded, operation) = lookup::find(&mut loading, (!args.dry_run).then_some(&sandboxes), &args.tool)?;
    let arguments = arguments::collect(&args.arguments, &operation)?;
    let mut answerer = Answerer::new(args.answers, &operation);
    let trace = args.trace.then(|| Trace::new(loaded.secrets.redactor().clone()));
    if args.dry_run {
        let call = args.caller.masked_call(&operation)?;
        return dry_run::run(&loaded, &operation, (arguments, call), args.upstream.argument_check(), answerer, trace)
            .await;
    }
    answerer.check(&operation)?;
    let call = args.caller.call(&operation)?;
    let mut settings = args.upstream.settings()?;
    settings.connectors.push(sandboxes.connector());
    args.audit.keep_off_stdout()?;
    settings.audit_log = args.audit.open()?;
    settings.subscribers.extend(trace.iter().map(Trace::subscriber));
    let start = |file: Option<PathBuf>| {
        record::Recording::start(file.as_deref(), &operation, (&arguments, &call), &loaded.secrets, &mut settings)
    };
    let recording = args.record.map(start).transpose()?;
    let engine = engine(&loaded, settings.clone());
    let outcome = invoke(&engine, &operation, (arguments, call), &mut answerer).await;
    trace.iter().for_each(show_trace);
    engine.close().await;
    answerer.warn_of_unused();
    sandboxes.leave().await;
    let recorded = match recording {
        Some(recording) => {
            let file = recording.finish(&args.load, &settings, outcome.is_err(), answerer.journal.as_deref()).await;
            file.map(|file| print_aside(format!("Recorded in {}\n", file.display())))
        }
        None => Ok(()),
    };
    outcome.and_then(show).and(recorded)
}

/// Passes on output as it comes, and gives up at a request to stop.
async fn invoke(
    engine: &Engine,
    operation: &Operation,
    (arguments, call): (Arguments, Call),
    answerer: &mut Answerer,
) -> Result<Outcome> {
    let mut signals = Signals::listen()?;
    let (sender, mut progress) = tokio::sync::mpsc::channel(64);
    let call = Call { progress: Some(sender), journal: answerer.journal.clone(), ..call };
    loop {
        let mut work = std::pin::pin!(engine.invoke(operation, arguments.clone(), &call));
        let outcome = loop {
            tokio::select! {
                outcome = &mut work => break outcome,
                Some(piece) = progress.recv() => show_progress(piece),
                // A hang-up too, since the terminal is gone.
                _ = signals.next() => call.cancel.cancel(),
            }
        };
        while let Ok(piece) = progress.try_recv() {
            show_progress(piece);
        }
        tokio::select! {
            // A call that has ended must not be run again for a signal.
            biased;
            was_asked = answerer.answer_next() => if !was_asked {
                return outcome.map_err(Error::failed);
            },
            _ = signals.next() => answerer.interrupt(),
        }
    }
}

fn show_progress(piece: Progress) {
    match piece {
        Progress::Stdout(text) | Progress::Stderr(text) if !logs::is_json() => print_aside(text),
        // A JSON log holds no result, and the output is in the result anyway.
        Progress::Stdout(_) | Progress::Stderr(_) => {}
        Progress::Status(note) => logs::notice(&note),
        count @ Progress::Count { .. } => logs::notice(&crate::output::one_line(&count.into_text(), 200)),
    }
}

fn show_trace(trace: &Trace) {
    print_aside(if logs::is_json() { format!("{}\n", json!({"trace": trace.parts()})) } else { trace.to_text() });
}

fn show(outcome: Outcome) -> Result<()> {
    let is_terminal = std::io::stdout().is_terminal();
    let show_json = |value: &Value| print(if is_terminal { format!("{value:#}\n") } else { format!("{value}\n") });
    match &outcome.payload {
        Payload::Empty => show_json(&Value::Null),
        Payload::Json(value) => show_json(value),
        Payload::JsonText(text) => match is_terminal.then(|| serde_json::from_slice(text)) {
            Some(Ok(value)) => show_json(&value),
            _ => print(text).and_then(|()| print("\n")),
        },
        Payload::Text { text, .. } if is_terminal => print(format!("{}\n", text.trim_end())),
        Payload::Text { text, .. } => print(text),
        Payload::Binary(media) if is_terminal => {
            let (kind, bytes) = (&media.media_type, media.bytes.len());
            logs::warning(&format!(
                "the result is {bytes} bytes of {kind}; keep it by ending the command with `> FILE`"
            ));
            Ok(())
        }
        Payload::Binary(media) => print(&media.bytes),
    }?;
    outcome.notice.as_deref().into_iter().for_each(logs::warning);
    if outcome.failed { Err(Error::Reported) } else { Ok(()) }
}
