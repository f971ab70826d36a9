//! Settles a tool's or function's inputs from what it declares and what its flow needs.

use std::sync::Arc;

use naftiko_spec::model::{self, Parameter};
use naftiko_spec::{Code, closest};

use crate::compiler::{Checked, Compiler, all};
use crate::flow::Compiled;
use crate::want::Want;
use crate::{Action, Input, StepKind, ValueType, fit_name};

impl Compiler<'_> {
    pub fn settle_inputs(&mut self, declared: Option<&[Parameter]>, wants: Vec<Want>) -> Checked<Vec<Want>> {
        let Some(declared) = declared else {
            return Ok(wants.into_iter().filter(|want| !want.in_section || want.named_at.is_none()).collect());
        };
        let inputs = all(declared.iter().enumerate().map(|(index, parameter)| {
            let name = &parameter.name;
            if declared.iter().take(index).any(|earlier| earlier.name.value == name.value) {
                return self.fail(
                    Code::DuplicateName,
                    name.span,
                    format!("two inputs are named `{name}`"),
                    "remove one",
                );
            }
            if let Some(value) = &parameter.value {
                self.warn(
                    Code::NoEffect,
                    value.span,
                    "`value` does nothing on a tool's input",
                    "use `default`, or a constant in `with`",
                );
            }
            let mut input = self.declared(parameter, true)?;
            if parameter.kind.is_none() && parameter.schema.is_none() {
                input.kind = Some(ValueType::String);
            }
            let feeds = wants.iter().find(|want| want.key == input.key);
            Ok(Want {
                target: feeds.and_then(|want| want.target),
                is_whole_body: feeds.is_some_and(|want| want.is_whole_body),
                ..input
            })
        }));
        self.add_undeclared(inputs?, wants, &[])
    }

    /// A model that fills in an input expects it to count. Scripts and attachments may read any, and mocks need none.
    pub fn warn_idle_inputs(&mut self, spec: &model::Action, compiled: &Compiled<'_>) {
        let shows_what_it_reads = match &compiled.flow.action {
            Action::Call(_) => true,
            Action::Steps(steps) => !steps.iter().any(|step| matches!(step.kind, StepKind::Script(_))),
            _ => false,
        };
        let (declared, wants) = (spec.inputs.as_deref().unwrap_or_default(), &compiled.wants);
        let undeclared = || wants.iter().filter(|want| !declared.iter().any(|input| want.reads(&input.name)));
        // A slip in `with` is reported where it stands.
        if !shows_what_it_reads || !spec.attach.is_empty() || undeclared().any(|want| want.named_at.is_some()) {
            return;
        }
        for Parameter { name, .. } in declared.iter().filter(|input| !wants.iter().any(|want| want.reads(&input.name)))
        {
            let key = undeclared().next().map_or("PARAMETER", |want| &want.key);
            let help = format!("pass it on, as in `with: {{{key}: \"{{{{{name}}}}}\"}}`, or remove it");
            self.warn(Code::NoEffect, name.span, format!("the input `{name}` reaches no request and no result"), help);
        }
    }

    /// Beside declared inputs, only what the flow cannot do without or names itself becomes one too.
    /// `given` are names that need no declaration, such as a route's variables.
    pub fn add_undeclared(
        &mut self,
        mut inputs: Vec<Want>,
        wants: Vec<Want>,
        given: &[Arc<str>],
    ) -> Checked<Vec<Want>> {
        let declared: Vec<Arc<str>> = inputs.iter().map(|input| input.key.clone()).collect();
        let unused: Vec<&str> =
            declared.iter().map(|name| &**name).filter(|name| !wants.iter().any(|want| want.reads(name))).collect();
        let mut result = Ok(());
        for want in wants.iter().filter(|want| !want.in_section && !declared.iter().any(|name| want.reads(name))) {
            let is_given = given.iter().any(|name| naftiko_spec::loose(name) == naftiko_spec::loose(&want.key));
            if let Some(span) = want.named_at.filter(|_| !is_given && !declared.is_empty()) {
                let message = format!("`{}` is not among the declared inputs", want.key);
                match closest(&want.key, unused.iter().copied()) {
                    Some(meant) => {
                        result = self.fail(Code::UnknownInput, span, message, format!("did you mean `{meant}`?"))
                    }
                    None => self.warn(
                        Code::UnknownParameter,
                        span,
                        message + ", so it is added",
                        "declare it in `inputParameters`",
                    ),
                }
            }
            if want.required || want.named_at.is_some() || is_given {
                inputs.push(want.clone());
            }
        }
        result.map(|()| inputs)
    }
}

/// Clients take only `[A-Za-z0-9_.-]{1,64}` as an argument's name, so others are shown under an alias.
pub fn tool_inputs(wants: Vec<Want>) -> Vec<Input> {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let mut taken: Vec<Arc<str>> = wants.iter().map(|want| want.key.clone()).collect();
    let aliased = |mut input: Input| {
        if input.key.len() > 64 || !input.key.chars().all(is_safe) {
            let words: Vec<&str> = input.key.split(|c| !is_safe(c)).filter(|word| !word.is_empty()).collect();
            let mut alias = if words.is_empty() { "value".to_owned() } else { words.join("_") };
            while taken.iter().any(|name| **name == *fit_name(&alias)) {
                alias.push('_');
            }
            input.name = fit_name(&alias).into();
            taken.push(input.name.clone());
        }
        input
    };
    wants.into_iter().map(Want::into_input).map(aliased).collect()
}
