//! One Python program in a jail of its own, with no kernel and nothing to install.

use std::time::Duration;

use futures_util::StreamExt;
use naftiko_e2b_wire::{
    ENVD_PORT,
    connect::{self, Decoder, Frame, STREAM_CONTENT_TYPE},
    process::{Data, ProcessConfig, ProcessEvent, ProcessResponse, StartRequest},
};

use crate::{Error, Limits, agent::Setup, host::Python, jail::Jail};

const PROGRAM: &str = "/tmp/script.py";
const INPUT: &str = "/tmp/script.input";

pub struct Script {
    pub program: String,
    pub stdin: Vec<u8>,
    /// Counted from the program's start.
    pub time_limit: Duration,
    /// In bytes, for standard output and standard error together.
    pub output_cap: usize,
    pub limits: Limits,
}

#[derive(Debug)]
pub struct ScriptOutput {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub status: ScriptStatus,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ScriptStatus {
    Exited(i32),
    /// A signal or the memory watchdog ended it, as the text says.
    Killed(String),
    TimedOut,
    OutputTooLarge,
}

/// Runs `script` with the host's Python and its standard library. Dropping the future ends the jail.
pub async fn run_python(script: Script) -> Result<ScriptOutput, Error> {
    let python = Python::find().await?;
    let setup = Setup { limits: script.limits, ..Setup::default() };
    let jail = Jail::start(python.files(), &setup).await?;
    // A script has no network, so the ports that lead out are closed.
    drop(jail.take_listeners());
    for (path, content) in [(PROGRAM, script.program.into_bytes()), (INPUT, script.stdin)] {
        drop(jail.post(ENVD_PORT, &format!("/files?path={path}"), "application/octet-stream", content).await?);
    }

    let shell_line = format!("exec \"$0\" -I -u {PROGRAM} < {INPUT}");
    let args = vec!["-c".into(), shell_line, python.executable.to_string_lossy().into_owned()];
    let process = ProcessConfig { cmd: "/bin/sh".into(), args, ..ProcessConfig::default() };
    let mut output = ScriptOutput { stdout: Vec::new(), stderr: Vec::new(), status: ScriptStatus::TimedOut };
    let run = collect(&jail, process, script.output_cap, &mut output);
    if let Ok(status) = tokio::time::timeout(script.time_limit, run).await {
        output.status = status?;
    }
    jail.stop().await;
    Ok(output)
}

async fn collect(
    jail: &Jail,
    process: ProcessConfig,
    cap: usize,
    output: &mut ScriptOutput,
) -> Result<ScriptStatus, Error> {
    let request = StartRequest { process, stdin: Some(false), ..StartRequest::default() };
    let request = connect::encode(&request).map_err(Error::jail)?;
    let mut chunks =
        jail.post(ENVD_PORT, "/process.Process/Start", STREAM_CONTENT_TYPE, request).await?.into_data_stream();
    let mut decoder = Decoder::default();
    while let Some(chunk) = chunks.next().await {
        decoder.push(&chunk.map_err(Error::jail)?);
        while let Some(frame) = decoder.next_frame::<ProcessResponse>().map_err(Error::jail)? {
            let room = cap - output.stdout.len() - output.stderr.len();
            let (kept, bytes) = match frame {
                Frame::End(error) => return Err(Error::jail(error.unwrap_or_default())),
                Frame::Message(response) => match response.event {
                    ProcessEvent::Data(Data::Stdout(bytes)) => (&mut output.stdout, bytes),
                    ProcessEvent::Data(Data::Stderr(bytes)) => (&mut output.stderr, bytes),
                    ProcessEvent::End(end) if end.exited => return Ok(ScriptStatus::Exited(end.exit_code)),
                    ProcessEvent::End(end) => return Ok(ScriptStatus::Killed(end.error.unwrap_or(end.status))),
                    _ => continue,
                },
            };
            kept.extend(bytes.iter().take(room));
            if bytes.len() > room {
                return Ok(ScriptStatus::OutputTooLarge);
            }
        }
    }
    Err(Error::jail("the jail ended while the script ran"))
}
