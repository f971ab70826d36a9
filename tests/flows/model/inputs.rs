//! Which inputs a tool or a function has: the section "Inputs".

use serde_json::Value;

use super::LeftOut;
use super::scope::*;
use crate::flow::*;

/// Something that a caller can fill: a parameter of an operation, or an input of an action.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    /// The types that it may have. It has several where the manual does not say which parameter is the first.
    pub kinds: Vec<Kind>,
    /// A slot with a default is never required.
    pub required: bool,
    pub default: Option<Value>,
    /// False for an optional parameter that an action with declared inputs leaves open. A function's caller may fill it.
    pub is_input: bool,
}

impl Slot {
    fn open(name: &str) -> Slot {
        Slot { name: name.to_owned(), kinds: Vec::new(), required: false, default: None, is_input: false }
    }
}

/// One call of an operation or a function.
struct Call<'a> {
    scope: Scope<'a>,
    slots: Vec<Slot>,
    with: &'a With,
}

/// The slots of an action: those that it declares, those that are added, and those that it leaves open.
pub fn of(action: &Action) -> Result<Vec<Slot>, LeftOut> {
    let names = names(action)?;
    let scope = Scope::new(action, &names);
    for (scope, reference) in written_references(scope) {
        scope.resolve(&reference)?;
    }
    for (position, step) in action.steps().iter().enumerate() {
        if let Task::Lookup { index, .. } = &step.task {
            action.steps()[..position].iter().find(|step| step.name == *index).ok_or(LeftOut::UnknownName)?;
        }
    }

    let uses = uses(scope)?;
    let mut slots: Vec<_> = action.inputs.iter().map(declared).collect();
    slots.extend(names.iter().filter(|name| !action.declares(name)).map(|name| undeclared(name, &uses)));
    for open in uses {
        if !slots.iter().any(|slot| slot.name == open.input) {
            slots.push(Slot::open(&open.input));
        }
    }
    Ok(slots)
}

/// The names of the inputs, declared or not.
pub fn names(action: &Action) -> Result<Vec<String>, LeftOut> {
    let mut names: Vec<_> = action.inputs.iter().map(|input| input.name.clone()).collect();
    // An added input can change what other names mean, so this repeats until it finds no more.
    loop {
        let scope = Scope::new(action, &names);
        let mut wanted = written_references(scope);
        for Call { scope, slots, with } in calls(scope)? {
            let needed = slots.iter().filter(|slot| slot.required || (slot.is_input && action.inputs.is_empty()));
            wanted.extend(needed.filter_map(|slot| Some((scope, Filling::of(&slot.name, with).reference()?))));
        }
        let added = wanted.into_iter().find(|(scope, reference)| {
            matches!(scope.resolve(reference), Ok(Source::Input)) && !names.contains(&reference.path.name)
        });
        match added {
            Some((_, reference)) => names.push(reference.path.name),
            None => return Ok(names),
        }
    }
}

fn declared(input: &Input) -> Slot {
    let Input { name, kind, optional, default } = input.clone();
    Slot { name, kinds: vec![kind], required: !optional && default.is_none(), default, is_input: true }
}

/// An undeclared input takes after the parameters that it fills.
fn undeclared(name: &str, uses: &[Use]) -> Slot {
    let uses: Vec<_> = uses.iter().filter(|it| it.input == name).collect();
    let filled: Vec<_> = uses.iter().filter(|it| it.is_whole).map(|it| &it.slot).collect();
    let default = filled.first().and_then(|first| first.default.clone());
    // Parameters have an order, but one that `with` fills may count where that `with` is written.
    let candidates = if uses.iter().any(|it| it.is_written) { &filled[..] } else { &filled[..filled.len().min(1)] };
    let default = default.filter(|default| filled.iter().all(|slot| slot.default.as_ref() == Some(default)));
    Slot {
        name: name.to_owned(),
        kinds: candidates.iter().flat_map(|slot| slot.kinds.clone()).collect(),
        required: default.is_none() && uses.iter().any(|it| it.is_needed),
        default,
        is_input: true,
    }
}

