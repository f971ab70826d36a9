//! Opens and closes the parts of a recording.

use std::collections::HashMap;
use std::time::Instant;

use naftiko_engine::{CallError, Ending, ErrorKind};
use naftiko_template::Redactor;

use super::excerpts::Excerpts;
use super::{Kind, Note, Part, Place, State};

/// A loop of a million turns must not fill the memory.
const MAX_PARTS: usize = 2000;
const MAX_NOTES: usize = 20;

pub(super) struct Recording {
    pub parts: Vec<Part>,
    pub excerpts: Excerpts,
    /// For each part whose connector is at work, the part that stands for that work.
    pub at_work: HashMap<usize, usize>,
    began: Option<Instant>,
    /// How many parts earlier rounds recorded.
    earlier: usize,
}

impl Recording {
    pub fn new(redactor: Redactor) -> Recording {
        let excerpts = Excerpts { redactor, spent: 0 };
        Recording { parts: Vec::new(), excerpts, at_work: HashMap::new(), began: None, earlier: 0 }
    }

    /// None if there is no room. What an earlier round has been through keeps its part.
    pub fn open(&mut self, part: Part) -> Option<usize> {
        if part.parent.is_none() {
            self.earlier = self.parts.len();
        }
        if let Some(at) = self.met_earlier(&part) {
            let known = &mut self.parts[at];
            (known.state, known.took_ms) = (part.state, None);
            known.notes.clear();
            return Some(at);
        }
        if self.parts.len() >= MAX_PARTS {
            self.note(0, format!("only the first {MAX_PARTS} steps and requests were recorded"), false, None);
            return None;
        }
        let start_ms = self.now();
        self.parts.push(Part { start_ms, ..part });
        Some(self.parts.len() - 1)
    }

    pub fn met_earlier(&self, part: &Part) -> Option<usize> {
        let is_same = |known: &Part| (known.parent, known.kind, &known.name) == (part.parent, part.kind, &part.name);
        self.parts[..self.earlier].iter().position(is_same).filter(|_| part.kind != Kind::Request)
    }

    pub fn close(&mut self, at: usize, state: State) {
        if let Some(work) = self.at_work.remove(&at) {
            self.close(work, State::Cancelled);
        }
        let now = self.now();
        let part = &mut self.parts[at];
        (part.state, part.took_ms) = (state, Some(now - part.start_ms));
    }

    pub fn end(&mut self, at: usize, Ending(ending): Ending<'_>) {
        let outcome = match ending {
            Ok(outcome) => outcome,
            Err(error) => return self.fail(at, error),
        };
        self.close(at, if outcome.failed { State::Failed } else { State::Ok });
        if self.parts[at].result.is_none() {
            // A step that has no result ends with a null.
            let is_step = self.parts[at].kind == Kind::Step;
            self.parts[at].result = self.excerpts.result(outcome).filter(|it| !is_step || it.text != "null");
        }
    }

    pub fn fail(&mut self, at: usize, error: &CallError) {
        let state = match error.kind {
            ErrorKind::Waiting | ErrorKind::Paused => State::Waiting,
            ErrorKind::Cancelled => State::Cancelled,
            _ => State::Failed,
        };
        self.close(at, state);
        self.parts[at].error = (state == State::Failed).then(|| self.excerpts.error(error));
    }

    /// Notes on one thing, which is what stands before the colon, are counted and not repeated.
    pub fn note(&mut self, at: usize, text: String, is_miss: bool, place: Option<Place>) {
        let notes = &mut self.parts[at].notes;
        let text = naftiko_engine::start_of(self.excerpts.redactor.mask(&text).into_owned(), 1000);
        if let Some(known) = notes.iter_mut().find(|known| known.text.split(": ").next() == text.split(": ").next()) {
            known.count += 1;
            // The last poll of a `repeat` says more than the first.
            if !is_miss {
                known.text = text;
            }
        } else if notes.len() < MAX_NOTES {
            self.excerpts.spent += text.len();
            notes.push(Note { text, is_miss, place, count: 1 });
        }
    }

    fn now(&mut self) -> f64 {
        self.began.get_or_insert_with(Instant::now).elapsed().as_micros() as f64 / 1000.0
    }
}
