//! Naftiko's Mustache forms, with minijinja filters.

use std::sync::Arc;

use crate::Secret;
use crate::filter::Filters;

const MAX_SECTION_DEPTH: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Template(pub(crate) Vec<Part>);

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Literal(String),
    Value(Variable),
    Section { variable: Variable, inverted: bool, body: Template },
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub meaning: Meaning,
    pub filters: Option<Filters>,
}

/// What a name in a template stands for. It is settled at load, so a caller can never name a secret.
#[derive(Clone, Debug)]
pub enum Meaning {
    Scope(Arc<str>),
    Secret(Secret),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub message: String,
    pub help: &'static str,
}

impl ParseError {
    pub(crate) fn new<T>(message: String, help: &'static str) -> Result<T, ParseError> {
        Err(ParseError { message, help })
    }
}

impl Template {
    pub fn parse(text: &str) -> Result<Template, ParseError> {
        let mut open: Vec<(&str, bool, Vec<Part>)> = Vec::new();
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("{{") {
            push_literal(&mut parts, before);
            let Some((tag, after)) = after.split_once("}}") else {
                return ParseError::new("`{{` is never closed".to_owned(), "end the name with `}}`");
            };
            rest = after;
            let tag = match tag.strip_prefix('{').map(|inner| (inner, after.strip_prefix('}'))) {
                Some((inner, Some(after))) => {
                    rest = after;
                    inner.trim()
                }
                // A brace of the surrounding JSON, as in `{{{#a}}…`.
                Some((inner, None)) => {
                    push_literal(&mut parts, "{");
                    inner.trim()
                }
                None => tag.trim(),
            };
            let name = tag.get(1..).unwrap_or("").trim();
            match tag.chars().next() {
                Some('!') => {}
                Some('#' | '^') if open.len() >= MAX_SECTION_DEPTH => {
                    return ParseError::new("sections nest deeper than 32".to_owned(), "flatten the template");
                }
                Some(sigil @ ('#' | '^')) => open.push((name, sigil == '^', std::mem::take(&mut parts))),
                Some('/') => {
                    let Some((_, inverted, outer)) = open.pop().filter(|(opened, ..)| *opened == name) else {
                        return ParseError::new(format!("`{tag}` closes no section"), "open it with `{{#name}}`");
                    };
                    let body = Template(std::mem::replace(&mut parts, outer));
                    parts.push(Part::Section { variable: variable(name)?, inverted, body });
                }
                Some('&') => parts.push(Part::Value(variable(name)?)),
                _ => parts.push(Part::Value(variable(tag)?)),
            }
        }
        if let Some((name, ..)) = open.pop() {
            return ParseError::new(format!("the section `{name}` is never closed"), "end it with `{{/name}}`");
        }
        push_literal(&mut parts, rest);
        Ok(Template(parts))
    }

    pub fn literal(text: &str) -> Template {
        Template(vec![Part::Literal(text.to_owned())])
    }

    pub fn variable(meaning: Meaning) -> Template {
        Template(vec![Part::Value(Variable { meaning, filters: None })])
    }

    /// Joins templates end to end.
    pub fn append(&mut self, other: Template) {
        self.0.extend(other.0);
    }

    pub fn is_literal(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Literal(_)))
    }

    /// Its name, if it is one plain `{{name}}` from the scope.
    pub fn sole_name(&self) -> Option<&Arc<str>> {
        match self.0.as_slice() {
            [Part::Value(Variable { meaning: Meaning::Scope(name), filters: None })] => Some(name),
            _ => None,
        }
    }

    /// Settles what each name means. `decide` also learns whether the name may be a member of a section's
    /// element, and whether the template does without it (a section's subject, or one with filters).
    pub fn resolve(&mut self, decide: &mut dyn FnMut(&str, bool, bool) -> Meaning) {
        self.resolve_within(false, decide);
    }

    fn resolve_within(&mut self, in_section: bool, decide: &mut dyn FnMut(&str, bool, bool) -> Meaning) {
        for part in &mut self.0 {
            let (variable, body) = match part {
                Part::Literal(_) => continue,
                Part::Value(variable) => (variable, None),
                Part::Section { variable, body, inverted } => (variable, Some((body, *inverted))),
            };
            if let Meaning::Scope(name) = &variable.meaning
                && !matches!(&**name, "." | "this" | "-first" | "-last" | "-index")
            {
                variable.meaning = decide(name, in_section, body.is_some() || variable.filters.is_some());
            }
            if let Some((body, inverted)) = body {
                body.resolve_within(in_section || !inverted, decide);
            }
        }
    }
}

fn push_literal(parts: &mut Vec<Part>, text: &str) {
    if !text.is_empty() {
        parts.push(Part::Literal(text.to_owned()));
    }
}

fn variable(tag: &str) -> Result<Variable, ParseError> {
    let (name, filters) = tag.split_once('|').map_or((tag, None), |(name, filters)| (name.trim(), Some(filters)));
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "{}\"'()>=,".contains(c)) {
        let help = "write `{{name}}`, or `{{ name | default(1) }}` with filters";
        return ParseError::new(format!("`{{{{{tag}}}}}` does not hold one name"), help);
    }
    Ok(Variable { meaning: Meaning::Scope(name.into()), filters: filters.map(Filters::compile).transpose()? })
}
