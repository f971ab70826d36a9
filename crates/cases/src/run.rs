//! Judges one case.

use std::sync::Arc;

use naftiko_engine::{CallError, Outcome, Subscriber, conform};
use naftiko_plan::Operation;
use serde_json::json;

use crate::answers::Respondent;
use crate::compare::{as_expected, diff, show};
use crate::file::{Case, Exchange, Message, result_of};
use crate::replay::{Script, Sent, Subject};

#[derive(Default)]
struct Expectations {
    waiting: Vec<Exchange>,
    unexpected: Vec<Message>,
}

impl Script for Expectations {
    /// Independent steps run at once, so requests are matched by what they hold and not by their order.
    fn reply(&mut self, Sent { message, .. }: Sent) -> Option<Message> {
        let found = self.waiting.iter().position(|next| as_expected(&message, &next.request) == next.request);
        if found.is_none() {
            self.unexpected.push(message);
        }
        found.map(|index| self.waiting.remove(index).reply)
    }

    fn expects(&self, sent: &Sent) -> bool {
        self.waiting.iter().any(|next| as_expected(&sent.message, &next.request) == next.request)
    }
}

impl Subject {
    /// The error says what differed.
    pub async fn run(&self, case: &Case, subscriber: Arc<dyn Subscriber>) -> Result<(), String> {
        let expectations = Expectations { waiting: case.upstream.clone(), unexpected: Vec::new() };
        let operation = self.operation(&case.tool)?;
        let mut respondent = Respondent::new(&case.answers);
        let (ending, left) = self
            .replay(operation, (&case.arguments, &case.caller), expectations, &mut respondent, vec![subscriber])
            .await;
        respondent.judge(&case.questions)?;
        let likeness = |sent: &Message, Exchange { request, .. }: &Exchange| {
            (request.path != sent.path || request.call != sent.call, request.method != sent.method)
        };
        if let Some(sent) = left.unexpected.first() {
            return Err(match left.waiting.iter().min_by_key(|next| likeness(sent, next)) {
                Some(Exchange { request, .. }) => {
                    let shown = diff("the request", &json!(request), &json!(as_expected(sent, request)));
                    format!(
                        "a request is new or has changed; beside the nearest one that `upstream` still lists, {shown}"
                    )
                }
                None => format!("a request was sent that `upstream` does not list:\n{}", show(&json!(sent))),
            });
        }
        judge(case, operation, ending)?;
        respondent.check_all_asked(&case.questions)?;
        match left.waiting.first() {
            Some(next) => Err(format!("this request was never sent:\n{}", show(&json!(next.request)))),
            None => Ok(()),
        }
    }
}

fn judge(case: &Case, operation: &Operation, ending: Result<Outcome, CallError>) -> Result<(), String> {
    // A case may hold a member in the type that the upstream sent, where the result has the declared one.
    let mut converted = case.result.clone();
    if let (Some(expected), Some(schema)) = (&mut converted, &operation.output_schema) {
        conform(expected, schema).ok();
    }
    match (ending.map(|outcome| result_of(&outcome.payload)), &case.error, &case.result) {
        (Err(error), Some(part), _) if error.to_string().contains(part) => Ok(()),
        (Err(error), Some(part), _) => Err(diff("the error", &json!(part), &json!(error.to_string()))),
        (Err(error), None, _) => Err(format!("the call failed: {error}")),
        (Ok(result), Some(_), _) => Err(format!("the call succeeded, where an error was expected:\n{}", show(&result))),
        (Ok(result), None, Some(expected)) if result != *expected && Some(&result) != converted.as_ref() => {
            Err(diff("the result", expected, &result))
        }
        (Ok(_), None, _) => Ok(()),
    }
}
