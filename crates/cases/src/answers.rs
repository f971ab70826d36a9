//! The answers that a case gives to a call's questions.

use naftiko_engine::{Answer, Journal};
use serde_json::{Map, Value, json};

use crate::compare::diff;

/// By each question's key: its fields, or the word `accept`, `decline` or `cancel`.
pub(crate) type Answers = Map<String, Value>;

pub(crate) fn read(written: &Value) -> Result<Answer, String> {
    let result =
        if written.is_object() { json!({"action": "accept", "content": written}) } else { json!({"action": written}) };
    Answer::from_result(&result)
        .map_err(|_| "an answer is a mapping of fields, or `accept`, `decline` or `cancel`".to_owned())
}

/// The answers of a real call, as a case writes them.
pub(crate) fn given_to(journal: &Journal) -> Answers {
    let write = |(key, answer): (&String, &Answer)| {
        let written = match answer {
            Answer::Accept(content) => content.clone().into(),
            Answer::Decline => json!("decline"),
            Answer::Cancel => json!("cancel"),
            Answer::Missing(_) => return None,
        };
        Some((key.clone(), written))
    };
    journal.notes().dialogue.answers().iter().filter_map(write).collect()
}

/// Plays a case's side of the dialogue.
#[derive(Default)]
pub(crate) struct Respondent {
    unused: Answers,
    /// The message of each question that was asked.
    pub asked: Map<String, Value>,
    fault: Option<String>,
}

impl Respondent {
    pub fn new(answers: &Answers) -> Self {
        Respondent { unused: answers.clone(), ..Respondent::default() }
    }

    /// Settles the next question. False if there is none.
    pub fn answer_next(&mut self, journal: &Journal) -> bool {
        let Some(question) = journal.waiting().into_iter().next() else { return false };
        let (key, dialogue) = (&question.key, &mut journal.notes().dialogue);
        self.asked.insert(key.clone(), question.message.as_str().into());
        let written = self.unused.shift_remove(key);
        let written = written.ok_or_else(|| format!("`answers` has no `{key}`, which asks: {}", question.message));
        if let Err(fault) = written.and_then(|written| dialogue.answer(key, read(&written)?)) {
            dialogue.give_up(&fault);
            self.fault = Some(fault);
        }
        true
    }

    /// Fails if a question had no fitting answer, or not the message that `questions` gives it.
    pub fn judge(&self, questions: &Map<String, Value>) -> Result<(), String> {
        self.fault.clone().map_or(Ok(()), Err)?;
        match questions
            .iter()
            .filter_map(|(key, it)| Some((key, it, self.asked.get(key)?)))
            .find(|(_, it, asked)| it != asked)
        {
            Some((key, expected, asked)) => Err(diff(&format!("the question `{key}`"), expected, asked)),
            None => Ok(()),
        }
    }

    pub fn check_all_asked(&self, questions: &Map<String, Value>) -> Result<(), String> {
        let left = self.unused.keys().chain(questions.keys()).find(|key| !self.asked.contains_key(*key));
        left.map_or(Ok(()), |key| Err(format!("the question `{key}` was never asked")))
    }
}
