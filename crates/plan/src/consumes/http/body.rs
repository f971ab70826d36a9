//! The body of an upstream request.

use naftiko_spec::model::{self, BodyKind, Place, TypedBody};
use naftiko_spec::{Code, MediaType, Node, Text, Version, suggest};
use naftiko_template::{Escape, JsonTemplate};

use super::parameters::Fields;
use crate::consumes::callee_scope::CalleeScope;
use crate::link::Declared;
use crate::report::{Checked, Report, all, fail_if_broken, non_empty_text};
use crate::resolve::Scope;
use crate::{Body, BodyEncoding, Expr, Field, Method, Part};

const FORM: &str = "application/x-www-form-urlencoded";

pub fn takes_a_body(method: Method) -> bool {
    matches!(method, Method::Post | Method::Put | Method::Patch)
}

pub fn body(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    fields: &Fields,
    report: &mut Report,
) -> Checked<Body> {
    let operation = declared.operation;
    let content_type = fields.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
    let content_type = match content_type.map(|header| &header.value) {
        Some(Expr::Const(value)) => value.as_str().and_then(MediaType::parse),
        _ => None,
    };
    let is_sent_as = |test: fn(&MediaType) -> bool| content_type.as_ref().is_some_and(test);
    let encoding = (operation.body_encoding.or(operation.input_raw_format).or(declared.upstream.body_encoding))
        .or_else(|| is_sent_as(|it| it.essence_str() == FORM).then_some(BodyEncoding::Form));
    let Some(template) = &operation.body else { return Ok(from_fields(callee, operation, fields, encoding)) };
    let scope = &mut callee.scope;
    let first = scope.references.len();
    let body = match template {
        model::Body::Raw(text) if is_sent_as(|it| it.essence_str().contains("xml")) => {
            text_body(scope, text, Escape::Xml, "application/xml", report)
        }
        model::Body::Raw(text) if is_sent_as(|it| it.type_() == "text") => {
            text_body(scope, text, Escape::None, "text/plain", report)
        }
        model::Body::Raw(text) if encoding == Some(BodyEncoding::Form) && !text.trim_start().starts_with('{') => {
            text_body(scope, text, Escape::Form, FORM, report)
        }
        model::Body::Raw(text) => json_body(scope, text, encoding, report),
        model::Body::Typed(typed) => typed_body(scope, typed, encoding, report),
    }?;
    scope.references[first..].iter_mut().for_each(|reference| reference.parameter.place = Some(Place::Body));
    let in_body = operation.inputs.iter().filter(|spec| spec.place == Some(Place::Body)).map(|spec| &spec.name);
    for name in in_body.filter(|name| !callee.read_names().any(|read| read.reads(name))) {
        let message = format!("`{name}` is never sent, since the `body` template does not use it");
        report.warn(Code::NoEffect, name.span, message, format!("put `{{{{{name}}}}}` in the template, or remove it"));
    }
    Ok(body)
}

fn text_body(
    scope: &mut Scope<'_>,
    text: &Text,
    escape: Escape,
    content_type: &'static str,
    report: &mut Report,
) -> Checked<Body> {
    Ok(Body::Text { template: scope.template(text, report)?, escape, content_type })
}

fn json_body(scope: &mut Scope<'_>, text: &Text, encoding: Option<BodyEncoding>, report: &mut Report) -> Checked<Body> {
    let parsed = scope.parse(text, report)?;
    if let Some(tree) = JsonTemplate::from_template(&parsed) {
        let value = scope.resolve_tree(&tree, text.span, report)?;
        return Ok(Body::Tree { value, encoding: encoding.unwrap_or(BodyEncoding::Json) });
    }
    let template = scope.resolve(&parsed, text.span, report)?;
    if !parsed.has_sections() {
        let message = "this body is sent as JSON, but is not JSON around its variables";
        let help = "mend the JSON, or name another format with `body: {type: text, data: …}`";
        report.warn(Code::SuspectBody, text.span, message, help);
    }
    Ok(Body::Text { template, escape: Escape::Json, content_type: "application/json" })
}

