//! Keeps long computations off the async workers, so that light calls and probes are answered meanwhile.
//!
//! Work that owns its input is given to [`run`], and stops when its call does. Work that borrows from a call's frames
//! cannot leave its task, so there the task itself steps aside: see [`Movable`].

mod aside;
mod meter;
mod writer;

use std::sync::LazyLock;

use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub(crate) use self::aside::pace;
pub use self::aside::{Movable, in_place, step_aside};
pub(crate) use self::meter::Meter;
pub(crate) use self::writer::Writer;
use crate::CallError;

/// From this many bytes on, making a tree of a text takes a millisecond or more.
pub const LARGE: usize = 64 << 10;

static TURNS: LazyLock<Semaphore> = LazyLock::new(one_for_each_core);

fn one_for_each_core() -> Semaphore {
    Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from))
}

/// Runs `work` on another thread, once it is its turn. If this future is dropped, the meter tells it to stop.
pub(crate) async fn run<T: Send + 'static>(
    work: impl FnOnce(&Meter) -> Result<T, CallError> + Send + 'static,
) -> Result<T, CallError> {
    let stop = CancellationToken::new();
    let _stop_when_dropped = stop.clone().drop_guard();
    let meter = Meter::on_thread(stop, TURNS.acquire().await.ok());
    match tokio::task::spawn_blocking(move || work(&meter)).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => Err(CallError::cancelled()),
    }
}
