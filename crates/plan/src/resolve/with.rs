//! `with`: from what a callee needs to the expressions that fill it.

use std::sync::Arc;

use naftiko_spec::model::{self, Place};
use naftiko_spec::{Code, Node, Pairs, Text, closest, loose, suggest};
use naftiko_template::JsonPath;

use super::reference::join_by_name;
use super::{Reference, Scope, Spelling, input_in, look_up};
use crate::report::{Checked, Report, all};
use crate::{Argument, Expr, InputId, Parameter, Reader, Step, binds};

/// What a `with` is there to fill: the parameters of a callee, or the references of an action's steps and outputs.
#[derive(Default)]
pub struct Needs<'n> {
    pub references: &'n [Reference],
    pub reserved: &'n [Arc<str>],
    /// What is called, where that is one thing, whose parameters are all known.
    pub callee: Option<&'n str>,
    pub is_function: bool,
}

pub struct Filled {
    /// One for each of [`Needs::references`].
    pub arguments: Vec<Argument>,
    /// What `with` itself defines, under the names of the parameters.
    pub keys: Vec<(Arc<str>, Expr)>,
}

/// One entry of `with`, resolved.
struct Entry<'w> {
    key: &'w Text,
    parameter: Arc<str>,
    argument: Argument,
}

impl Needs<'_> {
    fn listed(&self) -> impl Iterator<Item = &Reference> {
        self.references.iter().filter(|need| !need.parameter.is_unlisted && need.place().is_none())
    }

    /// The parameter that a key means, with all that its uses expect.
    fn find(&self, key: &str) -> Option<Reference> {
        let may_differ = self.callee.is_some() && !self.reserves(key);
        let is_alike = |need: &&Reference| may_differ && need.written_at.is_none() && loose(need.name()) == loose(key);
        let name = self.listed().find(|need| **need.name() == *key).or_else(|| self.listed().find(is_alike))?.name();
        join_by_name(&self.listed().filter(|need| need.name() == name).cloned().collect::<Vec<_>>()).pop()
    }

    fn reserves(&self, key: &str) -> bool {
        self.reserved.iter().any(|reserved| reserved.eq_ignore_ascii_case(key))
    }

    pub fn knows(&self, key: &str) -> bool {
        self.listed().any(|need| need.reads(key)) || self.reserves(key) || self.find(key).is_some()
    }

    /// `fate` says what becomes of the value.
    pub fn warn_unknown(&self, key: &Text, fate: &str, report: &mut Report) {
        let known = || self.listed().map(|need| &**need.name());
        let message = format!("`{}` has no parameter `{key}`; {fate}", self.callee.unwrap_or(""));
        let help = match closest(key, known()) {
            Some(_) => suggest(key, known()),
            None => "declare it in that operation's `inputParameters`, or remove it".to_owned(),
        };
        report.warn(Code::UnknownParameter, key.span, message, help);
    }
}

/// The keys of one `with` do not see each other. A need that no key names takes the value of its own name.
pub fn arguments(scope: &mut Scope<'_>, with: &Pairs<Node>, needs: &Needs<'_>, report: &mut Report) -> Checked<Filled> {
    let filled = with.0.iter().map(|(key, _)| (key, needs.find(key).map(|need| need.parameter.name)));
    scope.context.record(|symbols| symbols.with(filled, needs.listed(), needs.callee));
    let entries = all(with.0.iter().filter_map(|(key, value)| {
        let need = needs.find(key);
        if needs.reserves(key) && !needs.listed().any(|need| need.reads(key)) {
            return None;
        }
        if needs.callee.is_some() && !needs.knows(key) {
            needs.warn_unknown(
                key,
                if needs.is_function { "it is passed on all the same" } else { "it is not sent" },
                report,
            );
        }
        // A function passes on what it does not list, so such a key may fill a parameter all the same.
        let fills_parameter = needs.references.iter().any(|need| *need.name() == key.value);
        let need = need.unwrap_or_else(|| Reference { fills_parameter, ..Reference::named(&key.value) });
        let argument = resolve_value(scope, key, value, &need, report).map(|resolved| Argument {
            written: value.text().filter(|_| resolved.reads_a_step()).map(|text| text.value),
            value: resolved,
        });
        Some(argument.map(|argument| Entry { key, parameter: need.name().clone(), argument }))
    }))?;
    let keys: Vec<_> = entries.iter().map(|entry| (entry.parameter.clone(), entry.argument.value.clone())).collect();
    let arguments = all(needs.references.iter().map(|need| fill(scope, need, &entries, &keys, report)))?;
    Ok(Filled { arguments, keys })
}

