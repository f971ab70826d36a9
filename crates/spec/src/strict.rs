//! What `--strict` reports: forms that we run and the official schema forbids.

use crate::key::{Form, Key};
use crate::model::{Action, AdapterKind, AuthKind, Document, Output, Transport};
use crate::reader::Reader;
use crate::{Entry, Node, NodeKind, Span, Text, Version};

fn is_here(places: &[&str], record_type: &str, role: &str) -> bool {
    places.is_empty() || places.contains(&record_type) || places.contains(&role)
}

fn is_later_here(places: &[&str], record_type: &str, reader: &Reader<'_>) -> bool {
    reader.version >= Version::Beta6 && !places.is_empty() && is_here(places, record_type, reader.role)
}

pub fn check_entry(key: &Key, record_type: &str, entry: &Entry, reader: &mut Reader<'_>) {
    if !reader.strict {
        return;
    }
    let (rules, name, value) = (&key.official, &entry.key, &entry.value);
    let official_name = key.name_in(reader.version);
    let is_empty = matches!(value.kind, NodeKind::List(_) | NodeKind::Map(_))
        && value.items().is_empty()
        && value.entries().is_empty();
    let is_recent = reader.version >= Version::Beta6;
    let is_allowed =
        is_here(rules.allowed_in, record_type, reader.role) || is_later_here(rules.later_in, record_type, reader);
    let is_latest_name = reader.version_at(name.span) >= Version::Beta11 && key.latest_name == Some(&**name);
    let form = match rules.form {
        Form::Call | Form::BaseUri | Form::OperationName if is_recent => Form::Any,
        form => form,
    };
    if rules.since.is_none() || !is_allowed {
        reader.unofficial(name.span, || format!("the official schema has no `{name}` here"));
    } else if rules.since > Some(reader.version) {
        reader.unofficial(name.span, || format!("`{name}` came in a later version than this file declares"));
    } else if **name != *official_name && !is_latest_name {
        reader.unofficial(name.span, || format!("this version calls `{name}` `{official_name}`"));
    } else if value.is_null() || (is_empty && !(rules.may_be_empty)(reader.version)) {
        reader.unofficial(name.span, || format!("the official schema forbids an empty `{name}`"));
    } else if matches!(rules.form, Form::Text) && !matches!(value.kind, NodeKind::Text(_)) {
        reader.unofficial(value.span, || format!("the official schema wants `{name}` to be text"));
    } else if let Some(expected) = value.text().and_then(|text| unmet(form, &text)) {
        reader.unofficial(value.span, || format!("the official schema wants `{name}` to be {expected}"));
    }
}

pub fn check_absent(key: &Key, record_type: &str, noun: &str, span: Span, reader: &mut Reader<'_>) {
    if key.official.demanded_in.is_some_and(|places| is_here(places, record_type, reader.role))
        && !is_later_here(key.official.waived_in, record_type, reader)
    {
        let name = key.name_in(reader.version);
        reader.unofficial(span, || format!("the official schema demands `{name}` in {noun}"));
    }
}

fn unmet(form: Form, text: &str) -> Option<String> {
    let made_of = |text: &str, extra: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
    };
    let (met, expected) = match form {
        Form::Any | Form::Text => return None,
        Form::OneOf(words) => return (!words.contains(&text)).then(|| format!("one of {}", words.join(", "))),
        Form::Kebab | Form::OperationName => (made_of(text, "-"), "letters, digits and hyphens"),
        Form::Identifier => (made_of(text, "-_*"), "letters, digits, `-`, `_` and `*`"),
        Form::Call => (
            text.split_once('.').is_some_and(|(left, right)| made_of(left, "-") && made_of(right, "-")),
            "`namespace.name`, in letters, digits and hyphens",
        ),
        Form::Address => (
            text.parse::<std::net::Ipv6Addr>().is_ok() || text.split('.').all(|label| made_of(label, "-")),
            "a host name or an IP address",
        ),
        Form::BaseUri => {
            let rest = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")).unwrap_or("");
            let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
            (!host.is_empty() && !path.contains('{'), "an HTTP URL with no `{` in its path")
        }
        Form::Date => (humantime::parse_rfc3339(&format!("{text}T00:00:00Z")).is_ok(), "a date such as 2026-01-31"),
        Form::Uri => (text.contains("://"), "a URI"),
        Form::FileUri => (text.starts_with("file:///"), "a `file:///` URI"),
        Form::MediaType => {
            // Parameters are not checked. The official pattern takes fewer characters than HTTP does, and no `*`.
            let bare = text.split(';').next().and_then(|bare| bare.trim_end().parse::<mime::Mime>().ok());
            let is_official = |bare: mime::Mime| bare.subtype() != "" && made_of(bare.essence_str(), "/!#$&^_.+-");
            (bare.is_some_and(is_official), "a media type such as image/png")
        }
    };
    (!met).then(|| expected.to_owned())
}

