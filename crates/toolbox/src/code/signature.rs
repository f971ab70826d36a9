//! How a tool and its arguments are spelt in code.

use indexmap::IndexSet;
use naftiko_engine::Arguments;
use naftiko_plan::{Input, Operation};
use serde_json::{Value, json};

use crate::returns::kinds;

/// A longer account of a result is left to `outputSchema`.
const MAX_RESULT_BYTES: usize = 600;
/// Python's keywords, and the members that `tools` has of its own.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
const MEMBERS: [&str; 9] =
    ["call", "call_many", "then", "toJSON", "constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty"];

/// What `get-ship`, `get_ship` and `getShip` have in common.
pub(crate) fn loose(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn identifier(name: &str) -> String {
    let word: String = name.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    if RESERVED.split(' ').any(|reserved| reserved == word) { word + "_" } else { word }
}

/// The name after `tools.`, if the tool can have one.
pub(crate) fn function_name(tool: &str) -> Option<String> {
    let name = identifier(tool);
    (name.starts_with(char::is_alphabetic) && !MEMBERS.contains(&name.as_str())).then_some(name)
}

/// The keyword that stands for `input` in Python, if it can have one.
fn keyword(operation: &Operation, input: &Input) -> Option<String> {
    let word = identifier(&input.name);
    let is_shared = operation.inputs.iter().any(|other| other.name != input.name && identifier(&other.name) == word);
    ((!is_shared || *word == *input.name) && !word.starts_with(char::is_numeric)).then_some(word)
}

/// Turns Python's keywords back into the tool's own names: `per_page` into `per-page`, `from_` into `from`.
pub(crate) fn declared_names(operation: &Operation, arguments: Arguments) -> Arguments {
    let declared = |given: String| {
        if operation.inputs.iter().any(|input| *input.name == given) {
            return given;
        }
        let input = operation.inputs.iter().find(|input| keyword(operation, input).is_some_and(|word| word == given));
        input.map_or(given, |input| input.name.to_string())
    };
    arguments.into_iter().map(|(name, value)| (declared(name), value)).collect()
}

/// Without a `function` of its own, a tool is reached through `tools.call`. `result` is the schema of its result.
pub(crate) fn signatures(tool: &str, function: Option<&str>, operation: &Operation, result: Option<&Value>) -> Value {
    let mut inputs: Vec<&Input> = operation.inputs.iter().collect();
    inputs.sort_by_key(|input| !input.required);
    let (mut python, mut javascript) = (Vec::new(), Vec::new());
    for input in inputs {
        let (python_type, javascript_type) = type_names(input.kind.map_or("", |kind| kind.name()));
        let quoted = Value::from(&*input.name).to_string();
        let (default, mark) = if input.required { ("", "") } else { (" = ...", "?") };
        let keyword = keyword(operation, input);
        let key = keyword.as_deref().filter(|word| **word == *input.name).unwrap_or(&quoted);
        javascript.push(format!("{key}{mark}: {javascript_type}"));
        python.push(match keyword {
            Some(word) => format!("{word}: {python_type}{default}"),
            None => format!("**{{{quoted}: {python_type}}}"),
        });
    }
    let opening = match function {
        Some(function) => format!("tools.{function}("),
        None => format!("tools.call({}{}", Value::from(tool), if python.is_empty() { "" } else { ", " }),
    };
    let object = if javascript.is_empty() { String::new() } else { format!("{{{}}}", javascript.join(", ")) };
    let mut signatures = json!({ "python": format!("{opening}{})", python.join(", ")), "javascript": format!("await {opening}{object})") });
    // A declared result is in `outputSchema` already, and as short as its author made it.
    if let Some(result) = result.filter(|_| operation.output_schema.is_none()) {
        let fitting = (0..=3).rev().map(|levels| spell(result, levels)).find(|text| text.len() <= MAX_RESULT_BYTES);
        signatures["returns"] = fitting.into();
    }
    signatures
}

/// A JSON type in Python and in JavaScript.
fn type_names(kind: &str) -> (&'static str, &'static str) {
    match kind {
        "string" => ("str", "string"),
        "integer" => ("int", "number"),
        "number" => ("float", "number"),
        "boolean" => ("bool", "boolean"),
        "array" => ("list", "any[]"),
        "object" => ("dict", "object"),
        "null" => ("None", "null"),
        _ => ("Any", "any"),
    }
}

/// A schema as a TypeScript type, with the members of `levels` objects named.
fn spell(schema: &Value, levels: usize) -> String {
    let one = |kind: &str| match (kind, &schema["properties"], &schema["items"]) {
        ("object", Value::Object(members), _) if levels > 0 => {
            let members: Vec<_> =
                members.iter().map(|(name, it)| format!("{name}: {}", spell(it, levels - 1))).collect();
            format!("{{{}}}", members.join(", "))
        }
        ("array", _, item @ Value::Object(_)) => format!("Array<{}>", spell(item, levels)),
        _ => type_names(kind).1.to_owned(),
    };
    let mut choices: IndexSet<String> = kinds(&schema["type"]).map(one).collect();
    if choices.is_empty() {
        choices.extend(schema["anyOf"].as_array().into_iter().flatten().map(|branch| spell(branch, levels)));
    }
    match choices.is_empty() {
        true => one(if schema["properties"].is_object() { "object" } else { "" }),
        false => Vec::from_iter(choices).join(" | "),
    }
}
