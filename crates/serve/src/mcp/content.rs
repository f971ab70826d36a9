//! Bytes as MCP content.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use naftiko_spec::MediaType;
use rmcp::model::{ContentBlock, ResourceContents};

pub(super) fn text(uri: &str, media_type: &str, text: String) -> ResourceContents {
    ResourceContents::text(text, uri).with_mime_type(media_type)
}

pub(super) fn blob(uri: &str, media_type: &str, bytes: &[u8]) -> ResourceContents {
    ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri).with_mime_type(media_type)
}

/// Images and sounds have blocks of their own; the rest is embedded.
pub(super) fn block(contents: ResourceContents) -> ContentBlock {
    let is = |top: &str, kind: &str| MediaType::parse(kind).is_some_and(|kind| kind.type_() == top);
    match contents {
        ResourceContents::BlobResourceContents { blob, mime_type: Some(kind), .. } if is("image", &kind) => {
            ContentBlock::image(blob, kind)
        }
        ResourceContents::BlobResourceContents { blob, mime_type: Some(kind), .. } if is("audio", &kind) => {
            ContentBlock::audio(blob, kind)
        }
        other => ContentBlock::resource(other),
    }
}
