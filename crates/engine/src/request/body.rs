//! The body of a request.

use std::borrow::Cow;

use naftiko_plan::{Body, BodyEncoding, Credential, Field, Method, Placement, Request};
use naftiko_template::{Scope, as_text};
use serde_json::{Map, Value};

use super::multipart::{Multipart, decode_base64};
use super::style::{self, Manner};
use crate::CallError;
use crate::scope::given;

pub(super) struct Encoded {
    pub content_type: Cow<'static, str>,
    pub bytes: Vec<u8>,
}

pub(super) fn build(request: &Request, scope: &Scope) -> Result<Option<Encoded>, CallError> {
    let key = match &request.upstream.credential {
        Some(Credential::Key { name, placement: Placement::Body, value }) => Some((name, value.reveal())),
        _ => None,
    };
    let (mut value, encoding, fields) = match &request.body {
        Body::None => (None, BodyEncoding::Json, &[][..]),
        Body::Whole { value, encoding } => (given(value, scope)?, *encoding, &[][..]),
        Body::Tree { template, encoding } => {
            (template.render(scope).map_err(CallError::BadArguments)?.map(Cow::Owned), *encoding, &[][..])
        }
        Body::Fields { fields, encoding } => {
            let mut members = Map::new();
            for field in fields {
                members.extend(given(&field.value, scope)?.map(|value| (field.name.to_string(), value.into_owned())));
            }
            let is_optional = matches!(request.method, Method::Get | Method::Head | Method::Delete);
            ((!is_optional || !members.is_empty()).then(|| Cow::Owned(members.into())), *encoding, &fields[..])
        }
        Body::Text { template, escape, content_type } => {
            let mut text = template.render(scope, *escape).map_err(CallError::BadArguments)?;
            match key {
                Some((name, key)) if *content_type == FORM => {
                    style::append_pairs(&mut text, name, &key.into(), Manner::default());
                }
                Some(_) => return Err(no_place_for_key(request)),
                None => {}
            }
            return Ok(Some(Encoded { content_type: (*content_type).into(), bytes: text.into_bytes() }));
        }
        Body::Parts(parts) => {
            let mut multipart = Multipart::default();
            parts.iter().try_for_each(|part| multipart.add_written(part, scope))?;
            key.map_or(Ok(()), |(name, key)| multipart.add_value(name, &key.into(), false))?;
            return Ok(Some(multipart.finish()));
        }
    };
    if let Some((name, key)) = key {
        let members = value.get_or_insert_with(|| Cow::Owned(Map::new().into())).to_mut().as_object_mut();
        members.ok_or_else(|| no_place_for_key(request))?.insert(name.clone(), key.into());
    }
    value.map(|value| encode(&value, encoding, fields)).transpose()
}

const FORM: &str = "application/x-www-form-urlencoded";

/// `fields` tell how the members of those names are written.
fn encode(value: &Value, encoding: BodyEncoding, fields: &[Field]) -> Result<Encoded, CallError> {
    let field = |name: &str| fields.iter().find(|field| *field.name == *name);
    // A body with no members of its own is its one field.
    let sole = || value.as_object().filter(|_| fields.len() == 1).and_then(|it| it.values().next()).unwrap_or(value);
    let (content_type, bytes) = match (encoding, value) {
        (BodyEncoding::Json, _) => ("application/json", value.to_string().into_bytes()),
        (BodyEncoding::Text, _) => ("text/plain; charset=utf-8", as_text(sole()).into_owned().into_bytes()),
        (BodyEncoding::Binary, _) => ("application/octet-stream", decode_base64("the body", sole())?),
        (BodyEncoding::Form, Value::Object(members)) => {
            let mut form = String::new();
            for (name, member) in members {
                style::append_pairs(&mut form, name, member, field(name).map(Manner::from).unwrap_or_default());
            }
            (FORM, form.into_bytes())
        }
        (BodyEncoding::Multipart, Value::Object(members)) => {
            let mut multipart = Multipart::default();
            for (name, member) in members {
                multipart.add_value(name, member, field(name).is_some_and(|field| field.is_file))?;
            }
            return Ok(multipart.finish());
        }
        (BodyEncoding::Form | BodyEncoding::Multipart, _) => {
            return Err(CallError::BadArguments("the body is sent as a form, so it must be an object".to_owned()));
        }
    };
    Ok(Encoded { content_type: content_type.into(), bytes })
}

fn no_place_for_key(request: &Request) -> CallError {
    let name = &request.name;
    CallError::BadArguments(format!("the body of `{name}` carries its API key, so it must be an object or a form"))
}
