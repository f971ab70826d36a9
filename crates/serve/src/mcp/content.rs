//! Bytes as MCP content.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use imagesize::ImageType;
use naftiko_spec::MediaType;
use rmcp::model::{ContentBlock, ResourceContents};

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub(super) fn text(uri: &str, media_type: &str, text: String) -> ResourceContents {
    ResourceContents::text(text, uri).with_mime_type(media_type)
}

pub(super) fn blob(uri: &str, media_type: &str, bytes: &[u8]) -> ResourceContents {
    ResourceContents::blob(BASE64_STANDARD.encode(bytes), uri).with_mime_type(media_type)
}

/// Images that models take, and sounds, have blocks of their own; the rest is embedded.
pub(super) fn block(contents: ResourceContents) -> ContentBlock {
    let ResourceContents::BlobResourceContents { blob, mime_type: Some(label), .. } = &contents else {
        return ContentBlock::resource(contents);
    };
    let kind = MediaType::parse(label).and_then(|label_type| match label_type.type_().as_ref() {
        "image" => image_type(blob, label_type.essence_str()).map(|kind| (true, kind.to_owned())),
        "audio" => Some((false, label.clone())),
        _ => None,
    });
    match (contents, kind) {
        (ResourceContents::BlobResourceContents { blob, .. }, Some((true, kind))) => ContentBlock::image(blob, kind),
        (ResourceContents::BlobResourceContents { blob, .. }, Some((false, kind))) => ContentBlock::audio(blob, kind),
        (other, _) => ContentBlock::resource(other),
    }
}

/// A model's API refuses an image that is not what it is called, so the first bytes count for more than the label.
fn image_type(base64: &str, label: &str) -> Option<&'static str> {
    let start = BASE64_STANDARD.decode(base64.get(..64).unwrap_or(base64)).unwrap_or_default();
    let is_page_or_json = matches!(start.trim_ascii_start().first(), Some(b'<' | b'{'));
    sniff_image(&start).or_else(|| IMAGE_TYPES.into_iter().find(|kind| *kind == label && !is_page_or_json))
}

pub(super) fn sniff_image(bytes: &[u8]) -> Option<&'static str> {
    let [png, jpeg, gif, webp] = IMAGE_TYPES;
    match imagesize::image_type(bytes).ok()? {
        ImageType::Png => Some(png),
        ImageType::Jpeg => Some(jpeg),
        ImageType::Gif => Some(gif),
        ImageType::Webp => Some(webp),
        _ => None,
    }
}
