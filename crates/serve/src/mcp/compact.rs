//! `--results compact`: a result that a model can read, and that keeps to `--result-size`.

use super::view::View;
use super::{content, result};
use crate::Results;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::Uri;
use http::request::Parts;
use naftiko_engine::{Media, Outcome, Payload, formats, start_of};
use naftiko_plan::Operation;
use naftiko_plan::schema::words::quoted;
use naftiko_spec::{Expected, MediaType, to_text};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

/// Claude's limits: bytes of base64, pixels along a side, and images in one message.
const MAX_IMAGE_BASE64: usize = 5 << 20;
const MAX_IMAGE_SIDE: usize = 8000;
const MAX_IMAGES: usize = 20;
/// Kept back for the remark on what was left out.
const REMARK_ROOM: usize = 140;
/// Parts of the names of arguments that usually make a result smaller.
const NARROWING: [&str; 12] =
    ["limit", "page", "size", "max", "count", "top", "offset", "cursor", "field", "select", "filter", "query"];

/// What `?results=` says, if the URL has it.
pub(super) fn asked_in(uri: &Uri) -> Result<Option<Results>, &'static str> {
    let Some(query) = uri.query() else { return Ok(None) };
    let asked = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "results");
    match asked.as_ref().map(|(_, value)| &**value) {
        None => Ok(None),
        Some("compact") => Ok(Some(Results::Compact)),
        Some("full") => Ok(Some(Results::Full)),
        Some(_) => Err("`results` in the URL must be `compact` or `full`"),
    }
}

impl View {
    /// The bytes that a result may take, where it is to be compact.
    pub fn compact_room(&self, head: Option<&Parts>) -> Option<usize> {
        let settings = &self.runner.lifecycle.settings.mcp;
        let results = head.and_then(|head| asked_in(&head.uri).ok()?).unwrap_or(settings.results);
        (results == Results::Compact).then_some(settings.result_size)
    }
}

/// Makes the result itself readable, and cuts it to size.
pub(super) fn shape(operation: &Operation, outcome: &mut Outcome, room: usize) {
    if let Payload::Binary(media) = &mut outcome.payload {
        match (content::sniff_image(&media.bytes), as_text(media)) {
            (_, Some(text)) => outcome.payload = Payload::Text { text, media_type: media.media_type.clone() },
            (Some(image), None) => media.media_type = image.to_owned(),
            (None, None) => {}
        }
    }
    let is_empty = match &outcome.payload {
        Payload::Empty => true,
        Payload::Text { text, .. } => text.trim().is_empty(),
        _ => false,
    };
    if is_empty && !outcome.failed {
        let location = outcome.location.as_ref().map(|location| format!(" Location: {location}")).unwrap_or_default();
        outcome.payload = Payload::Empty;
        outcome.add_notice(format!("The call succeeded ({}), and the reply has no content.{location}", outcome.status));
    }
    let room = room.saturating_sub(if outcome.attachments.is_empty() { 0 } else { REMARK_ROOM });
    // A file that was sent as bytes can still be JSON, which must stay JSON when it is cut.
    if let Payload::Text { text, .. } = &outcome.payload
        && text.len() + outcome.notice.as_ref().map_or(0, String::len) > room
        && let Some(json) = naftiko_engine::checked_json(text)
    {
        outcome.payload = Payload::JsonText(json);
    }
    outcome.cut_to(room, |shape| {
        let shape = shape.map(|shape| format!(" The whole result is {shape}.")).unwrap_or_default();
        format!("{}{shape}", advice(operation))
    });
}

fn advice(operation: &Operation) -> String {
    let mut optional: Vec<&str> = operation.inputs.iter().filter(|it| !it.required).map(|it| &*it.name).collect();
    optional.sort_by_key(|name| !NARROWING.iter().any(|part| name.to_ascii_lowercase().contains(part)));
    optional.truncate(6);
    match optional.is_empty() {
        true => "To narrow it, ask for something smaller; or the operator can raise `--result-size`.".to_owned(),
        false => format!("To narrow it, ask for less with arguments such as {}.", quoted(&optional, ", ")),
    }
}

