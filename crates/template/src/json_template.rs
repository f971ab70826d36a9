//! A JSON body with holes. It is filled as a tree, so the result is always valid and keeps its types.

use serde_json::{Map, Value};

use crate::parse::Part;
use crate::render::Quotes;
use crate::{Escape, Meaning, ParseError, Scope, Template, as_text};

/// Private-use characters, which stand in for variables while the JSON around them is parsed.
const QUOTED: char = '\u{f8f0}';
const BARE: char = '\u{f8f1}';

#[derive(Clone, Debug)]
pub enum JsonTemplate {
    Constant(Value),
    /// One variable keeps its type; anything longer is text.
    Typed(Template),
    /// It stood between quotes, so it is text whatever came.
    Quoted(Template),
    Array(Vec<JsonTemplate>),
    Object(Vec<(Template, JsonTemplate)>),
}

impl JsonTemplate {
    /// From a tree whose strings are templates.
    pub fn from_value(value: &Value) -> Result<JsonTemplate, ParseError> {
        build(value, &mut |text| Template::parse(text).map(JsonTemplate::Typed))
    }

    /// From a text template. None if it has sections, or is not JSON around its variables.
    pub fn from_template(template: &Template) -> Option<JsonTemplate> {
        let (mut text, mut quotes) = (String::new(), Quotes::default());
        for (index, part) in template.0.iter().enumerate() {
            match part {
                Part::Literal(literal) if !literal.contains([QUOTED, BARE]) => {
                    quotes.pass(literal);
                    text += literal;
                }
                Part::Value(_) if quotes.inside => text += &format!("{QUOTED}{index}{QUOTED}"),
                Part::Value(_) => text += &format!("\"{BARE}{index}\""),
                _ => return None,
            }
        }
        let variable = |index: &str| index.parse().ok().and_then(|index: usize| template.0.get(index)).cloned();
        let mut restore = |text: &str| {
            if let Some(index) = text.strip_prefix(BARE) {
                return Ok(JsonTemplate::Typed(Template(variable(index).into_iter().collect())));
            }
            let pieces = text.split(QUOTED).enumerate().filter(|(_, piece)| !piece.is_empty());
            let parts =
                pieces.filter_map(
                    |(at, piece)| if at % 2 == 1 { variable(piece) } else { Some(Part::Literal(piece.to_owned())) },
                );
            Ok(JsonTemplate::Quoted(Template(parts.collect())))
        };
        build(&serde_json::from_str(&text).ok()?, &mut restore).ok()
    }

    /// See [`Template::resolve`].
    pub fn resolve(&mut self, decide: &mut dyn FnMut(&str, bool, bool) -> Meaning) {
        match self {
            JsonTemplate::Constant(_) => {}
            JsonTemplate::Typed(template) | JsonTemplate::Quoted(template) => template.resolve(decide),
            JsonTemplate::Array(items) => items.iter_mut().for_each(|item| item.resolve(decide)),
            JsonTemplate::Object(members) => members.iter_mut().for_each(|(key, value)| {
                key.resolve(decide);
                value.resolve(decide);
            }),
        }
    }

    /// A member or element whose one variable is absent is dropped.
    pub fn render(&self, scope: &Scope) -> Result<Option<Value>, String> {
        Ok(match self {
            JsonTemplate::Constant(value) => Some(value.clone()),
            JsonTemplate::Typed(template) => template.value(scope)?,
            JsonTemplate::Quoted(template) => template.value(scope)?.map(|value| as_text(&value).into()),
            JsonTemplate::Array(items) => {
                Some(items.iter().filter_map(|item| item.render(scope).transpose()).collect::<Result<_, _>>()?)
            }
            JsonTemplate::Object(members) => {
                let mut object = Map::new();
                for (key, value) in members {
                    if let Some(value) = value.render(scope)? {
                        object.insert(key.render(scope, Escape::None)?, value);
                    }
                }
                Some(object.into())
            }
        })
    }
}

type ReadText<'a> = dyn FnMut(&str) -> Result<JsonTemplate, ParseError> + 'a;

fn build(value: &Value, read: &mut ReadText<'_>) -> Result<JsonTemplate, ParseError> {
    Ok(match value {
        Value::String(text) => read(text)?,
        Value::Array(items) => {
            JsonTemplate::Array(items.iter().map(|item| build(item, read)).collect::<Result<_, _>>()?)
        }
        Value::Object(members) => {
            let mut built = Vec::new();
            for (key, value) in members {
                if let JsonTemplate::Typed(key) | JsonTemplate::Quoted(key) = read(key)? {
                    built.push((key, build(value, read)?));
                }
            }
            JsonTemplate::Object(built)
        }
        other => JsonTemplate::Constant(other.clone()),
    })
}
