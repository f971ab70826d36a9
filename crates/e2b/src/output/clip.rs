//! Keeping the head and the tail of text that is too long.

use std::collections::VecDeque;

/// The quotes and comma around a fragment in a JSON array.
const FRAGMENT_COST: usize = 3;
/// Room for the note that marks the cut.
const MARK_COST: usize = 40;

/// The bytes that `text` takes inside a JSON string.
pub fn cost(text: &str) -> usize {
    text.bytes().map(byte_cost).sum()
}

fn byte_cost(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..0x20 => 6,
        _ => 1,
    }
}

/// How many of `bytes` fit in `room`.
fn fitting(bytes: impl Iterator<Item = u8>, room: usize) -> usize {
    bytes.scan(room, |room, byte| room.checked_sub(byte_cost(byte)).map(|left| *room = left)).count()
}

fn head(text: &str, room: usize) -> &str {
    &text[..text.floor_char_boundary(fitting(text.bytes(), room))]
}

fn tail(text: &str, room: usize) -> &str {
    &text[text.ceil_char_boundary(text.len() - fitting(text.bytes().rev(), room))..]
}

fn mark(bytes: usize) -> String {
    format!("\n[… {bytes} bytes cut …]\n")
}

/// Cuts the middle out of `text` if it takes more than `room`. Says whether it did.
pub fn clip_text(text: &mut String, room: usize) -> bool {
    if text.len() <= room.max(MARK_COST) && cost(text) <= room.max(MARK_COST) {
        return false;
    }
    let half = room.saturating_sub(MARK_COST) / 2;
    let (head, tail) = (head(text, half), tail(text, half));
    *text = [head, &mark(text.len() - head.len() - tail.len()), tail].concat();
    true
}

/// Divides `room` so that small wants are met in full and large ones share the rest equally.
pub fn share(room: usize, wants: &[usize]) -> Vec<usize> {
    let mut order: Vec<_> = (0..wants.len()).collect();
    order.sort_by_key(|index| wants[*index]);
    let (mut shares, mut left) = (vec![0; wants.len()], room);
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = wants[index].min(left / (wants.len() - served));
        left -= shares[index];
    }
    shares
}

/// The first and last fragments of a stream, in bounded memory.
pub struct Ends {
    half: usize,
    head: Vec<String>,
    head_cost: usize,
    tail: VecDeque<String>,
    tail_cost: usize,
    cut_bytes: usize,
}

impl Ends {
    pub fn new(room: usize) -> Self {
        let half = room.saturating_sub(MARK_COST) / 2;
        Self { half, head: Vec::new(), head_cost: 0, tail: VecDeque::new(), tail_cost: 0, cut_bytes: 0 }
    }

    pub fn push(&mut self, fragment: &str) {
        if fragment.is_empty() {
            return;
        }
        // Fragments stay whole until the room is used up, so that a result that fits is exactly what was printed.
        let whole = if fragment.len() > 2 * self.half { fragment.len() } else { cost(fragment) + FRAGMENT_COST };
        if self.tail.is_empty() && self.cut_bytes == 0 && self.head_cost + whole <= 2 * self.half {
            self.head_cost += whole;
            return self.head.push(fragment.into());
        }
        let mut rest = fragment;
        if self.tail.is_empty() && self.cut_bytes == 0 {
            self.head.push(head(fragment, self.half).into());
            rest = &fragment[self.head.last().map_or(0, String::len)..];
            self.spill_head();
        }
        self.push_tail(rest);
    }

    /// Moves all but the first half of the head to the tail.
    fn spill_head(&mut self) {
        let (mut room, mut full) = (self.half, false);
        for fragment in std::mem::take(&mut self.head) {
            let kept = if full { "" } else { head(&fragment, room.saturating_sub(FRAGMENT_COST)) };
            full = full || kept.len() < fragment.len();
            if !kept.is_empty() {
                room -= cost(kept) + FRAGMENT_COST;
                self.head.push(kept.into());
            }
            self.push_tail(&fragment[kept.len()..]);
        }
        self.head_cost = self.half - room;
    }

