//! What a control plane shows only by refusing: whether it has the `/v2` routes, and the longest life on a plan.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use super::{
    Account,
    account::{Answer, Request},
    reply::Complaint,
};
use crate::{Error, lock};

/// An account may move to a larger plan.
const CAP_MEMORY: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Learned {
    has_v2: Option<bool>,
    /// By account, each with the time when it was learned.
    caps: HashMap<[u8; 32], (Duration, Instant)>,
}

impl Account {
    /// Asks for `life`, or for as much of it as the plan allows, and says which.
    pub(super) async fn within_plan<F: Future<Output = Result<Answer, Error>>>(
        &self,
        life: Duration,
        ask: impl Fn(Duration) -> F,
    ) -> Result<(Answer, Duration), Error> {
        let (learned, account) = (&self.endpoints.learned, self.fingerprint());
        let known = lock(learned).caps.get(&account).copied().filter(|(_, when)| when.elapsed() < CAP_MEMORY);
        let life = known.map_or(life, |(cap, _)| cap.min(life));
        let answer = ask(life).await?;
        let Some(cap) = answer.as_ref().err().and_then(stated_cap).filter(|cap| *cap < life) else {
            return Ok((answer, life));
        };
        lock(learned).caps.insert(account, (cap, Instant::now()));
        Ok((ask(cap).await?, cap))
    }

    /// Prefers the `/v2` route, which a self-hosted cluster may lack. `request` is told whether to use it.
    pub(super) async fn by_either_route(&self, request: impl Fn(bool) -> Request) -> Result<Answer, Error> {
        let learned = &self.endpoints.learned;
        let known = lock(learned).has_v2;
        let mut is_v2 = known != Some(false);
        let mut answer = self.send(&request(is_v2)).await?;
        if is_v2 && answer.as_ref().is_err_and(|it| lacks_route(it) || (it.status == 404 && known.is_none())) {
            // A bare 404 may be about the route or about the sandbox. Only a success tells which.
            (is_v2, answer) = (false, self.send(&request(false)).await?);
        }
        if answer.is_ok() {
            lock(learned).has_v2 = Some(is_v2);
        }
        Ok(answer)
    }
}

/// E2B's request validator answers for a route that it lacks, in these words.
fn lacks_route(complaint: &Complaint) -> bool {
    match complaint.status {
        405 | 501 => true,
        400 | 404 => complaint.says("method not allowed") || complaint.says("no matching operation"),
        _ => false,
    }
}

/// Reads "Timeout cannot be greater than 1 hours".
fn stated_cap(complaint: &Complaint) -> Option<Duration> {
    let is_about_life = complaint.status == 400 && complaint.says("timeout cannot be");
    let mut words = complaint.excerpt.split_once(" than ").filter(|_| is_about_life)?.1.split(' ');
    let count: u32 = words.next()?.parse().ok().filter(|count| *count > 0)?;
    let unit = words.next()?;
    let (_, seconds) = [("hour", 3600), ("second", 1)].into_iter().find(|(name, _)| unit.starts_with(name))?;
    Some(Duration::from_secs(seconds) * count)
}
