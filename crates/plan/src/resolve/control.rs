//! The steps that hold other steps, and those that end a flow. What is named inside one is not known outside it.

use std::time::Duration;

use http::StatusCode;
use naftiko_spec::model::{self, Inner};
use naftiko_spec::{Code, Span};

use super::formula::formula;
use super::steps::{Steps, Within};
use crate::report::{Checked, all};
use crate::{Choice, Expr, Fail, ForEach, Formula, Node, Repeat, Step, StepId, Turn};

const MAX_CONCURRENCY: u16 = 64;

impl Steps<'_, '_> {
    pub fn for_each(&mut self, spec: &model::Step) -> Checked<Node> {
        let items = formula(self.scope, &spec.items, self.report);
        let limit = spec.limit.as_ref().map(|limit| self.limit(limit)).transpose();
        let concurrency = match spec.concurrency {
            Some(it) if !(1..=MAX_CONCURRENCY).contains(&it.value) => {
                self.invalid(it.span, "concurrency", &it.value, &format!("a number from 1 to {MAX_CONCURRENCY}"))
            }
            concurrency => Ok(concurrency.map_or(1, |it| it.value.into())),
        };
        let name = match &spec.item_name {
            Some(name) if ["auth", "outcome"].contains(&&**name) => self.invalid(name.span, "as", name, "another name"),
            name => Ok(name.as_ref().map_or("item".into(), |name| name.value.clone())),
        }?;
        let (outside, item) = (self.scope.steps.len(), self.scope.new_id());
        self.scope.items.push(item);
        self.scope.context.record(|symbols| symbols.item(item, spec));
        self.scope.steps.push((name, Expr::Step(item)));
        let turn = self.turn(spec, item.0);
        self.scope.steps.truncate(outside);
        Ok(Node::ForEach(ForEach { items: items?, limit: limit?, item, concurrency: concurrency?, turn: turn? }))
    }

    fn limit(&mut self, limit: &naftiko_spec::Node) -> Checked<Formula> {
        let is_sound = |text: &str| text.parse::<f64>().is_err() || text.parse::<u64>().is_ok_and(|most| most > 0);
        match limit.text().filter(|text| is_sound(text)) {
            Some(text) => formula(self.scope, &text, self.report),
            None => self.invalid(limit.span, "limit", &limit.to_json(), "a whole number from 1, or an input's name"),
        }
    }

    pub fn repeat(&mut self, spec: &model::Step) -> Checked<Node> {
        let first = self.scope.ids;
        let turn = self.turn(spec, first);
        self.scope.steps.push((spec.name.value.clone(), Expr::Step(StepId(first))));
        let until = formula(self.scope, &spec.until, self.report);
        self.scope.steps.pop();
        let every = spec.every.map_or(Duration::from_secs(1), |period| period.0);
        let timeout = spec.timeout.map_or(Duration::from_secs(30), |period| period.0);
        if every > timeout {
            let message = "this never runs a second time, since `every` is longer than `timeout`";
            self.report.warn(Code::NoEffect, spec.span, message, "raise `timeout`, which is 30s by default");
        }
        Ok(Node::Repeat(Repeat { turn: turn?, until: until?, every, timeout }))
    }

    /// `first` is the first id that belongs to a turn.
    fn turn(&mut self, spec: &model::Step, first: usize) -> Checked<Turn> {
        let step = self.inner(spec.body.as_ref().ok_or(Code::MissingKey)?, Within::Body)?;
        Ok(Turn { step, ids: first..self.scope.ids })
    }

    pub fn choice(&mut self, spec: &model::Step) -> Checked<Node> {
        let condition = formula(self.scope, &spec.condition, self.report);
        let then = self.inner(spec.then.as_ref().ok_or(Code::MissingKey)?, Within::Path);
        let otherwise = spec.otherwise.as_ref().map(|inner| self.inner(inner, Within::Path)).transpose();
        Ok(Node::Choice(Choice { condition: condition?, then: then?, otherwise: otherwise? }))
    }

    fn inner(&mut self, Inner(spec): &Inner, within: Within) -> Checked<Box<Step>> {
        let id = self.scope.new_id();
        self.alone(spec, id, within).map(Box::new)
    }

    /// Unlike other inner steps, tracks can be read afterwards, so they stay in the scope.
    pub fn parallel(&mut self, spec: &model::Step) -> Checked<Node> {
        let outside = self.scope.running_beside.len();
        let ids: Vec<_> = spec.tracks.iter().map(|_| self.scope.new_id()).collect();
        let tracks = all(spec.tracks.iter().zip(&ids).map(|(track, id)| {
            let others = spec.tracks.iter().map(|other| &other.name.value).filter(|name| **name != track.name.value);
            self.scope.running_beside.extend(others.cloned());
            let track = self.alone(track, *id, Within::Track);
            self.scope.running_beside.truncate(outside);
            track
        }));
        spec.tracks.iter().zip(ids).for_each(|(track, id)| self.scope.finish_step(&track.name.value, id));
        if spec.tracks.len() < 2 {
            let help = "add a track, or write the one as a step";
            return self.report.fail(Code::InvalidValue, spec.span, "`parallel` needs two or more tracks", help);
        }
        tracks.map(Node::Parallel)
    }

    pub fn sequence(&mut self, spec: &model::Step, within: Within) -> Checked<Node> {
        let holds_a_sequence = spec.steps.iter().any(|step| step.kind == Some(model::StepKind::Sequence));
        if within == Within::Flow || spec.steps.is_empty() || holds_a_sequence {
            let message = "a `sequence` holds one or more steps, as a track or under `do`, `then` or `else`";
            let help = "put its steps straight into the list; to skip them together, put it under a `choice`";
            return self.report.fail(Code::InvalidValue, spec.span, message, help);
        }
        let ids = spec.steps.iter().map(|_| self.scope.new_id()).collect();
        let outside = self.scope.steps.len();
        let steps = self.list(&spec.steps, ids, within);
        self.scope.steps.truncate(outside);
        steps.map(Node::Sequence)
    }

    pub fn end(&mut self, spec: &model::Step, within: Within) -> Checked<Node> {
        match within {
            Within::Flow => {}
            Within::Path => {
                let help = "to end the whole flow, put `end` among its own steps, with `onlyIf`";
                self.report.warn(Code::NoEffect, spec.span, "inside a `choice`, `end` ends only that path", help);
            }
            Within::Track | Within::Body => {
                let help = "skip steps with `onlyIf`, or stop the call with a `fail` step";
                return self.report.fail(Code::InvalidValue, spec.span, "`end` cannot stand in a track or `do`", help);
            }
        }
        Ok(Node::End)
    }

    pub fn fail(&mut self, spec: &model::Step) -> Checked<Node> {
        let first = self.scope.references.len();
        let message = self.scope.public_value(&spec.message, self.report);
        // A message can do without any of its parts, and may well say that one is missing.
        self.scope.references[first..].iter_mut().for_each(|reference| reference.parameter.required = false);
        let status = match spec.status {
            None => StatusCode::UNPROCESSABLE_ENTITY,
            Some(written) => match StatusCode::from_u16(written.value) {
                Ok(status) if status.is_client_error() || status.is_server_error() => status,
                _ => return self.invalid(written.span, "status", &written.value, "a status from 400 to 599"),
            },
        };
        Ok(Node::Fail(Fail { message: message?, status }))
    }

    fn invalid<T>(&mut self, span: Span, key: &str, value: &dyn std::fmt::Display, expected: &str) -> Checked<T> {
        self.report.fail(Code::InvalidValue, span, format!("`{key}` cannot be `{value}`"), format!("write {expected}"))
    }
}
