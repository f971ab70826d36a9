//! Files in a sandbox.

use base64::{
    engine::general_purpose::STANDARD_PAD_INDIFFERENT,
    prelude::{BASE64_STANDARD, Engine},
};
use naftiko_e2b_wire::filesystem::{Entry, FileType};
use naftiko_engine::{Media, Outcome};
use naftiko_spec::{Declaration, Expected, to_text};
use serde_json::{Value, json};

use super::Job;
use crate::{
    Error,
    client::{Content, read_at_most},
    output::{clip_text, with_list},
};

const HOME: &str = "/home/user";
/// Larger files are for `downloadfile`.
const MAX_READ: usize = 32 << 20;
/// Models' APIs refuse an image of more than 5 MB as base64, and then every later turn that still holds it.
const MAX_SHOWN: usize = 3_750_000;
/// Room for the result's own keys.
const FRAME_COST: usize = 256;

pub async fn read(job: &Job<'_>) -> Result<Outcome, Error> {
    let (path, as_base64) = (job.given.required("path")?, wants_base64(job)?);
    job.in_existing_sandbox(async |sandbox| {
        let (bytes, whole) = read_at_most(sandbox.read_file(path).await?, MAX_READ).await?;
        if !whole {
            let problem = format!("is over {} MiB. Download it, or read part of it with code", MAX_READ >> 20);
            return Err(Error::argument("path", problem));
        }
        let budget = job.budget();
        let room = if job.for_model { budget.text.saturating_sub(FRAME_COST + path.len()) } else { usize::MAX };
        let mut result = json!({"path": path, "size": bytes.len()});
        if let Some(mut text) = as_text(&bytes, job.for_model).filter(|_| !as_base64) {
            if clip_text(&mut text, room) {
                result["truncated"] = true.into();
            }
            (result["encoding"], result["content"]) = ("text".into(), text.into());
            return Ok(Outcome::json(result));
        }
        let media_type = media_type(path, &bytes);
        result["mediaType"] = media_type.into();
        if job.for_model && !(as_base64 && bytes.len().div_ceil(3) * 4 < room) {
            let is_shown = media_type.starts_with("image/") || media_type == "application/pdf";
            if bytes.len() > if is_shown { MAX_SHOWN } else { room / 4 * 3 } {
                let problem = format!(
                    "is {} bytes of {media_type}, too much to return. Open it with code, or download it",
                    bytes.len()
                );
                return Err(Error::argument("path", problem));
            }
            result["content"] = "[attachment 1]".into();
            let media = vec![Media { media_type: media_type.into(), bytes: bytes.into() }];
            return Ok(Outcome { media, ..Outcome::json(result) });
        }
        (result["encoding"], result["content"]) = ("base64".into(), BASE64_STANDARD.encode(bytes).into());
        Ok(Outcome::json(result))
    })
    .await
}

pub async fn write(job: &Job<'_>) -> Result<Outcome, Error> {
    let mut bytes = job.given.content("content")?.as_bytes().to_vec();
    if wants_base64(job)? {
        bytes.retain(|byte| !byte.is_ascii_whitespace());
        let decoded = STANDARD_PAD_INDIFFERENT.decode(bytes);
        bytes = decoded.map_err(|error| Error::argument("content", format!("is not base64: {error}")))?;
    }
    put(job, job.given.required("path")?, Content::Bytes(bytes.into())).await
}

pub async fn list(job: &Job<'_>) -> Result<Outcome, Error> {
    let (path, depth) = (job.given.optional("path")?.unwrap_or(HOME), job.given.count("depth")?.unwrap_or(1));
    job.in_existing_sandbox(async |sandbox| {
        let entries = sandbox.list_folder(path, depth).await?.into_iter().map(describe).collect();
        Ok(Outcome::json(with_list(json!({"path": path}), "entries", entries, job.budget().text)))
    })
    .await
}

pub async fn remove(job: &Job<'_>) -> Result<Outcome, Error> {
    let path = job.given.required("path")?;
    let done = Outcome::json(json!({"path": path, "removed": true}));
    job.in_existing_sandbox(async |sandbox| sandbox.remove_path(path).await.map(|()| done)).await
}

pub async fn put(job: &Job<'_>, path: &str, content: Content) -> Result<Outcome, Error> {
    let size = content.size();
    job.in_sandbox(async |sandbox| {
        Ok(Outcome::json(json!({"path": sandbox.write_file(path, content).await?, "size": size})))
    })
    .await
}

fn wants_base64(job: &Job<'_>) -> Result<bool, Error> {
    match job.given.optional("encoding")? {
        None | Some("text") => Ok(false),
        Some("base64") => Ok(true),
        Some(_) => Err(Error::argument("encoding", "must be `text` or `base64`")),
    }
}

/// Unicode, or else Windows-1252, which spreadsheets export. Only control characters tell that from a binary file.
/// A program gets the bytes of such a file, since it may write them back.
fn as_text(bytes: &[u8], for_model: bool) -> Option<String> {
    let is_stray = |c: char| c.is_control() && !matches!(c, '\t' | '\n' | '\r' | '\x0c' | '\x1b');
    let text = to_text(bytes, Expected::TextOrBinary).ok().filter(|text| !text.contains('\0')).or_else(|| {
        let text = to_text(bytes, Expected::AnyCharset { charset: None, declaration: Declaration::None });
        text.ok().filter(|text| for_model && !text.contains(is_stray))
    })?;
    (!text.starts_with("%PDF-")).then(|| text.into_owned())
}

/// An image or a PDF is known by its first bytes, since a client rejects one that is not what it is called.
fn media_type(path: &str, bytes: &[u8]) -> &'static str {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [b'%', b'P', b'D', b'F', b'-', ..] => "application/pdf",
        _ => mime_guess::from_path(path)
            .first_raw()
            .filter(|guess| !guess.starts_with("image/") && *guess != "application/pdf")
            .unwrap_or("application/octet-stream"),
    }
}

fn describe(entry: Entry) -> Value {
    let kind = match entry.kind {
        FileType::File => "file",
        FileType::Directory => "directory",
        FileType::Symlink => "symlink",
        FileType::Unspecified => "other",
    };
    json!({"name": entry.name, "path": entry.path, "type": kind, "size": entry.size, "modified": entry.modified_time})
}
