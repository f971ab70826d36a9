//! A JSON body whose parts come and go: `$onlyIf`, `$first` and `$keep`.

use serde_json::{Map, Value};

use crate::{JsonTemplate, ParseError, Template};

const ONLY_IF: &str = "$onlyIf";
const FIRST: &str = "$first";
const KEEP: &str = "$keep";
const MARKERS: [&str; 3] = [ONLY_IF, FIRST, KEEP];

impl JsonTemplate {
    /// As [`JsonTemplate::from_value`], with markers. Below the root, what loses all its members is dropped too.
    pub fn from_marked(root: &Value) -> Result<JsonTemplate, ParseError> {
        match case(root)? {
            (Some(_), _) => {
                ParseError::new("`$onlyIf` cannot stand at the top".into(), "put it in the part to leave out")
            }
            (None, JsonTemplate::Pruned(whole)) => Ok(*whole),
            (None, whole) => Ok(whole),
        }
    }
}

fn part(value: &Value) -> Result<JsonTemplate, ParseError> {
    Ok(match case(value)? {
        (None, always) => always,
        conditional => JsonTemplate::First(vec![conditional]),
    })
}

/// A value, with the condition that stands in it.
fn case(value: &Value) -> Result<(Option<Template>, JsonTemplate), ParseError> {
    let template = match value {
        Value::Array(items) if !items.is_empty() => {
            JsonTemplate::Pruned(Box::new(JsonTemplate::Array(items.iter().map(part).collect::<Result<_, _>>()?)))
        }
        Value::Object(members) if members.contains_key(FIRST) => match members[FIRST].as_array() {
            Some(cases) if members.len() == 1 => JsonTemplate::First(cases.iter().map(case).collect::<Result<_, _>>()?),
            _ => {
                let help = "give it a list of objects, or write `$$first` to send the key `$first`";
                return ParseError::new("`$first` takes a list, and has no other key beside it".into(), help);
            }
        },
        Value::Object(members) => object(members)?,
        other => JsonTemplate::from_value(other)?,
    };
    let condition = match value.get(ONLY_IF).map(|name| name.as_str().map(|name| name.trim_matches(['{', '}', ' ']))) {
        None => None,
        Some(Some(name)) if !name.is_empty() && !name.contains([' ', '!', '=', '|', '&', '#', '^']) => {
            Some(Template::parse(&format!("{{{{{name}}}}}"))?)
        }
        Some(_) => return ParseError::new("`$onlyIf` takes one name".into(), "write `$onlyIf: input`"),
    };
    Ok((condition, template))
}

fn object(members: &Map<String, Value>) -> Result<JsonTemplate, ParseError> {
    let is_kept = match members.get(KEEP) {
        None => false,
        Some(Value::Bool(is_kept)) => *is_kept,
        Some(_) => return ParseError::new("`$keep` takes `true`".into(), "write `$$keep` to send the key `$keep`"),
    };
    let mut built = Vec::new();
    for (key, value) in members.iter().filter(|(key, _)| !MARKERS.contains(&key.as_str())) {
        let is_escaped = |rest: &&str| {
            rest.starts_with('$') && MARKERS.iter().any(|it| it.trim_start_matches('$') == rest.trim_start_matches('$'))
        };
        built.push((Template::parse(key.strip_prefix('$').filter(is_escaped).unwrap_or(key))?, part(value)?));
    }
    let stays = is_kept || built.is_empty();
    let object = JsonTemplate::Object(built);
    Ok(if stays { object } else { JsonTemplate::Pruned(Box::new(object)) })
}
