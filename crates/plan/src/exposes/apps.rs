//! MCP Apps: the `ui` of a tool or a resource, as its `_meta.ui`.

use std::sync::Arc;

use naftiko_spec::model::{Adapter, Ui};
use naftiko_spec::{Code, Text, suggest};
use serde_json::{Map, Value, json};

use crate::report::{Checked, Report};

pub const PAGE_TYPE: &str = "text/html;profile=mcp-app";

pub fn of_tool(ui: &Ui, adapter: &Adapter, report: &mut Report) -> Checked<Arc<Value>> {
    if ui.csp.is_some() || ui.permissions.is_some() || ui.domain.is_some() || ui.prefers_border.is_some() {
        let message = "a tool's `ui` takes only `resourceUri` and `visibility`";
        report.warn(Code::NoEffect, ui.span, message, "move the rest to the `ui` of the resource");
    }
    let uris = adapter.mcp_resources.iter().filter_map(|resource| resource.uri.as_deref());
    let pages: Vec<&str> = uris.filter(|uri| uri.starts_with("ui://")).collect();
    if let Some(uri) = ui.resource_uri.as_ref().filter(|uri| !pages.contains(&&***uri)) {
        let message = format!("this adapter has no `ui://` resource `{uri}`");
        return report.fail(Code::UnknownOperation, uri.span, message, suggest(uri, pages));
    }
    let visibility = (!ui.visibility.is_empty()).then(|| ui.visibility.iter().map(|it| it.name()).collect());
    Ok(Arc::new(object([("resourceUri", text(ui.resource_uri.as_ref())), ("visibility", visibility)])))
}

pub fn of_resource(ui: &Ui, report: &mut Report) -> Arc<Value> {
    if ui.resource_uri.is_some() || !ui.visibility.is_empty() {
        let message = "`resourceUri` and `visibility` do nothing on a resource";
        report.warn(Code::NoEffect, ui.span, message, "move them to the `ui` of a tool");
    }
    let csp = ui.csp.as_ref().map(|csp| {
        object([
            ("connectDomains", list(&csp.connect)),
            ("resourceDomains", list(&csp.resources)),
            ("frameDomains", list(&csp.frames)),
            ("baseUriDomains", list(&csp.base)),
        ])
    });
    let asked = |flag: Option<bool>| (flag == Some(true)).then(|| json!({}));
    let permissions = ui.permissions.as_ref().map(|it| {
        object([
            ("camera", asked(it.camera)),
            ("microphone", asked(it.microphone)),
            ("geolocation", asked(it.geolocation)),
            ("clipboardWrite", asked(it.clipboard_write)),
        ])
    });
    let (domain, border) = (text(ui.domain.as_ref()), ui.prefers_border.map(Value::from));
    Arc::new(object([("csp", csp), ("permissions", permissions), ("domain", domain), ("prefersBorder", border)]))
}

/// Of the members that have a value.
pub(super) fn members<const N: usize>(all: [(&str, Option<Value>); N]) -> Map<String, Value> {
    all.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

pub(super) fn object<const N: usize>(all: [(&str, Option<Value>); N]) -> Value {
    members(all).into()
}

pub(super) fn text(text: Option<&Text>) -> Option<Value> {
    text.map(|text| text.trim().into())
}

pub(super) fn list(texts: &[Text]) -> Option<Value> {
    (!texts.is_empty()).then(|| texts.iter().map(|text| &**text).collect())
}
