//! A JSON body with holes. It is filled as a tree, so the result is always valid and keeps its types.

use std::borrow::Cow;
use std::fmt;

use serde_json::{Map, Value};

use crate::render::Quotes;
use crate::tree::Part;
use crate::{Escape, Mention, Name, ParseError, Resolved, Template, Values, as_text};

/// Private-use characters, which stand in for variables while the JSON around them is parsed.
const QUOTED: char = '\u{f8f0}';
const BARE: char = '\u{f8f1}';

#[derive(Clone, PartialEq)]
pub enum JsonTemplate<V = Name> {
    Constant(Value),
    /// One variable keeps its type; anything longer is text.
    Typed(Template<V>),
    /// It stood between quotes, so it is text whatever came.
    Quoted(Template<V>),
    Array(Vec<JsonTemplate<V>>),
    Object(Vec<(Template<V>, JsonTemplate<V>)>),
    /// An array or object that is absent if nothing is left in it.
    Pruned(Box<JsonTemplate<V>>),
    /// The first whose condition is missing, or has a value other than null and false. Without one it is absent.
    First(Vec<(Option<Template<V>>, JsonTemplate<V>)>),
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

    pub fn resolve<V>(&self, resolve: &mut dyn FnMut(Mention<'_>) -> Resolved<V>) -> JsonTemplate<V> {
        match self {
            JsonTemplate::Constant(value) => JsonTemplate::Constant(value.clone()),
            JsonTemplate::Typed(template) => JsonTemplate::Typed(template.resolve(resolve)),
            JsonTemplate::Quoted(template) => JsonTemplate::Quoted(template.resolve(resolve)),
            JsonTemplate::Pruned(inner) => JsonTemplate::Pruned(Box::new(inner.resolve(resolve))),
            JsonTemplate::First(cases) => JsonTemplate::First(
                cases
                    .iter()
                    .map(|(test, case)| (test.as_ref().map(|test| test.resolve(resolve)), case.resolve(resolve)))
                    .collect(),
            ),
            JsonTemplate::Array(items) => JsonTemplate::Array(items.iter().map(|item| item.resolve(resolve)).collect()),
            JsonTemplate::Object(members) => JsonTemplate::Object(
                members.iter().map(|(key, value)| (key.resolve(resolve), value.resolve(resolve))).collect(),
            ),
        }
    }
}

impl<V> JsonTemplate<V> {
    pub fn for_each_variable<'t>(&'t self, visit: &mut dyn FnMut(&'t V)) {
        match self {
            JsonTemplate::Constant(_) => {}
            JsonTemplate::Typed(template) | JsonTemplate::Quoted(template) => template.for_each_variable(visit),
            JsonTemplate::Pruned(inner) => inner.for_each_variable(visit),
            JsonTemplate::First(cases) => cases.iter().for_each(|(test, case)| {
                test.iter().for_each(|test| test.for_each_variable(visit));
                case.for_each_variable(visit);
            }),
            JsonTemplate::Array(items) => items.iter().for_each(|item| item.for_each_variable(visit)),
            JsonTemplate::Object(members) => members.iter().for_each(|(key, value)| {
                key.for_each_variable(visit);
                value.for_each_variable(visit);
            }),
        }
    }

    pub fn for_each_variable_mut(&mut self, visit: &mut dyn FnMut(&mut V)) {
        match self {
            JsonTemplate::Constant(_) => {}
            JsonTemplate::Typed(template) | JsonTemplate::Quoted(template) => template.for_each_variable_mut(visit),
            JsonTemplate::Pruned(inner) => inner.for_each_variable_mut(visit),
            JsonTemplate::First(cases) => cases.iter_mut().for_each(|(test, case)| {
                test.iter_mut().for_each(|test| test.for_each_variable_mut(visit));
                case.for_each_variable_mut(visit);
            }),
            JsonTemplate::Array(items) => items.iter_mut().for_each(|item| item.for_each_variable_mut(visit)),
            JsonTemplate::Object(members) => members.iter_mut().for_each(|(key, value)| {
                key.for_each_variable_mut(visit);
                value.for_each_variable_mut(visit);
            }),
        }
    }

    /// The [gaps](Template::gaps) in its texts. A variable that stands alone leaves none, since its member is dropped.
    pub fn gaps(&self) -> Vec<&V> {
        match self {
            JsonTemplate::Typed(text) | JsonTemplate::Quoted(text) if text.0.len() > 1 => text.gaps().collect(),
            JsonTemplate::Constant(_) | JsonTemplate::Typed(_) | JsonTemplate::Quoted(_) => Vec::new(),
            JsonTemplate::Pruned(inner) => inner.gaps(),
            JsonTemplate::First(cases) => cases.iter().flat_map(|(_, case)| case.gaps()).collect(),
            JsonTemplate::Array(items) => items.iter().flat_map(Self::gaps).collect(),
            JsonTemplate::Object(members) => members.iter().flat_map(|(_, value)| value.gaps()).collect(),
        }
    }

    /// A member or element whose one variable is absent is dropped.
    pub fn render(&self, values: &dyn Values<V>) -> Result<Option<Value>, String> {
        Ok(match self {
            JsonTemplate::Constant(value) => Some(value.clone()),
            JsonTemplate::Typed(template) => template.value(values)?.map(Cow::into_owned),
            JsonTemplate::Quoted(template) => template.value(values)?.map(|value| as_text(&value).into()),
            JsonTemplate::Pruned(inner) => inner.render(values)?.filter(|value| {
                !(value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty))
            }),
            JsonTemplate::First(cases) => {
                for (test, case) in cases {
                    let Some(test) = test else { return case.render(values) };
                    if test.value(values)?.is_some_and(|value| !matches!(*value, Value::Null | Value::Bool(false))) {
                        return case.render(values);
                    }
                }
                None
            }
            JsonTemplate::Array(items) => {
                Some(items.iter().filter_map(|item| item.render(values).transpose()).collect::<Result<_, _>>()?)
            }
            JsonTemplate::Object(members) => {
                let mut object = Map::new();
                for (key, value) in members {
                    if let Some(value) = value.render(values)? {
                        object.insert(key.render(values, Escape::None)?, value);
                    }
                }
                Some(object.into())
            }
        })
    }
}

impl<V: fmt::Debug> fmt::Debug for JsonTemplate<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            JsonTemplate::Constant(value) => write!(f, "{value}"),
            JsonTemplate::Typed(template) => write!(f, "{template:?}"),
            JsonTemplate::Quoted(template) => write!(f, "text {template:?}"),
            JsonTemplate::Pruned(inner) => write!(f, "non-empty {inner:?}"),
            JsonTemplate::First(cases) => write!(f, "first of {cases:?}"),
            JsonTemplate::Array(items) => f.debug_list().entries(items).finish(),
            JsonTemplate::Object(members) => f.debug_map().entries(members.iter().map(|(k, v)| (k, v))).finish(),
        }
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
