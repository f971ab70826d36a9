//! Answers a call's questions: from `--answer`, or else at the terminal.

use std::io::IsTerminal;
use std::str::FromStr;
use std::sync::Arc;

use naftiko_engine::{Answer, Arguments, Journal, Question, parse_json};
use naftiko_plan::Operation;
use naftiko_template::as_text;
use serde_json::Value;
use tokio::sync::oneshot;

use crate::error::{Error, Result};
use crate::logs;
use crate::output::{one_line, print_aside};

/// One `--answer`: `confirm.sure=yes`, or `confirm=accept` and `confirm=decline` for a question as a whole.
#[derive(Clone, Debug)]
pub struct Given {
    name: String,
    value: String,
}

impl FromStr for Given {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (name, value) = text.split_once('=').ok_or("write STEP.FIELD=VALUE, STEP=accept or STEP=decline")?;
        Ok(Given { name: name.to_owned(), value: value.to_owned() })
    }
}

pub struct Answerer {
    /// Present if the call may ask.
    pub journal: Option<Arc<Journal>>,
    unused: Vec<Given>,
    has_terminal: bool,
}

impl Answerer {
    pub fn new(given: Vec<Given>, operation: &Operation) -> Self {
        Answerer {
            journal: operation.asks.then(Arc::default),
            unused: given,
            has_terminal: std::io::stdin().is_terminal(),
        }
    }

    /// Refuses, before its first step, a call that nobody could answer.
    pub fn check(&self, operation: &Operation) -> Result<()> {
        if !operation.asks || self.has_terminal || !self.unused.is_empty() {
            return Ok(());
        }
        let answer =
            operation.approval.question().map_or("STEP.FIELD=VALUE".to_owned(), |it| format!("{}=accept", it.key));
        let (name, cure) = (&operation.name, format!("run it at a terminal, or give `--answer {answer}`"));
        Err(Error::Usage(format!("`{name}` {}, and nobody is there to answer: {cure}", operation.why_it_asks())))
    }

    /// Settles the next question. False if there is none.
    pub async fn answer_next(&mut self) -> bool {
        let Some(journal) = self.journal.clone() else { return false };
        let Some(question) = journal.waiting().into_iter().next() else { return false };
        let answer = match self.take_given(&question) {
            Some(answer) => answer,
            None if self.has_terminal => at_terminal(&question).await,
            None => {
                let fields: Vec<_> = question.fields().map(|(name, ..)| format!(".{name}=…")).collect();
                let flags = if fields.is_empty() { vec!["=accept".to_owned()] } else { fields };
                let flags: Vec<_> = flags.iter().map(|rest| format!("--answer {}{rest}", question.key)).collect();
                Err(format!("nothing answers \"{}\"; give `{}`", shown(&question.message), flags.join(" ")))
            }
        };
        let dialogue = &mut journal.notes().dialogue;
        if let Err(reason) = answer.and_then(|answer| dialogue.answer(&question.key, answer)) {
            dialogue.give_up(&reason);
        }
        true
    }

    pub fn interrupt(&self) {
        print_aside("\n");
        self.journal.iter().for_each(|journal| journal.notes().dialogue.give_up("the question was cancelled"));
    }

    pub fn warn_of_unused(&self) {
        self.unused.iter().for_each(|given| logs::warning(&format!("nothing asked for `--answer {}`", given.name)));
    }

    fn take_given(&mut self, question: &Question) -> Option<std::result::Result<Answer, String>> {
        let mut take = |name: &str| self.unused.extract_if(.., |given| given.name == name).last().map(|it| it.value);
        let whole = take(&question.key);
        let field = |(name, schema, _): (&String, &Value, bool)| {
            Some((name.clone(), typed(&take(&format!("{}.{name}", question.key))?, schema)))
        };
        let content: Arguments = question.fields().filter_map(field).collect();
        match whole.as_deref() {
            None if content.is_empty() => None,
            None | Some("accept") => Some(Ok(Answer::Accept(content))),
            Some("decline") => Some(Ok(Answer::Decline)),
            Some("cancel") => Some(Ok(Answer::Cancel)),
            Some(_) => {
                Some(Err(format!("write `--answer {0}.FIELD=VALUE`, `{0}=accept` or `{0}=decline`", question.key)))
            }
        }
    }
}

