//! The path of an upstream request.

use std::sync::Arc;

use naftiko_spec::model::Place;
use naftiko_spec::{Code, Text, loose};
use naftiko_template::Template;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::consumes::base_uri::BasePath;
use crate::consumes::callee_scope::CalleeScope;
use crate::link::Declared;
use crate::report::{Checked, Report, all};
use crate::resolve::Reference;
use crate::{Expr, Field, Parameter, PathPart, ValueType};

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
fn split_path(text: &str) -> Option<[Vec<Piece<'_>>; 2]> {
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

pub fn pieces<'p>(path: &'p Text, report: &mut Report) -> Checked<[Vec<Piece<'p>>; 2]> {
    let Some(pieces) = split_path(path.trim()) else {
        let message = format!("the braces of `{path}` do not pair up");
        return report.fail(Code::BadPath, path.span, message, "write a variable as `{name}`");
    };
    if pieces[0].iter().any(|piece| matches!(piece, Piece::Literal(text) if text.contains(char::is_whitespace))) {
        let message = format!("the path `{path}` is malformed: it has a space in it");
        return report.fail(
            Code::BadPath,
            path.span,
            message,
            "remove what does not belong, or write a space as `%20`",
        );
    }
    Ok(pieces)
}

/// The path, and the query that is written in it. `fields` are those of the path parameters.
pub fn request_path(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    base: &BasePath,
    fields: &[Field],
    report: &mut Report,
) -> Checked<(Vec<PathPart>, Option<Template<Expr>>)> {
    let mut own = declared.path();
    callee.scope.warn_if_foreign(&own, report);
    if own.split(['?', '#']).next().is_some_and(|path| path.contains("//")) {
        let help = "a variable was probably lost there: put back its `{name}`";
        return report.fail(Code::BadPath, own.span, format!("the path `{own}` has an empty segment (`//`)"), help);
    }
    if !own.is_empty() && !own.starts_with(['/', '?', '#']) {
        own.value = format!("/{own}").into();
    }
    let rest = own.strip_prefix(&base.whole).filter(|_| !base.whole.is_empty());
    let repeats = rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    if repeats {
        let message = format!("the path repeats `{}`, which `baseUri` ends in; one copy is dropped", base.whole);
        report.warn(Code::RepeatedBasePath, own.span, message, "remove it from the path or from `baseUri`");
    }
    let ([mut path, mut query], [own_path, own_query]) = (pieces(&base.written, report)?, pieces(&own, report)?);
    path.retain(|_| !repeats);
    path.extend(own_path);
    query.extend((!query.is_empty() && !own_query.is_empty()).then_some(Piece::Literal("&")));
    query.extend(own_query);

    let first = callee.scope.references.len();
    let mut filler = Filler { callee, fields, path: &own, placed: Vec::new(), report };
    let parts = all(path.iter().map(|piece| filler.part(*piece)));
    let written_query = filler.query(&query)?;
    filler.callee.mark_essential(first);
    let mut parts: Vec<PathPart> = base.bound_path.iter().filter(|_| !repeats).cloned().chain(parts?).collect();
    if parts.is_empty() {
        parts.push(PathPart::Literal("/".into()));
    }
    filler.check_all_placed(declared)?;
    Ok((parts, (!query.is_empty()).then_some(written_query)))
}

/// Fills the placeholders of one path.
struct Filler<'f, 's> {
    callee: &'f mut CalleeScope<'s>,
    fields: &'f [Field],
    path: &'f Text,
    /// The path parameters that a placeholder took.
    placed: Vec<Arc<str>>,
    report: &'f mut Report,
}

