//! The calls that code has begun and whose results it has not taken, so that none is dropped in silence.

use std::collections::BTreeMap;

use indexmap::IndexMap;

/// Bounds on what untrusted code can make us keep and say.
const MAX_CALLS: usize = 100_000;
const MAX_NAME_BYTES: usize = 64;
const NAMES_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Queued,
    UnderWay,
    Answered,
}

#[derive(Default)]
pub(super) struct Unfinished {
    /// The tool and stage of each, by its id.
    calls: BTreeMap<u64, (String, Stage)>,
    finished: usize,
}

impl Unfinished {
    pub(super) fn begin(&mut self, id: u64, tool: &str, stage: Stage) {
        if self.calls.len() < MAX_CALLS {
            let tool = tool.get(..tool.floor_char_boundary(MAX_NAME_BYTES)).unwrap_or(tool);
            self.calls.insert(id, (tool.to_owned(), stage));
        }
    }

    pub(super) fn answer(&mut self, id: u64) {
        self.calls.entry(id).and_modify(|(_, stage)| *stage = Stage::Answered);
    }

    pub(super) fn finish(&mut self, id: u64) {
        self.finished += usize::from(self.calls.remove(&id).is_some());
    }

    /// A run that `failed` has its own cause, and needs no advice.
    pub(super) fn notice(&self, failed: bool) -> Option<String> {
        if self.calls.is_empty() {
            return None;
        }
        let stages = [
            (Stage::Answered, "Made, but the code never saw the result"),
            (Stage::UnderWay, "Cancelled on the way, and may have taken effect"),
            (Stage::Queued, "Never sent"),
        ];
        let said: String =
            stages.iter().filter_map(|(stage, fate)| Some(format!(" {fate}: {}.", self.list(*stage)?))).collect();
        let advice = if failed { "" } else { " Wait for every call before the code ends." };
        let (left, all) = (self.calls.len(), self.calls.len() + self.finished);
        Some(format!("The run ended with {left} of its {all} tool calls unfinished.{said}{advice}"))
    }

    /// `3 × get-ship, 1 × list-ships`
    fn list(&self, wanted: Stage) -> Option<String> {
        let mut counts: IndexMap<&str, usize> = IndexMap::new();
        for (tool, _) in self.calls.values().filter(|(_, stage)| *stage == wanted) {
            *counts.entry(tool).or_default() += 1;
        }
        let mut shown: Vec<_> =
            counts.iter().take(NAMES_SHOWN).map(|(tool, count)| format!("{count} × {tool}")).collect();
        let others: usize = counts.values().skip(NAMES_SHOWN).sum();
        shown.extend((others > 0).then(|| format!("{others} more")));
        (!shown.is_empty()).then(|| shown.join(", "))
    }
}
