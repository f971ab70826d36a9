//! Generated flows of nested control steps. Names come from a small pool, so that inner ones often hide outer ones.

pub mod model;

use serde_json::{Value, json};

use crate::generate::Generator;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

pub struct Step {
    pub name: String,
    pub only_if: Option<Condition>,
    pub kind: Kind,
}

pub enum Kind {
    /// Posts the value of `sends` to a path that answers with `status`.
    Call {
        number: usize,
        status: u16,
        sends: Option<String>,
        accepts_not_found: bool,
    },
    /// Goes through `[1, 2, 3]`, or through the member `list` of the value that `items` names.
    ForEach {
        items: Option<String>,
        item: String,
        limit: Option<usize>,
        concurrency: usize,
        body: Box<Step>,
    },
    /// It runs once.
    Repeat(Box<Step>),
    Parallel(Vec<Step>),
    Sequence(Vec<Step>),
    Choice(Condition, Box<Step>, Option<Box<Step>>),
    /// Its message is the action that the caller answers with.
    Elicit(&'static str),
    End,
    Fail,
}

#[derive(Clone)]
pub enum Condition {
    Constant(bool),
    Name(String),
    IsNotTwo(String),
    Outcome(String, &'static str),
}

/// The names in scope, each with whether it is a step's.
type Known = Vec<(String, bool)>;

#[derive(Clone, Copy)]
struct Place {
    depth: usize,
    is_in_list: bool,
    may_end: bool,
}

pub fn flows(count: usize) -> Vec<Vec<Step>> {
    let mut maker = Maker { dice: Generator::new(), made: 0 };
    (0..count).map(|_| maker.list(Known::new(), Place { depth: 0, is_in_list: true, may_end: true })).collect()
}

struct Maker {
    dice: Generator,
    made: usize,
}

impl Maker {
    fn list(&mut self, mut known: Known, place: Place) -> Vec<Step> {
        let (count, mut taken) = (self.dice.pick(&[1, 2, 3, 4]), Vec::new());
        let steps = (0..count).map(|_| {
            let step = self.step(&known, &mut taken, Place { is_in_list: true, ..place });
            let tracks = if let Kind::Parallel(tracks) = &step.kind { tracks.as_slice() } else { &[] };
            known.extend(tracks.iter().chain([&step]).map(|step| (step.name.clone(), true)));
            step
        });
        steps.collect()
    }

    /// `taken` are the names of the list that the step is for.
    fn step(&mut self, known: &Known, taken: &mut Vec<String>, place: Place) -> Step {
        self.made += 1;
        let (number, wanted) = (self.made, self.dice.pick(&NAMES).to_owned());
        let name = if taken.contains(&wanted) { format!("s{number}") } else { wanted };
        taken.push(name.clone());
        let inner = Place { depth: place.depth + 1, is_in_list: false, may_end: false };
        let kind = match self.dice.pick(&Vec::from_iter(0..if place.depth < 3 { 20 } else { 9 })) {
            0 if place.may_end => Kind::End,
            1 if self.dice.chance(40) => Kind::Fail,
            2..=4 if place.depth == 0 => Kind::Elicit(if self.dice.chance(85) { "accept" } else { "decline" }),
            9..=11 => {
                let item = self.dice.pick(&NAMES).to_owned();
                let body = self.alone(&[known.clone(), vec![(item.clone(), false)]].concat(), inner);
                let items = self.name(known).filter(|_| self.dice.chance(40));
                let (limit, concurrency) = (self.dice.pick(&[None, None, Some(2)]), self.dice.pick(&[1, 1, 2]));
                Kind::ForEach { items, item, limit, concurrency, body }
            }
            12 => Kind::Repeat(self.alone(known, inner)),
            13..=14 => Kind::Parallel((0..2).map(|_| self.step(known, taken, inner)).collect()),
            15..=16 => {
                let path = Place { may_end: true, ..inner };
                let otherwise = self.dice.chance(60).then(|| self.alone(known, path));
                Kind::Choice(self.condition(known), self.alone(known, path), otherwise)
            }
            17.. if !place.is_in_list => {
                Kind::Sequence(self.list(known.clone(), Place { depth: inner.depth, ..place }))
            }
            _ => {
                let status = self.dice.pick(&[[200; 20].as_slice(), &[404; 5], &[403]].concat());
                let accepts_not_found = self.dice.chance(if status == 404 { 90 } else { 20 });
                Kind::Call { number, status, sends: self.name(known), accepts_not_found }
            }
        };
        let chance = if matches!(kind, Kind::End | Kind::Fail) { 85 } else { 25 };
        Step { name, only_if: self.dice.chance(chance).then(|| self.condition(known)), kind }
    }

    fn alone(&mut self, known: &Known, place: Place) -> Box<Step> {
        Box::new(self.step(known, &mut Vec::new(), place))
    }

    fn name(&mut self, known: &Known) -> Option<String> {
        (!known.is_empty()).then(|| self.dice.pick(known).0)
    }

    fn condition(&mut self, known: &Known) -> Condition {
        let Some(name) = self.name(known) else { return Condition::Constant(self.dice.chance(70)) };
        match known.iter().rfind(|(known, _)| *known == name) {
            Some((_, false)) => Condition::IsNotTwo(name),
            _ if self.dice.chance(50) => Condition::Name(name),
            _ => Condition::Outcome(name, self.dice.pick(&["success", "success", "not-found"])),
        }
    }
}

impl Step {
    pub fn written(&self) -> Value {
        let list = |steps: &[Step]| steps.iter().map(Step::written).collect::<Value>();
        let mut step = match &self.kind {
            Kind::Call { number, status, sends, accepts_not_found } => {
                let sent = sends.as_ref().map(|name| format!("{{{{{name}}}}}"));
                let criteria = [format!("outcome.{} in ['success', 'not-found']", self.name)];
                json!({
                    "type": "call",
                    "what": "api.echo",
                    "with": {"status": status, "number": number, "value": sent.unwrap_or("nothing".to_owned())},
                    "successCriteria": accepts_not_found.then_some(criteria),
                })
            }
            Kind::ForEach { items, item, limit, concurrency, body } => json!({
                "type": "forEach",
                "items": items.as_ref().map_or("[1, 2, 3]".to_owned(), |name| format!("{name}.list")),
                "as": item,
                "limit": limit,
                "concurrency": concurrency,
                "do": body.written(),
            }),
            Kind::Repeat(body) => json!({"type": "repeat", "until": "true", "do": body.written()}),
            Kind::Parallel(tracks) => json!({"type": "parallel", "tracks": list(tracks)}),
            Kind::Sequence(steps) => json!({"type": "sequence", "steps": list(steps)}),
            Kind::Choice(condition, then, otherwise) => {
                let otherwise = otherwise.as_ref().map(|step| step.written());
                json!({"type": "choice", "if": condition.written(), "then": then.written(), "else": otherwise})
            }
            Kind::Elicit(action) => {
                json!({"type": "elicit", "message": action, "fields": {"word": {"type": "string"}}})
            }
            Kind::End => json!({"type": "end"}),
            Kind::Fail => json!({"type": "fail", "message": "No."}),
        };
        step["name"] = self.name.as_str().into();
        step["onlyIf"] = self.only_if.as_ref().map(Condition::written).into();
        step.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        step
    }
}

impl Condition {
    fn written(&self) -> String {
        match self {
            Condition::Constant(holds) => holds.to_string(),
            Condition::Name(name) => name.clone(),
            Condition::IsNotTwo(name) => format!("{name} != 2"),
            Condition::Outcome(name, word) => format!("outcome.{name} == '{word}'"),
        }
    }
}
