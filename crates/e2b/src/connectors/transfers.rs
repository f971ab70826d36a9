//! Moving files and folders between a sandbox and the shared folder, without passing through the caller.

use std::path::Path;

use naftiko_engine::Outcome;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::{Job, files::put, ownership, result::led_by};
use crate::{
    Error, Folder,
    archive::{self, Exclusions, MAX_SIZE, Tally},
    client::{Command, Content, random_name},
    fleet::Lease,
    folder::Draft,
};

const SCRIPT: &str = include_str!("../../scripts/folders.sh");
/// The names of so many skipped entries are shown.
const SKIPPED_SHOWN: usize = 10;

pub async fn upload(job: &Job<'_>) -> Result<Outcome, Error> {
    let given = job.given.required("localPath")?;
    let (source, size) = folder(job)?.source(given)?;
    let path = completed(job.given.optional("path")?, given);
    if let Some(size) = size {
        return put(job, &path, Content::File { path: source, size }).await;
    }
    let exclusions = Exclusions::new(job.given.texts("exclude")?)?;
    let (packed, size, tally) = blocking(move || archive::pack(&source, &exclusions)).await?;
    let name = format!(".naftiko-{}.tar", random_name()?);
    job.in_sandbox(async |sandbox| {
        ownership::hand_over(job, sandbox).await;
        // Writing the archive there makes the folder, and tells its full path.
        let target = if path.is_empty() { name.clone() } else { format!("{}/{name}", path.trim_end_matches('/')) };
        let written = sandbox.write_file(&target, Content::File { path: packed.to_path_buf(), size }).await?;
        let path = written.strip_suffix(&name).unwrap_or(&path);
        let unpack = Command::script(SCRIPT, &["unpack", &name]).in_folder(Some(path));
        sandbox.output(&unpack, job.run_time()?).await?.or_fail("cannot unpack the folder")?;
        Ok(describe(json!({"path": if path == "/" { path } else { path.trim_end_matches('/') }}), tally))
    })
    .await
}

pub async fn download(job: &Job<'_>) -> Result<Outcome, Error> {
    let (path, overwrite) = (job.given.required("path")?, job.given.flag("overwrite"));
    let (folder, given) = (folder(job)?, completed(job.given.optional("localPath")?, path));
    job.in_existing_sandbox(async |sandbox| {
        let mut response = match sandbox.read_file(path).await {
            Err(Error::Refused { status: 400, .. }) if sandbox.is_folder(path).await => {
                return download_folder(job, sandbox, path, &given).await;
            }
            other => other?,
        };
        let (draft, file) = Draft::new(folder, &given, overwrite)?;
        let (mut file, mut size) = (tokio::fs::File::from_std(file), 0);
        while let Some(chunk) = response.chunk().await? {
            file.write_all(&chunk).await.map_err(|error| draft.unwritable(error))?;
            size += chunk.len();
        }
        file.flush().await.map_err(|error| draft.unwritable(error))?;
        drop(file);
        draft.place()?;
        Ok(Outcome::json(json!({"path": path, "localPath": given, "size": size})))
    })
    .await
}

async fn download_folder(job: &Job<'_>, sandbox: &Lease, path: &str, given: &str) -> Result<Outcome, Error> {
    let (folder, overwrite) = (folder(job)?.clone(), job.given.flag("overwrite"));
    folder.relative(given)?;
    let exclusions = Exclusions::new(job.given.texts("exclude")?)?;
    let options: Vec<_> = exclusions.patterns.iter().map(|pattern| format!("--exclude={pattern}")).collect();
    let words: Vec<_> = ["pack"].into_iter().chain(options.iter().map(String::as_str)).collect();
    let unkept = |error| Error::Host(format!("cannot keep the folder's archive in a temporary file: {error}"));
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(unkept)?);
    ownership::hand_over(job, sandbox).await;
    let pack = Command::script(SCRIPT, &words).in_folder(Some(path));
    let packed = sandbox.output_to(&mut file, MAX_SIZE, &pack, job.run_time()?).await?;
    packed.ok_or_else(|| archive::too_large("path"))?.or_fail("cannot read the folder")?;
    let (file, into) = (file.into_std().await, given.to_owned());
    let tally = blocking(move || archive::unpack(&file, &folder, &into, overwrite)).await?;
    Ok(describe(json!({"path": path, "localPath": if given.is_empty() { "." } else { given }}), tally))
}

fn describe(paths: Value, mut tally: Tally) -> Outcome {
    let mut result = json!({"size": tally.size, "files": tally.files});
    if !tally.skipped.is_empty() {
        let count = tally.skipped.len();
        tally.skipped.truncate(SKIPPED_SHOWN);
        result["skipped"] = json!({"count": count, "reason": "links and special files", "first": tally.skipped});
    }
    led_by(paths, Outcome::json(result))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T, Error> + Send + 'static) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Host(format!("the transfer failed: {error}")))?
}

fn folder<'a>(job: &'a Job<'_>) -> Result<&'a Folder, Error> {
    let message = "no folder is shared. Start the server with `--files DIR` to upload and download, or use the \
                   operations that read and write a file's content";
    job.fleet.settings.folder.as_ref().ok_or_else(|| Error::Refused { status: 403, message: message.into() })
}

/// A destination that is absent, or ends in a slash, takes the source's name.
fn completed(destination: Option<&str>, source: &str) -> String {
    match destination.unwrap_or_default() {
        folder if folder.is_empty() || folder.ends_with('/') => {
            format!("{folder}{}", Path::new(source).file_name().unwrap_or_default().to_string_lossy())
        }
        file => file.into(),
    }
}
