//! A reply's bytes to text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How far into a document its own declaration is looked for, as browsers do.
const HEAD_BYTES: usize = 1024;

/// Where a format may name its own charset.
#[derive(Clone, Copy)]
pub(super) enum Declaration {
    None,
    Xml,
    Html,
}

/// A byte order mark decides, then `Content-Type`, then the document. With none of them the text is UTF-8,
/// or else Windows-1252, which is what spreadsheets export.
pub(super) fn decode<'a>(
    bytes: &'a [u8],
    content_type: Option<&str>,
    declaration: Declaration,
) -> Result<Cow<'a, str>, String> {
    let marked = Encoding::for_bom(bytes);
    let bytes = bytes.get(marked.map_or(0, |(_, length)| length)..).unwrap_or_default();
    let named = marked
        .map(|(encoding, _)| encoding)
        .or_else(|| unmarked_utf16(bytes))
        .or_else(|| labelled(content_type?, "charset"))
        .or_else(|| declared(bytes, declaration));
    let text = named.unwrap_or(UTF_8).decode_without_bom_handling_and_without_replacement(bytes);
    match (text, named) {
        (Some(text), _) => Ok(text),
        (None, None) => Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0),
        (None, Some(encoding)) => Err(format!("it claims to be {} text and is not", encoding.name())),
    }
}

fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [1..=255, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn declared(bytes: &[u8], declaration: Declaration) -> Option<&'static Encoding> {
    let head = || String::from_utf8_lossy(bytes.get(..HEAD_BYTES).unwrap_or(bytes)).to_ascii_lowercase();
    let encoding = match declaration {
        Declaration::None => None,
        Declaration::Xml => labelled(head().trim_start().strip_prefix("<?xml")?.split("?>").next()?, "encoding"),
        Declaration::Html => head().split("<meta").skip(1).find_map(|tag| labelled(tag.split('>').next()?, "charset")),
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    encoding.map(Encoding::output_encoding)
}

/// The encoding after `key=` in `text`.
fn labelled(text: &str, key: &str) -> Option<&'static Encoding> {
    let text = text.to_ascii_lowercase();
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([' ', '"', '\'', ';', '/']).next()?.as_bytes())
}
