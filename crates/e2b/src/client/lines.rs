//! Splitting the reply to `/execute` into events, in linear time and bounded memory.

use std::collections::VecDeque;

use naftiko_e2b_wire::interpreter::Event;

/// The interpreter caps nothing: one `print` is one line.
const MAX_LINE: usize = 48 << 20;

#[derive(Debug, PartialEq)]
pub enum Line {
    Event(Event),
    /// A line of so many bytes was too long, or not an event.
    Unreadable(usize),
}

#[derive(Default)]
pub struct Splitter {
    partial: Vec<u8>,
    /// The length of the line so far, which goes on growing after `partial` has stopped.
    length: usize,
    ready: VecDeque<Line>,
}

impl Splitter {
    pub fn push(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.length += piece.len();
            if self.length <= MAX_LINE {
                self.partial.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Also to be called at the end of the body, whose last line may lack its newline.
    pub fn end_line(&mut self) {
        let (line, length) = (std::mem::take(&mut self.partial), std::mem::take(&mut self.length));
        if length > MAX_LINE {
            self.ready.push_back(Line::Unreadable(length));
        } else if !line.trim_ascii().is_empty() {
            let event = serde_json::from_slice(&line).or_else(|_| serde_json::from_str(&to_strict_json(&line)));
            self.ready.push_back(event.map_or(Line::Unreadable(length), Line::Event));
        }
    }

    pub fn pop(&mut self) -> Option<Line> {
        self.ready.pop_front()
    }
}

/// Python writes two things that JSON lacks: half a surrogate pair, and numbers that are not finite.
fn to_strict_json(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut rest, mut strict, mut in_string) = (&*line, String::with_capacity(line.len()), false);
    while let Some(first) = rest.chars().next() {
        let not_finite = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && rest.starts_with(word));
        let (length, replacement) = match (unit(rest), not_finite) {
            (Some(0xD800..0xDC00), _) if matches!(unit(&rest[6..]), Some(0xDC00..0xE000)) => (12, None),
            (Some(0xD800..0xE000), _) => (6, Some("\u{FFFD}")),
            (_, Some(word)) => (word.len(), Some("null")),
            _ if first == '\\' => (rest.chars().take(2).map(char::len_utf8).sum(), None),
            _ => (first.len_utf8(), None),
        };
        in_string ^= first == '"';
        strict.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    strict
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn split<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> Vec<Line> {
        let mut splitter = Splitter::default();
        chunks.into_iter().for_each(|chunk| splitter.push(chunk));
        splitter.end_line();
        splitter.ready.into()
    }

    #[test]
    fn what_only_python_would_write_is_read() {
        let line = br#"{"type":"result","text":"\ud800 \ud83e\udd80 \\ud800 \"NaN","json":[NaN,-Infinity]}"#;
        let [Line::Event(Event::Result(result))] = &split([&line[..]])[..] else { panic!("not a result") };
        assert_eq!(result.text.as_deref(), Some("\u{FFFD} 🦀 \\ud800 \"NaN"));
        assert_eq!(result.json, Some(json!([null, null])));
    }

    #[test]
    fn the_line_after_an_oversize_one_is_kept() {
        let megabyte = vec![b'x'; 1 << 20];
        let chunks = std::iter::repeat_n(&megabyte[..], 49).chain([&b"\n{\"type\":\"keepalive\"}"[..]]);
        assert_eq!(split(chunks), [Line::Unreadable((49 << 20) + 1), Line::Event(Event::Keepalive)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn texts_survive_any_chunking(texts: Vec<String>, size in 1..40usize) {
            let body: String = texts.iter().map(|text| format!("{}\r\n", json!({"type": "stdout", "text": text}))).collect();
            let read: Vec<_> = split(body.as_bytes().chunks(size)).into_iter().map(|line| match line {
                Line::Event(Event::Stdout(output)) => output.text,
                other => panic!("{other:?}"),
            }).collect();
            prop_assert_eq!(read, texts);
        }

        #[test]
        fn noise_costs_one_line(noise in r#"[\\"u+d8cé0N\{]{1,30}"#) {
            let lines = split([noise.as_bytes(), b"\n{\"type\":\"keepalive\"}\n"]);
            prop_assert_eq!(lines, [Line::Unreadable(noise.len() + 1), Line::Event(Event::Keepalive)]);
        }
    }
}
