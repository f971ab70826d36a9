//! The recording of one call, which `call --trace` and a failing `test` print and the console draws.
//!
//! All text is masked and cut on its way in, so a recording holds no secret and has a bounded size.

mod derived;
mod excerpts;
mod follower;
mod misses;
mod part;
mod recording;
mod text;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use naftiko_engine::Subscriber;
use naftiko_template::Redactor;

use self::follower::Follower;
pub use self::part::*;
use self::recording::Recording;

#[derive(Clone)]
pub struct Trace(Arc<Mutex<Recording>>);

impl Trace {
    pub fn new(redactor: Redactor) -> Trace {
        Trace(Arc::new(Mutex::new(Recording::new(redactor))))
    }

    /// Records one call. If that stops for a question, each further round carries the recording on.
    pub fn subscriber(&self) -> Arc<dyn Subscriber> {
        Arc::new(Follower { trace: self.clone(), part: None })
    }

    /// The call comes first, and each other part after the one that it is in.
    pub fn parts(&self) -> Vec<Part> {
        self.recording().parts.clone()
    }

    /// For a terminal. It is empty if no call began.
    pub fn to_text(&self) -> String {
        text::render(&self.recording().parts)
    }

    /// Masks what the recording does, which includes the tokens that it has heard of.
    pub(crate) fn redactor(&self) -> Redactor {
        self.recording().excerpts.redactor.clone()
    }

    /// How the call stands, how long it took, and how many things found nothing.
    pub(crate) fn summary(&self) -> (State, Option<f64>, usize) {
        let parts = &self.recording().parts;
        let misses = parts.iter().flat_map(|part| &part.notes).filter(|note| note.is_miss).count();
        parts.first().map_or((State::Running, None, 0), |call| (call.state, call.took_ms, misses))
    }

    /// Roughly the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        let recording = self.recording();
        recording.excerpts.spent + recording.parts.capacity() * size_of::<Part>()
    }

    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
