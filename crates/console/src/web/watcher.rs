//! Follows calls for the history: each gets a trace, and what is needed to run it again or save it as a case.

use std::sync::Arc;

use naftiko_engine::{Detail, Ending, Entrance, Event, Subscriber};
use naftiko_plan::Catalogue;

use super::history::{Entry, History, Via};
use super::{Files, held, result};

/// The most that is kept whole of one call's arguments and replies, and again of its result.
const MAX_KEPT_BYTES: usize = 1 << 20;

/// Hears the calls of clients. The console's own are followed from where they are made.
pub(super) struct Watcher {
    pub history: Arc<History>,
    pub catalogue: Arc<Catalogue>,
    pub files: Arc<Files>,
}

/// Passes the events of one part of a call on to its entry's trace and recorder.
pub(super) struct Keeper {
    history: Arc<History>,
    entry: Arc<Entry>,
    trace: Option<Arc<dyn Subscriber>>,
    recorder: Option<Arc<dyn Subscriber>>,
    /// 0 before the call, 1 for the call itself, and more within it.
    depth: usize,
}

impl Subscriber for Watcher {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        let Event::CallBegun { operation, call, .. } = begun else { return None };
        let via = match call.entrance {
            Entrance::Mcp => Via::Mcp,
            Entrance::Rest => Via::Rest,
            _ => return None,
        };
        Keeper::new(&self.history, self.history.add(&self.catalogue, operation, call, via, &self.files)).follow(begun)
    }
}

impl Keeper {
    pub fn new(history: &Arc<History>, entry: Arc<Entry>) -> Keeper {
        let recorder = held(&entry.kept).recorder.clone().map(|recorder| Arc::new(recorder) as _);
        Keeper { history: history.clone(), trace: Some(entry.trace.subscriber()), recorder, entry, depth: 0 }
    }

    /// Counts what the recorder is about to keep, and gives it up once that is too much.
    fn recorder_with_room(&self, bytes: impl FnOnce() -> usize) -> Option<&Arc<dyn Subscriber>> {
        let (recorder, mut kept) = (self.recorder.as_ref()?, held(&self.entry.kept));
        kept.recorder.as_ref()?;
        let bytes = bytes();
        if kept.bytes + bytes > MAX_KEPT_BYTES {
            kept.recorder = None;
            return None;
        }
        kept.bytes += bytes;
        Some(recorder)
    }

    fn keep(&self, event: &Event<'_>) {
        match event {
            Event::Detail(Detail::Given(arguments)) => {
                let bytes = serde_json::to_vec(arguments).map_or(0, |text| text.len());
                let mut kept = held(&self.entry.kept);
                if bytes <= MAX_KEPT_BYTES && kept.arguments.replace((*arguments).clone()).is_none() {
                    kept.bytes += bytes;
                }
            }
            Event::CallEnded { ending: Ending(ending), .. } => {
                let redactor = self.entry.trace.redactor();
                let result = ending.ok().and_then(|outcome| result::describe(outcome, MAX_KEPT_BYTES, &redactor));
                let bytes = result.as_ref().map_or(0, |result| result.to_string().len());
                {
                    let mut kept = held(&self.entry.kept);
                    (kept.result, kept.ended_in_error) = (result, Some(ending.is_err()));
                    kept.bytes += bytes;
                }
                self.history.trim();
                self.history.announce();
            }
            _ => {}
        }
    }
}

impl Subscriber for Keeper {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        let sent = || if let Event::RequestSent { request, .. } = begun { request.body.len() } else { 0 };
        let trace = self.trace.as_ref().and_then(|trace| trace.follow(begun));
        let recorder = self.recorder_with_room(sent).and_then(|recorder| recorder.follow(begun));
        if self.depth == 0 {
            self.history.announce();
        }
        let (history, entry, depth) = (self.history.clone(), self.entry.clone(), self.depth + 1);
        (trace.is_some() || recorder.is_some())
            .then(|| Arc::new(Keeper { history, entry, trace, recorder, depth }) as _)
    }

    fn hear(&self, event: &Event<'_>) {
        let received = || match event {
            Event::ReplyReceived(Ok(reply)) => reply.body.len(),
            Event::Invoked { outcome, .. } => result::bytes_of(&outcome.payload).len(),
            _ => 0,
        };
        self.trace.iter().chain(self.recorder_with_room(received)).for_each(|subscriber| subscriber.hear(event));
        if self.depth == 1 {
            self.keep(event);
        }
    }

    fn wants_details(&self) -> bool {
        true
    }
}
