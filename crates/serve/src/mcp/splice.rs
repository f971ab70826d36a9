//! Puts a tool's JSON into its reply as text, so that no tree is built only to be written out again.
//!
//! rmcp's result holds a string and a tree. The handler gives it a mark in place of each, and whoever writes the reply
//! puts the JSON where the marks are. A large one is escaped and sent piece by piece.

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use memchr::memmem::Finder;
use naftiko_engine::escape_as_text;
use naftiko_engine::heavy::LARGE;
use naftiko_engine::memory::Charge;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::iter::once;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

/// It is random and never leaves the process, so no caller or upstream can write one.
static MARK: LazyLock<String> =
    LazyLock::new(|| [0, 1].map(|half| format!("{:016x}", RandomState::new().hash_one(half))).concat());
static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(MARK.as_str()));

/// One call's. A request that has one among its extensions gets its reply through [`Splice::fill`].
#[derive(Clone, Default)]
pub(super) struct Splice(Arc<OnceLock<Content>>);

#[derive(Default)]
struct Content {
    json: Bytes,
    /// What stands between the brackets of `json`.
    inside: Bytes,
    /// For a large result that is no JSON, until it has been sent.
    charge: Charge,
}

pub(super) enum Filled {
    Whole(Bytes),
    Pieces(Box<dyn Iterator<Item = Bytes> + Send>),
}

enum Place {
    Text,
    Structure,
}

impl Splice {
    /// The text and the tree that stand for `json`. None for what is not worth it: a scalar, or an empty container.
    pub fn marks_for(&self, json: &Bytes) -> Option<(String, Value)> {
        let marked = |letter: &str| [MARK.as_str(), letter].concat();
        let structure = match &json[..] {
            [b'[', _, _, ..] => json!([marked("a")]),
            [b'{', _, _, ..] => json!({marked("o"): 0}),
            _ => return None,
        };
        let mended = match naftiko_engine::mend_json(json) {
            Cow::Borrowed(_) => json.clone(),
            Cow::Owned(mended) => mended.into(),
        };
        let inside = mended.slice(1..mended.len() - 1);
        self.0.set(Content { json: json.clone(), inside, charge: Charge::default() }).ok()?;
        Some((marked("t"), structure))
    }

    pub fn hold(&self, charge: Charge) {
        if !charge.is_empty() {
            self.0.get_or_init(|| Content { charge, ..Content::default() });
        }
    }

    pub fn is_used(&self) -> bool {
        self.0.get().is_some()
    }

    pub fn fill(&self, message: Bytes) -> Filled {
        let Some(content) = self.0.get() else { return Filled::Whole(message) };
        if content.json.len() >= LARGE || !content.charge.is_empty() {
            return Filled::Pieces(self.pieces(content, &message));
        }
        let (mut whole, mut copied) = (Vec::with_capacity(message.len() + content.json.len() * 5 / 2), 0);
        for (mark, place) in marks(&message) {
            whole.extend_from_slice(&message[copied..mark.start]);
            match place {
                Place::Text => escape_as_text(&content.json, &mut whole),
                Place::Structure => whole.extend_from_slice(&content.inside),
            }
            copied = mark.end;
        }
        whole.extend_from_slice(&message[copied..]);
        Filled::Whole(whole.into())
    }

    /// For a reply that rmcp writes, which has each message in one frame.
    pub fn fill_frames(self, body: Body) -> Body {
        Body::from_stream(body.into_data_stream().flat_map(move |frame| match frame {
            Ok(message) => stream::iter(self.fill(message).into_pieces().map(Ok)).left_stream(),
            Err(error) => stream::iter(once(Err(error))).right_stream(),
        }))
    }

    fn pieces(&self, content: &Content, message: &Bytes) -> Box<dyn Iterator<Item = Bytes> + Send> {
        let (mut parts, mut copied) = (Vec::new(), 0);
        for (mark, place) in marks(message) {
            parts.push((message.slice(copied..mark.start), false));
            parts.push(match place {
                Place::Text => (content.json.clone(), true),
                Place::Structure => (content.inside.clone(), false),
            });
            copied = mark.end;
        }
        parts.push((message.slice(copied..), false));
        let pieces = parts.into_iter().flat_map(|(part, is_text)| {
            (0..part.len()).step_by(LARGE).map(move |at| (part.slice(at..part.len().min(at + LARGE)), is_text))
        });
        let charged = self.clone();
        Box::new(pieces.map(move |(piece, is_text)| {
            let _until_sent = &charged;
            if !is_text {
                return piece;
            }
            let mut escaped = Vec::with_capacity(piece.len() * 3 / 2);
            escape_as_text(&piece, &mut escaped);
            escaped.into()
        }))
    }
}

impl Filled {
    pub fn into_body(self) -> Body {
        match self {
            Filled::Whole(whole) => whole.into(),
            Filled::Pieces(pieces) => Body::from_stream(stream::iter(pieces.map(Ok::<_, Infallible>))),
        }
    }

    pub fn into_pieces(self) -> Box<dyn Iterator<Item = Bytes> + Send> {
        match self {
            Filled::Whole(whole) => Box::new(once(whole)),
            Filled::Pieces(pieces) => pieces,
        }
    }
}

/// They are written `"MARKt"`, `["MARKa"]` and `{"MARKo":0}`. Each range is what lies within the outer pair.
fn marks(message: &[u8]) -> impl Iterator<Item = (Range<usize>, Place)> {
    FINDER.find_iter(message).filter_map(|start| {
        let end = start + MARK.len() + 1;
        Some(match message.get(end - 1)? {
            b't' => (start..end, Place::Text),
            b'a' => (start - 1..end + 1, Place::Structure),
            _ => (start - 1..end + 3, Place::Structure),
        })
    })
}
