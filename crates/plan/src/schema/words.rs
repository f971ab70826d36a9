//! A schema's rules as sentences, for a description or a refusal.

use serde_json::Value;

use super::{Keywords, list};

const MAX_CHOICES: usize = 100;
const MAX_JSON_CHARS: usize = 300;
/// They say how a program stores a number, which tells a model nothing.
const STORAGE_FORMATS: [&str; 4] = ["int32", "int64", "float", "double"];
/// Keywords that constrain a value, and have no sentence of their own.
const OTHER_RULES: [&str; 9] = [
    "contains",
    "minContains",
    "maxContains",
    "patternProperties",
    "propertyNames",
    "dependentSchemas",
    "dependencies",
    "unevaluatedProperties",
    "unevaluatedItems",
];

/// What one keyword of `schema` demands or tells. None if that is nothing.
pub fn sentence(schema: &Keywords, keyword: &str) -> Option<String> {
    let value = schema.get(keyword)?;
    Some(match (keyword, value) {
        ("pattern", Value::String(pattern)) => format!("Must match the regular expression `{pattern}`."),
        ("format", Value::String(format)) if !STORAGE_FORMATS.contains(&&**format) => format!("Format: {format}."),
        ("contentEncoding", Value::String(encoding)) => format!("Encoded as {encoding}."),
        ("contentMediaType", Value::String(media_type)) => format!("Media type: {media_type}."),
        ("exclusiveMinimum", Value::Number(limit)) => format!("Must be greater than {limit}."),
        ("exclusiveMaximum", Value::Number(limit)) => format!("Must be less than {limit}."),
        ("multipleOf", Value::Number(step)) => format!("Must be a multiple of {step}."),
        ("uniqueItems", Value::Bool(true)) => "No item may repeat.".to_owned(),
        ("deprecated", Value::Bool(true)) => "Deprecated.".to_owned(),
        ("readOnly", Value::Bool(true)) => "Read-only.".to_owned(),
        ("minProperties", Value::Number(count)) => format!("The fewest members that it may have is {count}."),
        ("maxProperties", Value::Number(count)) => format!("The most members that it may have is {count}."),
        ("examples", Value::Array(examples)) => format!("For example: {}.", json(examples.first()?)),
        ("example", example) => format!("For example: {}.", json(example)),
        ("prefixItems" | "items", Value::Array(_)) => format!("Its first items fit, in order: {}.", json(value)),
        ("anyOf", Value::Array(branches)) => alternatives("at least one", branches),
        ("oneOf", Value::Array(branches)) => alternatives("exactly one", branches),
        ("not", rule) => match only_required(rule).as_deref() {
            Some([name]) => format!("Do not give `{name}`."),
            Some(names) => format!("Do not give {} together.", quoted(names, " and ")),
            None => format!("It must not be that {}.", condition(rule)),
        },
        ("if", test) => {
            let case = |keyword, when| schema.get(keyword).map(|rule| format!("{when}, see that {}.", condition(rule)));
            let (then, otherwise) = (format!("If {}", condition(test)), format!("Unless {}", condition(test)));
            [case("then", then), case("else", otherwise)].into_iter().flatten().reduce(|all, next| all + " " + &next)?
        }
        ("dependentRequired", Value::Object(needs)) => {
            let need = |name: &String| format!("With `{name}`, also give {}.", quoted(&texts(needs, name), " and "));
            needs.keys().map(need).reduce(|all, next| all + " " + &next)?
        }
        _ if OTHER_RULES.contains(&keyword) => format!("Must fit the JSON Schema {{\"{keyword}\":{}}}.", json(value)),
        _ => return None,
    })
}

/// `"a", "b", 3`, and how many more there are.
pub fn choices(values: &[Value]) -> String {
    let shown: Vec<String> = values.iter().take(MAX_CHOICES).map(json).collect();
    let more = values.len() - shown.len();
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

pub fn quoted(names: &[&str], separator: &str) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(separator)
}

/// At most `chars` characters of `text`, and a mark if there were more.
pub fn shorten(mut text: String, chars: usize) -> String {
    if let Some((cut, _)) = text.char_indices().nth(chars) {
        text.replace_range(cut.., "…");
    }
    text
}

fn json(value: &Value) -> String {
    shorten(value.to_string(), MAX_JSON_CHARS)
}

fn texts<'s>(schema: &'s Keywords, keyword: &str) -> Vec<&'s str> {
    list(schema, keyword).iter().filter_map(Value::as_str).collect()
}

fn only_required(rule: &Value) -> Option<Vec<&str>> {
    let names = texts(rule.as_object().filter(|rule| rule.len() == 1)?, "required");
    (!names.is_empty()).then_some(names)
}

fn alternatives(how_many: &str, branches: &[Value]) -> String {
    match branches.iter().map(only_required).collect::<Option<Vec<_>>>() {
        Some(sets) => {
            let sets: Vec<String> = sets.iter().map(|names| quoted(names, " with ")).collect();
            format!("Give {how_many} of {}.", sets.join(", "))
        }
        None => format!("See that {how_many} of these holds: {}.", conditions(branches, "; ")),
    }
}

fn conditions(rules: &[Value], separator: &str) -> String {
    rules.iter().map(condition).collect::<Vec<_>>().join(separator)
}

/// A clause such as "`kind` is "sail" and `masts` is given".
fn condition(rule: &Value) -> String {
    let clauses = |rule: &Keywords| rule.keys().map(|keyword| clause(rule, keyword)).collect::<Option<Vec<_>>>();
    let said = rule.as_object().and_then(clauses).map(|clauses| clauses.concat()).filter(|all| !all.is_empty());
    said.map_or_else(|| format!("it fits the JSON Schema {}", json(rule)), |clauses| clauses.join(" and "))
}

/// None where there are no plain words for it.
fn clause(rule: &Keywords, keyword: &str) -> Option<Vec<String>> {
    let value = rule.get(keyword)?;
    Some(match keyword {
        "description" | "title" => Vec::new(),
        "type" if value == "object" => Vec::new(),
        "required" => {
            let has_value = |name: &&str| rule.get("properties").is_some_and(|members| members.get(name).is_some());
            texts(rule, keyword).into_iter().filter(|it| !has_value(it)).map(|it| format!("`{it}` is given")).collect()
        }
        "properties" => {
            let member = |(name, schema): (&String, &Value)| {
                let (keyword, value) = schema.as_object().filter(|it| it.len() == 1)?.iter().next()?;
                Some(format!("`{name}` is {}", allowed(keyword, value)?))
            };
            value.as_object()?.iter().map(member).collect::<Option<_>>()?
        }
        "not" => vec![match only_required(value).as_deref() {
            Some([name]) => format!("`{name}` is not given"),
            _ => format!("not ({})", condition(value)),
        }],
        "allOf" => list(rule, keyword).iter().map(condition).collect(),
        "anyOf" => vec![format!("({})", conditions(list(rule, keyword), " or "))],
        _ => vec![format!("it is {}", allowed(keyword, value)?)],
    })
}

fn allowed(keyword: &str, value: &Value) -> Option<String> {
    match keyword {
        "const" => Some(json(value)),
        "enum" => Some(format!("one of {}", choices(value.as_array()?))),
        _ => None,
    }
}