/// Text as its field's type. What does not read as that stays text, for the check to refuse.
fn typed(text: &str, schema: &Value) -> Value {
    match (schema["type"].as_str(), text.trim().to_lowercase().as_str()) {
        (Some("boolean"), "y" | "yes" | "true") => true.into(),
        (Some("boolean"), "n" | "no" | "false") => false.into(),
        (Some("number" | "integer"), number) => parse_json(number.as_bytes()).unwrap_or_else(|_| text.into()),
        (Some("array"), _) => text.split(',').map(str::trim).filter(|choice| !choice.is_empty()).collect(),
        _ => text.into(),
    }
}

/// A message may hold an upstream's text, which must not drive the terminal.
fn shown(text: &str) -> String {
    text.lines().map(|line| line.replace(char::is_control, " ")).collect::<Vec<_>>().join("\n")
}

async fn at_terminal(question: &Question) -> std::result::Result<Answer, String> {
    print_aside(format!("{}\n", shown(&question.message)));
    if question.fields().next().is_none() {
        let is_sure = |line: String| typed(&line, &serde_json::json!({"type": "boolean"})) == true;
        let line = read_line("  Go on? (y/N): ").await;
        return Ok(if line.is_some_and(is_sure) { Answer::Accept(Arguments::new()) } else { Answer::Decline });
    }
    let mut content = Arguments::new();
    for (name, schema, is_required) in question.fields() {
        loop {
            let Some(line) = read_line(&prompt(name, schema)).await else { return Ok(Answer::Cancel) };
            if line.is_empty() && (!is_required || schema.get("default").is_some()) {
                break;
            }
            let value = typed(&line, schema);
            match if line.is_empty() { Err("it is required".to_owned()) } else { Question::check_field(schema, &value) }
            {
                Ok(()) => {
                    content.insert(name.clone(), value);
                    break;
                }
                Err(fault) => print_aside(format!("  {}; try again, or press Ctrl-D to cancel\n", shown(&fault))),
            }
        }
    }
    Ok(Answer::Accept(content))
}

/// Such as `  colour, Of the cover (red, blue) [red]: `.
fn prompt(name: &str, schema: &Value) -> String {
    let lists = [&schema["enum"], &schema["oneOf"], &schema["items"]["enum"], &schema["items"]["anyOf"]];
    let choices = lists.into_iter().filter_map(Value::as_array).flatten();
    let choices: Vec<_> = choices.map(|choice| as_text(choice.get("const").unwrap_or(choice))).collect();
    let hint = match schema["type"].as_str() {
        Some("boolean") => Some("y/n".to_owned()),
        Some("array") => Some(format!("any of {}", choices.join(", "))),
        Some("string") if choices.is_empty() => schema["format"].as_str().map(str::to_owned),
        Some("string") => Some(choices.join(", ")),
        other => other.map(str::to_owned),
    };
    let parts = [
        Some(schema["title"].as_str().unwrap_or(name).to_owned()),
        schema["description"].as_str().map(|text| format!(", {}", text.trim_end_matches('.'))),
        hint.map(|hint| format!(" ({hint})")),
        schema.get("default").map(|default| format!(" [{}]", as_text(default))),
    ];
    format!("  {}: ", one_line(&parts.into_iter().flatten().collect::<String>(), usize::MAX))
}

/// None at the end of input. It reads on a thread of its own, which does not keep the process from ending.
async fn read_line(prompt: &str) -> Option<String> {
    print_aside(prompt);
    let (sender, line) = oneshot::channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lines().next()).ok());
    let line = line.await.ok().flatten().and_then(std::io::Result::ok);
    if line.is_none() {
        print_aside("\n");
    }
    line
}
