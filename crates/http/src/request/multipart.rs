//! `multipart/form-data`, as bytes, so that a request can be repeated, signed and shown.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use naftiko_engine::{CallError, Frame};
use naftiko_plan::{Field, Part, Style};
use naftiko_template::{Escape, as_text};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::body::Encoded;
use super::style;

/// Each part's head and content.
#[derive(Default)]
pub(super) struct Multipart(Vec<(String, Vec<u8>)>);

impl Multipart {
    pub fn add_written(&mut self, part: &Part, frame: &Frame<'_>) -> Result<(), CallError> {
        let Some(value) = frame.given(&part.value)? else { return Ok(()) };
        let filename = part.filename.as_ref().map(|name| frame.render(name, Escape::None)).transpose()?;
        let content = match part.is_base64 {
            true => decode_base64(&format!("the part `{}`", part.name), &value)?,
            false => as_text(&value).as_bytes().into(),
        };
        self.add(&part.name, filename.as_deref(), part.content_type.as_deref(), content)
    }

    /// `field` says how it is written, if it was declared.
    pub fn add_field(&mut self, name: &str, value: &Value, field: Option<&Field>) -> Result<(), CallError> {
        let Some(field) = field else { return self.add_value(name, value, false, None) };
        let content_type = field.content_type.as_deref();
        match field.style {
            Some(Style::Json) if !field.is_file && !value.is_null() => {
                self.add(name, None, content_type.or(Some("application/json")), value.to_string().into())
            }
            // A style makes the same names and values as in a form, one part for each.
            style if !field.is_file && (style.is_some() || field.explode == Some(false)) => {
                let mut form = String::new();
                style::append_pairs(&mut form, name, value, field.into());
                let mut pairs = form_urlencoded::parse(form.as_bytes());
                pairs.try_for_each(|(name, text)| self.add(&name, None, None, text.as_bytes().into()))
            }
            _ => self.add_value(name, value, field.is_file, content_type),
        }
    }

    /// An array is one part for each element, and an object is JSON unless it describes a file.
    fn add_value(&mut self, name: &str, value: &Value, is_file: bool, label: Option<&str>) -> Result<(), CallError> {
        let content = value.get("base64").or_else(|| value.get("content"));
        match value {
            Value::Null => Ok(()),
            Value::Array(items) => items.iter().try_for_each(|item| self.add_value(name, item, is_file, label)),
            _ if is_file || (content.is_some() && value.get("filename").is_some()) => self.add_file(name, value, label),
            Value::Object(_) => self.add(name, None, label.or(Some("application/json")), value.to_string().into()),
            _ => self.add(name, None, label, as_text(value).as_bytes().into()),
        }
    }

    /// `accepted` lists the types that it may have, such as `image/png, image/jpeg`.
    fn add_file(&mut self, name: &str, file: &Value, accepted: Option<&str>) -> Result<(), CallError> {
        let member = |key| file.get(key).filter(|member| !member.is_null());
        let content = match (member("base64"), member("content")) {
            (Some(encoded), _) => decode_base64(&format!("`{name}.base64`"), encoded)?,
            (None, Some(text)) => as_text(text).as_bytes().into(),
            (None, None) if !file.is_object() => as_text(file).as_bytes().into(),
            (None, None) => return Err(CallError::bad_arguments(format!("`{name}` needs `content` or `base64`"))),
        };
        let filename = member("filename").and_then(Value::as_str).unwrap_or(name);
        let content_type = member("contentType").and_then(Value::as_str).unwrap_or_else(|| type_of(filename, accepted));
        self.add(name, Some(filename), Some(content_type), content)
    }

    fn add(
        &mut self,
        name: &str,
        filename: Option<&str>,
        content_type: Option<&str>,
        content: Vec<u8>,
    ) -> Result<(), CallError> {
        let mut head = format!("Content-Disposition: form-data; name=\"{}\"", quoted(name));
        head.extend(filename.map(|filename| format!("; filename=\"{}\"", quoted(filename))));
        if content_type.is_some_and(|content_type| content_type.contains(char::is_control)) {
            return Err(CallError::bad_arguments(format!("`{name}.contentType` cannot hold a control character")));
        }
        head.extend(content_type.map(|content_type| format!("\r\nContent-Type: {content_type}")));
        self.0.push((head, content));
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn finish(self) -> Encoded {
        // No content can hold its own hash, and the same arguments always give the same bytes.
        let hash =
            self.0.iter().fold(Sha256::new(), |hash, (head, content)| hash.chain_update(head).chain_update(content));
        let boundary = hex::encode(&hash.finalize()[..16]);
        let mut bytes = Vec::new();
        for (head, content) in self.0 {
            bytes.extend(format!("--{boundary}\r\n{head}\r\n\r\n").into_bytes());
            bytes.extend(content);
            bytes.extend(b"\r\n");
        }
        bytes.extend(format!("--{boundary}--\r\n").into_bytes());
        Encoded { content_type: format!("multipart/form-data; boundary={boundary}").into(), bytes }
    }
}

/// The type that the file's name suggests, if that is accepted, and otherwise the first that is.
fn type_of<'t>(filename: &str, accepted: Option<&'t str>) -> &'t str {
    let mut accepted = accepted.unwrap_or("*/*").split(',').map(str::trim);
    let fits = |guess: &&str| {
        let covers = |range: &str| range.strip_suffix('*').is_some_and(|start| guess.starts_with(start));
        accepted.clone().any(|range| range == "*/*" || range == *guess || covers(range))
    };
    let guess = mime_guess::from_path(filename).iter_raw().find(fits);
    guess.or_else(|| accepted.find(|range| !range.contains('*'))).unwrap_or("application/octet-stream")
}

/// As browsers write names, with the backslash too, which some parsers take for an escape.
fn quoted(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C")
}

/// Takes either alphabet, with or without padding and line breaks.
pub(super) fn decode_base64(what: &str, value: &Value) -> Result<Vec<u8>, CallError> {
    let refuse = |cause: String| CallError::bad_arguments(format!("{what} must be base64 text: {cause}"));
    let text = value.as_str().ok_or_else(|| refuse("it is not text".to_owned()))?;
    let plain = text.replace(char::is_whitespace, "").replace('-', "+").replace('_', "/");
    BASE64_STANDARD_NO_PAD.decode(plain.trim_end_matches('=')).map_err(|error| refuse(error.to_string()))
}