/// Text that came as a file: what its label calls text, and whatever is plainly Unicode.
fn as_text(media: &Media) -> Option<String> {
    let text = match MediaType::parse(&media.media_type).filter(|label| label.type_() == "text") {
        Some(label) => formats::text(&media.bytes, Some(&label)).ok()?,
        None => to_text(&media.bytes, Expected::TextOrBinary).ok()?.into_owned(),
    };
    let is_binary = |c: char| c < ' ' && !"\t\n\r\x0c\x1b".contains(c);
    (!text.contains(is_binary) && !text.starts_with("%PDF-")).then_some(text)
}

/// Holds the blocks after the result to the room that it left, and drops a structured copy that would hide them.
pub(super) fn fit_blocks(operation: &Operation, result: &mut CallToolResult, room: usize) {
    let (mut left, mut images, mut left_out) = (room, 0, Vec::new());
    for block in &mut result.content {
        if let ContentBlock::Text(block) = block {
            block.text = start_of(std::mem::take(&mut block.text), left);
            left = left.saturating_sub(block.text.len());
        }
    }
    left = left.saturating_sub(REMARK_ROOM);
    result.content.retain_mut(|block| {
        let fault = match block {
            ContentBlock::Image(image) => {
                images += 1;
                image_fault(&image.data, images).map(|why| format!("{} ({why})", image.mime_type))
            }
            ContentBlock::Audio(audio) => take(&mut left, &audio.data, &audio.mime_type),
            ContentBlock::Resource(embedded) => match &mut embedded.resource {
                ResourceContents::BlobResourceContents { blob, mime_type, .. } => {
                    take(&mut left, blob, mime_type.as_deref().unwrap_or("a file"))
                }
                ResourceContents::TextResourceContents { text, uri, .. } => {
                    let size = text.len();
                    left_out.extend((size > left).then(|| format!("the end of {uri} ({size} bytes in all)")));
                    *text = start_of(std::mem::take(text), left);
                    left = left.saturating_sub(text.len());
                    None
                }
                _ => None,
            },
            _ => None,
        };
        let is_kept = fault.is_none();
        left_out.extend(fault);
        is_kept
    });
    if let Some(first) = left_out.first() {
        let more = if left_out.len() > 1 { format!(", and {} more", left_out.len() - 1) } else { String::new() };
        let remark = start_of(format!("Left out of this result: {first}{more}."), REMARK_ROOM + left);
        result.structured_content.iter_mut().for_each(|structured| result::add_notice(structured, &remark));
        result.content.push(ContentBlock::text(remark));
    }
    // Some clients give a model the structured result alone, and others give it both copies.
    if operation.output_schema.is_none() && (result.content.len() > 1 || left < room / 2) {
        result.structured_content = None;
    }
}

/// Counts `base64` against the room, or says what did not fit.
fn take(left: &mut usize, base64: &str, media_type: &str) -> Option<String> {
    let fits = left.checked_sub(base64.len()).map(|rest| *left = rest).is_some();
    let bytes = base64.trim_end_matches('=').len() * 3 / 4;
    (!fits).then(|| format!("{media_type} ({bytes} bytes, more than `--result-size` has room for)"))
}

/// Why a model's API would refuse the whole request that holds this image.
fn image_fault(base64: &str, number: usize) -> Option<String> {
    if number > MAX_IMAGES {
        return Some(format!("a result shows {MAX_IMAGES} images at most"));
    }
    if base64.len() > MAX_IMAGE_BASE64 {
        return Some("over 5 MiB as base64, which models refuse; ask for a smaller one".to_owned());
    }
    match imagesize::blob_size(&BASE64_STANDARD.decode(base64).unwrap_or_default()) {
        Ok(size) if size.width.max(size.height) <= MAX_IMAGE_SIDE => None,
        Ok(size) => Some(format!("{} by {} pixels, and models take {MAX_IMAGE_SIDE} a side", size.width, size.height)),
        Err(_) => Some("its bytes are not such an image".to_owned()),
    }
}
