//! Writes arrays and objects in the styles that OpenAPI names.

use naftiko_plan::{Field, Style};
use naftiko_spec::MediaType;
use naftiko_template::{Escape, as_text};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

/// What `allowReserved` still escapes, since it would end the value, change it, or make the URL invalid.
const LEAVES_A_VALUE: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'&')
    .add(b'+')
    .add(b'#')
    .add(b'[')
    .add(b']')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// How one parameter is written, in OpenAPI's terms.
#[derive(Clone, Copy, Default)]
pub(super) struct Serialization {
    pub style: Option<Style>,
    pub explode: Option<bool>,
    pub allow_reserved: bool,
    /// Each object is one value, as JSON text.
    pub objects_as_json: bool,
    /// A space is `%20`, and not `+`.
    pub is_strict: bool,
}

impl From<&Field> for Serialization {
    fn from(field: &Field) -> Self {
        let objects_as_json = field.content_type.as_deref().and_then(MediaType::parse).is_some_and(|it| it.is_json());
        Serialization {
            style: field.style,
            explode: field.explode,
            allow_reserved: field.allow_reserved,
            objects_as_json,
            is_strict: false,
        }
    }
}

impl Serialization {
    fn escape(self, text: &str) -> String {
        if !self.allow_reserved {
            return if self.is_strict { Escape::PathSegment } else { Escape::Form }.apply(text);
        }
        // What is percent-encoded already passes too, as RFC 6570 has it.
        let mut pieces = text.split('%');
        let mut escaped = utf8_percent_encode(pieces.next().unwrap_or_default(), LEAVES_A_VALUE).to_string();
        for piece in pieces {
            let is_code = piece.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
            escaped.push_str(if is_code { "%" } else { "%25" });
            escaped.extend(utf8_percent_encode(piece, LEAVES_A_VALUE));
        }
        escaped
    }
}

/// A value as one text, for a path or a header. Separators are ours, so only what is between them is escaped.
pub(super) fn joined(field: &Field, value: &Value, escape: &dyn Fn(&str) -> String) -> String {
    let explode = field.explode.unwrap_or(false);
    match field.style {
        Some(Style::Json) => escape(&value.to_string()),
        Some(Style::Label) => format!(".{}", pieces(value, explode, escape).join(if explode { "." } else { "," })),
        Some(Style::Matrix) if explode && value.is_object() => format!(";{}", pieces(value, true, escape).join(";")),
        Some(Style::Matrix) => {
            let opening = format!(";{}=", escape(&field.name));
            format!("{opening}{}", pieces(value, false, escape).join(if explode { &opening } else { "," }))
        }
        _ if !value.is_array() && !value.is_object() => escape(&as_text(value)),
        _ => pieces(value, explode, escape).join(","),
    }
}

/// Adds a value to a query or a form.
pub(super) fn append_pairs(form: &mut String, name: &str, value: &Value, serialization: Serialization) {
    let escape = |text: &str| serialization.escape(text);
    let delimiter = match serialization.style {
        Some(Style::SpaceDelimited) => Some("%20"),
        Some(Style::PipeDelimited) => Some("%7C"),
        Some(Style::TabDelimited) => Some("%09"),
        Some(Style::Simple) => Some(","),
        _ => None,
    };
    let explode = serialization.explode.unwrap_or(delimiter.is_none());
    match (serialization.style, value) {
        (Some(Style::Json), _) => append(form, name, &escape(&value.to_string())),
        (Some(Style::DeepObject), _) => append_nested(form, name, value, serialization),
        (None, Value::Object(_)) if serialization.objects_as_json => append(form, name, &escape(&value.to_string())),
        (None, Value::Array(items)) if serialization.objects_as_json && explode => {
            items.iter().filter(|item| !item.is_null()).for_each(|item| append(form, name, &escape(&as_text(item))));
        }
        (_, Value::Array(_) | Value::Object(_)) if !explode => {
            let pieces = pieces(value, false, &escape);
            if !pieces.is_empty() {
                append(form, name, &pieces.join(delimiter.unwrap_or(",")));
            }
        }
        (Some(Style::Form), Value::Object(members)) => {
            let plain = Serialization { style: None, explode: None, ..serialization };
            members.iter().for_each(|(key, member)| append_pairs(form, key, member, plain));
        }
        (_, Value::Array(items)) if !items.iter().any(|item| item.is_array() || item.is_object()) => {
            items.iter().for_each(|item| append_nested(form, name, item, serialization));
        }
        _ => append_nested(form, name, value, serialization),
    }
}

fn append_nested(form: &mut String, name: &str, value: &Value, how: Serialization) {
    match value {
        Value::Null => {}
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| append_nested(form, &format!("{name}[{at}]"), item, how));
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| append_nested(form, &format!("{name}[{key}]"), member, how));
        }
        scalar => append(form, name, &how.escape(&as_text(scalar))),
    }
}

pub(super) fn append(form: &mut String, name: &str, escaped_value: &str) {
    if !form.is_empty() {
        form.push('&');
    }
    form.extend(form_urlencoded::byte_serialize(name.as_bytes()));
    form.push('=');
    form.push_str(escaped_value);
}

/// A URL may not hold brackets, but a body may, and there API docs show them as they are in a name.
pub(super) fn with_plain_brackets(form: &str) -> String {
    let plain = |pair: &str| {
        let (name, value) = pair.split_at(pair.find('=').unwrap_or(0));
        name.replace("%5B", "[").replace("%5D", "]") + value
    };
    form.split_inclusive('&').map(plain).collect()
}

fn pieces(value: &Value, explode: bool, escape: &dyn Fn(&str) -> String) -> Vec<String> {
    let text = |value: &Value| escape(&as_text(value));
    match value {
        Value::Array(items) => items.iter().filter(|item| !item.is_null()).map(text).collect(),
        Value::Object(members) => {
            let members = members.iter().filter(|(_, member)| !member.is_null());
            if explode {
                members.map(|(key, member)| format!("{}={}", escape(key), text(member))).collect()
            } else {
                members.flat_map(|(key, member)| [escape(key), text(member)]).collect()
            }
        }
        scalar => vec![text(scalar)],
    }
}
