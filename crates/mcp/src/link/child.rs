//! A server that we start, and talk to on its stdin and stdout.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use naftiko_template::Redactor;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::{TokioChildProcess, Transport};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, Command};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout};

/// What a program needs in order to start. The second line is for Windows.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
    "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMFILES",
    "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
];
/// The time to end by itself once stdin has closed, and again once it has been asked to.
const GRACE: Duration = Duration::from_secs(1);
const LINE_BYTES: u64 = 16 << 10;
const LAST_LINES: usize = 10;

/// A command with its binds filled in. It holds secrets, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub folder: PathBuf,
}

pub struct Child(Option<Running>);

struct Running {
    process: TokioChildProcess,
    watchdog: Option<tokio::process::Child>,
    stderr: Option<JoinHandle<VecDeque<String>>>,
    ending: watch::Sender<Option<Ending>>,
}

#[derive(Clone)]
pub struct Ending {
    pub at: Instant,
    /// Such as `exit status: 1`.
    pub status: String,
    /// The last lines of its stderr, with secrets masked.
    pub last_words: String,
}

/// Tells how a process ended, once it and all that it started are gone.
#[derive(Clone)]
pub struct Ended(watch::Receiver<Option<Ending>>);

impl Ended {
    pub async fn wait(&self) -> Option<Ending> {
        self.0.clone().wait_for(Option::is_some).await.ok()?.clone()
    }
}

impl Child {
    pub fn start(launch: &Launch, name: &Arc<str>, redactor: &Redactor, limit: usize) -> io::Result<(Child, Ended)> {
        let mut command = command_for(launch);
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.args(&launch.arguments).current_dir(&launch.folder);
        command.env_clear().envs(inherited).envs(launch.variables.iter().cloned());
        let (process, stderr) =
            TokioChildProcess::builder(command).stderr(Stdio::piped()).max_line_length(limit.max(1)).spawn()?;
        let stderr = stderr.map(|stderr| tokio::spawn(read_log(stderr, name.clone(), redactor.clone())));
        let (ending, ended) = watch::channel(None);
        let watchdog = process.id().and_then(watchdog);
        Ok((Child(Some(Running { process, watchdog, stderr, ending })), Ended(ended)))
    }

    fn stop(&mut self) {
        if let Some((running, runtime)) = self.0.take().zip(tokio::runtime::Handle::try_current().ok()) {
            runtime.spawn(running.stop());
        }
    }
}

fn command_for(launch: &Launch) -> Command {
    // `npx` is `npx.cmd` there, which only a search finds.
    #[cfg(windows)]
    if let Ok(command) = rmcp::transport::which_command(&launch.program) {
        return command;
    }
    // Systems differ on the folder that a relative path starts from.
    let is_path = launch.program.contains(std::path::is_separator);
    if is_path { Command::new(launch.folder.join(&launch.program)) } else { Command::new(&launch.program) }
}

/// Ends the server's process group when our end of a pipe closes, which it does even if we are killed outright.
#[cfg(unix)]
fn watchdog(group: u32) -> Option<tokio::process::Child> {
    const SCRIPT: &str = r#"read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0""#;
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", SCRIPT, &group.to_string()])
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    shell.process_group(0).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
fn watchdog(_: u32) -> Option<tokio::process::Child> {
    None
}

impl Running {
    /// Closes its stdin, then asks it to end, then kills it. The signals go to all that it has started.
    async fn stop(self) {
        let at = Instant::now();
        let Some(mut process) = self.process.into_inner() else { return };
        let mut status = timeout(GRACE, process.wait()).await;
        if status.is_err() {
            #[cfg(unix)]
            process.signal(15).ok();
            status = timeout(GRACE, process.wait()).await;
        }
        Box::into_pin(process.kill()).await.ok();
        if let Some(mut watchdog) = self.watchdog {
            watchdog.kill().await.ok();
        }
        let lines = match self.stderr {
            Some(reader) => timeout(GRACE, reader).await.ok().and_then(Result::ok).unwrap_or_default(),
            None => VecDeque::new(),
        };
        let status = status.ok().and_then(Result::ok).map_or_else(|| "killed".to_owned(), |status| status.to_string());
        self.ending.send_replace(Some(Ending { at, status, last_words: Vec::from(lines).join("\n") }));
    }
}

/// Servers log to stderr. It gives the last lines.
async fn read_log(stderr: ChildStderr, name: Arc<str>, redactor: Redactor) -> VecDeque<String> {
    let (mut stderr, mut bytes, mut last) = (BufReader::new(stderr), Vec::new(), VecDeque::new());
    while (&mut stderr).take(LINE_BYTES).read_until(b'\n', &mut bytes).await.is_ok_and(|count| count > 0) {
        let line = redactor.mask(naftiko_spec::to_text_lossy(&bytes).trim_end()).into_owned();
        tracing::debug!(upstream = %name, "{line}");
        last.push_back(line);
        if last.len() > LAST_LINES {
            last.pop_front();
        }
        bytes.clear();
    }
    last
}

impl Transport<RoleClient> for Child {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let sent = self.0.as_mut().map(|running| running.process.send(message));
        async move { sent.ok_or(io::ErrorKind::BrokenPipe)?.await }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.0.as_mut()?.process.receive().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.stop();
        Ok(())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}
