//! Who holds how much of the budget, and who waits for more.
//!
//! Calls ask for more while they hold some, so they could wait for each other. Whenever that is so, the youngest of
//! them is refused at once, until the oldest fits. The oldest is never refused for another's sake, so one always gets on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

use super::{Charge, Shortage};

/// A call runs in one task, from its request's body to its reply. None is nobody in particular.
pub(crate) type Owner = Option<tokio::task::Id>;
type Verdict = Result<Charge, Shortage>;

const PATIENCE: Duration = Duration::from_secs(5);
/// A new call that asks for no more than this may pass those that wait.
const MODEST: usize = 1 << 20;

static LEDGER: Mutex<Ledger> =
    Mutex::new(Ledger { limit: usize::MAX, held: 0, accounts: BTreeMap::new(), opened: 0, waiting: Vec::new() });

struct Ledger {
    limit: usize,
    held: usize,
    /// Of each owner that holds anything.
    accounts: BTreeMap<Owner, Account>,
    opened: u64,
    waiting: Vec<Waiter>,
}

struct Account {
    held: usize,
    /// The lower, the older.
    number: u64,
}

struct Waiter {
    owner: Owner,
    bytes: usize,
    verdict: oneshot::Sender<Verdict>,
}

/// Until it is set there is no limit.
pub fn set_limit(bytes: usize) {
    lock().limit = bytes;
}

pub fn limit() -> usize {
    lock().limit
}

/// The bytes that are charged now.
pub fn held() -> usize {
    lock().held
}

pub(super) fn take(owner: Owner, bytes: usize) -> bool {
    let mut ledger = lock();
    let has_room = ledger.has_room(owner, bytes, !ledger.waiting.is_empty());
    if has_room {
        ledger.add(owner, bytes);
    }
    has_room
}

pub(super) fn give_back(owner: Owner, bytes: usize) {
    change(|ledger| ledger.remove(owner, bytes));
}

pub(super) fn disown(owner: Owner, bytes: usize) {
    let mut ledger = lock();
    ledger.remove(owner, bytes);
    ledger.add(None, bytes);
}

pub(super) async fn wait(owner: Owner, bytes: usize) -> Verdict {
    // It is dropped after the receiver, so that those behind a waiter who has left move up.
    let _leaving = Leaving;
    let (verdict, decided) = oneshot::channel();
    change(|ledger| ledger.waiting.push(Waiter { owner, bytes, verdict }));
    match tokio::time::timeout(PATIENCE, decided).await {
        Ok(Ok(verdict)) => verdict,
        _ => Err(lock().shortage(owner, bytes)),
    }
}

struct Leaving;

impl Drop for Leaving {
    fn drop(&mut self) {
        change(|_| {});
    }
}

fn lock() -> MutexGuard<'static, Ledger> {
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn change(edit: impl FnOnce(&mut Ledger)) {
    let verdicts = {
        let mut ledger = lock();
        edit(&mut ledger);
        ledger.decide()
    };
    // A charge that nobody takes is given back, which needs the lock.
    verdicts.into_iter().for_each(|(waiter, verdict)| drop(waiter.verdict.send(verdict)));
}

impl Ledger {
    fn add(&mut self, owner: Owner, bytes: usize) {
        self.opened += 1;
        self.accounts.entry(owner).or_insert(Account { held: 0, number: self.opened }).held += bytes;
        self.held += bytes;
    }

    fn remove(&mut self, owner: Owner, bytes: usize) {
        self.held -= bytes;
        let Some(account) = self.accounts.get_mut(&owner) else { return };
        account.held -= bytes;
        if account.held == 0 {
            self.accounts.remove(&owner);
        }
    }

    fn held_by(&self, owner: Owner) -> usize {
        self.accounts.get(&owner).map_or(0, |account| account.held)
    }

    /// A call that is under way takes what there is, since it gives all of it back by finishing. A new and large one
    /// waits its turn, and leaves the last quarter to those, unless there is next to nothing under way.
    fn has_room(&self, owner: Owner, bytes: usize, others_wait: bool) -> bool {
        let (after, quarter) = (self.held.saturating_add(bytes), self.limit / 4);
        let is_its_turn = || !others_wait && (after <= self.limit - quarter || self.held <= quarter);
        after <= self.limit && (bytes <= MODEST || self.accounts.contains_key(&owner) || is_its_turn())
    }

    fn shortage(&self, owner: Owner, bytes: usize) -> Shortage {
        if self.held_by(owner).saturating_add(bytes) > self.limit { Shortage::TooMuch } else { Shortage::Busy }
    }

    /// Serves those who wait, the oldest first, and then ends any deadlock among the rest.
    fn decide(&mut self) -> Vec<(Waiter, Verdict)> {
        let (mut queue, mut verdicts) = (std::mem::take(&mut self.waiting), Vec::new());
        queue.retain(|waiter| !waiter.verdict.is_closed());
        queue.sort_by_key(|waiter| self.accounts.get(&waiter.owner).map_or(u64::MAX, |account| account.number));
        for waiter in queue {
            let Waiter { owner, bytes, .. } = waiter;
            if self.has_room(owner, bytes, !self.waiting.is_empty()) {
                self.add(owner, bytes);
                verdicts.push((waiter, Ok(Charge { bytes, entered: bytes, owner })));
            } else {
                self.waiting.push(waiter);
            }
        }
        let losers = self.losers();
        let refused: Vec<Waiter> = self.waiting.extract_if(.., |waiter| losers.contains(&waiter.owner)).collect();
        for waiter in refused {
            let shortage = self.shortage(waiter.owner, waiter.bytes);
            verdicts.push((waiter, Err(shortage)));
        }
        verdicts
    }

    /// Those who must give up for the oldest waiter to fit, even once all who do not wait have finished.
    fn losers(&self) -> BTreeSet<Owner> {
        let mut losers = BTreeSet::new();
        // One that cannot fit by itself goes first, and takes nobody with it.
        let (hopeful, hopeless): (Vec<&Waiter>, Vec<&Waiter>) =
            self.waiting.iter().partition(|it| self.shortage(it.owner, it.bytes) == Shortage::Busy);
        let Some(&oldest) = hopeful.first() else { return losers };
        let owners: BTreeSet<Owner> = self.waiting.iter().map(|waiter| waiter.owner).collect();
        let mut needed = oldest.bytes + owners.iter().map(|owner| self.held_by(*owner)).sum::<usize>();
        for Waiter { owner, .. } in hopeless.into_iter().chain(hopeful.into_iter().rev()) {
            let held = self.held_by(*owner);
            if needed > self.limit && held > 0 && *owner != oldest.owner && losers.insert(*owner) {
                needed -= held;
            }
        }
        losers
    }
}
