//! A call's arguments as the audit log may keep them: without secrets, and of a bounded size.

use naftiko_plan::schema::Declared;
use naftiko_plan::{InputSource, Operation};
use naftiko_template::{MASK, Redactor};
use serde_json::{Value, json};

use crate::{Arguments, Forwarded, cut, mask_json};

const MOST_BYTES: usize = 16 << 10;
/// A name that holds one of these, without case or punctuation, is taken for that of a secret.
const SECRET_WORDS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "authorization",
    "cookie",
    "apikey",
    "accesskey",
    "privatekey",
];

/// What the operation does not declare is left out, since it has no effect. So are the arguments that a built-in tool
/// `relays`, which are on the line of the tool that takes them.
pub(super) fn for_log(operation: &Operation, given: &Arguments, relays: bool, redactor: &Redactor) -> Value {
    let mut kept = Arguments::new();
    for input in &operation.inputs {
        let value = given.get(&*input.name).or_else(|| given.get(&*input.key));
        let Some(value) = value.filter(|_| !(relays && matches!(&*input.name, "arguments" | "calls"))) else {
            continue;
        };
        let is_credential = input.sources.iter().any(|source| match source {
            InputSource::Header(name) => names_a_secret(name),
            source => matches!(source, InputSource::Cookie(_)),
        });
        kept.insert(input.name.to_string(), if is_credential { MASK.into() } else { value.clone() });
    }
    let schema = Value::Object(operation.checked_schema());
    without_secrets(kept.into(), Some(Declared::root(&schema)), redactor)
}

/// A `forward` has no arguments, and where its request went stands for them.
pub(super) fn of_forward(request: &Forwarded, redactor: &Redactor) -> Value {
    let query = url::form_urlencoded::parse(request.query.as_deref().unwrap_or_default().as_bytes());
    without_secrets(json!({"path": request.path, "query": Value::from_iter(query)}), None, redactor)
}

fn without_secrets(mut kept: Value, schema: Option<Declared<'_>>, redactor: &Redactor) -> Value {
    hide_secrets(&mut kept, schema);
    // It is masked first, so that the cut cannot leave half a secret.
    mask_json(&mut kept, redactor);
    cut::fit(&mut kept, MOST_BYTES);
    kept
}

fn hide_secrets(value: &mut Value, schema: Option<Declared<'_>>) {
    let says = |keyword, wanted: Value| schema.iter().flat_map(|it| it.values(keyword)).any(|given| *given == wanted);
    if says("format", "password".into()) || says("writeOnly", true.into()) {
        *value = MASK.into();
    }
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(|item| hide_secrets(item, schema.as_ref().and_then(Declared::items)))
        }
        Value::Object(members) => {
            for (name, member) in members {
                if names_a_secret(name) && !member.is_boolean() {
                    *member = MASK.into();
                }
                hide_secrets(member, schema.as_ref().and_then(|schema| schema.member(name)));
            }
        }
        _ => {}
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
}
