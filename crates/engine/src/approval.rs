//! Asks a person to agree to a call, and shows them its arguments.

use std::borrow::Cow;

use http::StatusCode;
use naftiko_plan::{ApprovalQuestion, Operation};
use naftiko_template::Escape;
use serde_json::{Value, json};

use crate::frame::Inputs;
use crate::{Call, CallError, Engine, ErrorKind, Frame, Question, start_of};

/// The bytes that are shown of one argument, and of one within the question itself.
const SHOWN: usize = 16 << 10;
const SHOWN_IN_QUESTION: usize = 200;

impl Engine {
    /// Fails until the caller has accepted. Gives whether an approval was needed.
    pub(crate) fn seek_approval(
        &self,
        operation: &Operation,
        inputs: &Inputs<'_>,
        call: &Call,
    ) -> Result<bool, CallError> {
        let Some(question) = operation.approval.question() else { return Ok(false) };
        let journal = match (&call.forwarded, &call.journal) {
            (Some(request), _) if request.method.is_safe() => return Ok(false),
            (Some(_), _) => {
                let message = "writes to this upstream need approval, which a `forward` route cannot ask for; \
                               use the tool or route that makes this write";
                return Err(CallError::refused(StatusCode::FORBIDDEN, message).because("it needs approval"));
            }
            (None, None) => return Err(CallError::cannot_ask(operation)),
            (None, Some(journal)) => journal,
        };
        let message = self.word_question(operation, question, inputs)?;
        let schema = json!({"type": "object", "properties": {}, "required": []});
        journal.ask(Question { key: question.key.to_owned(), message, schema }).map(|_| true).map_err(|mut error| {
            if error.kind == ErrorKind::Declined {
                error.message =
                    format!("`{}` was not approved, so nothing was sent: {}", operation.name, error.message);
            }
            error
        })
    }

    /// The arguments are a model's words. They stay apart from ours, so that they cannot pass for another question.
    fn word_question(
        &self,
        operation: &Operation,
        question: &ApprovalQuestion,
        inputs: &Inputs<'_>,
    ) -> Result<String, CallError> {
        let mut message = match &question.message {
            Some(template) => {
                let brief = inputs.iter().map(|value| value.as_deref().map(|value| Cow::Owned(on_one_line(value))));
                Frame::new(brief.collect(), self.secrets()).render(template, Escape::None)?.trim_end().to_owned()
            }
            None => format!("Allow `{}`?", operation.name),
        };
        let given =
            operation.inputs.iter().zip(inputs.iter()).filter_map(|(input, value)| Some((input, value.as_deref()?)));
        for (index, (input, value)) in given.enumerate() {
            message += &format!("{}\n{}: {}", if index == 0 { "\n" } else { "" }, input.name, in_full(value));
        }
        Ok(message)
    }
}

fn on_one_line(value: &Value) -> Value {
    match value {
        Value::String(text) => visible(&start_of(text.clone(), SHOWN_IN_QUESTION)).into(),
        Value::Array(items) => items.iter().map(on_one_line).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (visible(key), on_one_line(member))).collect(),
        other => other.clone(),
    }
}

/// As JSON, except that a text of several lines, such as code, keeps them behind a bar.
fn in_full(value: &Value) -> String {
    let lines = value.as_str().filter(|text| text.contains('\n'));
    let whole = lines.map_or_else(|| Cow::Owned(value.to_string()), Cow::Borrowed);
    let (shown, rest) = whole.split_at(whole.floor_char_boundary(SHOWN));
    let shown = match lines {
        Some(_) => shown.split('\n').map(|line| format!("\n  | {}", visible(line))).collect(),
        None => visible(shown),
    };
    if rest.is_empty() { shown } else { format!("{shown}\n  ({} more bytes are not shown)", rest.len()) }
}

/// Spells out the characters that start a line, reorder text or cannot be seen.
fn visible(text: &str) -> String {
    let hides = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
    };
    text.chars().map(|c| if hides(c) { c.escape_default().collect() } else { String::from(c) }).collect()
}
