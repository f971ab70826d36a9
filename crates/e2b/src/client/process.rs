//! Processes in a sandbox.

use std::time::Duration;

use http::header::CONTENT_TYPE;
use naftiko_e2b_wire::{
    StringMap,
    connect::{self, Decoder, Frame, FrameError},
    header,
    process::{ProcessConfig, ProcessEvent, ProcessResponse, Selector, Signal, SignalRequest, StartRequest},
};
use reqwest::{RequestBuilder, Response};
use serde::de::IgnoredAny;

use super::{Sandbox, reply::excerpt, sandbox::Route};
use crate::Error;

/// Defines the bash function `stop_tree`.
pub const STOP_TREE: &str = include_str!("../../scripts/stop_tree.sh");
/// Every process of a command inherits this variable, by which `stop_tree` finds it.
const MARK_VARIABLE: &str = "NAFTIKO_COMMAND_ID";
const STOP_TIME: Duration = Duration::from_secs(3);

pub struct Command {
    pub process: ProcessConfig,
    pub(super) as_root: bool,
}

impl Command {
    /// A line for a login shell. Its `mark` lets [`Sandbox::stop_command`] find all that it starts.
    pub fn shell(line: &str, mut variables: StringMap, mark: &str) -> Self {
        variables.insert(MARK_VARIABLE.into(), mark.into());
        let args = vec!["-l".into(), "-c".into(), line.into()];
        Self { process: ProcessConfig { cmd: "/bin/bash".into(), args, envs: variables, cwd: None }, as_root: false }
    }
}

/// The events of a process. Dropping it leaves the process running.
pub struct ProcessEvents {
    response: Response,
    decoder: Decoder,
}

impl ProcessEvents {
    pub async fn next(&mut self) -> Result<Option<ProcessEvent>, Error> {
        loop {
            match self.decoder.next_frame::<ProcessResponse>()? {
                Some(Frame::Message(message)) => return Ok(Some(message.event)),
                Some(Frame::End(None)) => return Ok(None),
                Some(Frame::End(Some(error))) => {
                    let status = if matches!(&*error.code, "invalid_argument" | "not_found") { 400 } else { 502 };
                    return Err(Error::Refused {
                        status,
                        message: format!("cannot run the command: {}", excerpt(&error.to_string())),
                    });
                }
                None => match self.response.chunk().await? {
                    Some(chunk) => self.decoder.push(&chunk),
                    None => return Ok(None),
                },
            }
        }
    }
}

impl From<FrameError> for Error {
    fn from(error: FrameError) -> Self {
        Self::Broken(format!("the command's stream cannot be read: {error}"))
    }
}

impl Sandbox {
    /// The sandbox itself kills the process after `limit`, in case that we are no longer there to do it.
    pub async fn start(&self, command: &Command, limit: Option<Duration>) -> Result<ProcessEvents, Error> {
        let process = command.process.clone();
        let body = connect::encode(&StartRequest { process, stdin: Some(false), ..StartRequest::default() })?;
        let finish = |request: RequestBuilder| {
            let request = self
                .as_rpc(request, command.as_root)
                .header(CONTENT_TYPE, connect::STREAM_CONTENT_TYPE)
                .header(header::KEEPALIVE_INTERVAL, "50")
                .body(body.clone());
            match limit {
                Some(limit) => request.header(header::CONNECT_TIMEOUT_MS, limit.as_millis().to_string()),
                None => request,
            }
        };
        let response = self.send(Route::rpc("/process.Process/Start", "cannot run the command"), finish).await?;
        Ok(ProcessEvents { response, decoder: Decoder::default() })
    }

    /// Kills a command with all that it started, also through `sudo`.
    pub async fn stop_command(&self, pid: u32, mark: &str) {
        let script = Command::script(STOP_TREE, &["stop_tree", mark, &pid.to_string(), "0"]).run_as_root();
        // At the limit on processes no script can start, but a signal still gets through.
        if !self.output(&script, STOP_TIME).await.is_ok_and(|output| output.exit_code == 0) {
            tokio::time::timeout(STOP_TIME, self.kill_process(pid)).await.ok();
        }
    }

    pub(super) async fn kill_process(&self, pid: u32) -> Result<(), Error> {
        let route = Route::rpc("/process.Process/SendSignal", "cannot stop the command");
        let request = SignalRequest { process: Selector::Pid(pid), signal: Signal::Kill };
        self.exchange::<IgnoredAny>(route, Some(&request)).await.map(drop)
    }
}
