//! Sessions for clients from before 2026-07-28.
//!
//! rmcp runs statelessly, which lets it answer in plain JSON and keeps no replay cache. A session adds only what
//! one request cannot do: cancel another, answer its question, and hold a stream for list changes.

use super::conversation::Conversations;
use crate::problem::Problem;
use rmcp::model::RequestId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

/// Many clients never end their session, so one that has been quiet this long gives way when the table is full.
const ABANDONED_AFTER: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(super) struct Session {
    pub closed: CancellationToken,
    /// The name of the caller who opened it. No other may cancel its calls or answer its questions.
    owner: Option<String>,
    /// Present if the client can be asked questions.
    pub conversations: Option<Arc<Conversations>>,
    calls: Mutex<HashMap<RequestId, CancellationToken>>,
    stream: Mutex<CancellationToken>,
}

impl Session {
    /// Lets the client cancel the call until the guard is dropped.
    pub fn track(self: Arc<Self>, id: RequestId, cancel: CancellationToken) -> Tracked {
        lock(&self.calls).insert(id.clone(), cancel);
        Tracked { session: self, id }
    }

    pub fn cancel(&self, id: &RequestId) {
        if let Some(call) = lock(&self.calls).get(id) {
            call.cancel();
        }
    }

    /// Ends the session's earlier stream, since a message may go out on only one. The token ends the new one.
    pub fn open_stream(&self) -> CancellationToken {
        let ended = self.closed.child_token();
        std::mem::replace(&mut *lock(&self.stream), ended.clone()).cancel();
        ended
    }
}

pub(super) struct Tracked {
    session: Arc<Session>,
    id: RequestId,
}

impl Drop for Tracked {
    fn drop(&mut self) {
        lock(&self.session.calls).remove(&self.id);
    }
}

#[derive(Default)]
pub(crate) struct Sessions(Mutex<HashMap<String, (Arc<Session>, Instant)>>);

impl Sessions {
    /// `greeting` is the client's `initialize` request.
    pub fn open(&self, greeting: &[u8], owner: Option<String>, limit: usize) -> Result<String, Problem> {
        let random = crate::seal::random::<16>().map_err(Problem::internal)?;
        let session = Session { owner, conversations: Conversations::of_client(greeting), ..Session::default() };
        let mut table = lock(&self.0);
        if table.len() >= limit {
            table.retain(|_, (session, used)| Arc::strong_count(session) > 1 || used.elapsed() < ABANDONED_AFTER);
        }
        if table.len() >= limit {
            return Err(Problem::busy(format!("{limit} MCP sessions are open; --max-sessions raises that")));
        }
        let id = hex::encode(random);
        table.insert(id.clone(), (Arc::new(session), Instant::now()));
        Ok(id)
    }

    pub(super) fn find(&self, id: &str, caller: Option<&str>) -> Option<Arc<Session>> {
        let mut table = lock(&self.0);
        let (session, used) = table.get_mut(id).filter(|(session, _)| session.owner.as_deref() == caller)?;
        *used = Instant::now();
        Some(session.clone())
    }

    pub fn close(&self, id: &str) {
        if let Some((session, _)) = lock(&self.0).remove(id) {
            session.closed.cancel();
            lock(&session.calls).values().for_each(CancellationToken::cancel);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
