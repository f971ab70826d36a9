//! The one budget, `--max-memory`, over request bodies, replies and what is built from them.
//!
//! Whoever holds something large keeps a [`Charge`] beside it. A connector does this as its rows come:
//!
//! ```ignore
//! let mut charge = Charge::default();
//! charge.add(memory::weight(&row)).await?;
//! Outcome { charge, ..Outcome::json(rows.into()) }
//! ```
//!
//! The budget is the process's, as memory is, so it outlives a reload.

mod buffer;
mod ledger;
mod weight;

use std::fmt;

use bytes::Bytes;
use http::StatusCode;

pub use self::buffer::Buffer;
use self::ledger::Owner;
pub use self::ledger::{held, limit, set_limit};
pub use self::weight::{is_heavy, weight, weight_once_parsed};
use crate::CallError;

/// A charge is entered in the ledger in steps of at least this, so a small value takes no lock.
const STEP: usize = 16 << 10;

/// Bytes that count against the budget until this is dropped.
#[derive(Debug, Default)]
pub struct Charge {
    bytes: usize,
    /// The part of `bytes` that the ledger knows of.
    entered: usize,
    owner: Owner,
}

/// Why a charge was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// Other calls hold the memory.
    Busy,
    /// It would not fit if this call were the only one.
    TooMuch,
}

impl Charge {
    /// Waits briefly for room, if there is none.
    pub async fn add(&mut self, bytes: usize) -> Result<(), Shortage> {
        if self.note(bytes) && !self.enter_now() { Box::pin(self.enter_when_room()).await } else { Ok(()) }
    }

    /// As [`Charge::add`], for code that cannot wait.
    pub fn add_now(&mut self, bytes: usize) -> Result<(), Shortage> {
        if self.note(bytes) && !self.enter_now() { Err(self.shortage()) } else { Ok(()) }
    }

    pub fn is_empty(&self) -> bool {
        self.entered == 0
    }

    /// Bytes that keep the charge for as long as any part of them is in use.
    pub fn hold<T: AsRef<[u8]> + Into<Bytes> + Send + 'static>(self, content: T) -> Bytes {
        if self.is_empty() { content.into() } else { Bytes::from_owner(Held { content, _charge: self }) }
    }

    /// For a task that reads many calls' requests: this one no longer counts as that task's own.
    pub fn hand_over(&mut self) {
        if !self.is_empty() {
            ledger::disown(self.owner.take(), self.entered);
        }
    }

    /// Whether enough has gathered to be entered.
    pub(crate) fn note(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes - self.entered >= STEP
    }

    /// For work on another thread, which is still its call's.
    pub(crate) fn assign(&mut self, owner: Owner) {
        if self.is_empty() {
            self.owner = self.owner.or(owner);
        }
    }

    pub(crate) fn enter_now(&mut self) -> bool {
        self.assign(tokio::task::try_id());
        let is_entered = ledger::take(self.owner, self.bytes - self.entered);
        if is_entered {
            self.entered = self.bytes;
        }
        is_entered
    }

    pub(crate) async fn enter_when_room(&mut self) -> Result<(), Shortage> {
        if self.shortage() == Shortage::TooMuch {
            return Err(Shortage::TooMuch);
        }
        let mut granted = ledger::wait(self.owner, self.bytes - self.entered).await?;
        self.entered += std::mem::take(&mut granted.entered);
        Ok(())
    }

    /// What it would mean if the rest of it found no room.
    pub(crate) fn shortage(&self) -> Shortage {
        if self.bytes > limit() { Shortage::TooMuch } else { Shortage::Busy }
    }
}

/// A copy of a value shares its large parts, which the original's charge covers.
impl Clone for Charge {
    fn clone(&self) -> Self {
        Charge::default()
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        if !self.is_empty() {
            ledger::give_back(self.owner, self.entered);
        }
    }
}

struct Held<T> {
    content: T,
    _charge: Charge,
}

impl<T: AsRef<[u8]>> AsRef<[u8]> for Held<T> {
    fn as_ref(&self) -> &[u8] {
        self.content.as_ref()
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = limit();
        match self {
            Shortage::Busy => {
                write!(f, "other calls fill the {most} bytes of memory; try again soon, or raise `--max-memory`")
            }
            Shortage::TooMuch => {
                write!(f, "this call needs more than {most} bytes of memory; ask for less, or raise `--max-memory`")
            }
        }
    }
}

impl From<Shortage> for CallError {
    fn from(shortage: Shortage) -> Self {
        let (status, retry_after) = match shortage {
            Shortage::Busy => (StatusCode::SERVICE_UNAVAILABLE, Some(1)),
            Shortage::TooMuch => (StatusCode::INSUFFICIENT_STORAGE, None),
        };
        let mut error = CallError::refused(status, shortage.to_string()).because("`--max-memory` is reached");
        (error.retry_after, error.lacks_memory) = (retry_after, true);
        error
    }
}