/// The rules that involve more than one key.
pub fn check_document(document: &Document, reader: &mut Reader<'_>) {
    let root_consumes = !document.consumes.is_empty();
    if document.capability.is_some() == root_consumes && (root_consumes || reader.version < Version::Alpha3) {
        reader.unofficial(document.span, || {
            "the official schema wants either `capability` or `consumes` at the top".into()
        });
    }
    if let Some(bind) =
        document.binds.first().filter(|_| document.capability.is_some() && reader.version >= Version::Beta10)
    {
        reader.unofficial(bind.span, || "from 1.0.0-beta10 on, `binds` belongs under `capability`".into());
    }
    let credentials = document.all_upstreams().filter_map(|upstream| upstream.authentication.as_ref());
    let is_latest = reader.version >= Version::Beta11;
    for credential in credentials.filter(|it| is_latest && it.kind == Some(AuthKind::OAuth2)) {
        reader.unofficial(credential.span, || "this version refuses `oauth2` on an upstream".into());
    }
    for (name, source) in document.all_binds().flat_map(|bind| &bind.keys.0) {
        let upper = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        if !upper || unmet(Form::Identifier, source).is_some() {
            reader.unofficial(name.span, || "the official schema wants a bind written `UPPER_CASE: plain-key`".into());
        }
    }
    for function in document.all_aggregates().flat_map(|aggregate| &aggregate.functions) {
        check_name(function, reader);
        check_action(function, true, reader);
    }
    for adapter in document.all_adapters() {
        if let Some(port) = adapter.port.filter(|port| port.value == 0 || adapter.transport == Some(Transport::Stdio)) {
            reader.unofficial(port.span, || "the official schema forbids port 0, and a port on stdio".into());
        }
        if adapter.kind == Some(AdapterKind::Control) && reader.version == Version::Alpha1 {
            reader.unofficial(adapter.span, || "the control adapter came in 1.0.0-alpha2".into());
        }
        if adapter.kind == Some(AdapterKind::Skill) && reader.version >= Version::Beta10 {
            reader.unofficial(adapter.span, || {
                "this version has `skills` on the `mcp` adapter, and no `skill` one".into()
            });
        }
        let is_recent = reader.version >= Version::Beta6;
        for tool in &adapter.tools {
            if tool.reference.is_none() && tool.description.is_none() {
                reader.unofficial(tool.span, || "the official schema demands `description` in a tool".into());
            }
            check_action(tool, true, reader);
        }
        for resource in adapter.rest_resources.iter().filter(|it| it.operations.is_empty() && it.forward.is_none()) {
            reader.unofficial(resource.span, || "the official schema demands `operations` or `forward` here".into());
        }
        let routes = adapter.rest_resources.iter().flat_map(|resource| &resource.operations);
        routes.clone().chain(adapter.tools.iter().filter(|_| !is_recent)).for_each(|action| check_name(action, reader));
        routes.chain(&adapter.mcp_resources).for_each(|action| check_action(action, false, reader));
    }
}

/// Only an MCP resource's name may hold `_` or `*`. Other characters have been reported with the key.
fn check_name(action: &Action, reader: &mut Reader<'_>) {
    let Some(name) = action.name.as_ref().filter(|name| unmet(Form::Identifier, name).is_none()) else { return };
    if let Some(expected) = unmet(Form::Kebab, name) {
        reader.unofficial(name.span, || format!("the official schema wants `name` to be {expected}"));
    }
}

fn check_action(action: &Action, may_mock: bool, reader: &mut Reader<'_>) {
    let step_values = crate::model::all_steps(&action.steps).into_iter().flat_map(|step| &step.with.0);
    for (name, value) in action.with.0.iter().chain(step_values) {
        if !matches!(value.kind, NodeKind::Text(_) | NodeKind::Number(_)) {
            reader.unofficial(value.span, || format!("the official schema wants `{name}` to be text or a number"));
        }
    }
    let contents = action.responses.iter().flat_map(Node::entries).filter_map(|reply| reply.value.get("content"));
    for content in contents.clone().filter(|content| content.entries().is_empty()) {
        reader.unofficial(content.span, || "the official schema forbids an empty `content`".into());
    }
    for flag in contents.flat_map(Node::entries).filter_map(|content| content.value.get("binary")) {
        if !matches!(flag.kind, NodeKind::Bool(_)) {
            reader.unofficial(flag.span, || "the official schema wants a plain `true` or `false`".into());
        }
    }
    let is_mock = may_mock && action.call.is_none() && action.steps.is_empty();
    let is_recent = reader.version >= Version::Beta6;
    // A route's mock may then be a mapping by name, which nests.
    let is_named_mock = |output: &Output| {
        is_recent && !may_mock && action.call.is_none() && action.steps.is_empty() && output.name.is_some()
    };
    for output in action.outputs.iter().filter(|output| action.reference.is_none() && !is_named_mock(output)) {
        if is_mock {
            demand(output, "name", output.name.is_some(), reader);
            demand(output, "value", output.value.is_some(), reader);
        } else {
            check_output(output, !action.steps.is_empty(), reader);
        }
    }
}

fn demand(output: &Output, key: &str, present: bool, reader: &mut Reader<'_>) {
    if !present {
        reader.unofficial(output.span, || format!("the official schema demands `{key}` in this output"));
    }
}

fn check_output(output: &Output, orchestrated: bool, reader: &mut Reader<'_>) {
    if output.schema.is_some() {
        return;
    }
    let stray: Option<&Text> = if orchestrated { output.mapping.as_ref() } else { output.name.as_ref() };
    if let Some(stray) = stray {
        let key = if orchestrated { "mapping" } else { "name" };
        reader.unofficial(stray.span, || format!("the official schema has no `{key}` in this kind of output"));
    }
    if orchestrated && reader.version < Version::Alpha3 {
        demand(output, "name", output.name.is_some(), reader);
    }
    match output.kind.map(|kind| kind.name()) {
        Some("object" | "array") if orchestrated && reader.version >= Version::Beta6 => {}
        Some("object") => demand(output, "properties", output.properties.is_some(), reader),
        Some("array") => demand(output, "items", output.items.is_some(), reader),
        _ => {
            let has_one_source = orchestrated || output.mapping.is_some() != output.value.is_some();
            demand(output, "mapping` or `value", has_one_source, reader);
        }
    }
    output.children().for_each(|child| check_output(child, orchestrated, reader));
}