fn fill(
    scope: &mut Scope<'_>,
    need: &Reference,
    entries: &[Entry<'_>],
    keys: &[(Arc<str>, Expr)],
    report: &mut Report,
) -> Checked<Argument> {
    let exact = entries.iter().rfind(|entry| entry.parameter == *need.name());
    let entry = exact.or_else(|| entries.iter().rfind(|entry| need.reads(&entry.parameter)));
    let Some(entry) = entry.filter(|_| need.place().is_none()) else {
        return Ok(Argument { value: scope.pass_through(need, report), written: None });
    };
    let value = match look_up(keys, need.name()).unwrap_or_default() {
        claimed if claimed.reads_a_claim() => claimed,
        // APIs name query parameters `filter` and `filter.status` side by side, so the second stays an input.
        part if exact.is_none() && need.parameter.place == Some(Place::Query) && need.written_at.is_none() => {
            scope.pass_through(need, report).or(part)
        }
        value => value,
    };
    if need.parameter.is_shown && !scope.mark_shown(&value) {
        let message = format!("`{}` holds a bind, and could reach a result or a script", entry.key);
        let help = "name the bind in the upstream's `authentication`, `headers` or parameters";
        return report.fail(Code::ExposedSecret, entry.key.span, message, help);
    }
    Ok(Argument { value, written: entry.argument.written.clone() })
}

/// Resolves one value of `with`, such as `"{{order.id}}"`. An input that it names learns from `need` what to expect.
pub fn resolve_value(
    scope: &mut Scope<'_>,
    key: &Text,
    value: &Node,
    need: &Reference,
    report: &mut Report,
) -> Checked<Expr> {
    scope.context.record(|symbols| symbols.scope(scope, value.span, Reader::Template));
    let text = value.text().unwrap_or_default();
    if let Some(input) = input_in(scope.namespace, &text).filter(|_| !text.contains("{{")) {
        warn_if_meant_as_text(scope, key, &text, input, report);
        let (name, spelling) = spelling(key, &text, input);
        let reference = Reference { spelling, written_at: Some(value.span), ..standing_for(need, name) };
        return scope.resolve_name(reference, value.span, report);
    }
    let first = scope.references.len();
    let resolved = if is_path(scope, &text) {
        scope.path(&text, report)?
    } else {
        binds::warn_if_bare(scope.context, &text, report);
        scope.value(value, report)?
    };
    for (index, reference) in scope.references.iter_mut().enumerate().skip(first) {
        if resolved == Expr::Input(InputId(index)) {
            let (spelling, written_at) = (reference.spelling.clone(), reference.written_at);
            *reference = Reference { spelling, written_at, ..standing_for(need, reference.name().clone()) };
        } else {
            reference.parameter.place = need.parameter.place;
            reference.parameter.required &= need.parameter.required;
        }
    }
    Ok(resolved)
}

/// The inputs that an action's `with` reads. It is resolved after the steps, which must know of these by then.
pub fn inputs_read(mut scope: Scope<'_>, spec: &model::Action, report: &mut Report) -> Vec<Arc<str>> {
    for (key, value) in &spec.with.0 {
        let first = scope.references.len();
        // Its mistakes are reported when it is resolved in earnest.
        resolve_value(&mut scope, key, value, &Reference::named(&key.value), &mut Report::default()).ok();
        let path = value.text().and_then(|text| JsonPath::parse(&text).ok()).unwrap_or_default();
        let parts = scope.references[first..].iter().filter_map(|read| Some(read.name().split_once('.')?.0));
        let mut wholes = parts.chain(path.split_first().map(|(first, _)| &**first));
        let is_only_a_step = |name: &&str| {
            spec.steps.iter().any(|step| *step.name == **name) && scope.declared.iter().all(|input| **input != **name)
        };
        if let Some(step) = wholes.find(is_only_a_step) {
            let message =
                format!("this cannot read the step `{step}`, since the action's own `with` comes before its steps");
            report.warn(Code::NoEffect, value.span, message, "move it to the `with` of a later step");
        }
    }
    scope.references.into_iter().filter(|read| !read.in_section).map(|read| read.parameter.name).collect()
}

/// Beside `steps`, a key counts only under its exact name. A script may read any.
pub fn warn_idle_keys(with: &Pairs<Node>, needs: &Needs<'_>, steps: &[Step], report: &mut Report) {
    if needs.callee.is_some() || steps.iter().any(Step::has_script) {
        return;
    }
    let names = || needs.references.iter().map(|need| &**need.name());
    for (key, _) in with.0.iter().filter(|(key, _)| !needs.references.iter().any(|need| need.reads(key))) {
        if let Some(meant) = closest(key, names()) {
            report.warn(Code::NoEffect, key.span, format!("no step reads `{key}`"), format!("did you mean `{meant}`?"));
        }
    }
}

/// A reference to `name` whose value fills `need` unchanged.
fn standing_for(need: &Reference, name: Arc<str>) -> Reference {
    let parameter = Parameter { name, ..need.parameter.clone() };
    Reference { parameter, fills_parameter: need.fills_parameter, ..Reference::default() }
}

/// In a step, `$.x` is always a path. Elsewhere only an input can start one, and anything else is text for the upstream.
fn is_path(scope: &Scope<'_>, text: &str) -> bool {
    let starts_at_input = || {
        let path = JsonPath::parse(text).ok();
        path.is_some_and(|path| path.split_first().is_some_and(|(first, _)| scope.declared.contains(first)))
    };
    ["$.", "$['", "$[\""].iter().any(|start| text.starts_with(start))
        && (scope.step_span.is_some() || starts_at_input())
}

/// The name of the input that `text` means, and how it says so.
fn spelling(key: &str, text: &str, input: &str) -> (Arc<str>, Spelling) {
    let placed =
        input.split_once('.').filter(|_| text.starts_with("rest.") && input != key).and_then(|(place, name)| {
            let place = match place {
                "query" => Place::Query,
                "path" => Place::Path,
                "header" | "headers" => Place::Header,
                "body" => Place::Body,
                _ => return None,
            };
            Some((place, name))
        });
    // `body: rest.body` is read as the plain input `body`, since that parameter may be one field or the whole body.
    match placed.or((text == "rest.body" && key != "body").then_some((Place::Body, "body"))) {
        Some((place, name)) => (name.into(), Spelling::Placed(place, name.into())),
        None => (input.into(), Spelling::Prefixed),
    }
}

/// In an adapter named `github`, `q: github.com` reads an input named `com`.
fn warn_if_meant_as_text(scope: &Scope<'_>, key: &str, text: &Text, input: &str, report: &mut Report) {
    let is_declared = scope.declared.iter().any(|declared| super::is_within(input, declared));
    // Beside declared inputs, one that is not among them has a warning of its own.
    if input_in("", text).is_none() && !is_declared && !scope.lists_inputs && loose(input) != loose(key) {
        let message =
            format!("`{text}` means the input `{input}`, since it starts with the namespace `{}`", scope.namespace);
        let help =
            format!("declare `{input}` in `inputParameters`; or, to send this as text, write `\"{{{{!}}}}{text}\"`");
        report.warn(Code::UnknownParameter, text.span, message, help);
    }
}
