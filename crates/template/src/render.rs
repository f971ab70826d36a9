//! Fills a template. Values are data: they are escaped for where they go, and never rendered again.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use crate::tree::{LoopValue, Part, Source, Variable};
use crate::{Name, Template};

/// Gives the values of a template's variables.
pub trait Values<V> {
    fn value<'v>(&'v self, variable: &'v V) -> Result<Option<Cow<'v, Value>>, String>;
}

/// Fills a template that was never resolved, by its names.
impl Values<Name> for Map<String, Value> {
    fn value<'v>(&'v self, name: &'v Name) -> Result<Option<Cow<'v, Value>>, String> {
        Ok(look_up(self, name).map(Cow::Borrowed))
    }
}

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A parser turns a carriage return that is written as it is into a line feed.
const XML_ENTITIES: [(&str, &str); 6] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;"), ("\r", "&#13;")];
/// Nested sections multiply, so a caller's arrays could otherwise fill memory.
const MAX_RENDERED_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    None,
    PathSegment,
    Form,
    Xml,
    /// Inside a quoted string.
    JsonString,
    /// Inside either kind of quotes.
    Sparql,
    /// A JSON document: a value between quotes is escaped, and one outside them is written as JSON.
    Json,
}

impl Escape {
    pub fn apply(self, text: &str) -> String {
        match self {
            Escape::None => text.to_owned(),
            Escape::PathSegment => utf8_percent_encode(text, RESERVED).to_string(),
            Escape::Form => form_urlencoded::byte_serialize(text.as_bytes()).collect(),
            Escape::Xml => XML_ENTITIES.iter().fold(text.to_owned(), |text, (raw, entity)| text.replace(raw, entity)),
            Escape::Sparql => Escape::JsonString.apply(text).replace('\'', "\\'"),
            Escape::JsonString | Escape::Json => {
                let quoted = Value::from(text).to_string();
                quoted.get(1..quoted.len() - 1).unwrap_or_default().to_owned()
            }
        }
    }
}

/// XML 1.0 has no way to write these, not even as a reference.
pub fn refuse_outside_xml(text: &str) -> Result<(), String> {
    let is_outside = |c: &char| (*c < ' ' && !matches!(c, '\t' | '\n' | '\r')) || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().find(is_outside).map_or(Ok(()), |c| {
        Err(format!("a value holds the character U+{:04X}, which XML cannot carry; remove it", u32::from(c)))
    })
}

/// Text as it is, null as nothing, and anything else as compact JSON.
pub fn as_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        Value::Null => Cow::Borrowed(""),
        other => Cow::Owned(other.to_string()),
    }
}

/// Follows a JSON text far enough to know whether it is inside a string.
#[derive(Default)]
pub(crate) struct Quotes {
    pub inside: bool,
    escaped: bool,
}

impl Quotes {
    pub fn pass(&mut self, text: &str) {
        for byte in text.bytes() {
            self.inside ^= byte == b'"' && !self.escaped;
            self.escaped = byte == b'\\' && !self.escaped;
        }
    }
}

/// One turn of a section.
struct Turn<'a> {
    element: &'a Value,
    index: usize,
    count: usize,
    outer: Option<&'a Turn<'a>>,
}

struct Output {
    text: String,
    escape: Escape,
    quotes: Quotes,
}

impl<V> Template<V> {
    /// Absent values are empty. It fails only where a filter does, XML cannot hold a value, or the text grows
    /// without bound.
    pub fn render(&self, values: &dyn Values<V>, escape: Escape) -> Result<String, String> {
        let mut output = Output { text: String::new(), escape, quotes: Quotes::default() };
        self.write(values, None, &mut output)?;
        Ok(output.text)
    }

    /// A template that is one variable keeps that value's type, and is none if it is absent. Others are text.
    pub fn value<'v>(&'v self, values: &'v dyn Values<V>) -> Result<Option<Cow<'v, Value>>, String> {
        match self.0.as_slice() {
            [Part::Value(variable)] => variable.evaluate(values, None),
            _ => self.render(values, Escape::None).map(|text| Some(Cow::Owned(text.into()))),
        }
    }

    fn write(&self, values: &dyn Values<V>, turn: Option<&Turn<'_>>, output: &mut Output) -> Result<(), String> {
        if output.text.len() > MAX_RENDERED_BYTES {
            return Err("a template grew beyond 256 MiB; send fewer or smaller values".to_owned());
        }
        for part in &self.0 {
            match part {
                Part::Literal(text) => {
                    output.quotes.pass(text);
                    output.text.push_str(text);
                }
                Part::Value(variable) => {
                    let value = variable.evaluate(values, turn)?.unwrap_or(Cow::Owned(Value::Null));
                    if output.escape == Escape::Xml {
                        refuse_outside_xml(&as_text(&value))?;
                    }
                    let is_bare_json = output.escape == Escape::Json && !output.quotes.inside;
                    output.text +=
                        &if is_bare_json { value.to_string() } else { output.escape.apply(&as_text(&value)) };
                }
                Part::Section { variable, inverted, body } => {
                    let value = variable.evaluate(values, turn)?;
                    let elements = match value.as_deref() {
                        None | Some(Value::Null | Value::Bool(false)) => &[],
                        Some(Value::Array(items)) => items.as_slice(),
                        Some(one) => std::slice::from_ref(one),
                    };
                    // A section over `true` or over nothing has no element, so `{{.}}` still means the loop around it.
                    if (*inverted && elements.is_empty()) || (!inverted && value.as_deref() == Some(&Value::Bool(true)))
                    {
                        body.write(values, turn, output)?;
                    } else if !inverted {
                        for (index, element) in elements.iter().enumerate() {
                            body.write(
                                values,
                                Some(&Turn { element, index, count: elements.len(), outer: turn }),
                                output,
                            )?;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

impl<V> Variable<V> {
    fn evaluate<'v>(
        &'v self,
        values: &'v dyn Values<V>,
        turn: Option<&Turn<'v>>,
    ) -> Result<Option<Cow<'v, Value>>, String> {
        let found = match &self.source {
            Source::Outside(variable) => values.value(variable)?,
            Source::MemberOr(name, variable) => {
                let mut turns = std::iter::successors(turn, |turn| turn.outer);
                match turns.find_map(|turn| look_up(turn.element.as_object()?, name)) {
                    Some(member) => Some(Cow::Borrowed(member)),
                    None => values.value(variable)?,
                }
            }
            Source::Loop(value) => turn.map(|turn| match value {
                LoopValue::Element => Cow::Borrowed(turn.element),
                LoopValue::IsFirst => Cow::Owned((turn.index == 0).into()),
                LoopValue::IsLast => Cow::Owned((turn.index + 1 == turn.count).into()),
                LoopValue::Index => Cow::Owned((turn.index + 1).into()),
            }),
        };
        match &self.filters {
            Some(filters) => Ok(filters.apply(found.as_deref())?.map(Cow::Owned)),
            None => Ok(found),
        }
    }
}

/// A dotted name is one key if there is such a key, and otherwise a way down.
pub fn look_up<'v>(members: &'v Map<String, Value>, name: &str) -> Option<&'v Value> {
    members.get(name).or_else(|| {
        let (first, rest) = name.split_once('.')?;
        descend(members.get(first)?, rest.split('.'))
    })
}

/// Follows keys down from a value. A key that is a number also picks an element of an array.
pub fn descend<'v, 'k>(start: &'v Value, keys: impl IntoIterator<Item = &'k str>) -> Option<&'v Value> {
    keys.into_iter().try_fold(start, |value, key| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?)))
}
