//! Draws flows. Every name comes from one small pool, so that inputs, steps, `with` keys and parameters often clash.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::capability::ADAPTER;
use crate::flow::*;

const NAMES: [&str; 5] = ["id", "owner", "tag", "page", "team"];

/// The same flows on every run, unless `FLOWS_SEED` asks for others.
pub fn flows(count: usize) -> Vec<Flow> {
    let mut generator = Generator::new();
    (0..count).map(|_| generator.flow()).collect()
}

/// Those of [`flows`], and then each that has steps once more, with control flow around some of them.
pub fn with_control_flow(count: usize) -> Vec<Flow> {
    let (plain, mut generator) = (flows(count), Generator::new());
    let mut wrapped = plain.clone();
    wrapped.retain(|flow| flow.actions().any(|action| !action.steps().is_empty()));
    wrapped.iter_mut().for_each(|flow| generator.wrap_steps(&mut flow.tool));
    [plain, wrapped].concat()
}

pub struct Generator {
    runner: TestRunner,
    operations: usize,
}

/// The names that are known to mean something at one place. Most references use them, so that most tools are served.
#[derive(Clone, Default)]
struct Known {
    inputs: Vec<String>,
    steps: Vec<String>,
    in_function: bool,
}

impl Generator {
    pub fn new() -> Generator {
        let seed = std::env::var("FLOWS_SEED").map_or(1, |seed| seed.parse().expect("FLOWS_SEED is a number"));
        let config = Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::default() };
        Generator { runner: TestRunner::new(config), operations: 0 }
    }

    fn wrap_steps(&mut self, action: &mut Action) {
        let inputs = action.inputs.iter().map(|input| input.name.clone());
        let mut names: Vec<String> = inputs.chain(action.with.iter().map(|(key, _)| key.clone())).collect();
        let steps = match &mut action.body {
            Body::Steps(steps) => steps,
            Body::Ref(function) => return self.wrap_steps(function),
            Body::Call(_) => return,
        };
        for step in steps {
            let mut choices = vec![None, None, Some(Wrapping::Repeat), Some(Wrapping::Parallel)];
            choices.push(Some(Wrapping::ForEach(self.name())));
            if !names.is_empty() {
                let name = if self.chance(4) { BIND.to_owned() } else { self.pick(&names) };
                let path = Path { name, member: None };
                choices.extend([Some(Wrapping::OnlyIf(path.clone())), Some(Wrapping::Choice(path))]);
            }
            step.wrapping = self.pick(&choices);
            names.push(step.name.clone());
        }
    }

    fn draw<S: Strategy>(&mut self, strategy: S) -> S::Value {
        strategy.new_tree(&mut self.runner).unwrap().current()
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.draw(0..100u32) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.draw(0..choices.len())].clone()
    }

    fn name(&mut self) -> String {
        self.draw(select(&NAMES[..])).to_owned()
    }

    /// From `least` to `most` different names.
    fn names(&mut self, least: usize, most: usize) -> Vec<String> {
        let mut names = self.draw(subsequence(&NAMES[..], least..=most).prop_shuffle());
        if !names.is_empty() && self.chance(6) {
            names[0] = BIND;
        }
        names.into_iter().map(String::from).collect()
    }

    fn flow(&mut self) -> Flow {
        use Argument::*;
        self.operations = 0;
        let choices = [Some(Unknown), Some(Unknown), Some(Unknown), Some(Known), Some(Empty), Some(Null), None, None];
        let names = NAMES.into_iter().chain([BIND]);
        let arguments = names.filter_map(|name| Some((name.to_owned(), self.pick(&choices)?))).collect();
        Flow { tool: self.action(0), arguments, may_omit_required: self.chance(8) }
    }

    fn action(&mut self, depth: usize) -> Action {
        let names = if self.chance(65) { self.names(1, 3) } else { Vec::new() };
        let inputs = names.iter().map(|name| self.input(name)).collect();
        let mut known = Known { inputs: names, steps: Vec::new(), in_function: depth > 0 };
        let is_ref = depth == 0 && self.chance(35);
        let body = match is_ref {
            true => Body::Ref(Box::new(self.action(depth + 1))),
            false if self.chance(25) => Body::Call(self.operation()),
            false => Body::Steps(self.steps(&mut known)),
        };
        let outside_steps = Known { steps: Vec::new(), ..known.clone() };
        let with = match &body {
            Body::Ref(_) | Body::Steps(_) if self.chance(if is_ref { 20 } else { 8 }) => {
                vec![(self.name(), Expr::Name(self.secret()))]
            }
            Body::Call(operation) => self.call_with(operation, &outside_steps),
            _ => self.with(if is_ref { 3 } else { 2 }, &outside_steps),
        };
        let output = match &body {
            Body::Call(_) | Body::Steps(_) if self.chance(35) => Some(Output::Templates(self.templates(&known))),
            Body::Steps(_) if self.chance(50) => Some(Output::Mappings(self.mappings(&known, &with))),
            _ => None,
        };
        Action { inputs, with, body, output }
    }

    fn input(&mut self, name: &str) -> Input {
        let kind = self.kind();
        Input { name: name.to_owned(), kind, optional: self.chance(45), default: self.default(kind, 20) }
    }

    fn kind(&mut self) -> Kind {
        self.pick(&[Kind::String, Kind::String, Kind::String, Kind::String, Kind::Integer, Kind::Array, Kind::Object])
    }

    fn default(&mut self, kind: Kind, percent: u32) -> Option<Value> {
        let number = self.draw(1..=3);
        let text = format!("default{number}");
        self.chance(percent).then(|| match kind {
            Kind::String => json!(text),
            Kind::Integer => json!(number),
            Kind::Array => json!([text]),
            Kind::Object => json!({"id": text}),
        })
    }

    fn steps(&mut self, known: &mut Known) -> Vec<Step> {
        let (mut steps, mut lists) = (Vec::new(), Vec::new());
        for (position, name) in self.names(1, 4).into_iter().enumerate() {
            let name = if self.chance(60) { name } else { format!("step{position}") };
            let task = if !lists.is_empty() && self.chance(50) {
                Task::Lookup { index: self.pick(&lists), value: self.lookup_value(known) }
            } else if self.chance(22) {
                Task::Script(self.with(2, known))
            } else {
                let operation = self.operation();
                lists.extend(matches!(operation.reply, Reply::List | Reply::EmptyList).then(|| name.clone()));
                let with = self.call_with(&operation, known);
                Task::Call(operation, with)
            };
            let is_lookup = matches!(task, Task::Lookup { .. });
            known.steps.push(name.clone());
            steps.push(Step { name: name.clone(), task, wrapping: None });
            if is_lookup && self.chance(40) {
                known.steps.push(format!("use{position}"));
                steps.push(Step { name: format!("use{position}"), task: self.call_that_needs(name), wrapping: None });
            }
        }
        steps
    }

    /// A call whose required parameter comes from a lookup. It is the reason to write one, and chance seldom gives it.
    fn call_that_needs(&mut self, lookup: String) -> Task {
        let method = self.pick(&[Method::Get, Method::Post, Method::Delete, Method::Delete]);
        let (name, member) = (self.name(), self.pick(&["id", "id", "tag", "page"]));
        let parameter = Parameter { required: true, fixed: None, ..self.parameter(name.clone(), method) };
        let path = Path { name: lookup, member: Some(member.to_owned()) };
        let forms = [
            Expr::JsonPath { path: path.clone(), brackets: false },
            Expr::Name(path.clone()),
            Expr::Text { path, has_default: self.chance(20) },
        ];
        Task::Call(
            Operation { method, parameters: vec![parameter], ..self.operation() },
            vec![(name, self.pick(&forms))],
        )
    }

    fn operation(&mut self) -> Operation {
        self.operations += 1;
        let method = self.pick(&[Method::Get, Method::Get, Method::Get, Method::Post, Method::Post, Method::Delete]);
        let replies = [Reply::Record, Reply::Record, Reply::Record, Reply::List, Reply::List, Reply::EmptyList];
        Operation {
            number: self.operations,
            method,
            parameters: self.names(0, 3).into_iter().map(|name| self.parameter(name, method)).collect(),
            reply: if self.chance(3) { Reply::NotFound } else { self.pick(&replies) },
            bound_address: self.chance(15),
        }
    }

    fn parameter(&mut self, name: String, method: Method) -> Parameter {
        let place = match method {
            Method::Post if self.chance(60) => Place::Body,
            _ => self.pick(&[Place::Path, Place::Query, Place::Query, Place::Query, Place::Header]),
        };
        let fixed = self.chance(14).then(|| self.pick(&[Fixed::Text, Fixed::Secret]));
        let kind = if fixed.is_some() { Kind::String } else { self.kind() };
        let default = self.default(kind, if fixed.is_some() { 0 } else { 28 });
        Parameter { name, place, kind, required: self.chance(35), default, fixed }
    }

    fn with(&mut self, most: usize, known: &Known) -> With {
        self.names(0, most).into_iter().map(|key| (key, self.expr(known))).collect()
    }

    /// Names some of the operation's parameters, now and then in capitals, and now and then one that it lacks.
    fn call_with(&mut self, operation: &Operation, known: &Known) -> With {
        let mut keys: Vec<_> = operation.parameters.iter().map(|parameter| parameter.name.clone()).collect();
        let other = self.name();
        if !keys.contains(&other) && self.chance(25) {
            keys.push(other);
        }
        keys.retain(|_| self.chance(45));
        let entry = |key: String| (if self.chance(8) { key.to_uppercase() } else { key }, self.expr(known));
        keys.into_iter().map(entry).collect()
    }

    fn expr(&mut self, known: &Known) -> Expr {
        match self.draw(0..100) {
            0..30 => Expr::Name(self.path(known)),
            30..42 => {
                let prefixes: &[_] = if known.in_function { &["tools", "rest"] } else { &["tools", "rest", ADAPTER] };
                Expr::Prefixed { prefix: self.pick(prefixes).to_owned(), name: self.name() }
            }
            42..64 => match self.json_path(&[&known.steps[..], &known.steps, &known.inputs].concat()) {
                Some(path) => Expr::JsonPath { path, brackets: self.chance(20) },
                None => Expr::Name(self.path(known)),
            },
            64..78 => Expr::Text { path: self.path(known), has_default: self.chance(20) },
            78..82 => Expr::List(self.path(known)),
            82..86 => Expr::Object(self.path(known)),
            86..88 => Expr::Escaped,
            88..92 => Expr::Name(self.secret()),
            _ => Expr::Constant(self.pick(&[json!("ada"), json!(5), json!(false), json!(null), json!([]), json!("")])),
        }
    }

    /// `lookupValue` is always written as text.
    fn lookup_value(&mut self, known: &Known) -> Expr {
        match self.expr(known) {
            Expr::List(_) | Expr::Object(_) | Expr::Constant(_) | Expr::Escaped => Expr::Constant(json!("ada")),
            text => text,
        }
    }

    fn secret(&mut self) -> Path {
        match self.chance(50) {
            true => Path { name: BIND.to_owned(), member: None },
            false => Path { name: "env".to_owned(), member: Some(BIND.to_owned()) },
        }
    }

    fn path(&mut self, known: &Known) -> Path {
        let names = [&known.steps[..], &known.inputs].concat();
        let is_known = !names.is_empty() && self.chance(55);
        let name = if is_known { self.pick(&names) } else { self.name() };
        if name == BIND || self.chance(3) {
            return self.secret();
        }
        let percent = match () {
            _ if known.steps.contains(&name) => 75,
            _ if known.inputs.contains(&name) => 20,
            _ => 5,
        };
        Path { name, member: self.chance(percent).then(|| self.name()) }
    }

    /// Now and then it starts at a name that may mean nothing.
    fn json_path(&mut self, roots: &[String]) -> Option<Path> {
        let name = match roots {
            _ if self.chance(4) => self.name(),
            [] => return None,
            _ => self.pick(roots),
        };
        Some(Path { name, member: self.chance(70).then(|| self.name()) })
    }

    fn templates(&mut self, known: &Known) -> Vec<Path> {
        (0..self.draw(1..=3)).map(|_| self.path(known)).collect()
    }

    fn mappings(&mut self, known: &Known, with: &With) -> Vec<Path> {
        let keys: Vec<_> = with.iter().map(|(key, _)| key.clone()).collect();
        let roots = [&known.steps[..], &known.inputs, &keys].concat();
        (0..self.draw(1..=3)).filter_map(|_| self.json_path(&roots)).collect()
    }
}
