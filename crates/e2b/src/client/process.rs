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

use super::{Sandbox, sandbox::Route};
use crate::Error;

/// A line for a login shell.
#[derive(Default)]
pub struct Command {
    pub line: String,
    pub cwd: Option<String>,
    pub variables: StringMap,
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
                    return Err(Error::Refused { status, message: format!("cannot run the command: {error}") });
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
    pub async fn start(&self, command: &Command, limit: Duration) -> Result<ProcessEvents, Error> {
        let process = ProcessConfig {
            cmd: "/bin/bash".into(),
            args: vec!["-l".into(), "-c".into(), command.line.clone()],
            envs: command.variables.clone(),
            cwd: command.cwd.clone(),
        };
        let body = connect::encode(&StartRequest { process, stdin: Some(false), ..StartRequest::default() })?;
        let finish = |request: RequestBuilder| {
            self.as_rpc(request)
                .header(CONTENT_TYPE, connect::STREAM_CONTENT_TYPE)
                .header(header::CONNECT_TIMEOUT_MS, limit.as_millis().to_string())
                .header(header::KEEPALIVE_INTERVAL, "50")
                .body(body.clone())
        };
        let response = self.send(Route::rpc("/process.Process/Start", "cannot run the command"), finish).await?;
        Ok(ProcessEvents { response, decoder: Decoder::default() })
    }

    pub async fn kill_process(&self, pid: u32) -> Result<(), Error> {
        let route = Route::rpc("/process.Process/SendSignal", "cannot stop the command");
        let request = SignalRequest { process: Selector::Pid(pid), signal: Signal::Kill };
        self.exchange::<IgnoredAny>(route, Some(&request)).await.map(drop)
    }
}
