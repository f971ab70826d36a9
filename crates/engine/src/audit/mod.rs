//! The audit log: one JSON line for each call and each refusal.
//!
//! `call` gathers what a call did into a `line`, and a thread appends the lines to the `file`, so that a disk which
//! hangs holds up no worker. Lines that cannot be written are kept and tried again, and until then no write is sent.

mod arguments;
mod call;
mod file;
mod line;

use std::io;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

pub(crate) use self::call::AuditedCall;
use self::file::LogFile;
pub(crate) use self::line::Line;
use crate::telemetry::Telemetry;

/// Of lines that are not written yet. Beyond it they are dropped, and counted.
const MOST_HELD_BYTES: usize = 16 << 20;
/// How long a reply waits for its line, and a write for the log.
const REPLY_PATIENCE: Duration = Duration::from_secs(1);
const WRITE_PATIENCE: Duration = Duration::from_secs(5);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default)]
pub struct AuditOptions {
    /// `--audit-arguments`
    pub has_arguments: bool,
    /// `--audit-ahead`
    pub writes_ahead: bool,
}

/// It outlives reloads.
pub struct AuditLog {
    options: AuditOptions,
    queue: Mutex<Queue>,
    has_work: Condvar,
}

#[derive(Default)]
struct Queue {
    lines: Vec<u8>,
    /// Each is told whether all lines up to now were written.
    waiting: Vec<oneshot::Sender<bool>>,
    /// One of those who wait is about to send a write.
    precedes_write: bool,
    /// What the thread has taken and not written.
    taken_bytes: usize,
    busy_since: Option<Instant>,
    dropped: u64,
    /// Those that have begun, and have no line yet.
    open_calls: usize,
}

impl AuditLog {
    pub fn open(path: &Path, options: AuditOptions) -> io::Result<Arc<Self>> {
        let file = LogFile::open(path)?;
        let log = Arc::new(AuditLog { options, queue: Mutex::default(), has_work: Condvar::new() });
        let writer = log.clone();
        std::thread::Builder::new().name("audit log".to_owned()).spawn(move || writer.write_lines(file))?;
        Ok(log)
    }

    /// Waits a little for the last lines, as the process ends. False if some are not written.
    pub fn finish(&self) -> bool {
        let is_written = |queue: &Queue| queue.lines.is_empty() && queue.taken_bytes == 0 && queue.open_calls == 0;
        let deadline = Instant::now() + 2 * RETRY_INTERVAL;
        while !is_written(&self.queue()) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
        is_written(&self.queue())
    }

    pub(crate) fn append(&self, line: &Line<'_>) {
        let text = line.to_bytes();
        let mut queue = self.queue();
        if queue.lines.len() + queue.taken_bytes < MOST_HELD_BYTES {
            queue.lines.extend(text);
        } else {
            queue.dropped += 1;
            Telemetry::count_dropped_line("audit");
        }
        self.has_work.notify_one();
    }

    /// Lets a reply follow its line, unless the log is slow.
    pub(crate) async fn catch_up(&self) {
        self.wait_for_lines(false, REPLY_PATIENCE).await;
    }

    /// Whether all lines so far are written, and there is room for the next.
    async fn is_ready_for_write(&self) -> bool {
        self.wait_for_lines(true, WRITE_PATIENCE).await
    }

    async fn wait_for_lines(&self, precedes_write: bool, patience: Duration) -> bool {
        let (sender, written) = oneshot::channel();
        {
            let mut queue = self.queue();
            if queue.busy_since.is_some_and(|since| since.elapsed() > patience) {
                return false;
            }
            queue.waiting.push(sender);
            queue.precedes_write |= precedes_write;
        }
        self.has_work.notify_one();
        matches!(tokio::time::timeout(patience, written).await, Ok(Ok(true)))
    }

    fn write_lines(&self, mut file: LogFile) {
        let (mut lines, mut is_failing) = (Vec::new(), false);
        loop {
            let mut queue = self.wait_for_work(!lines.is_empty());
            lines.extend(std::mem::take(&mut queue.lines));
            if queue.dropped > 0 && !is_failing {
                lines.extend(Line::of_loss(std::mem::take(&mut queue.dropped)).to_bytes());
            }
            let (waiting, precedes_write) =
                (std::mem::take(&mut queue.waiting), std::mem::take(&mut queue.precedes_write));
            (queue.taken_bytes, queue.busy_since) = (lines.len(), Some(Instant::now()));
            drop(queue);

            // Once it has failed, it counts as mended only when it is fit for a write again.
            let written = match (lines.is_empty(), precedes_write || is_failing) {
                (true, false) => Ok(()),
                (_, false) => file.append(&mut lines),
                (_, true) => file.append(&mut lines).and_then(|()| file.prepare_for_write(self.options.writes_ahead)),
            };
            match (&written, is_failing) {
                (Err(error), false) => {
                    tracing::error!("the audit log cannot be written, so writes are refused: {error}")
                }
                (Ok(()), true) => tracing::warn!("the audit log is written again"),
                _ => {}
            }
            is_failing = written.is_err();
            lines.shrink_to(64 << 10);
            let mut queue = self.queue();
            (queue.taken_bytes, queue.busy_since) = (lines.len(), None);
            drop(queue);
            waiting.into_iter().for_each(|sender| _ = sender.send(!is_failing));
        }
    }

    fn wait_for_work(&self, retries: bool) -> MutexGuard<'_, Queue> {
        let is_idle = |queue: &mut Queue| queue.lines.is_empty() && queue.waiting.is_empty();
        let queue = self.queue();
        if retries || queue.dropped > 0 {
            self.has_work.wait_timeout_while(queue, RETRY_INTERVAL, is_idle).unwrap_or_else(PoisonError::into_inner).0
        } else {
            self.has_work.wait_while(queue, is_idle).unwrap_or_else(PoisonError::into_inner)
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
