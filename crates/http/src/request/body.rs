//! The body of a request.

use std::borrow::Cow;

use naftiko_engine::{CallError, Frame};
use naftiko_plan::{Body, BodyEncoding, Credential, Field, Method, Placement};
use naftiko_template::as_text;
use serde_json::{Map, Value};

use super::multipart::{Multipart, decode_base64};
use super::style::{self, Serialization};
use super::{refuse, refuse_if_left_out, xml};
use crate::Exchange;

pub(super) struct Encoded {
    pub content_type: Cow<'static, str>,
    pub bytes: Vec<u8>,
}

pub(super) fn build(exchange: &Exchange<'_>, frame: &Frame<'_>) -> Result<Option<Encoded>, CallError> {
    let key = match &exchange.credential {
        Some(Credential::Key { name, placement: Placement::Body, value }) => Some((name, value.reveal())),
        _ => None,
    };
    let (mut value, encoding, fields) = match &exchange.template.body {
        Body::None => (None, BodyEncoding::Json, &[][..]),
        Body::Whole { value, encoding } => (frame.given(value)?, *encoding, &[][..]),
        Body::Tree { value, encoding } => (frame.evaluate(value)?, *encoding, &[][..]),
        Body::Fields { fields, encoding, is_optional, instead } => {
            let members = members(fields, *encoding, frame)?;
            if let Some(whole) = instead
                && let Some(value) = frame.given(&whole.value)?
            {
                if let Some(field) = fields.iter().find(|field| members.contains_key(&*field.name)) {
                    return Err(refuse(whole, &format!("is the whole body, so give either it or `{}`", field.label)));
                }
                (Some(value), BodyEncoding::Json, &[][..])
            } else if *is_optional && members.is_empty() {
                (None, *encoding, &fields[..])
            } else {
                fields.iter().try_for_each(|field| refuse_if_left_out(field, members.contains_key(&*field.name)))?;
                let is_rare = matches!(exchange.template.method, Method::Get | Method::Head | Method::Delete);
                ((!is_rare || !members.is_empty()).then(|| Cow::Owned(members.into())), *encoding, &fields[..])
            }
        }
        Body::Text { template, escape, content_type } => {
            let mut text = frame.render(template, *escape)?;
            match key {
                Some((name, key)) if *content_type == FORM => {
                    style::append_pairs(&mut text, name, &key.into(), Serialization::default());
                }
                Some(_) => return Err(no_place_for_key(exchange)),
                None => {}
            }
            return Ok(Some(Encoded { content_type: (*content_type).into(), bytes: text.into_bytes() }));
        }
        Body::Parts(parts) => {
            let mut multipart = Multipart::default();
            parts.iter().try_for_each(|part| multipart.add_written(part, frame))?;
            key.map_or(Ok(()), |(name, key)| multipart.add_field(name, &key.into(), None))?;
            return Ok(Some(multipart.finish()));
        }
    };
    if let Some((name, key)) = key {
        let members = value.get_or_insert_with(|| Cow::Owned(Map::new().into())).to_mut().as_object_mut();
        members.ok_or_else(|| no_place_for_key(exchange))?.insert(name.clone(), key.into());
    }
    value.map(|value| encode(exchange, &value, encoding, fields)).transpose()
}

fn members(fields: &[Field], encoding: BodyEncoding, frame: &Frame<'_>) -> Result<Map<String, Value>, CallError> {
    let mut members = Map::new();
    for field in fields {
        // Null gets this far for a required field only if its schema takes null, or its default is null.
        let sends_null = field.required || (field.takes_null && encoding == BodyEncoding::Json);
        let value = frame.evaluate(&field.value)?.filter(|value| sends_null || !value.is_null());
        members.extend(value.map(|value| (field.name.to_string(), value.into_owned())));
    }
    Ok(members)
}

const FORM: &str = "application/x-www-form-urlencoded";

/// `fields` tell how the members of those names are written.
fn encode(
    exchange: &Exchange<'_>,
    value: &Value,
    encoding: BodyEncoding,
    fields: &[Field],
) -> Result<Encoded, CallError> {
    let field = |name: &str| fields.iter().find(|field| *field.name == *name);
    // A body with no members of its own is its one field.
    let sole = || value.as_object().filter(|_| fields.len() == 1).and_then(|it| it.values().next()).unwrap_or(value);
    let (content_type, bytes) = match (encoding, value) {
        (BodyEncoding::Json, _) => ("application/json", value.to_string().into_bytes()),
        (BodyEncoding::Text, _) => ("text/plain; charset=utf-8", as_text(sole()).into_owned().into_bytes()),
        (BodyEncoding::Xml, _) => {
            let whole = exchange.invocation.callee.signature.parameters.iter().find(|it| it.whole_body.is_some());
            ("application/xml", xml::document(value, whole)?.into_bytes())
        }
        (BodyEncoding::Binary, _) => ("application/octet-stream", decode_base64("the body", sole())?),
        (BodyEncoding::Form, Value::Object(members)) => {
            let mut form = String::new();
            for (name, member) in members {
                let before = form.len();
                style::append_pairs(&mut form, name, member, field(name).map(Serialization::from).unwrap_or_default());
                field(name).map_or(Ok(()), |field| refuse_if_left_out(field, form.len() > before))?;
            }
            (FORM, style::with_plain_brackets(&form).into_bytes())
        }
        (BodyEncoding::Multipart, Value::Object(members)) => {
            let mut multipart = Multipart::default();
            for (name, member) in members {
                let before = multipart.count();
                multipart.add_field(name, member, field(name))?;
                field(name).map_or(Ok(()), |field| refuse_if_left_out(field, multipart.count() > before))?;
            }
            return Ok(multipart.finish());
        }
        (BodyEncoding::Form | BodyEncoding::Multipart, _) => {
            return Err(CallError::bad_arguments("the body is sent as a form, so it must be an object".to_owned()));
        }
    };
    Ok(Encoded { content_type: content_type.into(), bytes })
}

fn no_place_for_key(exchange: &Exchange<'_>) -> CallError {
    let name = exchange.name();
    CallError::bad_arguments(format!("the body of `{name}` carries its API key, so it must be an object or a form"))
}
