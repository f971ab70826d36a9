//! Bytes to text, for files, requests and replies alike.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How far into a document its own declaration is looked for, as browsers do.
const HEAD_BYTES: usize = 1024;

/// What is known of the bytes. A byte order mark outranks all of it.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    /// They may be binary, so without a mark only UTF-8 counts as text.
    TextOrBinary,
    /// They are UTF-8 or UTF-16, with or without a mark.
    Unicode,
    /// They are Unicode, or else in the `charset` of their media type, or else in the one that they declare.
    /// With none of these, what is not UTF-8 is Windows-1252, which spreadsheets export.
    AnyCharset { charset: Option<&'a str>, declaration: Declaration },
}

/// Where a format may name its own charset.
#[derive(Clone, Copy)]
pub enum Declaration {
    None,
    Xml,
    Html,
}

/// Returns the text without its byte order mark, or why the bytes are not text. UTF-8 is borrowed, not copied.
pub fn to_text<'a>(bytes: &'a [u8], expected: Expected<'_>) -> Result<Cow<'a, str>, String> {
    let marked = Encoding::for_bom(bytes);
    let bytes = bytes.get(marked.map_or(0, |(_, length)| length)..).unwrap_or_default();
    let named = marked.map(|(encoding, _)| encoding).or_else(|| match expected {
        Expected::TextOrBinary => None,
        Expected::Unicode => unmarked_utf16(bytes),
        Expected::AnyCharset { charset, declaration } => {
            unmarked_utf16(bytes).or_else(|| labelled(charset?)).or_else(|| declared(bytes, declaration))
        }
    });
    let encoding = named.unwrap_or(UTF_8);
    match (encoding.decode_without_bom_handling_and_without_replacement(bytes), expected) {
        (Some(text), _) => Ok(text),
        (None, Expected::AnyCharset { .. }) => match named {
            Some(_) => Err(format!("it claims to be {} text and is not", encoding.name())),
            None => Ok(WINDOWS_1252.decode_without_bom_handling(bytes).0),
        },
        (None, _) if encoding == UTF_8 => {
            let valid = bytes.iter().take(Encoding::utf8_valid_up_to(bytes));
            Err(format!("line {} is not UTF-8", valid.filter(|byte| **byte == b'\n').count() + 1))
        }
        (None, _) => Err("it is not valid UTF-16".to_owned()),
    }
}

/// As [`to_text`] with [`Expected::TextOrBinary`], but what cannot be read becomes U+FFFD.
pub fn to_text_lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    match bytes {
        [1..=255, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn labelled(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
}

fn declared(bytes: &[u8], declaration: Declaration) -> Option<&'static Encoding> {
    let head = || String::from_utf8_lossy(bytes.get(..HEAD_BYTES).unwrap_or(bytes)).to_ascii_lowercase();
    let in_tag = |tag: &str, key| labelled(value_after(tag.split('>').next()?, key)?);
    let encoding = match declaration {
        Declaration::None => None,
        Declaration::Xml => in_tag(head().trim_start().strip_prefix("<?xml")?, "encoding"),
        Declaration::Html => head().split("<meta").skip(1).find_map(|tag| in_tag(tag, "charset")),
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    encoding.map(Encoding::output_encoding)
}

/// Finds `latin1` in `key=latin1`, `key = "latin1"` and the like.
pub(crate) fn value_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    value.split([' ', '"', '\'', ';', '/', '?', ',']).next()
}
