//! The little that must be said in each kernel's own language, chiefly to set and clear environment variables.
//!
//! That is done in a cell of its own, not pasted above the caller's code, and values are written as escaped literals.

use std::borrow::Cow;

use naftiko_e2b_wire::StringMap;
use serde_json::{Value, json};

use super::{cell::FLUSH_MARK, channels::Message};
use crate::language::{BASH, JAVA, JAVASCRIPT, PYTHON, R, TYPESCRIPT};

/// Refuses, by name, a variable that cannot be set in a running kernel of `language`.
pub fn check_settable(language: &str, variables: &StringMap) -> Result<(), String> {
    match variables.keys().find(|name| statement(language, name, None).is_none()) {
        Some(name) => Err(format!(
            "the environment variable {name:?} cannot be set for one run of {language}. Set it when creating the sandbox"
        )),
        None => Ok(()),
    }
}

/// Code that turns the environment `current` into `wanted`. It is empty when they are the same.
pub fn change_environment(language: &str, current: &StringMap, wanted: &StringMap) -> String {
    let cleared = current.keys().filter(|name| !wanted.contains_key(*name)).map(|name| (name, None));
    let changed = wanted.iter().filter(|(name, value)| current.get(*name) != Some(value));
    let changes = cleared.chain(changed.map(|(name, value)| (name, Some(value.as_str()))));
    changes.filter_map(|(name, value)| statement(language, name, value)).collect::<Vec<_>>().join("\n")
}

/// The caller's code as the kernel should get it. Bash's kernel types it into a terminal line by line, where a tab
/// completes, `!` recalls history, a command can eat the lines below it, and an unclosed quote passes in silence.
pub fn cell<'a>(language: &str, code: &'a str) -> Cow<'a, str> {
    match language {
        BASH => format!("eval -- $'{}'", hex_escapes(&code.replace("\r\n", "\n"))).into(),
        _ => code.into(),
    }
}

/// Code that prints [`FLUSH_MARK`], for a kernel whose output can come after it has gone idle.
pub fn flush(language: &str) -> Option<String> {
    matches!(language, JAVASCRIPT | TYPESCRIPT).then(|| format!("Deno[Deno.internal].core.print('{FLUSH_MARK}')"))
}

/// E2B's Java kernel sends what `println` prints and its line break as two fragments, and code written for E2B reads
/// the first.
pub fn line_end_apart(language: &str, message: &Message) -> Option<[Message; 2]> {
    let text = message.content["text"].as_str().filter(|_| language == JAVA && message.kind == "stream")?;
    let line = text.strip_suffix('\n').filter(|line| !line.is_empty())?;
    Some([line, "\n"].map(|text| Message {
        kind: message.kind.clone(),
        parent: message.parent.clone(),
        content: json!({"name": message.content["name"], "text": text}),
    }))
}

/// Code that raises the reason why a kernel would not run `code`. Deno says only "Execution failed".
pub fn explain_refusal(language: &str, code: &str) -> String {
    match language {
        JAVASCRIPT | TYPESCRIPT => {
            format!("await ({})({})", include_str!("../../../assets/explain.js"), Value::from(code))
        }
        _ => String::new(),
    }
}

fn statement(language: &str, name: &str, value: Option<&str>) -> Option<String> {
    // A JSON string is also a string literal in each language below, Bash aside.
    let literal = |text: &str| Value::from(text).to_string();
    let key = literal(name);
    Some(match (language, value.map(literal)) {
        (PYTHON, Some(value)) => format!("__import__('os').environ[{key}] = {value}"),
        (PYTHON, None) => format!("__import__('os').environ.pop({key}, None)"),
        (JAVASCRIPT | TYPESCRIPT, Some(value)) => format!("Deno.env.set({key}, {value});"),
        (JAVASCRIPT | TYPESCRIPT, None) => format!("Deno.env.delete({key});"),
        (R, Some(value)) => format!("invisible(do.call(Sys.setenv, structure(list({value}), names = {key})))"),
        (R, None) => format!("invisible(Sys.unsetenv({key}))"),
        // Java cannot change its environment, so E2B uses system properties.
        (JAVA, Some(value)) => format!("System.setProperty({key}, {value});"),
        (JAVA, None) => format!("System.clearProperty({key});"),
        (BASH, _) if is_shell_name(name) => match value {
            Some(value) => format!("export {name}=$'{}'", hex_escapes(value)),
            None => format!("unset {name}"),
        },
        _ => return None,
    })
}

fn is_shell_name(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The inside of Bash's `$'…'`, with nothing in it that a terminal would act on.
fn hex_escapes(text: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b" -./=_".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("\\x{byte:02x}")
        }
    };
    text.bytes().map(escape).collect()
}
