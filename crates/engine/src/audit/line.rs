//! The stored form of the audit log.

use std::net::IpAddr;
use std::time::SystemTime;

use serde::Serialize;
use serde_json::Value;

/// It rises when a member changes its meaning or goes away, and not when one is added.
const FORMAT: u8 = 1;

#[derive(Serialize)]
struct Stamped<'s> {
    format: u8,
    time: String,
    #[serde(flatten)]
    line: &'s Line<'s>,
}

/// The members that are not skipped are on every line, if only as null.
#[derive(Default, Serialize)]
pub(crate) struct Line<'l> {
    pub id: Option<String>,
    pub caller: Option<&'l str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<&'l str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<IpAddr>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<&'l str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub task: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<&'l str>,
    pub operation: Option<&'l str>,
    pub outcome: &'l str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused_by: Option<&'l str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<&'l str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub approved: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<f64>,
    pub writes: &'l [WriteLine],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<&'l Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
}

#[derive(Clone, Serialize)]
pub(crate) struct WriteLine {
    /// The upstream's, as `namespace.name`.
    pub operation: String,
    #[serde(rename = "type")]
    pub protocol: &'static str,
    pub method: String,
    pub host: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub redirected_to: Vec<String>,
    pub outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

impl Line<'_> {
    /// Stands where `count` lines were dropped.
    pub(super) fn of_loss(count: u64) -> Self {
        Line { outcome: "lines_lost", count: Some(count), ..Line::default() }
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        // Plain members with names that are text always serialize.
        let mut bytes = serde_json::to_vec(&Stamped { format: FORMAT, time, line: self }).unwrap_or_default();
        bytes.push(b'\n');
        bytes
    }
}
