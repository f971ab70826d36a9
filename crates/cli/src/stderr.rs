//! Stderr, which a server must not wait for: its reader may be slow, or stopped for good.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use naftiko_engine::telemetry::Telemetry;

/// While this much waits for the reader, further lines are dropped.
const MOST_WAITING_BYTES: usize = 1 << 20;
/// How long the reader has for the last lines, as the process ends.
const LAST_WORDS: Duration = Duration::from_secs(2);
/// Lines gather for this long after a write, so that a busy server does not wake the writer for each.
const PAUSE: Duration = Duration::from_millis(2);

static IS_QUEUED: AtomicBool = AtomicBool::new(false);
static QUEUE: Mutex<Queue> = Mutex::new(Queue { lines: Vec::new(), dropped: 0, is_writing: false });
static HAS_LINES: Condvar = Condvar::new();
static IS_WRITTEN: Condvar = Condvar::new();

struct Queue {
    lines: Vec<u8>,
    dropped: u64,
    is_writing: bool,
}

/// Takes whole lines, and never fails.
pub struct Stderr;

impl Write for Stderr {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if !IS_QUEUED.load(Ordering::Relaxed) {
            return io::stderr().lock().write_all(text).or(Ok(())).map(|()| text.len());
        }
        let mut queue = queue();
        if queue.lines.len() >= MOST_WAITING_BYTES {
            queue.dropped += 1;
            Telemetry::count_dropped_line("stderr");
        } else {
            queue.lines.extend_from_slice(text);
            if !std::mem::replace(&mut queue.is_writing, true) {
                HAS_LINES.notify_one();
            }
        }
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// From now on a thread does the writing. A file has no reader to wait for, and written at once it loses nothing in a
/// crash.
pub fn stop_waiting() {
    if !is_file() && std::thread::Builder::new().name("stderr".to_owned()).spawn(write_lines).is_ok() {
        IS_QUEUED.store(true, Ordering::Relaxed);
    }
}

pub fn finish() {
    drop(IS_WRITTEN.wait_timeout_while(queue(), LAST_WORDS, |queue| queue.is_writing));
}

fn write_lines() {
    loop {
        let mut waiting = queue();
        while waiting.lines.is_empty() {
            waiting.is_writing = false;
            IS_WRITTEN.notify_all();
            waiting = HAS_LINES.wait(waiting).unwrap_or_else(PoisonError::into_inner);
        }
        let (lines, dropped) = (std::mem::take(&mut waiting.lines), std::mem::take(&mut waiting.dropped));
        drop(waiting);
        if dropped > 0 {
            // The queue has just been emptied, so this follows the last line before the gap.
            tracing::error!(dropped, "lines of this log were dropped, since its reader fell behind");
        }
        io::stderr().lock().write_all(&lines).ok();
        std::thread::sleep(PAUSE);
    }
}

fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_file() -> bool {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned();
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stderr()).try_clone_to_owned();
    own.and_then(|own| std::fs::File::from(own).metadata()).is_ok_and(|metadata| metadata.is_file())
}
