//! References: the names that a scope reads and does not define.

use std::sync::Arc;

use naftiko_spec::Span;
use naftiko_spec::model::Place;

use super::{Names, Owner, look_up};
use crate::{Expr, Parameter};

/// One read of a name.
#[derive(Clone, Default)]
pub struct Reference {
    /// The name, and what the place that reads it expects. An input that is not declared is made from this.
    pub parameter: Parameter,
    /// Where the action writes it. None for a parameter that is filled by its own name.
    pub written_at: Option<Span>,
    pub spelling: Spelling,
    /// It may be a member of a section's element, and so no input at all.
    pub in_section: bool,
    /// The text that it stands in has a gap if it has no value.
    pub leaves_gap: bool,
    /// Its value goes to a parameter unchanged, so that parameter's default is a fit default for it.
    pub fills_parameter: bool,
}

#[derive(Clone, Default, PartialEq)]
pub enum Spelling {
    /// `{{id}}`
    #[default]
    Plain,
    /// `tools.id`
    Prefixed,
    /// `rest.query.id`, with the place and the name there.
    Placed(Place, Arc<str>),
}

impl Reference {
    pub fn named(name: &Arc<str>) -> Reference {
        Reference { parameter: Parameter::named(name), ..Reference::default() }
    }

    /// The reference by which a parameter takes the value of its own name.
    pub fn to(parameter: &Parameter) -> Reference {
        Reference { parameter: parameter.clone(), fills_parameter: true, ..Reference::default() }
    }

    pub fn name(&self) -> &Arc<str> {
        &self.parameter.name
    }

    pub fn place(&self) -> Option<(Place, &Arc<str>)> {
        if let Spelling::Placed(place, name) = &self.spelling { Some((*place, name)) } else { None }
    }

    /// Whether it reads `name`, or a part of it. `path.id` for `rest.path.id` is no part of an input named `path`.
    pub fn reads(&self, name: &str) -> bool {
        if self.is_qualified() { **self.name() == *name } else { is_within(self.name(), name) }
    }

    pub fn find_in(&self, names: &Names) -> Expr {
        match self.is_qualified() {
            true => names.iter().find(|(name, _)| name == self.name()).map(|(_, value)| value.clone()),
            false => look_up(names, self.name()),
        }
        .unwrap_or_default()
    }

    fn is_qualified(&self) -> bool {
        self.place().is_some_and(|(_, name)| name != self.name())
    }
}

/// Whether `name` is `whole`, or leads into it, as `order.id` does into `order`.
pub fn is_within(name: &str, whole: &str) -> bool {
    name.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// One reference for each name that could become an input, in order of first use.
pub fn join_by_name(references: &[Reference]) -> Vec<Reference> {
    let mut joined: Vec<Reference> = Vec::new();
    let mut disputed = Vec::new();
    for reference in references.iter().filter(|reference| !reference.parameter.is_unlisted) {
        let Some(index) = joined.iter().position(|known| known.name() == reference.name()) else {
            joined.push(reference.clone());
            continue;
        };
        let known = &mut joined[index];
        if known.fills_parameter
            && reference.fills_parameter
            && known.parameter.default_value() != reference.parameter.default_value()
        {
            disputed.push(index);
        }
        known.parameter.join(&reference.parameter);
        known.written_at = known.written_at.or(reference.written_at);
        known.in_section &= reference.in_section;
        known.fills_parameter |= reference.fills_parameter;
        if known.place().is_none() && reference.place().is_some() {
            known.spelling = reference.spelling.clone();
        }
    }
    for unlisted in references.iter().filter(|it| it.parameter.is_unlisted && it.fills_parameter) {
        disputed.extend(joined.iter().position(|known| known.name() == unlisted.name()));
    }
    // A default on the input would reach every parameter, and each is to keep its own.
    for index in disputed {
        if let Some(keywords) = &mut joined[index].parameter.keywords {
            Arc::make_mut(keywords).shift_remove("default");
        }
    }
    joined
}

/// `rest.query.id` is the input `id`, unless something else in the request goes by that name: then it is `query.id`.
pub fn qualify_places(references: &mut [Reference], owner: &Owner<'_>) {
    let has_rival = |place: Place, name: &Arc<str>| {
        let is_variable = owner.variables.contains(name) && place != Place::Path;
        let is_rival = |other: &Reference| match &other.spelling {
            Spelling::Placed(its_place, _) => *its_place != place,
            Spelling::Prefixed => true,
            Spelling::Plain => is_variable || (place == Place::Header && other.fills_parameter),
        };
        let is_declared_elsewhere = |(declared, its_place): &(Arc<str>, Option<Place>)| {
            declared == name && its_place.map_or(is_variable, |its_place| its_place != place)
        };
        owner.declared.iter().any(is_declared_elsewhere)
            || references.iter().any(|other| other.name() == name && !other.parameter.is_unlisted && is_rival(other))
    };
    let qualified = |reference: &Reference| {
        // `rest.body` is the one body that there is.
        let (place, name) = reference.place().filter(|(place, name)| (*place, &***name) != (Place::Body, "body"))?;
        has_rival(place, name).then(|| Arc::<str>::from(format!("{}.{name}", place.name())))
    };
    let names: Vec<_> = references.iter().map(qualified).collect();
    for (reference, name) in references.iter_mut().zip(names) {
        reference.parameter.name = name.unwrap_or_else(|| reference.parameter.name.clone());
    }
}
