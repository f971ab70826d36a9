//! Finds whom to answer in a line that cannot be parsed, or is too long to keep. Some clients write the id last.

use serde_json::{Map, Value};

/// An id or a method is shorter than this, with its key.
const LONGEST_MEMBER: usize = 1024;

/// What the outermost members of a message say. It is fed the line piece by piece.
#[derive(Default)]
pub(super) struct Envelope {
    pub id: Option<Value>,
    pub has_method: bool,
    /// It is the client's answer to a request of ours.
    pub is_response: bool,
    depth: usize,
    is_quoted: bool,
    is_escaped: bool,
    /// The start of the member at hand.
    member: Vec<u8>,
}

impl Envelope {
    pub fn of(line: &[u8]) -> Self {
        let mut envelope = Envelope::default();
        envelope.feed(line);
        envelope.finish()
    }

    pub fn feed(&mut self, piece: &[u8]) {
        for &byte in piece {
            let was_within = self.depth > 0;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_quoted => self.is_escaped = true,
                b'"' => self.is_quoted = !self.is_quoted,
                _ if self.is_quoted => {}
                b'[' | b'{' => self.depth += 1,
                b',' | b'}' if self.depth == 1 => {
                    self.end_member();
                    continue;
                }
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if was_within && self.member.len() < LONGEST_MEMBER {
                self.member.push(byte);
            }
        }
    }

    pub fn finish(mut self) -> Self {
        self.end_member();
        self
    }

    fn end_member(&mut self) {
        let member = std::mem::take(&mut self.member);
        let is_named = |key: &str| member.trim_ascii_start().starts_with(key.as_bytes());
        self.has_method |= is_named(r#""method""#);
        self.is_response |= is_named(r#""result""#) || is_named(r#""error""#);
        if is_named(r#""id""#) {
            let parsed = serde_json::from_slice::<Map<String, Value>>(&[b"{", &member[..], b"}"].concat());
            self.id = parsed.ok().and_then(|mut one| one.remove("id")).filter(|id| !id.is_null());
        }
    }
}
