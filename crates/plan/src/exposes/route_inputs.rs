//! The inputs of a route, and where in a request each is found.

use std::sync::Arc;

use naftiko_spec::model::{self, Place};
use naftiko_spec::{Code, Node, loose, suggest};

use crate::consumes::takes_a_body;
use crate::context::Context;
use crate::report::{Checked, Report, all};
use crate::resolve::{Owner, Reference, Scope, add_undeclared, json_path, numbered};
use crate::{Expr, Guard, Input, InputSource, Parameter, ValueType, parameter};

/// A route's path, with each variable as `{name}`.
pub struct Pattern {
    pub path: String,
    pub variables: Vec<Arc<str>>,
}

pub struct RouteInputs<'s> {
    inputs: Vec<Input>,
    /// The declared inputs that say nothing of whether they are required, and so are if the flow needs them.
    undecided: Vec<Arc<str>>,
    /// Declared inputs with a `value` that is no path, and the scope in which those were resolved.
    constants: Vec<(Arc<str>, Expr)>,
    scope: Scope<'s>,
}

pub fn declared<'s>(
    context: &'s Context<'s>,
    specs: &[&model::Parameter],
    pattern: &Pattern,
    report: &mut Report,
) -> Checked<RouteInputs<'s>> {
    let mut own =
        RouteInputs { inputs: Vec::new(), undecided: Vec::new(), constants: Vec::new(), scope: Scope::new(context) };
    all(specs.iter().map(|spec| {
        let (name, text) = (spec.name.value.clone(), spec.value.as_ref().and_then(Node::text));
        match (&spec.value, &text) {
            (_, Some(text)) if text.contains("{{") => own.constants.push((name, own.scope.public_value(text, report)?)),
            (Some(value), _) if !text.as_ref().is_some_and(|text| text.starts_with('$')) => {
                own.constants.push((name, Expr::constant(value.to_json())));
            }
            _ => {
                let sources = match &text {
                    Some(path) => vec![InputSource::BodyPath(json_path(path, report)?)],
                    None => declared_sources(spec, pattern, report)?,
                };
                let is_variable = matches!(sources[..], [InputSource::RouteVariable(_)]);
                own.inputs
                    .push(Input { sources, ..Input::of(parameter::declared(context, spec, is_variable, report)?) });
                own.undecided.extend((spec.required.is_none() && spec.default.is_none()).then_some(name));
            }
        }
        Ok(())
    }))?;
    Ok(own)
}

impl RouteInputs<'_> {
    /// Adds what the flow needs and the route does not declare, and then the variables that nothing reads.
    pub fn add_needed(
        &mut self,
        mut needs: Vec<Reference>,
        spec: &model::Action,
        owner: &Owner<'_>,
        guard: Option<&Guard>,
        report: &mut Report,
    ) -> Checked<()> {
        for input in self.inputs.iter_mut().filter(|input| self.undecided.contains(&input.key)) {
            input.required |= needs.iter().any(|need| *need.name() == input.key && need.parameter.required);
        }
        if owner.lists_inputs {
            let declared: Vec<Arc<str>> = owner.declared.iter().map(|(name, _)| name.clone()).collect();
            needs = add_undeclared(&declared, needs, &owner.variables, report)?;
        }
        let inherits_a_body = spec.reference.is_some() && spec.method.is_some_and(takes_a_body);
        self.inputs.extend(needs.into_iter().map(|need| Input {
            sources: undeclared_sources(&need, &owner.variables, guard, inherits_a_body),
            ..Input::of(need.parameter)
        }));
        // A script may read a route's variable without naming it anywhere that we can see.
        for variable in &owner.variables {
            let source = InputSource::RouteVariable(variable.clone());
            if !self.inputs.iter().any(|input| input.key == *variable || input.sources.contains(&source)) {
                let parameter = Parameter { required: true, ..Parameter::named(variable) };
                self.inputs.push(Input { sources: vec![source], ..Input::of(parameter) });
            }
        }
        Ok(())
    }

    /// All the names that the route gives its flow, and its inputs.
    pub fn finish(mut self) -> (Vec<(Arc<str>, Expr)>, Vec<Input>) {
        let mut names = numbered(self.inputs.iter().map(|input| &input.key));
        let values: Vec<Expr> = self.scope.references.iter().map(|reference| reference.find_in(&names)).collect();
        self.constants.iter_mut().for_each(|(_, value)| value.substitute(&values));
        names.append(&mut self.constants);
        (names, self.inputs)
    }
}

