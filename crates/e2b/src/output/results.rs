//! The values that code returned or displayed, in each of their formats.

use std::collections::VecDeque;

use base64::prelude::{BASE64_STANDARD, Engine};
use naftiko_e2b_wire::interpreter::RichResult;
use naftiko_engine::{Call, Media};
use serde_json::{Map, Value, json};

use super::{Budget, clip::cost, clip_text, forms, share};

const BINARY_FORMATS: [(&str, &str); 3] = [("png", "image/png"), ("jpeg", "image/jpeg"), ("pdf", "application/pdf")];
/// How the files that a model takes begin. Its API refuses a whole request over one that is something else.
const SIGNATURES: [&[u8]; 5] = [b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF", b"%PDF"];
/// Formats that are dropped whole when room is short, the least useful first: half of one would not parse.
const DISPENSABLE: [&str; 8] = ["html", "javascript", "svg", "extra", "data", "json", "chart", "latex"];
const PROSE: [&str; 2] = ["text", "markdown"];
/// The bytes of base64 in one result.
const BINARY_ROOM: usize = 32 << 20;
/// With less room than this, a result says nothing.
const LEAST_ROOM: usize = 256;

pub struct Results {
    budget: Budget,
    is_compact: bool,
    /// The first results and the last ones, each with half of the room.
    first: Vec<Item>,
    last: VecDeque<Item>,
    costs: [usize; 2],
    skipped: usize,
    binary_room: usize,
    cut: bool,
}

struct Item {
    formats: Map<String, Value>,
    /// The format's name, its media type and its base64.
    binary: Vec<(&'static str, &'static str, String)>,
    cost: usize,
}

impl Results {
    pub fn for_call(call: &Call, budget: Budget) -> Self {
        let (first, last, is_compact) = (Vec::new(), VecDeque::new(), budget.is_compact(call));
        Self { budget, is_compact, first, last, costs: [0; 2], skipped: 0, binary_room: BINARY_ROOM, cut: false }
    }

    pub fn push(&mut self, mut result: RichResult) {
        result.text = result.text.map(|text| self.budget.plain(text));
        let Ok(Value::Object(mut formats)) = serde_json::to_value(result) else { return };
        formats.retain(|name, value| !(matches!(&**name, "extra" | "chart") && *value == json!({})));
        if self.is_compact {
            forms::keep_best(&mut formats);
            if self.repeats_a_picture(&formats) {
                return;
            }
        }
        let mut item = Item { formats, binary: Vec::new(), cost: 0 };
        for (name, media_type) in BINARY_FORMATS {
            let Some(Value::String(base64)) = item.formats.shift_remove(name) else { continue };
            match self.binary_room.checked_sub(base64.len()) {
                Some(left) => {
                    self.binary_room = left;
                    item.binary.push((name, media_type, base64));
                }
                None => {
                    item.note_omitted(name);
                    self.cut = true;
                }
            }
        }
        self.cut |= item.fit(self.budget.text);
        self.keep(item, self.budget.text);
    }

    /// A figure that is a cell's last value is displayed twice.
    fn repeats_a_picture(&self, formats: &Map<String, Value>) -> bool {
        let mut shown = self.first.iter().chain(&self.last).flat_map(|item| &item.binary);
        shown.any(|(name, _, base64)| formats.get(*name).is_some_and(|picture| picture == base64))
    }

    /// Keeps as many results as `room` has space for at their smallest, and no more than a few times `room` in memory.
    fn keep(&mut self, item: Item, room: usize) {
        let weight = |item: &Item| item.cost.min(LEAST_ROOM).max(item.cost / 8) * 2;
        if self.last.is_empty() && self.costs[0] + weight(&item) <= room {
            self.costs[0] += weight(&item);
            return self.first.push(item);
        }
        while self.costs[1] + weight(&item) > room {
            let Some(oldest) = self.last.pop_front() else { break };
            self.costs[1] -= weight(&oldest);
            self.binary_room += oldest.binary.iter().map(|(.., base64)| base64.len()).sum::<usize>();
            self.skipped += 1;
        }
        self.costs[1] += weight(&item);
        self.last.push_back(item);
    }

    pub fn want(&self) -> usize {
        self.first.iter().chain(&self.last).map(|item| item.cost).sum()
    }

    /// The entries, the images that were moved out of them, and whether anything was cut.
    pub fn finish(mut self, room: usize) -> (Vec<Value>, Vec<Media>, bool) {
        if room < self.want() {
            let (first, last) = (std::mem::take(&mut self.first), std::mem::take(&mut self.last));
            self.costs = [0; 2];
            first.into_iter().chain(last).for_each(|item| self.keep(item, room));
        }
        let gap = self.first.len();
        let items: Vec<_> = self.first.into_iter().chain(self.last).collect();
        let shares = share(room, &items.iter().map(|item| item.cost).collect::<Vec<_>>());
        let (mut entries, mut media) = (Vec::new(), Vec::new());
        for (mut item, room) in items.into_iter().zip(shares) {
            self.cut |= item.fit(room);
            entries.push(item.into_entry(self.budget.for_model.then_some(&mut media)));
        }
        if self.skipped > 0 {
            entries
                .insert(gap, json!({"text": format!("[… {} results cut …]", self.skipped), "is_main_result": false}));
        }
        (entries, media, self.cut || self.skipped > 0)
    }
}

impl Item {
    fn measure(&mut self) -> usize {
        let members = self
            .formats
            .iter()
            .map(|(name, value)| name.len() + 6 + value.as_str().map_or_else(|| value.to_string().len(), cost));
        self.cost = members.sum::<usize>() + 2 + 40 * self.binary.len();
        self.cost
    }

    /// Says whether anything had to go.
    fn fit(&mut self, room: usize) -> bool {
        if self.measure() <= room {
            return false;
        }
        let mut cut = false;
        for name in DISPENSABLE {
            // A result's only format is better cut than dropped.
            if self.cost > room
                && let Some(value) = self.formats.shift_remove(name)
            {
                if !PROSE.iter().any(|name| self.formats.contains_key(*name)) && self.binary.is_empty() {
                    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                    self.formats.insert("text".into(), text.into());
                }
                self.note_omitted(name);
                self.measure();
                cut = true;
            }
        }
        let wants = PROSE.map(|name| self.formats.get(name).and_then(Value::as_str).map_or(0, cost));
        let overhead = self.cost - wants.iter().sum::<usize>();
        for (name, room) in PROSE.into_iter().zip(share(room.saturating_sub(overhead), &wants)) {
            if let Some(Value::String(text)) = self.formats.get_mut(name) {
                cut |= clip_text(text, room);
            }
        }
        self.measure();
        cut
    }

    fn note_omitted(&mut self, format: &str) {
        if let Value::Array(names) = self.formats.entry("omitted").or_insert_with(|| json!([])) {
            names.push(format.into());
        }
    }

    fn into_entry(mut self, mut blocks: Option<&mut Vec<Media>>) -> Value {
        for (name, media_type, mut base64) in std::mem::take(&mut self.binary) {
            base64.retain(|c| !c.is_ascii_whitespace());
            if let Some(blocks) = &mut blocks {
                let is_real = |bytes: &Vec<u8>| SIGNATURES.iter().any(|start| bytes.starts_with(start));
                let Some(bytes) = BASE64_STANDARD.decode(&base64).ok().filter(is_real) else {
                    self.note_omitted(name);
                    continue;
                };
                blocks.push(Media { media_type: media_type.into(), bytes: bytes.into() });
                base64 = format!("[attachment {}]", blocks.len());
            }
            self.formats.insert(name.into(), base64.into());
        }
        self.formats.into()
    }
}
