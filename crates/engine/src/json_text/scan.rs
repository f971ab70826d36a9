//! Checks JSON's grammar and drops its white space, in one pass. Every reply comes through here, and a parser followed
//! by a second pass for the white space took a quarter of a whole call.

use std::borrow::Cow;

const SHORT: usize = 32;

/// None if `json` is not JSON, or nests deeper than `max_depth`. UTF-8 is the caller's to check.
pub fn compact(json: &[u8], max_depth: usize) -> Option<Cow<'_, [u8]>> {
    let json = trim(json);
    let mut scanner = Scanner { json, compacted: Vec::new(), copied: 0 };
    let end = scanner.value(0, max_depth)?;
    if end != json.len() {
        return None;
    }
    if scanner.copied == 0 {
        return Some(Cow::Borrowed(json));
    }
    scanner.compacted.extend_from_slice(json.get(scanner.copied..)?);
    Some(Cow::Owned(scanner.compacted))
}

/// Each method takes the position at which to read, and gives the one after what it read.
struct Scanner<'j> {
    json: &'j [u8],
    /// The text before `copied`, less its white space.
    compacted: Vec<u8>,
    copied: usize,
}

impl Scanner<'_> {
    /// `levels` is how many more lists and objects may open. It is at most 128, which bounds the recursion.
    #[inline(always)]
    fn value(&mut self, at: usize, levels: usize) -> Option<usize> {
        let (first, at) = self.token(at)?;
        let word = |word: &[u8]| self.json.get(at..)?.starts_with(word).then_some(at + word.len());
        match first {
            b'"' => string(self.json, at + 1),
            b'{' => self.object(at + 1, levels.checked_sub(1)?),
            b'[' => self.list(at + 1, levels.checked_sub(1)?),
            b't' => word(b"true"),
            b'f' => word(b"false"),
            b'n' => word(b"null"),
            _ => number(self.json, at + usize::from(first == b'-')),
        }
    }

    fn object(&mut self, at: usize, levels: usize) -> Option<usize> {
        let mut key = self.token(at)?;
        if let (b'}', at) = key {
            return Some(at + 1);
        }
        loop {
            let (b'"', at) = key else { return None };
            let (b':', at) = self.token(string(self.json, at + 1)?)? else { return None };
            let at = self.value(at + 1, levels)?;
            match self.token(at)? {
                (b',', at) => key = self.token(at + 1)?,
                (b'}', at) => return Some(at + 1),
                _ => return None,
            }
        }
    }

    fn list(&mut self, at: usize, levels: usize) -> Option<usize> {
        let (first, mut item) = self.token(at)?;
        if first == b']' {
            return Some(item + 1);
        }
        loop {
            let at = self.value(item, levels)?;
            match self.token(at)? {
                (b',', at) => item = at + 1,
                (b']', at) => return Some(at + 1),
                _ => return None,
            }
        }
    }

    /// The next byte that is not white space, and its position.
    #[inline(always)]
    fn token(&mut self, mut at: usize) -> Option<(u8, usize)> {
        let mut byte = *self.json.get(at)?;
        if byte <= b' ' {
            if self.copied == 0 {
                self.compacted.reserve(self.json.len() + SHORT);
            }
            append(&mut self.compacted, self.json.get(self.copied..)?, at - self.copied);
            while byte <= b' ' {
                at = is_space(byte).then_some(at + 1)?;
                byte = *self.json.get(at)?;
            }
            self.copied = at;
        }
        Some((byte, at))
    }
}

/// Writes compact JSON as it stands inside a JSON string. It has no control character, so a piece may end anywhere.
pub fn escape_as_text(json: &[u8], out: &mut Vec<u8>) {
    let (mut copied, mut at) = (0, plain_text(json, 0));
    while at < json.len() {
        append(out, &json[copied..], at - copied);
        out.push(b'\\');
        (copied, at) = (at, plain_text(json, at + 1));
    }
    out.extend_from_slice(&json[copied..]);
}

/// Appends the first `length` bytes of `source`. A copy of a fixed length needs no call, so a short one takes too much.
#[inline(always)]
fn append(out: &mut Vec<u8>, source: &[u8], length: usize) {
    let end = out.len() + length;
    match source.first_chunk::<SHORT>() {
        Some(chunk) if length <= SHORT => out.extend_from_slice(chunk),
        _ => out.extend_from_slice(&source[..length]),
    }
    out.truncate(end);
}

