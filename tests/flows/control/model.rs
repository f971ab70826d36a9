//! A second reading of `docs/control-flow.md`. Where the engine goes by ids, this looks names up in copies of a scope.

use serde_json::{Map, Value, json};

use super::{Condition, Kind, Step};

/// What the upstream answers.
pub fn echo(number: usize, value: &Value) -> Value {
    json!({"number": number, "value": value, "list": [1, 2]})
}

#[derive(Clone, Default)]
struct Finished {
    result: Option<Value>,
    outcome: Option<&'static str>,
    /// What the flow gives if no later step answers.
    answer: Option<Value>,
    has_ended: bool,
}

type Scope = Vec<(String, Finished)>;

/// The error is the path of the step that failed.
type Ran<T> = Result<T, String>;

#[derive(Default)]
pub struct Model {
    /// The reply that each request would get with status 200.
    pub requests: Vec<Value>,
    /// An item failed beside others, so which of those began is a matter of timing.
    pub has_raced: bool,
    pub situations: Vec<&'static str>,
}

impl Model {
    pub fn flow(&mut self, steps: &[Step]) -> Ran<Value> {
        let finished = self.list(steps, Scope::new(), "")?;
        Ok(finished.into_iter().rev().find_map(|step| step.answer).unwrap_or_default())
    }

    fn list(&mut self, steps: &[Step], mut scope: Scope, outer: &str) -> Ran<Vec<Finished>> {
        let mut all = Vec::new();
        for step in steps {
            let finished = self.step(step, &mut scope, outer)?;
            if finished.has_ended {
                self.situations.push("an end");
                break;
            }
            scope.push((step.name.clone(), finished.clone()));
            all.push(finished);
        }
        Ok(all)
    }

    /// Tracks are added to the scope.
    fn step(&mut self, step: &Step, scope: &mut Scope, outer: &str) -> Ran<Finished> {
        let path = if outer.is_empty() { step.name.clone() } else { format!("{outer}/{}", step.name) };
        let gives = |value: Value| Finished {
            result: Some(value.clone()),
            outcome: Some("success"),
            answer: Some(value),
            has_ended: false,
        };
        if step.only_if.as_ref().is_some_and(|condition| !holds(condition, scope)) {
            self.situations.push("a skipped step");
            if let Kind::Parallel(tracks) = &step.kind {
                scope.extend(tracks.iter().map(|track| (track.name.clone(), Finished::default())));
            }
            return Ok(Finished::default());
        }
        Ok(match &step.kind {
            Kind::Call { number, status, sends, accepts_not_found } => {
                let value =
                    sends.as_ref().map_or(json!("nothing"), |name| find(scope, name).result.unwrap_or_default());
                self.requests.push(echo(*number, &value));
                match status {
                    200 => gives(echo(*number, &value)),
                    404 if *accepts_not_found => {
                        self.situations.push("an accepted 404");
                        Finished { outcome: Some("not-found"), ..Finished::default() }
                    }
                    _ => return Err(path),
                }
            }
            Kind::ForEach { items, item, limit, concurrency, body } => {
                let items =
                    items.as_ref().map_or(json!([1, 2, 3]), |name| json!(find(scope, name).result)["list"].clone());
                let mut results = Vec::new();
                for (index, value) in items.as_array().into_iter().flatten().take(limit.unwrap_or(9)).enumerate() {
                    self.situations.push(if outer.contains('[') { "an item in an item" } else { "an item" });
                    let mut inner = [scope.clone(), vec![(item.clone(), gives(value.clone()))]].concat();
                    let ran = self.step(body, &mut inner, &format!("{path}[{index}]"));
                    self.has_raced |= ran.is_err() && *concurrency > 1;
                    results.push(ran?.result);
                }
                gives(json!(results))
            }
            Kind::Repeat(body) => {
                self.situations.push("a repeat");
                self.step(body, &mut scope.clone(), &format!("{path}[0]"))?
            }
            Kind::Parallel(tracks) => {
                self.situations.push("tracks");
                let ran: Vec<_> = tracks.iter().map(|track| self.step(track, &mut scope.clone(), &path)).collect();
                let mut results = Map::new();
                for (track, finished) in tracks.iter().zip(ran) {
                    let finished = finished?;
                    results.extend(finished.result.clone().map(|result| (track.name.clone(), result)));
                    scope.push((track.name.clone(), finished));
                }
                gives(results.into())
            }
            Kind::Sequence(steps) => {
                self.situations.push("a sequence");
                let finished = self.list(steps, scope.clone(), &path)?;
                let result = finished.iter().rev().find_map(|step| step.result.clone());
                let outcome = finished.iter().rev().find_map(|step| step.outcome);
                Finished { answer: result.clone(), result, outcome, has_ended: false }
            }
            Kind::Choice(condition, then, otherwise) => {
                self.situations.push("a choice");
                match if holds(condition, scope) { Some(then) } else { otherwise.as_ref() } {
                    Some(chosen) => Finished { has_ended: false, ..self.step(chosen, &mut scope.clone(), &path)? },
                    None => Finished::default(),
                }
            }
            Kind::Elicit("accept") => {
                self.situations.push(if self.requests.is_empty() { "an answer" } else { "an answer after a write" });
                gives(json!({"word": "yes"}))
            }
            Kind::Elicit(_) => {
                self.situations.push("a refusal");
                return Err(path);
            }
            Kind::End => Finished { has_ended: true, ..Finished::default() },
            Kind::Fail => return Err(path),
        })
    }
}

fn find(scope: &Scope, name: &str) -> Finished {
    scope.iter().rfind(|(known, _)| known == name).unwrap().1.clone()
}

fn holds(condition: &Condition, scope: &Scope) -> bool {
    match condition {
        Condition::Constant(holds) => *holds,
        Condition::Name(name) => find(scope, name).result.is_some(),
        Condition::IsNotTwo(name) => find(scope, name).result != Some(json!(2)),
        Condition::Outcome(name, word) => find(scope, name).outcome == Some(word),
    }
}
