//! The keywords of a portable schema that hold no schema: its type, bounds, choices and description.

use serde_json::{Value, json};

use super::schema::Subject;
use super::{describe, pattern};
use crate::schema::{Keywords, Types, words};

const BRIEF_CHARS: usize = 160;
const BRIEF_CHOICES: usize = 100;
/// The keywords that are listed as they are, with the type that each speaks of.
const BOUNDS: [(&str, &str, Types); 3] = [
    ("minimum", "maximum", Types::INTEGER),
    ("minLength", "maxLength", Types::STRING),
    ("minItems", "maxItems", Types::ARRAY),
];

/// The type, and the limits on values of that type.
pub(super) fn bounds(Subject { merged, notes, .. }: &mut Subject<'_, '_>, types: Types) -> Keywords {
    let mut out = Keywords::new();
    if let [name] | [name, "null"] = types.names()[..] {
        let is_nullable = name != "null" && types.has(Types::NULL);
        out.insert("type".to_owned(), if is_nullable { json!([name, "null"]) } else { name.into() });
        out.extend((name == "array").then(|| ("items".to_owned(), json!({}))));
    }
    for (lower, upper, _) in BOUNDS.into_iter().filter(|(.., of)| types.has(*of)) {
        for (keyword, sign) in [(lower, 1.0), (upper, -1.0)] {
            let strictness = |bound: &Value| sign * bound.as_f64().unwrap_or_default();
            let given = merged.all(keyword).filter(|bound| bound.is_number());
            let strictest = given.max_by(|a, b| strictness(a).total_cmp(&strictness(b)));
            out.extend(strictest.map(|bound| (keyword.to_owned(), bound.clone())));
        }
    }
    for part in merged.parts.iter().filter(|_| types.has(Types::STRING)) {
        match part.get("pattern").and_then(Value::as_str) {
            Some(text) if !out.contains_key("pattern") && pattern::is_portable(text) => {
                out.insert("pattern".to_owned(), text.into());
            }
            _ => notes.extend(words::sentence(part, "pattern")),
        }
    }
    out
}

/// Adds the choices, the default and the description, which ends in the rules that could not be listed.
pub(super) fn annotate(out: &mut Keywords, subject: &Subject<'_, '_>, types: Types, is_brief: bool) {
    let Subject { merged, place, notes } = subject;
    let mut sentences = Vec::new();
    let mut choices = merged.choices().unwrap_or_default();
    choices.retain(|choice| types.has(Types::of_value(choice)));
    if !choices.is_empty() {
        choices.extend((types.has(Types::NULL) && !choices.contains(&Value::Null)).then_some(Value::Null));
        let is_text = |choice: &Value| choice.as_str().is_some_and(|text| !text.is_empty());
        if types == Types::STRING && choices.iter().all(is_text) && !(is_brief && choices.len() > BRIEF_CHOICES) {
            out.extend([("type".to_owned(), "string".into()), ("enum".to_owned(), choices.into())]);
        } else {
            let one_of = if choices.len() > 1 { "one of " } else { "" };
            sentences.push(format!("Must be {one_of}{}.", words::choices(&choices)));
        }
    }
    for keyword in ["default", "title", "x-mcp-header"] {
        let is_wanted = place.level > 0 && (keyword != "title" || merged.first("description").is_none());
        out.extend(merged.first(keyword).filter(|_| is_wanted).map(|value| (keyword.to_owned(), value.clone())));
    }
    if let Some(text) = merged.first("description").and_then(Value::as_str) {
        out.insert("description".to_owned(), if is_brief { first_sentence(text) } else { text.to_owned() }.into());
    }
    let is_said = |keyword: &str| match keyword {
        "pattern" | "anyOf" | "oneOf" => false,
        "example" | "examples" => !is_brief,
        // Some documents put these on values that they cannot apply to.
        "uniqueItems" => types.has(Types::ARRAY),
        "minProperties" | "maxProperties" => types.has(Types::OBJECT),
        "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => types.has(Types::INTEGER),
        _ => true,
    };
    for part in &merged.parts {
        sentences.extend(part.keys().filter(|it| is_said(it)).filter_map(|it| words::sentence(part, it)));
    }
    sentences.iter().chain(notes).for_each(|sentence| describe(out, sentence));
}

fn first_sentence(text: &str) -> String {
    let text = text.trim();
    let end = [". ", ".\n", "\n\n"].iter().filter_map(|stop| text.find(stop)).min().map_or(text.len(), |at| at + 1);
    words::shorten(text[..end].trim_end().to_owned(), BRIEF_CHARS)
}
