//! Lets a task that has come to hold large values go on without holding up an async worker.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::LazyLock;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;

/// How long a loop may keep its place before others, and its own cancellation, get a look in.
const SLICE: Duration = Duration::from_millis(20);

/// These are apart from the turns of [`super::run`], for which a task may wait from within its place.
static PLACES: LazyLock<Semaphore> = LazyLock::new(super::one_for_each_core);

thread_local! {
    /// Set by [`step_aside`], for the [`Movable`] that is being polled.
    static ASKS_TO_MOVE: Cell<bool> = const { Cell::new(false) };
    static IN_PLACE_SINCE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// A future that is polled [`in_place`] once anything within it has called [`step_aside`].
pub struct Movable<F> {
    inner: F,
    has_moved: bool,
}

impl<F> Movable<F> {
    pub fn new(inner: F, has_moved: bool) -> Self {
        Movable { inner, has_moved }
    }
}

impl<F: Future + Unpin> Future for Movable<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let Movable { inner, has_moved } = &mut *self;
        let mut poll = || Pin::new(&mut *inner).poll(context);
        if *has_moved {
            return in_place(poll);
        }
        let polled = poll();
        *has_moved = ASKS_TO_MOVE.take();
        polled
    }
}

/// All that follows, to the end of the nearest [`Movable`], is heavy.
pub async fn step_aside() {
    if IN_PLACE_SINCE.get().is_none() {
        ASKS_TO_MOVE.set(true);
        tokio::task::yield_now().await;
    }
}

/// For each turn of a loop that may never wait, and would so keep its thread from other calls.
pub(crate) async fn pace() {
    match IN_PLACE_SINCE.get() {
        Some(since) if since.elapsed() > SLICE => tokio::task::yield_now().await,
        Some(_) => {}
        None => tokio::task::coop::consume_budget().await,
    }
}

/// Runs `work` on this thread, after handing the worker's other tasks to another.
pub fn in_place<T>(work: impl FnOnce() -> T) -> T {
    struct Leaving;
    impl Drop for Leaving {
        fn drop(&mut self) {
            IN_PLACE_SINCE.set(None);
        }
    }

    let can_hand_over = |it: &Handle| it.runtime_flavor() == RuntimeFlavor::MultiThread;
    let runtime = Handle::try_current().ok().filter(|it| can_hand_over(it) && IN_PLACE_SINCE.get().is_none());
    let Some(runtime) = runtime else { return work() };
    tokio::task::block_in_place(|| {
        let (_place, _leaving) = (runtime.block_on(PLACES.acquire()), Leaving);
        IN_PLACE_SINCE.set(Some(Instant::now()));
        work()
    })
}
