//! The path of an upstream request.

use std::sync::Arc;

use naftiko_spec::model::Place;
use naftiko_spec::{Code, Text, loose};
use naftiko_template::{Meaning, Template};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::Declared;
use super::parameters::{Parameters, field};
use crate::compiler::{Checked, Compiler, all};
use crate::want::{self, Want};
use crate::{Binding, Field, PathPart, ValueType};

const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'\\').add(b'^').add(b'|');

#[derive(Clone, Copy)]
pub enum Piece<'p> {
    Literal(&'p str),
    /// `{name}`, without its braces.
    Name(&'p str),
    /// `{{…}}`, with its braces.
    Template(&'p str),
}

/// Splits a path into what comes before and after `?`. A fragment is never sent, and is dropped.
pub fn split_path(text: &str) -> Option<[Vec<Piece<'_>>; 2]> {
    let (mut path, mut query) = (Vec::new(), None);
    let mut rest = text;
    while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
        let (piece, after) = match first {
            '?' if query.is_none() => {
                (query, rest) = (Some(Vec::new()), rest.strip_prefix('?')?);
                continue;
            }
            '{' if rest.starts_with("{{") => {
                rest.split_at_checked(rest.find("}}")? + 2).map(|(tag, after)| (Piece::Template(tag), after))?
            }
            '{' => {
                let (name, after) = rest.strip_prefix('{')?.split_once('}')?;
                (!name.trim().is_empty() && !name.contains('{')).then_some((Piece::Name(name.trim()), after))?
            }
            '}' => return None,
            _ => {
                let end = rest.find(|c| "{}#".contains(c) || (c == '?' && query.is_none())).unwrap_or(rest.len());
                rest.split_at_checked(end).map(|(text, after)| (Piece::Literal(text), after))?
            }
        };
        query.as_mut().unwrap_or(&mut path).push(piece);
        rest = after;
    }
    Some([path, query.unwrap_or_default()])
}

impl Compiler<'_> {
    pub fn pieces<'p>(&mut self, path: &'p Text) -> Checked<[Vec<Piece<'p>>; 2]> {
        let Some(pieces) = split_path(path.trim()) else {
            return self.fail(
                Code::BadPath,
                path.span,
                format!("the braces of `{path}` do not pair up"),
                "write a variable as `{name}`",
            );
        };
        if pieces[0].iter().any(|piece| matches!(piece, Piece::Literal(text) if text.contains(char::is_whitespace))) {
            let help = "remove what does not belong, or write a space as `%20`";
            return self.fail(
                Code::BadPath,
                path.span,
                format!("the path `{path}` is malformed: it has a space in it"),
                help,
            );
        }
        Ok(pieces)
    }

    pub fn request_path(
        &mut self,
        declared: Declared<'_>,
        base: &Text,
        parameters: &mut Parameters<'_>,
    ) -> Checked<(Vec<PathPart>, Option<Template>)> {
        let mut own = declared.path();
        self.check_foreign(&own);
        if own.split(['?', '#']).next().is_some_and(|path| path.contains("//")) {
            let help = "a variable was probably lost there: put back its `{name}`";
            return self.fail(Code::BadPath, own.span, format!("the path `{own}` has an empty segment (`//`)"), help);
        }
        if !own.is_empty() && !own.starts_with(['/', '?', '#']) {
            own.value = format!("/{own}").into();
        }
        let repeats =
            !base.is_empty() && own.strip_prefix(&**base).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if repeats {
            let message = format!("the path repeats `{base}`, which `baseUri` ends in; one copy is dropped");
            self.warn(Code::RepeatedBasePath, own.span, message, "remove it from the path or from `baseUri`");
        }
        let ([mut path, mut query], [own_path, own_query]) = (self.pieces(base)?, self.pieces(&own)?);
        path.retain(|_| !repeats);
        path.extend(own_path);
        query.extend((!query.is_empty() && !own_query.is_empty()).then_some(Piece::Literal("&")));
        query.extend(own_query);
        if path.is_empty() {
            path.push(Piece::Literal("/"));
        }
        let parts = all(path.iter().map(|piece| match piece {
            Piece::Literal(text) => Ok(PathPart::Literal(encode(text).into())),
            hole => self.placeholder(*hole, &own, parameters).map(PathPart::Value),
        }));
        let mut written_query = Template::default();
        for piece in &query {
            written_query.append(match piece {
                Piece::Literal(text) => Template::literal(&encode(text)),
                Piece::Name(name) => {
                    parameters.names.wants.push(Want { key: (*name).into(), ..Want::default() });
                    Template::variable(Meaning::Scope((*name).into()))
                }
                Piece::Template(tag) => self.template(&Text::new(tag, own.span), &mut parameters.names)?,
            });
        }
        let parts = parts?;
        self.check_placeholders(declared, &own, parameters)?;
        Ok((parts, (!query.is_empty()).then_some(written_query)))
    }

    fn placeholder(&mut self, hole: Piece<'_>, path: &Text, parameters: &mut Parameters<'_>) -> Checked<Field> {
        let name: Arc<str> = match hole {
            // RFC 6570's way to say that a value may hold slashes, as in Google's APIs.
            Piece::Name(name) if name.len() > 1 && name.starts_with('+') => {
                let plain = self.placeholder(Piece::Name(name.trim_start_matches('+')), path, parameters)?;
                return Ok(Field { allow_reserved: true, ..plain });
            }
            Piece::Name(name) if name.starts_with(['?', '&']) => {
                let help = "declare each of them as a parameter with `in: query`";
                return self.fail(Code::BadPath, path.span, format!("`{{{name}}}` is no path variable"), help);
            }
            Piece::Name(name) | Piece::Literal(name) => name.into(),
            Piece::Template(tag) => {
                let first_want = parameters.names.wants.len();
                let template = self.template(&Text::new(tag, path.span), &mut parameters.names)?;
                match template.sole_name() {
                    Some(name) => {
                        parameters.names.wants.truncate(first_want);
                        name.clone()
                    }
                    None => {
                        let variable = parameters.names.wants.get(first_want).map(|want| want.key.clone());
                        // A bind is the operator's own text, and may span segments.
                        let allow_reserved = variable.is_none();
                        parameters.placed.extend(variable.clone());
                        return Ok(Field {
                            allow_reserved,
                            ..field(variable.unwrap_or_else(|| tag.into()), Binding::Template(template))
                        });
                    }
                }
            }
        };
        let found = (parameters.path.iter().find(|known| known.name == name))
            .or_else(|| parameters.path.iter().find(|known| loose(&known.name) == loose(&name)));
        let placed = found.cloned().unwrap_or_else(|| field(name.clone(), Binding::Copy(name.clone())));
        parameters.placed.push(placed.name.clone());
        if found.is_none() && !parameters.fixed.iter().any(|(key, _)| *key == name) {
            let kind = (!parameters.wants.iter().any(|want| want.key == name)).then_some(ValueType::String);
            want::add(
                &mut parameters.wants,
                Want { key: name, kind, required: true, target: Some(Place::Path), ..Want::default() },
            );
        }
        Ok(placed)
    }

    fn check_placeholders(
        &mut self,
        declared: Declared<'_>,
        path: &Text,
        parameters: &mut Parameters<'_>,
    ) -> Checked<()> {
        let mut result = Ok(());
        for parameter in declared.parameters().filter(|parameter| parameter.place == Some(Place::Path)) {
            let name = parameter.sent_as.as_ref().unwrap_or(&parameter.name);
            let in_query = parameters.names.wants.iter().any(|want| want.key == name.value);
            if parameters.placed.contains(&name.value) || in_query {
                continue;
            }
            // One that several operations share need not be in all their paths, and `--base-uri` may have filled it.
            let was_in_base =
                self.capability.moved_base_uris.iter().any(|(_, declared)| declared.contains(&format!("{{{name}}}")));
            if was_in_base || !declared.operation.inputs.iter().any(|own| std::ptr::eq(own, parameter)) {
                parameters.wants.retain(|want| want.key != parameter.name.value);
                parameters.hidden.push(parameter.name.value.clone());
                continue;
            }
            let message = format!("the path parameter `{name}` has no placeholder in `{path}`");
            result = self.fail(
                Code::MissingPlaceholder,
                name.span,
                message,
                format!("add `{{{name}}}` to the path, or change `in`"),
            );
        }
        result
    }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, UNSAFE).to_string()
}