impl Filler<'_, '_> {
    fn part(&mut self, piece: Piece<'_>) -> Checked<PathPart> {
        Ok(PathPart::Value(match piece {
            Piece::Literal(text) => return Ok(PathPart::Literal(encode(text).into())),
            // RFC 6570's way to say that a value may hold slashes, as in Google's APIs.
            Piece::Name(name) if name.len() > 1 && name.starts_with('+') => {
                Field { allow_reserved: true, ..self.named(name.trim_start_matches('+').into()) }
            }
            Piece::Name(name) if name.starts_with(['?', '&']) => {
                let help = "declare each of them as a parameter with `in: query`";
                return self.report.fail(
                    Code::BadPath,
                    self.path.span,
                    format!("`{{{name}}}` is no path variable"),
                    help,
                );
            }
            Piece::Name(name) => self.named(name.into()),
            Piece::Template(tag) => self.templated(tag)?,
        }))
    }

    /// A placeholder needs no declaration.
    fn named(&mut self, name: Arc<str>) -> Field {
        let exact = self.fields.iter().find(|known| known.name == name);
        let declared = exact.or_else(|| self.fields.iter().find(|known| loose(&known.name) == loose(&name)));
        let field = declared.cloned().unwrap_or_else(|| {
            let value = if self.callee.is_fixed(&name) {
                self.callee.scope.refer(Reference::named(&name))
            } else {
                let kind = self.callee.parameters.iter().all(|it| it.name != name).then_some(ValueType::String);
                self.callee.declare(Parameter {
                    kind,
                    required: true,
                    is_essential: true,
                    place: Some(Place::Path),
                    ..Parameter::named(&name)
                })
            };
            Field { name: name.clone(), label: name, value, ..Field::default() }
        });
        self.placed.push(field.name.clone());
        field
    }

    fn templated(&mut self, tag: &str) -> Checked<Field> {
        let scope = &mut self.callee.scope;
        let first = scope.references.len();
        let value = Expr::of_template(scope.template(&Text::new(tag, self.path.span), self.report)?);
        let name = scope.references.get(first).map(|reference| reference.name().clone());
        if let (Expr::Input(_), Some(name)) = (&value, &name) {
            scope.references.truncate(first);
            return Ok(self.named(name.clone()));
        }
        self.placed.extend(name.clone());
        // A bind is the operator's own text, and may span segments.
        let allow_reserved = name.is_none() && !value.reads_a_claim();
        let name = name.unwrap_or_else(|| tag.into());
        Ok(Field { name: name.clone(), label: name, value, allow_reserved, ..Field::default() })
    }

    fn query(&mut self, pieces: &[Piece<'_>]) -> Checked<Template<Expr>> {
        let mut query = Template::default();
        for piece in pieces {
            query.append(match piece {
                Piece::Literal(text) => Template::literal(&encode(text).replace('[', "%5B").replace(']', "%5D")),
                Piece::Name(name) => {
                    let reference = Reference { leaves_gap: true, ..Reference::named(&(*name).into()) };
                    Template::variable(self.callee.scope.refer(reference))
                }
                Piece::Template(tag) => self.callee.scope.template(&Text::new(tag, self.path.span), self.report)?,
            });
        }
        Ok(query)
    }

    fn check_all_placed(&mut self, declared: Declared<'_>) -> Checked<()> {
        let moved = &self.callee.scope.context.capability.moved_base_uris;
        let checked = declared.parameters().filter(|spec| spec.place == Some(Place::Path)).map(|spec| {
            let name = spec.sent_as.as_ref().unwrap_or(&spec.name);
            if self.placed.contains(&name.value) || self.callee.read_names().any(|read| *read.name() == name.value) {
                return Ok(());
            }
            // One that several operations share need not be in all their paths, and `--base-uri` may have filled it.
            let was_in_base = moved.iter().any(|(_, written)| written.contains(&format!("{{{name}}}")));
            if was_in_base || !declared.operation.inputs.iter().any(|own| std::ptr::eq(own, spec)) {
                self.callee.parameters.retain(|parameter| parameter.name != spec.name.value);
                self.callee.reserved.push(spec.name.value.clone());
                return Ok(());
            }
            let message = format!("the path parameter `{name}` has no placeholder in `{}`", self.path);
            let help = format!("add `{{{name}}}` to the path, or change `in`");
            self.report.fail(Code::MissingPlaceholder, name.span, message, help)
        });
        all(checked).map(drop)
    }
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, UNSAFE).to_string()
}
