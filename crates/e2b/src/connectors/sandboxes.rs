//! Making, extending and killing a sandbox on request.

use naftiko_engine::Outcome;
use serde_json::json;

use super::{Job, job::finish};
use crate::{Error, fleet::Life};

pub async fn create(job: &Job<'_>) -> Result<Outcome, Error> {
    let life = job.given.timeout()?.unwrap_or(job.fleet.settings.life);
    let order = job.order(life, job.kernel_variables()?)?;
    let result = json!({"template": order.template, "timeout": life.as_secs()});
    finish(job.fleet.create(job.account()?, order).await?, Ok(Outcome::json(result))).await
}

/// Through `connect`, which unlike E2B's `timeout` never shortens a life.
pub async fn extend(job: &Job<'_>) -> Result<Outcome, Error> {
    let asked = job.given.timeout()?.ok_or_else(|| Error::argument("timeout", "must be given, in seconds"))?;
    let life = Life { needed: None, asked };
    let lease = job.fleet.reuse(job.account()?, job.given.existing_sandbox_id()?, &job.marks(), life).await?;
    finish(lease, Ok(Outcome::json(json!({"timeout": asked.as_secs()})))).await
}

pub async fn kill(job: &Job<'_>) -> Result<Outcome, Error> {
    let id = job.given.existing_sandbox_id()?;
    let killed = match job.fleet.kill(&job.account()?, id, &job.marks()).await {
        Err(Error::Gone(_)) => false,
        other => other.map(|()| true)?,
    };
    Ok(Outcome::json(json!({"sandboxID": id, "killed": killed})))
}
