//! The tools whose meaning the manual leaves open, so that the model has nothing to say about them.

use super::inputs;
use super::scope::*;
use crate::flow::*;

pub fn is_unspecified(action: &Action) -> bool {
    let Ok(names) = inputs::names(action) else { return false };
    let scope = Scope::new(action, &names);

    // `{{x.key}}`, where nothing declares `x`, may add the input `x` or the input `x.key`.
    let has_open_member = inputs::written_references(scope).iter().any(|(scope, it)| {
        let is_input = matches!(scope.resolve(it), Ok(Source::Input)) && !action.declares(&it.path.name);
        it.form == Form::Template && it.path.member.is_some() && is_input
    });

    // In the action's own `with`, a `$.x` or an `{{x.key}}` that names nothing may be a mistake or may be text.
    let mut in_with = action.with.iter().filter_map(|(_, expr)| reference(expr));
    let has_open_with = in_with.any(|it| scope.resolve(&it).is_err());

    has_open_member || has_open_with
}
