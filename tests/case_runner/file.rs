//! The format of `calls.yaml`.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub tool: Option<String>,
    /// `METHOD /path?query`, in place of `tool`.
    pub route: Option<String>,
    pub except: Option<String>,
    /// JSON text, so that digits and key order are the file's own.
    pub arguments: Option<String>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub upstream: Vec<Exchange>,
    result: Option<String>,
    result_base64: Option<String>,
    #[serde(default)]
    pub error: Vec<String>,
    #[serde(default)]
    pub never: Vec<String>,
    pub status: Option<u16>,
    pub notice: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exchange {
    pub request: String,
    #[serde(default)]
    pub elsewhere: bool,
    #[serde(default)]
    pub headers: BTreeMap<String, Option<String>>,
    #[serde(default)]
    pub body: String,
    pub status: Option<u16>,
    #[serde(default)]
    pub reply_headers: BTreeMap<String, String>,
    reply: Option<String>,
    reply_base64: Option<String>,
}

impl Case {
    pub fn result(&self) -> Option<Vec<u8>> {
        bytes(&self.result, &self.result_base64)
    }
}

impl Exchange {
    pub fn reply(&self) -> Vec<u8> {
        bytes(&self.reply, &self.reply_base64).unwrap_or_else(|| b"{}".into())
    }
}

fn bytes(text: &Option<String>, base64: &Option<String>) -> Option<Vec<u8>> {
    text.clone().map(Vec::from).or_else(|| base64.as_ref().map(|encoded| BASE64_STANDARD.decode(encoded).unwrap()))
}
