//! The body of an upstream request.

use naftiko_spec::model::{self, BodyKind, Place, TypedBody};
use naftiko_spec::{Code, Node, Text, suggest};
use naftiko_template::{Escape, JsonTemplate};

use super::Declared;
use super::parameters::Parameters;
use crate::compiler::{Checked, Compiler, all, shared, sound};
use crate::templates::Names;
use crate::{Binding, Body, BodyEncoding, Method, Part};

const FORM: &str = "application/x-www-form-urlencoded";

pub fn takes_a_body(method: Method) -> bool {
    matches!(method, Method::Post | Method::Put | Method::Patch)
}

impl Compiler<'_> {
    pub fn body(&mut self, declared: Declared<'_>, parameters: &mut Parameters<'_>) -> Checked<Body> {
        let operation = declared.operation;
        let content_type = parameters.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-type"));
        let content_type = match content_type.map(|header| &header.value) {
            Some(Binding::Constant(value)) => value.as_str().unwrap_or("").to_ascii_lowercase(),
            _ => String::new(),
        };
        let encoding = (operation.body_encoding.or(operation.input_raw_format).or(declared.upstream.body_encoding))
            .or_else(|| content_type.starts_with(FORM).then_some(BodyEncoding::Form));
        let Some(template) = &operation.body else { return Ok(from_parameters(parameters, encoding)) };
        let first_want = parameters.names.wants.len();
        let names = &mut parameters.names;
        let body = match template {
            model::Body::Raw(text) if content_type.contains("xml") => {
                self.text_body(text, Escape::Xml, "application/xml", names)
            }
            model::Body::Raw(text) if content_type.starts_with("text/") => {
                self.text_body(text, Escape::None, "text/plain", names)
            }
            model::Body::Raw(text) if encoding == Some(BodyEncoding::Form) && !text.trim_start().starts_with('{') => {
                self.text_body(text, Escape::Form, FORM, names)
            }
            model::Body::Raw(text) => self.json_body(text, encoding, names),
            model::Body::Typed(typed) => self.typed_body(typed, encoding, names),
        };
        names.wants.iter_mut().skip(first_want).for_each(|want| want.target = Some(Place::Body));
        let in_body = operation.inputs.iter().filter(|parameter| body.is_ok() && parameter.place == Some(Place::Body));
        for model::Parameter { name, .. } in in_body.filter(|it| !names.wants.iter().any(|want| want.reads(&it.name))) {
            let message = format!("`{name}` is never sent, since the `body` template does not use it");
            self.warn(
                Code::NoEffect,
                name.span,
                message,
                format!("put `{{{{{name}}}}}` in the template, or remove it"),
            );
        }
        body
    }

    fn text_body(
        &mut self,
        text: &Text,
        escape: Escape,
        content_type: &'static str,
        names: &mut Names<'_>,
    ) -> Checked<Body> {
        Ok(Body::Text { template: self.template(text, names)?, escape, content_type })
    }

    fn json_body(&mut self, text: &Text, encoding: Option<BodyEncoding>, names: &mut Names<'_>) -> Checked<Body> {
        let template = self.template(text, names)?;
        Ok(match JsonTemplate::from_template(&template) {
            Some(template) => Body::Tree { template, encoding: encoding.unwrap_or(BodyEncoding::Json) },
            None => {
                if !text.contains("{{#") && !text.contains("{{^") {
                    let help = "mend the JSON, or name another format with `body: {type: text, data: …}`";
                    self.warn(
                        Code::SuspectBody,
                        text.span,
                        "this body is sent as JSON, but is not JSON around its variables",
                        help,
                    );
                }
                Body::Text { template, escape: Escape::Json, content_type: "application/json" }
            }
        })
    }

    fn typed_body(&mut self, body: &TypedBody, encoding: Option<BodyEncoding>, names: &mut Names<'_>) -> Checked<Body> {
        sound(body.fault)?;
        let tree = |compiler: &mut Self, names: &mut Names<'_>, encoding| {
            compiler.json_template(&body.data, names).map(|template| Body::Tree { template, encoding })
        };
        match (body.kind.unwrap_or(BodyKind::Json), body.data.text()) {
            (BodyKind::Json, Some(text)) => self.json_body(&text, encoding, names),
            (BodyKind::Json, None) => tree(self, names, encoding.unwrap_or(BodyEncoding::Json)),
            (BodyKind::Form, Some(text)) => self.text_body(&text, Escape::Form, FORM, names),
            (BodyKind::Form, None) => tree(self, names, BodyEncoding::Form),
            (BodyKind::Text, Some(text)) => self.text_body(&text, Escape::None, "text/plain; charset=utf-8", names),
            (BodyKind::Xml, Some(text)) => self.text_body(&text, Escape::Xml, "application/xml", names),
            (BodyKind::Sparql, Some(text)) => self.text_body(&text, Escape::Sparql, "application/sparql-query", names),
            (BodyKind::Multipart, None) if body.data.is_map() => tree(self, names, BodyEncoding::Multipart),
            (BodyKind::Multipart, None) => {
                all(body.data.items().iter().map(|part| self.part(part, names))).map(Body::Parts)
            }
            (kind, _) => {
                let message = format!("the `data` of a `{}` body cannot be {}", kind.name(), body.data.describe());
                self.fail(
                    Code::WrongType,
                    body.data.span,
                    message,
                    "multipart takes a list of parts, and the other formats text",
                )
            }
        }
    }

    fn part(&mut self, part: &Node, names: &mut Names<'_>) -> Checked<Part> {
        const KEYS: [&str; 4] = ["name", "value", "filename", "contentType"];
        for entry in part.entries().iter().filter(|entry| !KEYS.contains(&&*entry.key)) {
            self.warn(
                Code::UnknownKey,
                entry.key.span,
                format!("unknown key `{}` in a part", entry.key),
                suggest(&entry.key, KEYS),
            );
        }
        let [name, value, filename, content_type] = KEYS.map(|key| part.text_at(key));
        let value = self.required(value.as_ref(), "value", "a part", part.span);
        Ok(Part {
            name: self.required(name.as_ref(), "name", "a part", part.span)?.value.clone(),
            value: self.template(value?, names)?,
            filename: filename.map(|text| self.template(&text, names)).transpose()?,
            content_type: shared(&content_type),
        })
    }
}

fn from_parameters(parameters: &mut Parameters<'_>, encoding: Option<BodyEncoding>) -> Body {
    let has = |place| parameters.body.iter().any(|(its, _)| *its == place);
    let has_file = parameters.body.iter().any(|(_, field)| field.is_file);
    let encoding = match encoding {
        Some(BodyEncoding::Binary) => BodyEncoding::Binary,
        _ if has_file => BodyEncoding::Multipart,
        Some(encoding) => encoding,
        None if has(Place::FormData) => BodyEncoding::Multipart,
        None if has(Place::Form) => BodyEncoding::Form,
        None => BodyEncoding::Json,
    };
    let is_raw = matches!(encoding, BodyEncoding::Text | BodyEncoding::Binary);
    match parameters.body.as_slice() {
        [] => Body::None,
        [(Place::Body, field)] if &*field.name == "body" || is_raw => {
            let is_it = |key: &str| matches!(&field.value, Binding::Copy(name) if **name == *key);
            parameters.wants.iter_mut().filter(|want| is_it(&want.key)).for_each(|want| want.is_whole_body = true);
            Body::Whole { value: field.value.clone(), encoding }
        }
        fields => Body::Fields { fields: fields.iter().map(|(_, field)| field.clone()).collect(), encoding },
    }
}