    fn push_tail(&mut self, fragment: &str) {
        let kept = tail(fragment, self.half.saturating_sub(FRAGMENT_COST));
        self.cut_bytes += fragment.len() - kept.len();
        if kept.is_empty() {
            return;
        }
        let needed = cost(kept) + FRAGMENT_COST;
        while self.tail_cost + needed > self.half || kept.len() < fragment.len() {
            let Some(oldest) = self.tail.pop_front() else { break };
            self.tail_cost -= cost(&oldest) + FRAGMENT_COST;
            // The end of one long print is the tail, even when a short one follows it.
            let room = self.half.saturating_sub(self.tail_cost + needed + FRAGMENT_COST);
            let end = if kept.len() < fragment.len() { "" } else { tail(&oldest, room) };
            self.cut_bytes += oldest.len() - end.len();
            if !end.is_empty() {
                self.tail_cost += cost(end) + FRAGMENT_COST;
                self.tail.push_front(end.into());
            }
        }
        self.tail_cost += needed;
        self.tail.push_back(kept.into());
    }

    /// The room that would keep all that is held.
    pub fn want(&self) -> usize {
        if self.head.is_empty() && self.tail.is_empty() { 0 } else { self.head_cost + self.tail_cost + MARK_COST + 1 }
    }

    /// The most that one more fragment adds to that.
    pub fn want_for(fragment: &str) -> usize {
        cost(fragment) + FRAGMENT_COST + MARK_COST + 1
    }

    /// The fragments that fit in `room`, with a mark where some are missing, and whether any are.
    pub fn finish(self, room: usize) -> (Vec<String>, bool) {
        let mut ends = self;
        if room < ends.want() {
            let mut smaller = Self::new(room);
            smaller.head = std::mem::take(&mut ends.head);
            if ends.cut_bytes == 0 {
                smaller.head.extend(ends.tail.drain(..));
            }
            smaller.spill_head();
            if ends.cut_bytes > 0 {
                smaller.cut_bytes += ends.cut_bytes + smaller.tail.drain(..).map(|text| text.len()).sum::<usize>();
                smaller.tail_cost = 0;
            }
            ends.tail.iter().for_each(|fragment| smaller.push_tail(fragment));
            ends = smaller;
        }
        let mark = (ends.cut_bytes > 0).then(|| mark(ends.cut_bytes));
        (ends.head.into_iter().chain(mark).chain(ends.tail).collect(), ends.cut_bytes > 0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn small_wants_are_met_in_full() {
        assert_eq!(share(100, &[500, 10, 0, 70]), [45, 10, 0, 45]);
    }

    #[test]
    fn a_short_print_leaves_the_end_of_the_long_one_before_it() {
        let mut ends = Ends::new(1000);
        [&("x".repeat(5000) + "the end"), "\n"].into_iter().for_each(|fragment| ends.push(fragment));
        assert!(ends.finish(1000).0.concat().ends_with("xxthe end\n"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn every_byte_is_kept_in_order_or_counted(
            fragments in prop::collection::vec("[a-z\n\u{1}é🦀]{0,90}", 0..30),
            first in 100..2000usize,
            second in 60..2000usize,
        ) {
            let mut ends = Ends::new(first);
            fragments.iter().for_each(|fragment| ends.push(fragment));
            let (kept, cut) = ends.finish(second);
            prop_assert!(serde_json::to_string(&kept).unwrap().len() <= first.min(second));
            let (whole, kept) = (fragments.concat(), kept.concat());
            match kept.split_once("\n[… ") {
                None => prop_assert_eq!((kept, cut), (whole, false)),
                Some((head, rest)) => {
                    let (count, tail) = rest.split_once(" bytes cut …]\n").unwrap();
                    prop_assert!(cut && whole.starts_with(head) && whole.ends_with(tail));
                    prop_assert_eq!(head.len() + count.parse::<usize>().unwrap() + tail.len(), whole.len());
                }
            }
        }
    }
}
