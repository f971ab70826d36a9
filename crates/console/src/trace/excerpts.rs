//! Makes what a call handled fit to show: masked first, and then cut.

use std::io;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use naftiko_engine::{CallError, Outcome, Payload, mask_body, mask_header, start_of};
use naftiko_spec::to_text_lossy;
use naftiko_template::{MASK, Redactor};
use serde::Serialize;

use super::{Excerpt, Message};

const EXCERPT_BYTES: usize = 32 << 10;
/// Once the excerpts of a call have taken this much, the later ones are short.
const CALL_BYTES: usize = 1 << 20;
const SHORT_BYTES: usize = 400;
const LINE_BYTES: usize = 2000;
const MAX_HEADERS: usize = 60;
/// More than [`mask_body`] reads, which then drops whatever half of a secret there is at the end.
const READ_BYTES: usize = 128 << 10;
/// A header with one of these in its name is a credential, even if it is the caller's and no file names it.
const PRIVATE_WORDS: [&str; 8] =
    ["authorization", "cookie", "token", "secret", "password", "apikey", "api-key", "signature"];

pub(super) struct Excerpts {
    pub redactor: Redactor,
    /// The bytes of all the text that was given out.
    pub spent: usize,
}

impl Excerpts {
    /// A name, a URL or a message.
    pub fn line(&mut self, text: &str) -> String {
        self.cut(text.as_bytes(), LINE_BYTES).text
    }

    pub fn text(&mut self, text: &[u8]) -> Excerpt {
        self.cut(text, EXCERPT_BYTES)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Excerpt {
        let mut start = Start(Vec::new());
        // It fails where the start is full.
        serde_json::to_writer(&mut start, value).ok();
        self.text(&start.0)
    }

    /// None where there is nothing to show, as for a reply that nothing reads.
    pub fn result(&mut self, outcome: &Outcome) -> Option<Excerpt> {
        match &outcome.payload {
            Payload::Empty => None,
            Payload::Json(value) => Some(self.json(value)),
            Payload::JsonText(text) => Some(self.text(text)),
            Payload::Text { text, .. } => Some(self.text(text.as_bytes())),
            Payload::Binary(media) => Some(not_text(media.bytes.len())),
        }
    }

    /// Without its step and line, which the part that has it shows.
    pub fn error(&mut self, error: &CallError) -> String {
        let mut error = error.clone();
        error.step = None;
        if let Some(reply) = &mut error.upstream {
            reply.body = mask_body(reply.body.clone(), &self.redactor);
        }
        self.line(&error.cause())
    }

    pub fn message(&mut self, headers: &HeaderMap, body: &[u8]) -> Message {
        let mut shown = Vec::new();
        for (name, value) in headers.iter().take(MAX_HEADERS) {
            let is_private = is_private(name, value);
            shown.push((
                name.to_string(),
                if is_private { MASK.to_owned() } else { self.line(&to_text_lossy(value.as_bytes())) },
            ));
        }
        let is_binary = body.iter().take(1024).any(|byte| *byte == 0);
        let body = (!body.is_empty()).then(|| if is_binary { not_text(body.len()) } else { self.text(body) });
        Message { status: None, headers: shown, body }
    }

    /// Learns a request's credentials, which its reply may echo.
    pub fn hide_credentials(&mut self, headers: &HeaderMap) {
        let credentials = headers.iter().filter(|(name, value)| is_private(name, value));
        credentials.for_each(|(_, value)| mask_header(value, &mut self.redactor));
    }

    fn cut(&mut self, text: &[u8], room: usize) -> Excerpt {
        let room = if self.spent < CALL_BYTES { room } else { SHORT_BYTES };
        let masked = mask_body(Bytes::copy_from_slice(&text[..text.len().min(READ_BYTES)]), &self.redactor);
        let masked = to_text_lossy(&masked).into_owned();
        let is_whole = masked.len() <= room;
        let mut text = start_of(masked, room);
        text.shrink_to_fit();
        self.spent += text.len();
        Excerpt { text, is_whole }
    }
}

fn is_private(name: &HeaderName, value: &HeaderValue) -> bool {
    value.is_sensitive() || PRIVATE_WORDS.iter().any(|word| name.as_str().contains(word))
}

fn not_text(bytes: usize) -> Excerpt {
    Excerpt { text: format!("({bytes} bytes that are not text)"), is_whole: false }
}

/// Takes the start of what is written and refuses the rest, so that a huge value costs no more than a large one.
struct Start(Vec<u8>);

impl io::Write for Start {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(READ_BYTES - self.0.len());
        self.0.extend(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