/// `at` is after the opening quote.
#[inline(always)]
fn string(json: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at = plain_text(json, at);
        match json.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at = escape(json, at + 1)?,
            _ => return None,
        }
    }
}

/// Stops at a quote, a backslash or a control character. Most strings are too short to repay a call to `memchr`.
#[inline(always)]
fn plain_text(json: &[u8], mut at: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    while let Some(eight) = json.get(at..at + 8).and_then(<[u8]>::first_chunk) {
        let bytes = u64::from_le_bytes(*eight);
        // Sets the top bit of the first byte that is below `limit`, and of none before it.
        let below = |bytes: u64, limit: u64| bytes.wrapping_sub(ONES * limit) & !bytes;
        // With bit 1 flipped, a quote comes just after the control characters, which stay where they were.
        let stops = (below(bytes ^ (ONES * 2), 0x21) | below(bytes ^ (ONES * u64::from(b'\\')), 1)) & (ONES << 7);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while json.get(at).is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)) {
        at += 1;
    }
    at
}

fn escape(json: &[u8], at: usize) -> Option<usize> {
    match json.get(at)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Some(at + 1),
        b'u' => json.get(at + 1..at + 5)?.iter().all(u8::is_ascii_hexdigit).then_some(at + 5),
        _ => None,
    }
}

/// `at` is after any minus sign.
#[inline(always)]
fn number(json: &[u8], at: usize) -> Option<usize> {
    let digits = |from: usize| {
        let mut end = from;
        while json.get(end).is_some_and(u8::is_ascii_digit) {
            end += 1;
        }
        (end > from).then_some(end)
    };
    let mut at = if *json.get(at)? == b'0' { at + 1 } else { digits(at)? };
    if json.get(at) == Some(&b'.') {
        at = digits(at + 1)?;
    }
    if let Some(b'e' | b'E') = json.get(at) {
        at = digits(at + 1 + usize::from(matches!(json.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Some(at)
}

/// Unlike `trim_ascii`, it leaves a form feed, which JSON does not count as white space.
fn trim(mut json: &[u8]) -> &[u8] {
    while let [edge, rest @ ..] = json
        && is_space(*edge)
    {
        json = rest;
    }
    while let [rest @ .., edge] = json
        && is_space(*edge)
    {
        json = rest;
    }
    json
}

fn is_space(byte: u8) -> bool {
    byte == b' ' || matches!(byte, b'\n' | b'\r' | b'\t')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use serde::de::IgnoredAny;
    use serde_json::Value;

    use super::{compact, escape_as_text};

    const PIECES: &[&str] = &[
        "{", "}", "[", "]", ",", ":", "\"", "\\", "\\u", "\\ud83d", "\\n", "\\x", "0", "12", "-", "+", ".", "e", "E",
        "true", "nul", " ", "\n", "\t", "\r", "\u{c}", "\0", "\u{1f}", "\u{7f}", "é", "\"key\":", "",
    ];

    fn value() -> impl Strategy<Value = Value> {
        let text = || prop::collection::vec(select(PIECES), 0..12).prop_map(|pieces| pieces.concat());
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            text().prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 24, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(3000))]

        #[test]
        fn it_drops_only_white_space(value in value()) {
            for text in [format!("{value}"), format!(" {value:#}\r\n")] {
                let (compacted, expected) = (compact(text.as_bytes(), 128), value.to_string());
                prop_assert_eq!(compacted.as_deref(), Some(expected.as_bytes()));
            }
        }

        #[test]
        fn it_escapes_as_the_writer_does(value in value()) {
            let (json, mut escaped) = (value.to_string(), vec![b'"']);
            escape_as_text(json.as_bytes(), &mut escaped);
            escaped.push(b'"');
            prop_assert_eq!(escaped, Value::from(json).to_string().into_bytes());
        }

        #[test]
        fn it_refuses_what_the_parser_refuses(value in value(), at: Index, cut in 0..3usize, piece in select(PIECES)) {
            let mut text: Vec<char> = format!("{value:#}").chars().collect();
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + cut), piece.chars());
            let text = String::from_iter(text);
            let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok();
            prop_assert_eq!(compact(text.as_bytes(), 128).is_some(), is_json, "{}", text);
        }
    }

    #[test]
    fn depth_counts_lists_and_objects_alike() {
        assert!(compact(br#"[{"a":[]},{}]"#, 3).is_some());
        assert!(compact(br#"[{"a":[]},{}]"#, 2).is_none());
    }
}
