//! What travels with one call, beside its arguments.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use naftiko_template::Secret;
use tokio_util::sync::CancellationToken;

use crate::{Journal, Subscribers};

pub type Arguments = serde_json::Map<String, serde_json::Value>;

#[derive(Clone)]
pub struct Call {
    /// A call that another makes, as code mode does, has that one's id.
    pub id: CallId,
    pub entrance: Entrance,
    /// Present where the guard tells callers apart.
    pub caller: Option<Arc<Caller>>,
    /// Whether it comes from whoever started this process, to whom no `authorization` applies.
    pub is_local: bool,
    /// That of the listener which it came through.
    pub rate_limit: Option<Arc<crate::RateLimit>>,
    /// Present where `trust` names it.
    pub agent: Option<Agent>,
    /// The caller's HTTP headers, less the one that our own guard took.
    pub headers: HeaderMap,
    /// On a `forward` route, the request to pass on.
    pub forwarded: Option<Arc<Forwarded>>,
    /// Dropping the call's future cancels it too.
    pub cancel: CancellationToken,
    /// Bounded, so that a slow reader holds the sender back.
    pub progress: Option<tokio::sync::mpsc::Sender<Progress>>,
    /// Under `--results compact`: the bytes that the result may take.
    pub compact: Option<usize>,
    /// In a nested call, those who follow the call around it.
    pub outer_subscribers: Subscribers,
    /// Present if the call can stop and go on. Only then can its caller be asked anything.
    pub journal: Option<Arc<Journal>>,
}

#[derive(Clone, Debug)]
pub enum CallId {
    /// The caller's `X-Request-Id`.
    Given(HeaderValue),
    Own(u64),
}

/// Who a guard found the caller to be.
#[derive(Debug, Default)]
pub struct Caller {
    /// The claim `sub`, or else `client_id`.
    pub name: String,
    pub claims: serde_json::Map<String, serde_json::Value>,
    /// The OAuth access token that the guard took. A named caller's token is our own secret, and is not kept.
    pub token: Option<Secret>,
}

/// The name of the program that calls, for logs and traces. It allows nothing.
#[derive(Clone, Debug)]
pub struct Agent(pub Arc<str>);

/// The request of a `forward` route. Its headers are the call's.
#[derive(Clone, Debug, Default)]
pub struct Forwarded {
    pub method: Method,
    /// What the route's `{path}` matched, still percent-encoded. Empty if the route has none.
    pub path: String,
    /// As it came, without the `?` and without our own guard's key.
    pub query: Option<String>,
    pub body: Bytes,
}

impl Call {
    pub fn new(entrance: Entrance, headers: HeaderMap, caller: Option<Arc<Caller>>) -> Self {
        let (id, cancel, outer_subscribers) = (
            CallId::given_in(&headers).unwrap_or_else(CallId::fresh),
            CancellationToken::new(),
            Subscribers::default(),
        );
        Call {
            id,
            entrance,
            caller,
            is_local: entrance.is_by_author(),
            rate_limit: None,
            headers,
            agent: None,
            forwarded: None,
            cancel,
            progress: None,
            compact: None,
            outer_subscribers,
            journal: None,
        }
    }
}

/// A call from the command line.
impl Default for Call {
    fn default() -> Self {
        Call::new(Entrance::Command, HeaderMap::new(), None)
    }
}

impl CallId {
    pub fn fresh() -> Self {
        // A random start keeps the ids of replicas apart.
        static NEXT: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(RandomState::new().hash_one(())));
        CallId::Own(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// The caller's own id is taken only where it is plain enough for a log.
    pub fn given_in(headers: &HeaderMap) -> Option<Self> {
        static NAME: HeaderName = HeaderName::from_static("x-request-id");
        let is_plain = |id: &&HeaderValue| {
            (1..=64).contains(&id.len())
                && id.as_bytes().iter().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(b))
        };
        headers.get(&NAME).filter(is_plain).cloned().map(CallId::Given)
    }
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            CallId::Given(id) => f.write_str(id.to_str().unwrap_or_default()),
            CallId::Own(number) => write!(f, "{number:016x}"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entrance {
    Mcp,
    Rest,
    #[default]
    Command,
    /// The web console, which stands for the command line.
    Console,
    /// A case of `test`.
    Test,
    /// From inside another call, such as code mode. It takes no second in-flight slot.
    Nested,
    /// From inside `call-tool`, whose result goes straight on to an MCP client.
    CallTool,
}

impl Entrance {
    /// For logs.
    pub fn word(self) -> &'static str {
        match self {
            Entrance::Mcp => "mcp",
            Entrance::Rest => "rest",
            Entrance::Command | Entrance::Test => "command",
            Entrance::Console => "console",
            Entrance::Nested | Entrance::CallTool => "nested",
        }
    }

    /// Made by whoever runs the program, who passes no guard.
    pub fn is_by_author(self) -> bool {
        matches!(self, Entrance::Command | Entrance::Console | Entrance::Test)
    }

    /// Made by a person, who waits for it and reads its notices.
    pub fn is_by_hand(self) -> bool {
        matches!(self, Entrance::Command | Entrance::Console)
    }

    pub fn is_nested(self) -> bool {
        matches!(self, Entrance::Nested | Entrance::CallTool)
    }

    pub fn is_for_model(self) -> bool {
        matches!(self, Entrance::Mcp | Entrance::CallTool)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Stdout(String),
    Stderr(String),
    /// A note from us, such as that a kernel is being installed.
    Status(String),
    /// How far an upstream says that it has come.
    Count {
        done: f64,
        total: Option<f64>,
        note: Option<String>,
    },
}

impl Progress {
    pub fn into_text(self) -> String {
        match self {
            Progress::Stdout(text) | Progress::Stderr(text) | Progress::Status(text) => text,
            Progress::Count { done, total, note } => {
                let (total, note) = (total.map(|total| format!(" of {total}")), note.map(|note| format!(": {note}")));
                format!("{done}{}{}", total.unwrap_or_default(), note.unwrap_or_default())
            }
        }
    }
}
