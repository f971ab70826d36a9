//! A parsed template. Its variables start as names, and the compiler replaces each with what it stands for.

use std::fmt;
use std::sync::Arc;

use crate::filter::Filters;

pub type Name = Arc<str>;

#[derive(Clone, PartialEq)]
pub struct Template<V = Name>(pub(crate) Vec<Part<V>>);

#[derive(Clone, PartialEq)]
pub(crate) enum Part<V> {
    Literal(String),
    Value(Variable<V>),
    Section { variable: Variable<V>, inverted: bool, body: Template<V> },
}

#[derive(Clone, PartialEq)]
pub(crate) struct Variable<V> {
    pub source: Source<V>,
    pub filters: Option<Filters>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Source<V> {
    Outside(V),
    /// Inside a section: the member of that name, if an element has one, and otherwise the value from outside.
    MemberOr(Name, V),
    Loop(LoopValue),
}

/// `{{.}}`, `{{-first}}`, `{{-last}}` and `{{-index}}`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LoopValue {
    Element,
    IsFirst,
    IsLast,
    Index,
}

/// A name where a template writes it.
pub struct Mention<'t> {
    pub name: &'t Name,
    /// It may be a member of the section's element, and so nothing from outside.
    pub in_section: bool,
    /// The template does without it, as it does without a section's subject or a name with filters.
    pub is_optional: bool,
    /// Without a value it is a [gap](Template::gaps) in the text.
    pub leaves_gap: bool,
}

pub enum Resolved<V> {
    /// Inside a section, an element's member of the same name wins over it.
    Plain(V),
    /// It stays the same inside a section, so that a caller's data cannot replace it.
    Unhideable(V),
}

impl<V> Default for Template<V> {
    fn default() -> Self {
        Template(Vec::new())
    }
}

impl Template {
    pub fn resolve<V>(&self, resolve: &mut dyn FnMut(Mention<'_>) -> Resolved<V>) -> Template<V> {
        let parts = self.0.iter().map(|part| match part {
            Part::Literal(text) => Part::Literal(text.clone()),
            Part::Value(variable) => Part::Value(variable.resolve(false, resolve)),
            Part::Section { variable, inverted, body } => Part::Section {
                variable: variable.resolve(true, resolve),
                inverted: *inverted,
                body: body.resolve(resolve),
            },
        });
        Template(parts.collect())
    }
}

impl<V> Variable<V> {
    fn has_default(&self) -> bool {
        self.filters.as_ref().is_some_and(Filters::has_default)
    }
}

impl Variable<Name> {
    fn resolve<V>(&self, is_subject: bool, resolve: &mut dyn FnMut(Mention<'_>) -> Resolved<V>) -> Variable<V> {
        let source = match &self.source {
            Source::Loop(value) => Source::Loop(*value),
            Source::Outside(name) | Source::MemberOr(name, _) => {
                let in_section = matches!(self.source, Source::MemberOr(..));
                let is_optional = is_subject || self.filters.is_some();
                let leaves_gap = !is_subject && !in_section && !self.has_default();
                match resolve(Mention { name, in_section, is_optional, leaves_gap }) {
                    Resolved::Plain(value) if in_section => Source::MemberOr(name.clone(), value),
                    Resolved::Plain(value) | Resolved::Unhideable(value) => Source::Outside(value),
                }
            }
        };
        Variable { source, filters: self.filters.clone() }
    }
}

impl<V> Template<V> {
    pub fn literal(text: &str) -> Self {
        Template(vec![Part::Literal(text.to_owned())])
    }

    pub fn variable(value: V) -> Self {
        Template(vec![Part::Value(Variable { source: Source::Outside(value), filters: None })])
    }

    /// Joins templates end to end.
    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Its text, if it has no variable.
    pub fn as_literal(&self) -> Option<String> {
        self.0.iter().map(|part| if let Part::Literal(text) = part { Some(text.as_str()) } else { None }).collect()
    }

    pub fn has_sections(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Section { .. }))
    }

    /// Its variable, if it is one plain `{{name}}`.
    pub fn sole_variable(&self) -> Option<&V> {
        match self.0.as_slice() {
            [Part::Value(Variable { source: Source::Outside(value), filters: None })] => Some(value),
            _ => None,
        }
    }

    /// The variables that leave a gap in the text if they have no value: those outside sections, with no `default`.
    pub fn gaps(&self) -> impl Iterator<Item = &V> {
        self.0.iter().filter_map(|part| match part {
            Part::Value(variable @ Variable { source: Source::Outside(value), .. }) if !variable.has_default() => {
                Some(value)
            }
            _ => None,
        })
    }

    pub fn for_each_variable<'t>(&'t self, visit: &mut dyn FnMut(&'t V)) {
        for part in &self.0 {
            let (Part::Value(variable) | Part::Section { variable, .. }) = part else { continue };
            if let Source::Outside(value) | Source::MemberOr(_, value) = &variable.source {
                visit(value);
            }
            if let Part::Section { body, .. } = part {
                body.for_each_variable(visit);
            }
        }
    }

    pub fn for_each_variable_mut(&mut self, visit: &mut dyn FnMut(&mut V)) {
        for part in &mut self.0 {
            let (Part::Value(variable) | Part::Section { variable, .. }) = part else { continue };
            if let Source::Outside(value) | Source::MemberOr(_, value) = &mut variable.source {
                visit(value);
            }
            if let Part::Section { body, .. } = part {
                body.for_each_variable_mut(visit);
            }
        }
    }
}

/// Much as it was written, as in `"id:{{input 0}}"`.
impl<V: fmt::Debug> fmt::Debug for Template<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        self.write_parts(f)?;
        f.write_str("\"")
    }
}

impl<V: fmt::Debug> Template<V> {
    fn write_parts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Literal(text) => write!(f, "{}", text.escape_debug()),
            Part::Value(variable) => write!(f, "{{{{{variable:?}}}}}"),
            Part::Section { variable, inverted, body } => {
                write!(f, "{{{{{}{variable:?}}}}}", if *inverted { '^' } else { '#' })?;
                body.write_parts(f)?;
                f.write_str("{{/}}")
            }
        })
    }
}

impl<V: fmt::Debug> fmt::Debug for Variable<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Source::Outside(value) => write!(f, "{value:?}"),
            Source::MemberOr(name, value) => write!(f, "member {name} or {value:?}"),
            Source::Loop(value) => write!(f, "{value:?}"),
        }?;
        self.filters.iter().try_for_each(|filters| write!(f, " | {filters:?}"))
    }
}
