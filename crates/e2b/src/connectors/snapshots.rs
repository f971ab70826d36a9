//! Snapshots. They are templates of the whole team and have no metadata, so a snapshot's name says whose it is.

use std::time::Duration;

use naftiko_engine::Outcome;
use serde_json::json;

use super::{Job, job::finish};
use crate::{Error, client::random_name, fleet::Marks, output::with_list};

/// A name is this, the owner's tag, a random part and the caller's label, joined by hyphens.
/// The digit is the version of that form.
const PREFIX: &str = "naftiko1";
const NO_OWNER: &str = "anyone";
const TAG_LENGTH: usize = 16;
const RANDOM_LENGTH: usize = 16;
const LABEL_LENGTH: usize = 20;
/// E2B allows itself so long.
pub const COPY_TIME: Duration = Duration::from_secs(70);

fn tag(who: &Marks) -> &str {
    who.owner.as_deref().and_then(|owner| owner.get(..TAG_LENGTH)).unwrap_or(NO_OWNER)
}

/// The owner's tag, if `template`, which is `[team/]name[:version]`, is a snapshot of ours.
fn tag_of(template: &str) -> Option<String> {
    // E2B trims each part, and ignores case.
    let name = template.split(':').next()?.rsplit('/').next()?.trim().to_lowercase();
    let mut parts = name.split('-');
    let (prefix, tag, random) = (parts.next()?, parts.next()?, parts.next()?);
    let is_random = random.len() == RANDOM_LENGTH && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    (prefix == PREFIX && is_random).then(|| tag.into())
}

/// Refuses a template that is another caller's snapshot. One with no owner is open to whoever has its id.
pub fn admit(template: &str, who: &Marks) -> Result<(), Error> {
    match tag_of(template) {
        Some(owner) if owner != NO_OWNER && owner != tag(who) => {
            Err(Error::Refused { status: 403, message: format!("snapshot `{template}` belongs to another caller") })
        }
        _ => Ok(()),
    }
}

/// The argument `snapshotID`. It never names any other of the team's templates.
pub fn given_id<'a>(job: &'a Job<'_>) -> Result<Option<&'a str>, Error> {
    let Some(id) = job.given.optional("snapshotID")?.map(str::trim) else { return Ok(None) };
    tag_of(id).ok_or_else(|| Error::argument("snapshotID", "must be the one that taking a snapshot gave"))?;
    admit(id, &job.marks()).map(|()| Some(id))
}

async fn callers_own(job: &Job<'_>) -> Result<Vec<String>, Error> {
    let (mut ids, who) = (job.account()?.snapshots().await?, job.marks());
    ids.retain(|id| tag_of(id).as_deref() == Some(tag(&who)));
    Ok(ids)
}

pub async fn create(job: &Job<'_>) -> Result<Outcome, Error> {
    let (id, who) = (job.given.existing_sandbox_id()?, job.marks());
    let label = job.given.optional("label")?.unwrap_or_default().to_ascii_lowercase();
    let words: Vec<_> = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let label: String = words.join("-").chars().take(LABEL_LENGTH).collect();
    let name = [PREFIX, tag(&who), &random_name()?[..RANDOM_LENGTH], &label].join("-");
    // Nothing else bounds them: a snapshot lasts until it is deleted.
    let most = job.fleet.settings.max_sandboxes;
    if callers_own(job).await?.len() >= most {
        let cure = "Delete one. The operator can raise `--max-sandboxes`, which sets this limit too";
        return Err(Error::Refused { status: 429, message: format!("a caller may keep {most} snapshots. {cure}") });
    }
    let lease = job.wake(id, COPY_TIME).await?;
    let taken = lease.account.snapshot(id, name.trim_end_matches('-').into()).await;
    finish(lease, taken.map(|id| Outcome::json(json!({"snapshotID": id})))).await
}

pub async fn list(job: &Job<'_>) -> Result<Outcome, Error> {
    let snapshots = callers_own(job).await?.into_iter().map(|id| json!({"snapshotID": id})).collect();
    Ok(Outcome::json(with_list(json!({}), "snapshots", snapshots, job.budget().text)))
}

pub async fn delete(job: &Job<'_>) -> Result<Outcome, Error> {
    let id = given_id(job)?.ok_or_else(|| Error::argument("snapshotID", "must be given"))?;
    Ok(Outcome::json(json!({"snapshotID": id, "deleted": job.account()?.delete_snapshot(id).await?})))
}
