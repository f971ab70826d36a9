//! Scripts of ours, run in a sandbox. A caller's text reaches them as arguments, so no shell reads it as syntax.

use std::time::Duration;

use naftiko_e2b_wire::process::{Data, ProcessConfig, ProcessEvent};
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{Command, Sandbox};
use crate::Error;

/// The most that is kept of each stream.
const MAX_OUTPUT: u64 = 32 << 20;
const COMPLAINT_CHARS: usize = 600;

impl Command {
    /// Calls one of the bash functions that `source` defines. The first word names it.
    /// No profile is read, since what that prints would pass for the script's output.
    pub fn script(source: &str, words: &[&str]) -> Self {
        let source = format!("{source}\n\"$@\"");
        let args = ["--norc", "-c", &source, "naftiko"].iter().chain(words).map(|word| word.to_string()).collect();
        Self { process: ProcessConfig { cmd: "/bin/bash".into(), args, ..ProcessConfig::default() }, as_root: false }
    }

    pub fn in_folder(mut self, folder: Option<&str>) -> Self {
        self.process.cwd = folder.map(Into::into);
        self
    }

    pub fn run_as_root(self) -> Self {
        Self { as_root: true, ..self }
    }
}

pub struct Output {
    pub exit_code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Output {
    /// The end of standard error, on one line.
    pub fn complaint(&self) -> String {
        let text = String::from_utf8_lossy(&self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        match text.trim_end_matches('.') {
            "" => format!("exit code {}", self.exit_code),
            text => text[text.ceil_char_boundary(text.len().saturating_sub(COMPLAINT_CHARS))..].into(),
        }
    }

    /// `context` says what failed, if the script did.
    pub fn or_fail(self, context: &str) -> Result<Self, Error> {
        match self.exit_code {
            0 => Ok(self),
            _ => Err(Error::Refused { status: 502, message: format!("{context}: {}", self.complaint()) }),
        }
    }
}

impl Sandbox {
    pub async fn output(&self, command: &Command, limit: Duration) -> Result<Output, Error> {
        let mut stdout = Vec::new();
        let output = self.output_to(&mut stdout, MAX_OUTPUT, command, limit).await?;
        let too_much = || Error::Broken(format!("the sandbox sent more than {} MiB", MAX_OUTPUT >> 20));
        Ok(Output { stdout, ..output.ok_or_else(too_much)? })
    }

    /// Writes standard output to `sink`. `None` means that it was over `most` bytes, and the script was stopped.
    pub async fn output_to(
        &self,
        sink: &mut (impl AsyncWrite + Unpin),
        most: u64,
        command: &Command,
        limit: Duration,
    ) -> Result<Option<Output>, Error> {
        let unwritable = |error| Error::Host(format!("cannot keep what the sandbox sent: {error}"));
        let work = async {
            let mut events = self.start(command, Some(limit)).await?;
            let (mut process, mut size, mut stderr) = (None, 0, Vec::new());
            while let Some(event) = events.next().await? {
                match event {
                    ProcessEvent::Start { pid } => process = Some(pid),
                    ProcessEvent::Data(Data::Stdout(bytes)) => {
                        size += bytes.len() as u64;
                        if size > most {
                            // envd would wait for us to read on.
                            drop(events);
                            if let Some(pid) = process {
                                self.kill_process(pid).await.ok();
                            }
                            return Ok(None);
                        }
                        sink.write_all(&bytes).await.map_err(unwritable)?;
                    }
                    ProcessEvent::Data(Data::Stderr(bytes)) if (stderr.len() as u64) < MAX_OUTPUT => {
                        stderr.extend(bytes)
                    }
                    ProcessEvent::End(end) => {
                        sink.flush().await.map_err(unwritable)?;
                        return Ok(Some(Output { exit_code: end.exit_code, stdout: Vec::new(), stderr }));
                    }
                    _ => {}
                }
            }
            Err(Error::Broken("the stream stopped before the command's end".into()))
        };
        tokio::time::timeout(limit, work).await.map_err(|_| Error::late(limit))?
    }
}
