//! Naftiko's Mustache forms, with minijinja filters.

use crate::filter::Filters;
use crate::tree::{LoopValue, Part, Source, Variable};
use crate::{Name, Template};

const MAX_SECTION_DEPTH: usize = 32;

/// A section's subject, whether it is inverted, and the parts that stand before it.
type OpenSection<'t> = (&'t str, bool, Vec<Part<Name>>);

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
        let mut open: Vec<OpenSection<'_>> = Vec::new();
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
                    parts.push(Part::Section { variable: variable(name, &open)?, inverted, body });
                }
                Some('&') => parts.push(Part::Value(variable(name, &open)?)),
                _ => parts.push(Part::Value(variable(tag, &open)?)),
            }
        }
        if let Some((name, ..)) = open.pop() {
            return ParseError::new(format!("the section `{name}` is never closed"), "end it with `{{/name}}`");
        }
        push_literal(&mut parts, rest);
        Ok(Template(parts))
    }
}

fn push_literal(parts: &mut Vec<Part<Name>>, text: &str) {
    if !text.is_empty() {
        parts.push(Part::Literal(text.to_owned()));
    }
}

fn variable(tag: &str, open: &[OpenSection<'_>]) -> Result<Variable<Name>, ParseError> {
    let (name, filters) = tag.split_once('|').map_or((tag, None), |(name, filters)| (name.trim(), Some(filters)));
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "{}\"'()>=,".contains(c)) {
        let help = "write `{{name}}`, or `{{ name | default(1) }}` with filters";
        return ParseError::new(format!("`{{{{{tag}}}}}` does not hold one name"), help);
    }
    // An inverted section runs when there is no element, so it has no members to offer.
    let in_section = open.iter().any(|(_, inverted, _)| !inverted);
    let source = match name {
        "." => Source::Loop(LoopValue::Element),
        "this" if in_section => Source::Loop(LoopValue::Element),
        "-first" => Source::Loop(LoopValue::IsFirst),
        "-last" => Source::Loop(LoopValue::IsLast),
        "-index" => Source::Loop(LoopValue::Index),
        _ if in_section => Source::MemberOr(name.into(), name.into()),
        _ => Source::Outside(name.into()),
    };
    Ok(Variable { source, filters: filters.map(Filters::compile).transpose()? })
}
