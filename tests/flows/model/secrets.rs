//! Where a bind may go: the last paragraph of the section "Scope".

use super::inputs;
use super::scope::*;
use crate::flow::*;

/// Whether a bind could reach anything but a request. A function's caller fills `secret_inputs` with one.
pub fn are_exposed(action: &Action, secret_inputs: &[String]) -> bool {
    let names = inputs::names(action).unwrap();
    let scope = Scope::new(action, &names);
    let any_secret = |scope, references: Vec<_>| references.iter().any(|it| is_secret(scope, it, secret_inputs));

    let in_output = any_secret(scope.in_output(), output_references(action));
    let mut local_steps = action.steps().iter().enumerate().filter(|(_, step)| !matches!(step.task, Task::Call(..)));
    let in_step = local_steps.any(|(position, step)| any_secret(scope.in_step(position), step_references(step)));
    let in_context = action.has_script() && !secret_inputs.is_empty();
    let in_function = match &action.body {
        Body::Ref(function) => {
            let mut filled: Vec<_> = inputs::of(function).unwrap().into_iter().map(|slot| slot.name).collect();
            filled.retain(|name| any_secret(scope, Vec::from_iter(Filling::of(name, &action.with).reference())));
            are_exposed(function, &filled)
        }
        _ => false,
    };
    in_output || in_step || in_context || in_function
}

pub fn is_secret(scope: Scope, name: &Reference, secret_inputs: &[String]) -> bool {
    match scope.resolve(name).unwrap() {
        Source::Bind => true,
        Source::Step => false,
        Source::With(expr) => reference(expr).is_some_and(|it| is_secret(scope.in_action_with(), &it, secret_inputs)),
        Source::Input => secret_inputs.contains(&name.path.name),
    }
}