fn declared_sources(spec: &model::Parameter, pattern: &Pattern, report: &mut Report) -> Checked<Vec<InputSource>> {
    use InputSource::{BodyField, Cookie, Header, Query, RouteVariable, WholeBody};
    let name = spec.name.value.clone();
    Ok(match (spec.place, find_variable(&pattern.variables, &name)) {
        (Some(Place::Environment), _) => {
            let help = "declare a bind, and name it in the upstream's parameters";
            return report.fail(
                Code::ExposedSecret,
                spec.span,
                "a route's input cannot come from the environment",
                help,
            );
        }
        (Some(Place::Query), _) => vec![Query(name)],
        (Some(Place::Header), _) => vec![Header(name)],
        (Some(Place::Cookie), _) => vec![Cookie(name)],
        (Some(Place::Path) | None, Some(variable)) => vec![RouteVariable(variable)],
        (Some(Place::Path), None) => {
            let message = format!("the path parameter `{name}` has no placeholder in `{}`", pattern.path);
            let help = suggest(&name, pattern.variables.iter().map(|name| &**name));
            return report.fail(Code::MissingPlaceholder, spec.name.span, message, help);
        }
        // Without such a field, an input named `body` means all of it.
        _ if &*name == "body" && spec.kind != Some(ValueType::String) => vec![BodyField(name), WholeBody],
        (None, _) => vec![BodyField(name.clone()), Query(name)],
        (Some(_), _) => vec![BodyField(name)],
    })
}

/// An input that the route does not declare is looked for where the file says, or else where it goes upstream.
fn undeclared_sources(
    need: &Reference,
    variables: &[Arc<str>],
    guard: Option<&Guard>,
    inherits_a_body: bool,
) -> Vec<InputSource> {
    use InputSource::{BodyField, Cookie, Header, Query, RouteVariable, WholeBody};
    let (from, name) = need.place().map_or((None, need.name().clone()), |(place, name)| (Some(place), name.clone()));
    let (to, is_whole_body) = (need.parameter.place, need.parameter.whole_body.is_some());
    let variable = find_variable(variables, &name).filter(|_| from != Some(Place::Header));
    let is_body = &*name == "body" && (is_whole_body || to.is_none() || from.is_some());
    let mut sources = match (from, to) {
        (Some(Place::Query), _) => return vec![Query(name)],
        (Some(Place::Header), _) => vec![Header(name.clone())],
        (Some(Place::Body) | None, _) if is_body => return vec![WholeBody],
        (Some(Place::Body), _) => return vec![BodyField(name)],
        (None, _) if is_whole_body && need.written_at.is_none() => return vec![WholeBody],
        (_, Some(Place::Path)) if variable.is_some() => Vec::new(),
        (_, Some(Place::Path | Place::Query)) => vec![Query(name.clone())],
        (_, Some(Place::Header)) => vec![Query(name.clone()), Header(name.clone())],
        (_, Some(Place::Cookie)) => vec![Query(name.clone()), Cookie(name.clone())],
        _ => vec![BodyField(name.clone()), Query(name.clone())],
    };
    // What callers present to us is never passed upstream.
    let is_our_guard = |header: &str| match guard {
        Some(Guard::ApiKey { name, .. }) => name.eq_ignore_ascii_case(header),
        Some(_) => header.eq_ignore_ascii_case("authorization"),
        None => false,
    };
    sources.retain(|source| !matches!(source, Header(header) if is_our_guard(header)));
    if let Some(variable) = variable {
        sources.insert(if variable == name { 0 } else { sources.len() }, RouteVariable(variable));
    } else if inherits_a_body && from.is_none() && !matches!(sources.first(), Some(BodyField(_))) {
        // A function's callers cannot see where its inputs go upstream.
        sources.push(BodyField(name));
    }
    sources
}

fn find_variable(variables: &[Arc<str>], name: &str) -> Option<Arc<str>> {
    let exact = variables.iter().find(|variable| ***variable == *name);
    exact.or_else(|| variables.iter().find(|variable| loose(variable) == loose(name))).cloned()
}
