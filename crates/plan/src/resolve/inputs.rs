//! Chooses a tool's or function's inputs from what it declares and what its flow needs.

use std::sync::Arc;

use naftiko_spec::{Code, Version, closest, loose, model};

use super::{OpenFlow, Reference};
use crate::context::Context;
use crate::report::{Checked, Report, all};
use crate::{Parameter, ValueType, parameter};

pub fn choose_inputs(
    context: &Context<'_>,
    declared: Option<&[model::Parameter]>,
    needs: Vec<Reference>,
    report: &mut Report,
) -> Checked<Vec<Parameter>> {
    let Some(declared) = declared else {
        return Ok(needs.into_iter().filter(|need| !need.in_section).map(|need| need.parameter).collect());
    };
    let mut inputs = all(declared.iter().enumerate().map(|(index, spec)| {
        let name = &spec.name;
        if declared.iter().take(index).any(|earlier| earlier.name.value == name.value) {
            return report.fail(Code::DuplicateName, name.span, format!("two inputs are named `{name}`"), "remove one");
        }
        if let Some(value) = &spec.value {
            let help = "use `default`, or a constant in `with`";
            report.warn(Code::NoEffect, value.span, "`value` does nothing on a tool's input", help);
        }
        let mut input = parameter::declared(context, spec, spec.written_in < Version::Beta10, report)?;
        if spec.kind.is_none() && spec.schema.is_none() {
            input.kind = Some(ValueType::String);
        }
        let filled = needs.iter().find(|need| *need.name() == input.name).map(|need| &need.parameter);
        Ok(Parameter {
            place: filled.and_then(|it| it.place),
            whole_body: filled.and_then(|it| it.whole_body),
            ..input
        })
    }))?;
    let names: Vec<Arc<str>> = inputs.iter().map(|input| input.name.clone()).collect();
    inputs.extend(add_undeclared(&names, needs, &[], report)?.into_iter().map(|need| need.parameter));
    Ok(inputs)
}

/// Beside declared inputs, only what the flow cannot do without, or names itself, becomes one too.
/// `given` are names that need no declaration, such as a route's variables.
pub fn add_undeclared(
    declared: &[Arc<str>],
    needs: Vec<Reference>,
    given: &[Arc<str>],
    report: &mut Report,
) -> Checked<Vec<Reference>> {
    let is_read = |name: &str| needs.iter().any(|need| need.reads(name));
    let unused: Vec<&str> = declared.iter().map(|name| &**name).filter(|name| !is_read(name)).collect();
    let undeclared = needs.iter().filter(|need| !need.in_section && !declared.iter().any(|name| need.reads(name)));
    let added = undeclared.map(|need| {
        let own_name = need.place().map_or(need.name(), |(_, name)| name);
        let is_given = given.iter().any(|name| loose(name) == loose(own_name));
        if let Some(span) = need.written_at.filter(|_| !is_given && !declared.is_empty()) {
            let message = format!("`{}` is not among the declared inputs", need.name());
            if let Some(meant) = closest(need.name(), unused.iter().copied()) {
                return report.fail(Code::UnknownInput, span, message, format!("did you mean `{meant}`?"));
            }
            report.warn(Code::UnknownParameter, span, message + ", so it is added", "declare it in `inputParameters`");
        }
        Ok((need.parameter.required || need.written_at.is_some() || is_given).then(|| need.clone()))
    });
    Ok(all(added)?.into_iter().flatten().collect())
}

/// A model that fills in an input expects it to count. Scripts and attachments may read any, and mocks need none.
pub fn warn_idle_inputs(spec: &model::Action, open: &OpenFlow, report: &mut Report) {
    let declared = spec.inputs.as_deref().unwrap_or_default();
    let shows_what_it_reads = !open.flow.steps.is_empty() && !open.flow.has_script() && spec.reference.is_none();
    if declared.is_empty() || !shows_what_it_reads || !spec.attach.is_empty() {
        return;
    }
    let listed = open.references.iter().filter(|reference| !reference.parameter.is_unlisted);
    let undeclared: Vec<_> = listed.filter(|it| !declared.iter().any(|input| it.reads(&input.name))).collect();
    // A slip in `with` is reported where it stands.
    if undeclared.iter().any(|reference| reference.written_at.is_some()) {
        return;
    }
    for name in declared.iter().map(|input| &input.name).filter(|name| !open.references.iter().any(|it| it.reads(name)))
    {
        let key = undeclared.first().map_or("PARAMETER", |reference| reference.name());
        let help = format!("pass it on, as in `with: {{{key}: \"{{{{{name}}}}}\"}}`, or remove it");
        report.warn(Code::NoEffect, name.span, format!("the input `{name}` reaches no request and no result"), help);
    }
}