fn typed_body(
    scope: &mut Scope<'_>,
    body: &TypedBody,
    encoding: Option<BodyEncoding>,
    report: &mut Report,
) -> Checked<Body> {
    fail_if_broken(body.fault)?;
    if body.kind == Some(BodyKind::Json) && body.data.text().is_none() && body.written_in >= Version::Beta6 {
        let tree = report.parsed(JsonTemplate::from_marked(&body.data.to_json()), Code::BadTemplate, body.data.span)?;
        let value = scope.resolve_tree(&tree, body.data.span, report)?;
        return Ok(Body::Tree { value, encoding: encoding.unwrap_or(BodyEncoding::Json) });
    }
    if body.written_in < Version::Beta6 && body.data.to_json().to_string().contains("\"$onlyIf\":") {
        let message = "before 1.0.0-beta6, `$onlyIf` is sent as it stands";
        report.warn(Code::NoEffect, body.data.span, message, "declare a later version");
    }
    let mut tree = |encoding| Ok(Body::Tree { value: scope.value(&body.data, report)?, encoding });
    match (body.kind.unwrap_or(BodyKind::Json), body.data.text()) {
        (BodyKind::Json, None) => tree(encoding.unwrap_or(BodyEncoding::Json)),
        (BodyKind::Form, None) => tree(BodyEncoding::Form),
        (BodyKind::Multipart, None) if body.data.is_map() => tree(BodyEncoding::Multipart),
        (BodyKind::Multipart, None) => all(body.data.items().iter().map(|it| part(scope, it, report))).map(Body::Parts),
        (BodyKind::Json, Some(text)) => json_body(scope, &text, encoding, report),
        (BodyKind::Form, Some(text)) => text_body(scope, &text, Escape::Form, FORM, report),
        (BodyKind::Text, Some(text)) => text_body(scope, &text, Escape::None, "text/plain; charset=utf-8", report),
        (BodyKind::Xml, Some(text)) => text_body(scope, &text, Escape::Xml, "application/xml", report),
        (BodyKind::Sparql, Some(text)) => text_body(scope, &text, Escape::Sparql, "application/sparql-query", report),
        (kind, _) => {
            let message = format!("the `data` of a `{}` body cannot be {}", kind.name(), body.data.describe());
            report.fail(
                Code::WrongType,
                body.data.span,
                message,
                "multipart takes a list of parts, and the other formats text",
            )
        }
    }
}

fn part(scope: &mut Scope<'_>, part: &Node, report: &mut Report) -> Checked<Part> {
    const KEYS: [&str; 5] = ["name", "value", "filename", "contentType", "encoding"];
    for key in part.entries().iter().map(|entry| &entry.key).filter(|key| !KEYS.contains(&&***key)) {
        report.warn(Code::UnknownKey, key.span, format!("unknown key `{key}` in a part"), suggest(key, KEYS));
    }
    let [name, value, filename, content_type, encoding] = KEYS.map(|key| part.text_at(key));
    if let Some(other) = encoding.as_ref().filter(|encoding| ***encoding != *"base64") {
        return report.fail(Code::InvalidValue, other.span, format!("`encoding` cannot be `{other}`"), "use `base64`");
    }
    let value = report.required(value.as_ref(), "value", "a part", part.span);
    Ok(Part {
        name: report.required(name.as_ref(), "name", "a part", part.span)?.value.clone(),
        value: Expr::of_template(scope.template(value?, report)?),
        is_base64: encoding.is_some(),
        filename: filename.map(|text| scope.template(&text, report)).transpose()?,
        content_type: non_empty_text(&content_type),
    })
}

fn from_fields(
    callee: &mut CalleeScope<'_>,
    operation: &model::Operation,
    fields: &Fields,
    encoding: Option<BodyEncoding>,
) -> Body {
    let has = |place| fields.body.iter().any(|(its, _)| *its == place);
    let encoding = match encoding {
        Some(BodyEncoding::Binary) => BodyEncoding::Binary,
        _ if fields.body.iter().any(|(_, field)| field.is_file) => BodyEncoding::Multipart,
        Some(encoding) => encoding,
        None if has(Place::FormData) => BodyEncoding::Multipart,
        None if has(Place::Form) => BodyEncoding::Form,
        None => BodyEncoding::Json,
    };
    let is_raw = matches!(encoding, BodyEncoding::Text | BodyEncoding::Binary);
    match (fields.body.as_slice(), &fields.whole_body) {
        ([], None) => Body::None,
        ([], Some(field)) => whole(callee, field, encoding),
        ([(Place::Body, field)], None) if &*field.name == "body" || is_raw => whole(callee, field, encoding),
        (several, instead) => Body::Fields {
            fields: several.iter().map(|(_, field)| field.clone()).collect(),
            encoding,
            is_optional: operation.optional_body == Some(true),
            instead: instead.clone().map(Box::new),
        },
    }
}

fn whole(callee: &mut CalleeScope<'_>, field: &Field, encoding: BodyEncoding) -> Body {
    if let Expr::Input(input) = field.value {
        let name = callee.scope.references[input.0].name();
        callee.parameters.iter_mut().filter(|it| it.name == *name).for_each(|it| it.whole_body = Some(encoding));
    }
    Body::Whole { value: field.value.clone(), encoding }
}
