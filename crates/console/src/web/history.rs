//! The latest calls, in memory.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use naftiko_cases::Recorder;
use naftiko_engine::{Arguments, Call, Entrance, Journal};
use naftiko_plan::{Catalogue, Operation};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::served::Called;
use super::{Files, held, needs};
use crate::trace::{Place, Trace};

const MAX_CALLS: usize = 200;
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct History {
    /// The oldest is first.
    entries: Mutex<VecDeque<Arc<Entry>>>,
    /// It goes up whenever the page has something new to fetch.
    changes: watch::Sender<u64>,
}

pub(super) struct Entry {
    pub number: u64,
    pub called: Called,
    pub via: Via,
    pub trace: Trace,
    pub kept: Mutex<Kept>,
    /// Of the console's own calls: the answers that a case needs.
    pub journal: Option<Arc<Journal>>,
    caller: Option<String>,
    request_id: String,
    began: SystemTime,
    /// As they were at the time.
    files: Arc<Files>,
}

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Via {
    Mcp,
    Rest,
    Console,
    DryRun,
}

/// What is kept whole beside the trace, as long as it is small. Only `result` is masked.
#[derive(Default)]
pub(super) struct Kept {
    pub arguments: Option<Arguments>,
    pub result: Option<Value>,
    /// The replies, for a test case.
    pub recorder: Option<Recorder>,
    pub ended_in_error: Option<bool>,
    /// Of all these.
    pub bytes: usize,
}

impl History {
    pub fn add(
        &self,
        catalogue: &Catalogue,
        operation: &Operation,
        call: &Call,
        via: Via,
        files: &Arc<Files>,
    ) -> Arc<Entry> {
        let redactor = files.secrets.redactor();
        let is_own = !matches!(call.entrance, Entrance::Mcp | Entrance::Rest);
        // Each round of a client's call is a call of its own, and has only its own replies.
        let makes_a_case = via != Via::DryRun && (is_own || !operation.asks) && call.forwarded.is_none();
        let recorder =
            makes_a_case.then(|| Recorder::new(redactor.clone(), &needs::narrowed(call, catalogue, operation)));
        let mut entries = held(&self.entries);
        let entry = Arc::new(Entry {
            number: entries.back().map_or(1, |last| last.number + 1),
            called: Called::of(operation),
            via,
            trace: Trace::new(redactor.clone()),
            kept: Mutex::new(Kept { recorder, ..Kept::default() }),
            journal: call.journal.clone().filter(|_| is_own),
            caller: call.caller.as_ref().map(|caller| caller.name.clone()),
            request_id: call.id.to_string(),
            began: SystemTime::now(),
            files: files.clone(),
        });
        entries.push_back(entry.clone());
        if entries.len() > MAX_CALLS {
            entries.pop_front();
        }
        entry
    }

    /// Drops the oldest calls until the rest fit.
    pub fn trim(&self) {
        let mut entries = held(&self.entries);
        let mut bytes: usize = entries.iter().map(|entry| entry.bytes()).sum();
        while bytes > MAX_BYTES && entries.len() > 1 {
            bytes = bytes.saturating_sub(entries.pop_front().map_or(0, |oldest| oldest.bytes()));
        }
    }

    pub fn announce(&self) {
        self.changes.send_modify(|count| *count += 1);
    }

    pub fn changes(&self) -> watch::Receiver<u64> {
        self.changes.subscribe()
    }

    pub fn get(&self, number: u64) -> Option<Arc<Entry>> {
        held(&self.entries).iter().find(|entry| entry.number == number).cloned()
    }

    /// The newest is first.
    pub fn summaries(&self) -> Value {
        let entries = held(&self.entries).clone();
        entries.iter().rev().map(|entry| entry.summary()).collect()
    }
}

impl Entry {
    fn bytes(&self) -> usize {
        self.trace.bytes() + held(&self.kept).bytes
    }

    fn summary(&self) -> Value {
        let (state, took_ms, misses) = self.trace.summary();
        json!({
            "number": self.number,
            "name": *self.called.name,
            "via": self.via,
            "caller": self.caller,
            "began": self.began.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64,
            "state": state,
            "tookMs": took_ms,
            "misses": misses,
        })
    }

    /// With its parts, and the YAML behind each.
    pub fn describe(&self) -> Value {
        let (mut call, parts, mut sources) = (self.summary(), self.trace.parts(), Map::new());
        let places = parts.iter().flat_map(|part| part.place.iter().chain(part.notes.iter().flat_map(|it| &it.place)));
        for place @ Place { file, line } in places {
            let block = || self.files.block_of(place, Path::new(&*self.called.file)).into();
            sources.entry(format!("{file}:{line}")).or_insert_with(block);
        }
        (call["parts"], call["sources"]) = (json!(parts), sources.into());
        call["requestId"] = self.request_id.as_str().into();
        call["result"] = held(&self.kept).result.clone().into();
        call
    }
}
