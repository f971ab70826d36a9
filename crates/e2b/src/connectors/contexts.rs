//! Contexts: further kernels in one sandbox, each with its own variables.

use naftiko_e2b_wire::{
    interpreter::{Context, NewContext},
    language::PYTHON,
};
use naftiko_engine::Outcome;
use serde_json::{Value, json};

use super::{Job, install::await_kernel};
use crate::{Error, output::with_list};

pub async fn create(job: &Job<'_>) -> Result<Outcome, Error> {
    let language = job.given.language()?.unwrap_or_else(|| PYTHON.into());
    await_kernel(job, &language, job.run_time()?).await?;
    let wanted = NewContext { language: Some(language), cwd: job.given.optional("cwd")?.map(Into::into) };
    job.in_sandbox(async |sandbox| Ok(Outcome::json(describe(sandbox.create_context(&wanted).await?)))).await
}

pub async fn list(job: &Job<'_>) -> Result<Outcome, Error> {
    job.in_existing_sandbox(async |sandbox| {
        let contexts: Vec<_> = sandbox.contexts().await?.into_iter().map(describe).collect();
        Ok(Outcome::json(with_list(json!({}), "contexts", contexts, job.budget().text)))
    })
    .await
}

pub async fn restart(job: &Job<'_>) -> Result<Outcome, Error> {
    let id = job.given.required("contextID")?;
    let done = Outcome::json(json!({"contextID": id, "restarted": true}));
    job.in_existing_sandbox(async |sandbox| sandbox.restart_context(id).await.map(|()| done)).await
}

pub async fn remove(job: &Job<'_>) -> Result<Outcome, Error> {
    let id = job.given.required("contextID")?;
    let done = Outcome::json(json!({"contextID": id, "removed": true}));
    job.in_existing_sandbox(async |sandbox| sandbox.remove_context(id).await.map(|()| done)).await
}

fn describe(context: Context) -> Value {
    json!({"contextID": context.id, "language": context.language, "cwd": context.cwd})
}
