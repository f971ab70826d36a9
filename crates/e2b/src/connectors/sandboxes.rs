//! Making, copying, extending, pausing and killing a sandbox on request.

use std::time::Duration;

use naftiko_engine::Outcome;
use serde_json::{Value, json};

use super::{Job, job::finish, snapshots};
use crate::{
    Error,
    fleet::{Lease, Life, Order, Source},
};

pub async fn create(job: &Job<'_>) -> Result<Outcome, Error> {
    let template = match (snapshots::given_id(job)?, job.given.optional("template")?) {
        (Some(_), Some(_)) => return Err(Error::argument("template", "cannot be given with `snapshotID`")),
        (Some(snapshot), None) => snapshot,
        (None, _) => job.template()?,
    };
    let life = given_life(job)?;
    let lease = job.fleet.create(job.account()?, job.order(template, life, job.kernel_variables()?)).await?;
    with_life(lease, json!({"template": template}), life).await
}

pub async fn fork(job: &Job<'_>) -> Result<Outcome, Error> {
    let (id, life) = (job.given.existing_sandbox_id()?, given_life(job)?);
    // The hold on the original keeps it from being evicted to make room for its copy.
    let original = job.wake(id, snapshots::COPY_TIME).await?;
    let copy = async {
        let marks = original.marks().await?;
        let order = Order { source: Source::Fork(id.into()), life, marks, is_kept: job.backend.keeps_sandboxes };
        job.fleet.create(job.account()?, order).await
    };
    let copy = copy.await;
    with_life(original.settle(copy).await?, json!({"forkedFrom": id}), life).await
}

pub async fn extend(job: &Job<'_>) -> Result<Outcome, Error> {
    job.given.timeout()?.ok_or_else(|| Error::argument("timeout", "must be given, in seconds"))?;
    resume(job).await
}

/// Through `connect`, which unlike E2B's `timeout` never shortens a life.
pub async fn resume(job: &Job<'_>) -> Result<Outcome, Error> {
    let life = Life { needed: None, asked: given_life(job)? };
    let lease = job.fleet.reuse(job.account()?, job.given.existing_sandbox_id()?, &job.marks(), life).await?;
    with_life(lease, json!({}), life.asked).await
}

pub async fn pause(job: &Job<'_>) -> Result<Outcome, Error> {
    let id = job.given.existing_sandbox_id()?;
    job.fleet.pause(&job.account()?, id, &job.marks()).await?;
    Ok(Outcome::json(json!({"sandboxID": id, "paused": true})))
}

pub async fn kill(job: &Job<'_>) -> Result<Outcome, Error> {
    let id = job.given.existing_sandbox_id()?;
    let killed = match job.fleet.kill(&job.account()?, id, &job.marks()).await {
        Err(Error::Gone(_)) => false,
        other => other.map(|()| true)?,
    };
    Ok(Outcome::json(json!({"sandboxID": id, "killed": killed})))
}

fn given_life(job: &Job<'_>) -> Result<Duration, Error> {
    Ok(job.given.timeout()?.unwrap_or(job.fleet.settings.life))
}

/// Adds `timeout`: the life that was asked for, or what the sandbox really has if that is less.
async fn with_life(lease: Lease, mut result: Value, asked: Duration) -> Result<Outcome, Error> {
    let left = lease.early_end().map(|end| end.duration_since(std::time::SystemTime::now()).unwrap_or_default());
    result["timeout"] = (left.unwrap_or(asked).as_secs_f64().round() as u64).into();
    finish(lease, Ok(Outcome::json(result))).await
}
