//! Which collector gets the traces, if any.

use std::collections::HashMap;

use http::{HeaderName, HeaderValue, Uri};
use percent_encoding::percent_decode_str;
use url::Url;

use super::environment::{choices, exporter_variable_name, sdk_is_disabled, variable};

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";

/// It may hold keys, so it has no `Debug`.
#[derive(Clone, PartialEq)]
pub struct Collector {
    /// The whole URL, which usually ends in `/v1/traces`.
    pub(super) url: Url,
    /// The values are still percent-encoded, as the exporter takes them.
    pub(super) headers: HashMap<String, String>,
    /// The service's name, unless a variable gives another.
    pub(super) label: String,
}

impl Collector {
    /// The file's endpoint, or else the one in OpenTelemetry's variables. Errors quote neither, for the keys in them.
    pub fn find(declared: Option<&str>, label: &str) -> Result<Option<Self>, &'static str> {
        let exporters = choices("OTEL_TRACES_EXPORTER", &["otlp", "none"]);
        if exporters.contains(&"none") || sdk_is_disabled() {
            return Ok(None);
        }
        let url = if let Some(base) = declared {
            traces_url(base)?
        } else if let Some(whole) = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") {
            http_url(&whole)?
        } else if let Some(base) = variable("OTEL_EXPORTER_OTLP_ENDPOINT") {
            traces_url(&base)?
        } else if exporters.contains(&"otlp") {
            traces_url(DEFAULT_ENDPOINT)?
        } else {
            return Ok(None);
        };
        Ok(Some(Self { url, headers: headers()?, label: label.to_owned() }))
    }
}

fn http_url(text: &str) -> Result<Url, &'static str> {
    let usable = |url: &Url| matches!(url.scheme(), "http" | "https") && Uri::try_from(url.as_str()).is_ok();
    let url = Url::parse(text.trim()).ok().filter(usable);
    url.ok_or("the OTLP endpoint is not an HTTP URL: write one such as http://localhost:4318")
}

/// Adds `/v1/traces` to a base URL that does not end in it already.
fn traces_url(base: &str) -> Result<Url, &'static str> {
    let mut url = http_url(base)?;
    url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/').trim_end_matches("/v1/traces")));
    Ok(url)
}

/// The exporter would skip a pair that it cannot read, and the collector would then refuse every batch.
fn headers() -> Result<HashMap<String, String>, &'static str> {
    let parse = |pair: &str| {
        let (name, value) = pair.split_once('=').map(|(name, value)| (name.trim(), value.trim()))?;
        HeaderValue::try_from(percent_decode_str(value).collect::<Vec<u8>>()).ok()?;
        Some((HeaderName::try_from(name).ok()?.to_string(), value.to_owned()))
    };
    let name = exporter_variable_name("HEADERS");
    let list = variable(&name).unwrap_or_default();
    let headers: Option<_> = list.split(',').filter(|pair| !pair.trim().is_empty()).map(parse).collect();
    headers.ok_or(if name == "OTEL_EXPORTER_OTLP_HEADERS" {
        "OTEL_EXPORTER_OTLP_HEADERS cannot be read: write NAME=VALUE pairs, with commas between them"
    } else {
        "OTEL_EXPORTER_OTLP_TRACES_HEADERS cannot be read: write NAME=VALUE pairs, with commas between them"
    })
}
