//! What a computation asks before it goes on: whether its call still wants it, and whether there is memory.

use std::cell::Cell;
use std::time::Duration;

use naftiko_template::{RawJson, TreeMaker};
use serde_json::{Map, Value};
use tokio::runtime::Handle;
use tokio::sync::SemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::{LARGE, TURNS};
use crate::memory::{Charge, weight_once_parsed};
use crate::{CallError, json_text};

/// The jobs that have the turns may be waiting for this very thread, so it does not wait for ever to get one back.
const TURN_PATIENCE: Duration = Duration::from_secs(5);

/// The default is for small work on an async worker, which cannot wait.
#[derive(Default)]
pub(crate) struct Meter(Option<Thread>);

struct Thread {
    runtime: Handle,
    task: Option<tokio::task::Id>,
    stop: CancellationToken,
    turn: Cell<Option<SemaphorePermit<'static>>>,
}

impl Meter {
    pub(super) fn on_thread(stop: CancellationToken, turn: Option<SemaphorePermit<'static>>) -> Self {
        Meter(Some(Thread { runtime: Handle::current(), task: tokio::task::try_id(), stop, turn: turn.into() }))
    }

    /// As [`Charge::add`]. It fails too if the call has ended.
    #[inline]
    pub fn add(&self, charge: &mut Charge, bytes: usize) -> Result<(), CallError> {
        if charge.note(bytes) { self.enter(charge) } else { Ok(()) }
    }

    fn enter(&self, charge: &mut Charge) -> Result<(), CallError> {
        self.check()?;
        charge.assign(self.0.as_ref().and_then(|thread| thread.task));
        if charge.enter_now() {
            return Ok(());
        }
        let Some(Thread { runtime, stop, turn, .. }) = &self.0 else { return Err(charge.shortage().into()) };
        // Those who hold the memory may need a turn to finish.
        drop(turn.take());
        let entered = runtime.block_on(stop.run_until_cancelled(async {
            charge.enter_when_room().await?;
            turn.set(tokio::time::timeout(TURN_PATIENCE, TURNS.acquire()).await.ok().and_then(Result::ok));
            Ok(())
        }));
        entered.unwrap_or_else(|| Err(CallError::cancelled()))
    }

    /// Builds the tree piece by piece, so that it can stop, and charges each piece before it is built.
    pub fn tree(&self, json: RawJson<'_>, charge: &mut Charge) -> Result<Value, CallError> {
        let text = json.as_str().as_bytes();
        if text.len() < LARGE || !(json.is_array() || json.is_object()) {
            self.add(charge, weight_once_parsed(text) + size_of::<Value>())?;
            return json_text::parse(text).map_err(json_text::unreadable);
        }
        if json.is_array() {
            return json.children().map(|(_, element)| self.tree(element, charge)).collect();
        }
        let mut members = Map::new();
        for (key, member) in json.children() {
            let Value::String(key) = self.tree(key, charge)? else { continue };
            members.insert(key, self.tree(member, charge)?);
        }
        Ok(members.into())
    }
}

impl TreeMaker for Meter {
    type Error = CallError;

    fn check(&self) -> Result<(), CallError> {
        if self.0.as_ref().is_some_and(|it| it.stop.is_cancelled()) { Err(CallError::cancelled()) } else { Ok(()) }
    }

    fn with_tree<T>(
        &self,
        json: RawJson<'_>,
        read: impl FnOnce(Value) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        // There is one such tree at a time on each thread, so a small one is not worth weighing.
        if json.as_str().len() < LARGE {
            return read(json_text::parse(json.as_str().as_bytes()).map_err(json_text::unreadable)?);
        }
        let mut charge = Charge::default();
        read(self.tree(json, &mut charge)?)
    }
}
