//! A tool's result, as an outcome.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use http::StatusCode;
use naftiko_engine::{CallError, Media, Outcome, Payload, parse_json};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::json;

use crate::discovery::Listing;
use crate::exchange::Visit;
use crate::settings::OnMisfit;

/// The value is the structured result, or else the one block. An MCP client gets the blocks as they came.
pub fn read(result: CallToolResult, listing: Option<&Listing>, visit: &Visit<'_>) -> Result<Outcome, CallError> {
    let CallToolResult { content, structured_content: structured, is_error, .. } = result;
    if is_error == Some(true) {
        let said = text_of(&content).or_else(|| structured.map(|value| value.to_string()));
        return Err(visit.failed(StatusCode::BAD_GATEWAY, said.unwrap_or_else(|| "it gave no reason".to_owned())));
    }
    let (invocation, mut outcome) = (visit.invocation, Outcome::default());
    let is_checked = visit.server.settings.verifies && visit.tool.on_misfit != OnMisfit::Nothing;
    if let Some(misfit) =
        listing.filter(|_| is_checked).and_then(|it| it.misfit(invocation.callee, structured.as_ref()))
    {
        let message = format!("the result of `{}` breaks its server's own schema: {misfit}", visit.name());
        if visit.tool.on_misfit == OnMisfit::Fail {
            return Err(CallError::bad_reply(format!("{message}; `validateOutput: warn` lets it pass")));
        }
        outcome.add_notice(invocation.engine.secrets().redactor().mask(&message).into_owned());
    }
    let is_all_text = content.iter().all(|block| matches!(block, ContentBlock::Text(_)));
    if invocation.for_model && invocation.call.compact.is_none() {
        outcome.content = content.iter().map(|block| json!(block)).collect();
    } else {
        outcome.media = content.iter().filter_map(media_of).collect();
    }
    outcome.payload = match (structured, &*content, &*outcome.media) {
        (Some(value), ..) => Payload::Json(value),
        (None, [_], [_]) => outcome.media.pop().map(Payload::Binary).unwrap_or_default(),
        // Nothing but MCP has a place for an image beside the text.
        (None, [_, _, ..], _) if !is_all_text && !invocation.for_model => {
            outcome.media.clear();
            Payload::Json(json!({"content": content}))
        }
        _ => text_of(&content).map_or(Payload::Empty, |text| match parse_json(text.as_bytes()) {
            Ok(value) => Payload::Json(value),
            Err(_) => Payload::Text { text, media_type: "text/plain".to_owned() },
        }),
    };
    Ok(outcome)
}

/// All that is no image, sound or file, with a line break between blocks.
fn text_of(content: &[ContentBlock]) -> Option<String> {
    let text = |block: &ContentBlock| match block {
        ContentBlock::Text(block) => Some(block.text.clone()),
        ContentBlock::ResourceLink(_) => Some(json!(block).to_string()),
        ContentBlock::Resource(block) => match &block.resource {
            ResourceContents::TextResourceContents { text, .. } => Some(text.clone()),
            _ => None,
        },
        _ => None,
    };
    content.iter().filter_map(text).reduce(|all, next| all + "\n" + &next)
}

fn media_of(block: &ContentBlock) -> Option<Media> {
    let (data, media_type) = match block {
        ContentBlock::Image(image) => (&image.data, &*image.mime_type),
        ContentBlock::Audio(audio) => (&audio.data, &*audio.mime_type),
        ContentBlock::Resource(block) => match &block.resource {
            ResourceContents::BlobResourceContents { blob, mime_type, .. } => {
                (blob, mime_type.as_deref().unwrap_or("application/octet-stream"))
            }
            _ => return None,
        },
        _ => return None,
    };
    Some(Media { media_type: media_type.to_owned(), bytes: BASE64_STANDARD.decode(data).ok()?.into() })
}
