//! What happens to a sandbox while nobody asks: it expires, its jail dies, and its files are saved.

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use naftiko_e2b_wire::control::State;
use tokio::time::{sleep, timeout};

use super::{fleet::Fleet, sandbox::Sandbox};
use crate::agent;

/// The files are looked at this soon after a request or a change, and then ever less often.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Saving takes at most about one part in this many of the time.
const REST_PER_WORK: u32 = 5;
const LAST_SAVE_PATIENCE: Duration = Duration::from_secs(120);

/// Runs for as long as the sandbox is in this process.
pub async fn attend(fleet: Arc<Fleet>, sandbox: Arc<Sandbox>) {
    let is_closing = tokio::select! {
        () = expired(&sandbox) => false,
        () = lost(&sandbox) => false,
        never = keep_saved(&sandbox) => match never {},
        () = sandbox.gone.cancelled() => return,
        () = fleet.jails.closing.cancelled() => true,
    };
    if !(is_closing && sandbox.entry.is_lasting()) {
        return fleet.kill(&sandbox).await;
    }
    match timeout(LAST_SAVE_PATIENCE, sandbox.copy_files()).await {
        Ok(Ok(_)) => {}
        Ok(Err(error)) => tracing::warn!("{error}. Its earlier files are kept"),
        Err(_) => tracing::warn!("a sandbox's files took too long to save. Its earlier files are kept"),
    }
    sandbox.stop().await;
}

/// Resolves when it is time to kill the sandbox, having paused it first if it asked for that.
async fn expired(sandbox: &Sandbox) {
    let (identity, mut changes) = (&sandbox.identity, sandbox.life.subscribe());
    loop {
        let life = *changes.borrow_and_update();
        if let Ok(left) = life.ends_at.duration_since(SystemTime::now()) {
            let _ = timeout(left, changes.changed()).await;
        } else if !identity.auto_pause || life.state == State::Paused {
            return;
        // Files that cannot be saved are still safe in a frozen jail.
        } else if sandbox.pause(identity.auto_pause_memory).await.is_err() && sandbox.pause(true).await.is_err() {
            return;
        }
    }
}

/// Resolves when its jail has died, unless it has lasting files to go on from.
async fn lost(sandbox: &Sandbox) {
    let mut changes = sandbox.jail.subscribe();
    while let Some(jail) = changes.wait_for(Option::is_some).await.ok().and_then(|jail| jail.clone()) {
        let last_words = jail.ended().await;
        // A jail that was ended on purpose has been taken away first.
        let is_same = |present: &mut Arc<_>| Arc::ptr_eq(present, &jail);
        if sandbox.jail.send_if_modified(|place| place.take_if(is_same).is_some()) {
            if !sandbox.entry.is_lasting() {
                return;
            }
            tracing::warn!("a sandbox's jail ended ({last_words}), and it goes on from its saved files");
        }
    }
}

/// Saves while its processes run, so that a crash of the service loses little.
async fn keep_saved(sandbox: &Sandbox) -> Infallible {
    if !sandbox.entry.is_lasting() {
        return std::future::pending().await;
    }
    let (mut saved_as, mut wait, mut has_warned) = (None, SHORTEST_WAIT, false);
    loop {
        let was_used = timeout(wait, sandbox.used.notified()).await.is_ok();
        wait = if was_used { SHORTEST_WAIT } else { (wait * 2).min(LONGEST_WAIT) };
        let Some(jail) = sandbox.present_jail() else { continue };
        let began = Instant::now();
        let fingerprint = jail.ask(agent::FINGERPRINT, &()).await.ok();
        if fingerprint.is_none() || fingerprint != saved_as {
            match sandbox.save(&jail).await {
                Ok(_) => (saved_as, wait, has_warned) = (fingerprint, SHORTEST_WAIT, false),
                Err(_) if has_warned || sandbox.present_jail().is_none() => {}
                Err(error) => {
                    has_warned = true;
                    tracing::warn!("{error}. Its earlier files are kept, and saving is tried again");
                }
            }
        }
        sleep(began.elapsed() * REST_PER_WORK).await;
    }
}
