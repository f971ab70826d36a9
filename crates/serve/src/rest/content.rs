//! A request's body, decoded by its media type.

use crate::problem::Problem;
use crate::{Limits, body};
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use naftiko_plan::{BodyEncoding, Operation};
use serde_json::{Value, json};

pub(super) type Pairs = Vec<(String, String)>;

#[derive(Default)]
pub(super) struct Form {
    pub fields: Pairs,
    /// Uploads, each as `{filename, contentType, base64}`, which is how arguments carry a file.
    pub files: Vec<(String, Value)>,
}

pub(super) enum Content {
    None,
    Value(Value),
    Form(Form),
}

impl Content {
    pub async fn decode(
        bytes: Bytes,
        headers: &HeaderMap,
        operation: &Operation,
        limits: &Limits,
    ) -> Result<Self, Problem> {
        let media_type = body::media_types(headers, CONTENT_TYPE).next();
        let media_type = media_type.as_ref().map_or("", |media_type| media_type.essence_str());
        let says_json = media_type.ends_with("json");
        if media_type == "multipart/form-data" {
            return multipart(bytes, headers).await.map(Self::Form);
        }
        if !says_json {
            match operation.whole_body {
                Some(BodyEncoding::Binary) => return Ok(Self::Value(BASE64_STANDARD.encode(&bytes).into())),
                Some(BodyEncoding::Text) => return text(&bytes),
                _ => {}
            }
        }
        // `curl -d` labels JSON as a form, so the label alone cannot decide.
        let first = bytes.iter().find(|byte| byte.is_ascii_graphic());
        let is_form = media_type == "application/x-www-form-urlencoded";
        if says_json || matches!(first, Some(b'{' | b'[')) {
            match serde_json::from_slice(&body::json_text(bytes.clone(), limits)?) {
                Ok(value) => return Ok(Self::Value(value)),
                Err(error) if says_json || is_form || media_type.is_empty() => {
                    return Err(Problem::bad_request(format!("the request body is not valid JSON: {error}")));
                }
                Err(_) => {}
            }
        }
        if is_form {
            Ok(Self::Form(Form { fields: form_urlencoded::parse(&bytes).into_owned().collect(), files: Vec::new() }))
        } else {
            text(&bytes)
        }
    }
}

fn text(bytes: &[u8]) -> Result<Content, Problem> {
    let text =
        crate::folder::text_of(bytes).ok_or_else(|| Problem::bad_request("the request body is not UTF-8 text"))?;
    Ok(Content::Value(text.into()))
}

async fn multipart(bytes: Bytes, headers: &HeaderMap) -> Result<Form, Problem> {
    let broken = |cause: String| Problem::bad_request(format!("the multipart body cannot be read: {cause}"));
    let mut request = Request::new(bytes.into());
    request.headers_mut().extend(headers.get(CONTENT_TYPE).map(|value| (CONTENT_TYPE, value.clone())));
    // Our own limit has been applied.
    DefaultBodyLimit::disable().apply(&mut request);
    let mut parts = Multipart::from_request(request, &()).await.map_err(|error| broken(error.body_text()))?;
    let mut form = Form::default();
    while let Some(part) = parts.next_field().await.map_err(|error| broken(error.body_text()))? {
        let name = part.name().unwrap_or_default().to_owned();
        if let Some(filename) = part.file_name() {
            let mut file =
                json!({"filename": filename, "contentType": part.content_type().unwrap_or("application/octet-stream")});
            file["base64"] =
                BASE64_STANDARD.encode(part.bytes().await.map_err(|error| broken(error.body_text()))?).into();
            form.files.push((name, file));
        } else {
            form.fields.push((name, part.text().await.map_err(|error| broken(error.body_text()))?));
        }
    }
    Ok(form)
}