/// An input that reaches a slot.
struct Use {
    input: String,
    slot: Slot,
    /// The input is the slot's whole value, and not a part of it.
    is_whole: bool,
    /// The input gets there through a `with`, and not by its name alone.
    is_written: bool,
    /// The slot is required, and has no value without the input.
    is_needed: bool,
}

fn uses(scope: Scope) -> Result<Vec<Use>, LeftOut> {
    let mut uses = Vec::new();
    for Call { scope, slots, with } in calls(scope)? {
        uses.extend(slots.iter().filter_map(|slot| input_behind(scope, &Filling::of(&slot.name, with), slot)));
    }
    Ok(uses)
}

/// Follows a filling through the action's `with` to an input.
fn input_behind(scope: Scope, filling: &Filling, slot: &Slot) -> Option<Use> {
    let reference = filling.reference()?;
    let is_part = matches!(filling, Filling::Written(Expr::Text { .. } | Expr::List(_) | Expr::Object(_)));
    let is_whole = !is_part && reference.path.member.is_none();
    let has_stand_in = matches!(filling, Filling::Written(Expr::Text { has_default: true, .. }));
    let is_needed = slot.required && !has_stand_in && reference.path.member.is_none();
    let is_written = matches!(filling, Filling::Written(_));
    match scope.resolve(&reference).ok()? {
        Source::Input => Some(Use { input: reference.path.name, slot: slot.clone(), is_whole, is_written, is_needed }),
        Source::With(expr) => {
            let inner = input_behind(scope.in_action_with(), &Filling::Written(expr), slot)?;
            Some(Use { is_whole: is_whole && inner.is_whole, is_needed: is_needed && inner.is_needed, ..inner })
        }
        Source::Bind | Source::Step => None,
    }
}

fn calls<'a>(scope: Scope<'a>) -> Result<Vec<Call<'a>>, LeftOut> {
    let Action { with, body, .. } = scope.action;
    let of_step = |(position, step): (usize, &'a Step)| match &step.task {
        Task::Call(operation, with) => {
            Some(Call { scope: scope.in_step(position), slots: parameters(operation, with), with })
        }
        _ => None,
    };
    Ok(match body {
        Body::Call(operation) => vec![Call { scope, slots: parameters(operation, with), with }],
        Body::Ref(function) => vec![Call { scope, slots: of(function)?, with }],
        Body::Steps(steps) => steps.iter().enumerate().filter_map(of_step).collect(),
    })
}

fn parameters(operation: &Operation, with: &With) -> Vec<Slot> {
    let slot = |parameter: &Parameter| Slot {
        name: parameter.name.clone(),
        kinds: vec![parameter.kind],
        required: parameter.is_required() && parameter.default.is_none(),
        default: parameter.default.clone(),
        is_input: true,
    };
    let declared = operation.parameters.iter().filter(|parameter| parameter.fixed.is_none()).map(slot);
    declared.chain(extra_parameters(operation, with).map(|(key, _)| Slot::open(key))).collect()
}

/// Every name that the action itself writes, with the scope that it is read in.
pub fn written_references(scope: Scope) -> Vec<(Scope, Reference)> {
    let in_with = match &scope.action.body {
        Body::Call(operation) => references_to_fill(operation, &scope.action.with, &output_references(scope.action)),
        _ => scope.action.with.iter().filter_map(|(_, expr)| reference(expr)).collect(),
    };
    let in_with = in_with.into_iter().map(|it| (scope, it));
    let steps = scope.action.steps().iter().enumerate();
    let in_steps =
        steps.flat_map(|(at, step)| step_references(step).into_iter().map(move |it| (scope.in_step(at), it)));
    let in_output = output_references(scope.action).into_iter().map(|it| (scope.in_output(), it));
    in_with.chain(in_steps).chain(in_output).collect()
}
