//! Following one cell through a kernel's messages: which are its own, and when it is over. No I/O.

use super::channels::Message;

/// What a flush prints. See [`Cell::flush_with`].
pub const FLUSH_MARK: &str = "naftiko-flush-4f1c9e";

pub struct Cell {
    id: String,
    flush: Option<String>,
    /// The messages that must still come, from the flush once there is one.
    awaits_idle: bool,
    awaits_reply: bool,
    awaits_mark: bool,
}

impl Cell {
    pub fn new(id: String) -> Self {
        Self { id, flush: None, awaits_idle: true, awaits_reply: true, awaits_mark: false }
    }

    /// Extends the cell over a later request that prints [`FLUSH_MARK`].
    ///
    /// Deno queues its output, goes idle without waiting for the queue, and labels what it then sends with whichever
    /// request is the latest. Only a mark that has been through the same queue shows that all of it has come.
    pub fn flush_with(&mut self, request: String) {
        self.flush = Some(request);
        (self.awaits_idle, self.awaits_reply, self.awaits_mark) = (true, true, true);
    }

    pub fn can_be_flushed(&self) -> bool {
        !self.awaits_idle && self.flush.is_none()
    }

    /// Whether nothing is still to come but, perhaps, the reply.
    pub fn is_quiet(&self) -> bool {
        !self.awaits_idle && !self.awaits_mark
    }

    pub fn is_over(&self) -> bool {
        self.is_quiet() && !self.awaits_reply
    }

    /// Takes note of a message, and says whether it is part of the cell's outcome.
    pub fn follow(&mut self, message: &Message) -> bool {
        if message.parent == *self.flush.as_ref().unwrap_or(&self.id) {
            self.awaits_idle &= !message.is_idle();
            if message.kind == "execute_reply" {
                self.awaits_reply = false;
                self.awaits_mark &= message.content["status"] == "ok";
            }
        }
        if message.kind == "stream" && message.content["text"] == FLUSH_MARK {
            self.awaits_mark = false;
            return false;
        }
        let is_output = matches!(message.kind.as_str(), "stream" | "display_data" | "execute_result");
        message.parent == self.id || (is_output && self.flush.as_ref() == Some(&message.parent))
    }
}
