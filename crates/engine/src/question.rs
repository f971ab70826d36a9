//! What a call asks its caller, and what the caller says. The forms are those of MCP's elicitation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Arguments;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// Unique within a call, and the same in each of its rounds. A step's is its path, such as `confirm`.
    pub key: String,
    pub message: String,
    /// The schema of an object of plain fields.
    pub schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Accept(Arguments),
    Decline,
    Cancel,
    /// No answer will come, for this reason.
    Missing(String),
}

/// The questions of one call so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dialogue {
    answers: BTreeMap<String, Answer>,
    open: Vec<Question>,
}

impl Question {
    /// Each field's name and schema, and whether it is required.
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Value, bool)> {
        let is_required =
            |name: &String| self.schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let fields = self.schema["properties"].as_object().into_iter().flatten();
        fields.map(move |(name, schema)| (name, schema, is_required(name)))
    }

    /// As an `elicitation/create` request.
    pub fn to_request(&self) -> Value {
        let params = json!({"mode": "form", "message": self.message, "requestedSchema": self.schema});
        json!({"method": "elicitation/create", "params": params})
    }

    /// Whether a field takes a value. The error says why not.
    pub fn check_field(schema: &Value, value: &Value) -> Result<(), String> {
        let validator = jsonschema::options().should_validate_formats(true).build(schema);
        let fault = validator.map_err(|error| error.to_string())?.validate(value).err().map(|fault| fault.to_string());
        let choices = schema["oneOf"].as_array().map(|all| all.iter().map(|it| it["const"].clone()).collect::<Value>());
        fault.map_or(Ok(()), |fault| Err(choices.map_or(fault, |choices| format!("{value} is not one of {choices}"))))
    }

    /// Keeps the fields that were asked for, and fills in defaults.
    fn check(&self, answer: Answer) -> Result<Answer, String> {
        let Answer::Accept(given) = answer else { return Ok(answer) };
        let mut content = Arguments::new();
        for (name, schema, is_required) in self.fields() {
            match given.get(name).filter(|value| !value.is_null()).or(schema.get("default")) {
                Some(value) => {
                    Self::check_field(schema, value).map_err(|fault| format!("`{name}`: {fault}"))?;
                    content.insert(name.clone(), value.clone());
                }
                None if is_required => return Err(format!("`{name}` is required")),
                None => {}
            }
        }
        Ok(Answer::Accept(content))
    }
}

impl Answer {
    /// Reads the result of an `elicitation/create` request.
    pub fn from_result(result: &Value) -> Result<Answer, String> {
        match (result["action"].as_str(), &result["content"]) {
            (Some("accept"), Value::Object(content)) => Ok(Answer::Accept(content.clone())),
            (Some("accept"), Value::Null) => Ok(Answer::Accept(Arguments::new())),
            (Some("decline"), _) => Ok(Answer::Decline),
            (Some("cancel"), _) => Ok(Answer::Cancel),
            _ => Err(r#"write {"action": "accept", "content": {…}}, or the action `decline` or `cancel`"#.to_owned()),
        }
    }
}

impl Dialogue {
    /// What the call waits for. After a refusal that is nothing, since its next round fails.
    pub fn waiting(&self) -> &[Question] {
        if self.answers.values().all(|answer| matches!(answer, Answer::Accept(_))) { &self.open } else { &[] }
    }

    pub fn answers(&self) -> &BTreeMap<String, Answer> {
        &self.answers
    }

    /// Settles an open question. After an error it is still open.
    pub fn answer(&mut self, key: &str, answer: Answer) -> Result<(), String> {
        let Some(index) = self.open.iter().position(|question| question.key == key) else { return Ok(()) };
        let answer = self.open[index].check(answer).map_err(|fault| misfit(key, &fault))?;
        self.answers.insert(self.open.remove(index).key, answer);
        Ok(())
    }

    /// Takes MCP's `inputResponses`, and ignores those that nothing asked for. After an error none is taken.
    pub fn take_responses(&mut self, responses: &BTreeMap<String, Value>) -> Result<(), String> {
        let mut next = self.clone();
        for Question { key, .. } in &self.open {
            // Ikanos starts its keys with `steps/`.
            if let Some(result) = responses.get(key).or_else(|| responses.get(&format!("steps/{key}"))) {
                next.answer(key, Answer::from_result(result).map_err(|fault| misfit(key, &fault))?)?;
            }
        }
        *self = next;
        Ok(())
    }

    /// Settles every open question, so that the call's next round fails at the first, and says what it had written.
    pub fn give_up(&mut self, reason: &str) {
        self.answers.extend(self.open.drain(..).map(|question| (question.key, Answer::Missing(reason.to_owned()))));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.answers.is_empty() && self.open.is_empty()
    }

    /// As `ask`, but the answer leaves the dialogue, so that a refusal does not end it.
    pub(crate) fn take(&mut self, question: Question) -> Option<Answer> {
        self.answers.remove(&question.key).or_else(|| self.ask(question))
    }

    /// Without an answer, the question is left open.
    pub(crate) fn ask(&mut self, question: Question) -> Option<Answer> {
        let answer = self.answers.get(&question.key).cloned();
        if answer.is_none() && self.open.iter().all(|open| open.key != question.key) {
            self.open.push(question);
        }
        answer
    }
}

fn misfit(key: &str, fault: &str) -> String {
    format!("the answer to `{key}` does not fit: {fault}")
}
