//! Conditions, `items` and `limit`: CEL, with each of its variables resolved.

use std::sync::Arc;

use naftiko_spec::{Code, Span, Text, suggest};
use naftiko_template::{Cel, Variable};

use super::{Reference, Scope};
use crate::report::{Checked, Report, all};
use crate::{Expr, Formula, Operand, Reader, StepOutcome, binds};

const DEFAULT_MAX_TURNS: u32 = 100_000;

pub fn formula(scope: &mut Scope<'_>, text: &Text, report: &mut Report) -> Checked<Formula> {
    scope.context.record(|symbols| symbols.scope(scope, text.span, Reader::Condition));
    let names = scope.readable_names();
    let cel = report.parsed(Cel::parse(text), Code::BadCondition, text.span)?;
    let cel = cel.without_types(|written| names.iter().all(|name| !is_spelt(name, written)));
    let operands = all(cel.variables().iter().map(|variable| match &*variable.name {
        "outcome" => outcomes(scope, variable, text.span, report),
        "auth" if variable.paths.iter().all(|path| path.first().is_some_and(|key| **key == *"claims")) => {
            Ok(Operand::Auth)
        }
        written => value(scope, &names, written, text, report).map(Operand::Value),
    }))?;
    let mut management = scope.context.document.all_adapters().filter_map(|adapter| adapter.management.as_ref());
    let max_turns = management.find_map(|it| it.guards.as_ref()?.evaluation_limit).unwrap_or(DEFAULT_MAX_TURNS);
    Ok(Formula { cel, operands, max_turns: max_turns.into() })
}

/// CEL would read `get-user` as a subtraction, so there it is `get_user`.
fn in_cel(name: &str) -> String {
    name.replace('-', "_")
}

fn is_spelt(name: &str, written: &str) -> bool {
    name == written || in_cel(name) == written
}

/// The one name that `written` spells, if any does.
fn find<'n>(names: &'n [Arc<str>], written: &str, span: Span, report: &mut Report) -> Checked<Option<&'n Arc<str>>> {
    let mut spelt = names.iter().filter(|name| is_spelt(name, written));
    let Some(first) = spelt.next() else { return Ok(None) };
    match spelt.find(|other| *other != first) {
        Some(other) => {
            let message = format!("`{written}` could be `{first}` or `{other}`");
            report.fail(Code::BadCondition, span, message, "rename one")
        }
        None => Ok(Some(first)),
    }
}

fn value(scope: &mut Scope<'_>, names: &[Arc<str>], written: &str, text: &Text, report: &mut Report) -> Checked<Expr> {
    let value = match find(names, written, text.span, report)? {
        Some(name) => scope.resolve_name(Reference::named(name), text.span, report)?,
        None => return unknown(scope, names, written, text, report),
    };
    if scope.mark_shown(&value) { Ok(value) } else { refuse_secret(written, text.span, report) }
}

fn refuse_secret<T>(name: &str, span: Span, report: &mut Report) -> Checked<T> {
    let message = format!("`{name}` is a bind, and what a step then does would show its value");
    report.fail(Code::ExposedSecret, span, message, "write the value itself, if it is no secret")
}

fn unknown<T>(scope: &Scope<'_>, names: &[Arc<str>], written: &str, text: &Text, report: &mut Report) -> Checked<T> {
    if let Some(later) = scope.later_steps.iter().chain(&scope.running_beside).find(|later| is_spelt(later, written)) {
        return scope.unknown_step(later, text.span, report);
    }
    let is_bind = binds::find(scope.context, written, text.span, &mut Report::default()).is_ok_and(|it| it.is_some());
    if is_bind || scope.context.document.all_binds().any(|bind| bind.namespace.as_deref() == Some(written)) {
        return refuse_secret(written, text.span, report);
    }
    let is_cut_up = |name: &&Arc<str>| name.split('-').any(|part| part == written) && text.contains(&***name);
    if let Some(name) = names.iter().find(is_cut_up) {
        let message = format!("CEL reads `{name}` as a subtraction");
        return report.fail(Code::BadCondition, text.span, message, format!("write `{}`", in_cel(name)));
    }
    let known: Vec<String> = names.iter().map(|name| in_cel(name)).chain(["outcome".to_owned()]).collect();
    let help = match naftiko_spec::closest(written, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("declare it in `inputParameters`, or write `'{written}'` if it is text"),
    };
    report.fail(Code::UnknownInput, text.span, format!("`{written}` is no input, item or earlier step"), help)
}

fn outcomes(scope: &Scope<'_>, variable: &Variable, span: Span, report: &mut Report) -> Checked<Operand> {
    let words = StepOutcome::ALL.map(StepOutcome::word);
    if let Some(word) = variable.compared_with.iter().find(|word| !words.contains(&&***word)) {
        return report.fail(Code::BadCondition, span, format!("no outcome is `{word}`"), suggest(word, words));
    }
    if scope.declared.iter().chain(scope.steps.iter().map(|(name, _)| name)).any(|name| **name == *"outcome") {
        let message = "`outcome` is how the steps went, and cannot also be an input, a key of `with` or a step";
        return report.fail(Code::DuplicateName, span, message, "rename that one");
    }
    let steps: Vec<Arc<str>> =
        scope.steps.iter().filter(|(_, result)| !scope.is_item(result)).map(|(name, _)| name.clone()).collect();
    let keys: Vec<Arc<str>> = match variable.paths.iter().map(|path| path.first().cloned()).collect() {
        Some(keys) => keys,
        None => steps.iter().map(|name| in_cel(name).into()).collect(),
    };
    let step = |name: &Arc<str>| scope.step(name).inspect(|step| scope.record(name, span, step));
    let members = keys.into_iter().map(|key| match find(&steps, &key, span, report)?.and_then(step) {
        Some(Expr::Step(id)) => Ok((key, id)),
        _ => match scope.later_steps.iter().find(|later| is_spelt(later, &key)) {
            Some(later) => scope.unknown_step(later, span, report),
            None => {
                let known: Vec<String> = steps.iter().map(|name| in_cel(name)).collect();
                let help = suggest(&key, known.iter().map(String::as_str));
                report.fail(Code::UnknownStep, span, format!("no earlier step is named `{key}`"), help)
            }
        },
    });
    let mut members = all(members)?;
    members.dedup();
    Ok(Operand::Outcomes(members))
}
