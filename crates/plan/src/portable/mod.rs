//! Tools as every client and model API takes them. `docs/tool-schemas.md` has the table of rules, with their sources.
//!
//! Only what is listed changes: calls are checked against the file's own schema. A listed schema may so accept more
//! than that one, and it says the difference in words.

mod keywords;
mod members;
mod merged;
mod names;
mod pattern;
mod schema;

use serde_json::{Value, json};

pub use self::names::{MAX_NAME, ToolNames, is_safe_member, member_alias};
use crate::schema::{Declared, Keywords};
use crate::{Operation, ValueType};

/// The form in which a tool's schema is listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Schemas {
    #[default]
    Portable,
    Written,
}

pub struct Listed {
    pub description: Option<String>,
    pub input_schema: Keywords,
}

pub fn listed(tool: &Operation, schemas: Schemas) -> Listed {
    let mut input_schema = tool.input_schema();
    if schemas == Schemas::Written {
        return Listed { description: tool.description.as_deref().map(str::to_owned), input_schema };
    }
    let mut description = tool.description.as_deref().or(tool.title.as_deref()).unwrap_or(&tool.name).to_owned();
    // Thousands of published tools give only a type for each argument, and need no second copy of their schema.
    let is_plain = tool.input_rules.is_none() && tool.inputs.iter().all(|input| input.keywords.is_none());
    if !is_plain {
        let written = Value::from(input_schema);
        input_schema = schema::portable(&written, &written);
        // Some clients drop the description of the schema as a whole.
        if let Some(Value::String(rules)) = input_schema.shift_remove("description") {
            add_sentence(&mut description, &rules);
        }
    }
    for input in &tool.inputs {
        let argument = input_schema.get_mut("properties").and_then(|all| all.get_mut(&*input.name)?.as_object_mut());
        let Some(argument) = argument else { continue };
        if is_plain && input.kind == Some(ValueType::Array) {
            argument.insert("items".to_owned(), json!({}));
        }
        // `Built<` and `Built>` have aliases that do not tell them apart.
        if input.name != input.key && (input.name.ends_with('_') || input.key.contains(['<', '>', '=', '!', '~'])) {
            describe(argument, &stands_for(&input.key));
        }
    }
    Listed { description: Some(description), input_schema }
}

/// The schema of one place in the arguments, such as `body.spec.containers`, with a size limit of its own. Lists need
/// no index. The error says what is there in place of a name that is not.
pub fn member(tool: &Operation, path: &str) -> Result<Value, String> {
    let root = Value::from(tool.checked_schema());
    let mut at = Declared::root(&root);
    for key in path.split(['.', '[', ']']).filter(|key| !key.is_empty() && key.parse::<usize>().is_err()) {
        let holder = at.items().filter(|_| at.member_names().is_empty()).unwrap_or(at);
        let found = holder.member(key).or_else(|| holder.items()?.member(key)).or_else(|| holder.other_members());
        at = found.ok_or_else(|| match holder.member_names() {
            names if names.is_empty() => format!("there is no member `{key}`, since none is declared there"),
            names => format!("there is no member `{key}`: {}", naftiko_spec::suggest(key, names)),
        })?;
    }
    // Several branches may each have a member of that name.
    let any = json!({"anyOf": at.schemas()});
    Ok(schema::portable(&any, &root).into())
}

fn stands_for(name: &str) -> String {
    format!("Stands for `{name}`.")
}

fn describe(schema: &mut Keywords, sentence: &str) {
    if let Value::String(description) = schema.entry("description").or_insert_with(|| "".into()) {
        add_sentence(description, sentence);
    }
}

fn add_sentence(text: &mut String, sentence: &str) {
    if text.contains(sentence) {
        return;
    }
    text.truncate(text.trim_end().len());
    if !text.is_empty() {
        text.push_str(if text.ends_with(['.', '!', '?', ':', '…', '。']) { " " } else { ". " });
    }
    text.push_str(sentence);
}
