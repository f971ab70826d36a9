//! Gathering what code prints and displays, and cutting it to size.

mod clip;
mod forms;
mod logs;
mod plain;
mod results;
mod screen;
mod traceback;

pub use clip::{clip_text, share};
pub use logs::{Logs, Stream};
use naftiko_engine::Call;
pub use results::Results;
use serde_json::Value;

/// How much of a result is kept, and in what form.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Bytes of text, as JSON spells it.
    pub text: usize,
    /// A model gets images as blocks of their own, and no terminal codes.
    pub for_model: bool,
}

impl Budget {
    /// Programs can read far more than a model, but memory is still bounded.
    pub const PROGRAM_TEXT: usize = 8 << 20;

    pub fn plain(self, text: String) -> String {
        if self.for_model { plain::Stripper::default().strip(text) } else { text }
    }

    /// Whether this result goes straight to a model, under `--results compact`.
    fn is_compact(self, call: &Call) -> bool {
        self.for_model && call.compact.is_some()
    }

    pub fn traceback(self, call: &Call, text: String) -> String {
        if self.is_compact(call) { traceback::without_library_frames(&self.plain(text)) } else { text }
    }
}

/// Adds to `result` as many of `items` as fit in `room`, and says how many there were if that is not all.
pub fn with_list(mut result: Value, name: &str, mut items: Vec<Value>, room: usize) -> Value {
    let (total, mut used) = (items.len(), result.to_string().len() + 128);
    items.retain(|item| {
        used += item.to_string().len() + 1;
        used <= room
    });
    if items.len() < total {
        result["truncated"] = true.into();
        result["total"] = total.into();
    }
    result[name] = items.into();
    result
}
