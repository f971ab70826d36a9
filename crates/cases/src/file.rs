//! The format of `NAME.test.yaml`.

use base64::prelude::{BASE64_STANDARD, Engine};
use naftiko_engine::{Arguments, Payload};
use naftiko_spec::{to_yaml, yaml};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::answers::{self, Answers};
use crate::caller::CaseCaller;

#[derive(Debug, Default)]
pub struct Suite {
    /// What is tested, where that is not the file of the same name.
    pub capability: Option<String>,
    pub cases: Vec<Case>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    #[serde(default)]
    pub name: String,
    pub tool: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(crate) arguments: Arguments,
    #[serde(default, skip_serializing_if = "CaseCaller::is_empty")]
    pub(crate) caller: CaseCaller,
    /// The messages that questions must have, by key.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(crate) questions: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(crate) answers: Answers,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) upstream: Vec<Exchange>,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub(crate) result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Exchange {
    pub request: Message,
    pub reply: Message,
}

/// A request or a reply. In an expected request, what is absent is not checked.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Message {
    /// The operation of an upstream that is not called over HTTP.
    #[serde(alias = "sdk", skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub headers: Map<String, Value>,
    #[serde(deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    pub json: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Suite {
    pub fn parse(text: &str) -> Result<Suite, String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a mapping with a list under `cases`")]
        struct Outline {
            capability: Option<String>,
            cases: Option<Vec<Value>>,
        }
        let outline: Option<Outline> = reread(&yaml::to_json(text)?)?;
        let Some(Outline { capability, cases }) = outline else { return Ok(Suite::default()) };
        let read = |(case, number): (&Value, usize)| {
            Case::read(case, number).map_err(|cause| format!("case {number}: {cause}"))
        };
        Ok(Suite { capability, cases: cases.iter().flatten().zip(1..).map(read).collect::<Result<_, _>>()? })
    }

    /// `text` with one more case. What it holds, comments included, stays as it is.
    pub fn append(text: &str, case: &Case) -> Result<String, String> {
        let earlier = Suite::parse(text)?.cases;
        let (mut entry, mut count) = (json!(case), 1);
        while earlier.iter().any(|known| entry["name"] == known.name) {
            count += 1;
            entry["name"] = format!("{} ({count})", case.name).into();
        }
        let mut text = text.to_owned();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        if !text.lines().any(|line| line.starts_with("cases:")) {
            text.push_str("cases:\n");
        }
        let first_item = text.lines().find(|line| line.trim_start().starts_with('-') && !line.starts_with("---"));
        let indent = " ".repeat(first_item.map_or(2, |line| line.len() - line.trim_start().len()));
        for line in to_yaml(&json!([entry]))?.split_inclusive('\n') {
            text.extend([if line == "\n" { "" } else { &indent }, line]);
        }
        match Suite::parse(&text) {
            Ok(suite) if suite.cases.len() == earlier.len() + 1 => Ok(text),
            _ => Err("a case can be added only where the file ends in the list `cases`, one `- ` to a case".to_owned()),
        }
    }
}

/// Goes through text, as `from_value` rewrites numbers such as `1.50`.
fn reread<T: serde::de::DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_json::from_str(&value.to_string()).map_err(|error| {
        let message = error.to_string();
        message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).to_owned()
    })
}

impl Case {
    fn read(value: &Value, number: usize) -> Result<Case, String> {
        let mut case: Case = reread(value)?;
        if case.name.is_empty() {
            case.name = format!("{} (case {number})", case.tool);
        }
        if case.result.is_some() && case.error.is_some() {
            return Err("it has both `result` and `error`; keep one".to_owned());
        }
        case.caller.header_map()?;
        case.answers.values().try_for_each(|answer| answers::read(answer).map(drop))?;
        for Exchange { request, reply } in &mut case.upstream {
            if request.status.is_some() || reply.call.is_some() || reply.method.is_some() || reply.path.is_some() {
                return Err(
                    "`status` belongs under `reply`, and `method`, `path` and `call` under `request`".to_owned()
                );
            }
            request.normalise()?;
            reply.normalise()?;
            reply.head()?;
        }
        Ok(case)
    }
}

impl Message {
    fn normalise(&mut self) -> Result<(), String> {
        if [self.json.is_some(), self.text.is_some(), self.base64.is_some()].iter().filter(|is| **is).count() > 1 {
            return Err("a body is one of `json`, `text` and `base64`; keep one".to_owned());
        }
        if let Some(Err(error)) = self.base64.as_ref().map(|encoded| BASE64_STANDARD.decode(encoded)) {
            return Err(format!("`base64` does not decode: {error}"));
        }
        self.method = self.method.as_deref().map(str::to_ascii_uppercase);
        let as_sent = |(name, value): (String, Value)| match value {
            Value::Null | Value::String(_) => (name.to_ascii_lowercase(), value),
            other => (name.to_ascii_lowercase(), other.to_string().into()),
        };
        self.headers = std::mem::take(&mut self.headers).into_iter().map(as_sent).collect();
        Ok(())
    }

    /// The status and headers of a reply.
    pub fn head(&self) -> Result<http::Response<()>, String> {
        let mut head = http::Response::builder().status(self.status.unwrap_or(200));
        if self.json.is_some() && !self.headers.contains_key("content-type") {
            head = head.header("content-type", "application/json");
        }
        let written = self.headers.iter().filter_map(|(name, value)| Some((name, value.as_str()?)));
        let head = written.fold(head, |head, (name, value)| head.header(name, value));
        head.body(()).map_err(|error| format!("a reply has an {error}"))
    }

    pub fn body(&self) -> Vec<u8> {
        match (&self.json, &self.text, &self.base64) {
            (Some(json), ..) => json.to_string().into_bytes(),
            (_, Some(text), _) => text.clone().into_bytes(),
            (.., encoded) => encoded.iter().flat_map(|encoded| BASE64_STANDARD.decode(encoded)).flatten().collect(),
        }
    }

    /// Sets the body, in the most readable form that loses nothing.
    pub fn with_body(mut self, bytes: &[u8]) -> Self {
        let is_json =
            self.headers.get("content-type").and_then(Value::as_str).is_some_and(|kind| kind.contains("json"));
        match (serde_json::from_slice(bytes), std::str::from_utf8(bytes)) {
            _ if bytes.is_empty() => {}
            (Ok(json), _) if is_json => self.json = Some(json),
            (_, Ok(text)) if !text.contains('\0') => self.text = Some(text.to_owned()),
            _ => self.base64 = Some(BASE64_STANDARD.encode(bytes)),
        }
        self
    }
}

/// A result as `result` writes it.
pub(crate) fn result_of(payload: &Payload) -> Value {
    match payload {
        Payload::Empty => Value::Null,
        Payload::Json(value) => value.clone(),
        Payload::JsonText(bytes) => {
            serde_json::from_slice(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes).into())
        }
        Payload::Text { text, .. } => text.as_str().into(),
        Payload::Binary(media) => media.to_json(),
    }
}
