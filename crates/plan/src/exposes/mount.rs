//! An adapter's `path`, `hosts` and `maxRequestsInProgress`.

use naftiko_spec::model::{Adapter, Transport};
use naftiko_spec::{Code, Text};

use crate::context::Context;
use crate::report::{Checked, Report, all};
use crate::{Mount, Purpose, binds};

pub fn mount(
    context: &Context<'_>,
    spec: &Adapter,
    has_port: bool,
    report: &mut Report,
) -> Checked<(Mount, Option<u32>)> {
    let written =
        spec.path.iter().chain(&spec.hosts).map(|it| it.span).chain(spec.max_requests.map(|it| it.span)).next();
    if let Some(span) = written.filter(|_| spec.transport == Some(Transport::Stdio)) {
        report.warn(Code::NoEffect, span, "this does nothing on stdio", "remove it");
    }
    if !has_port {
        return Ok(Default::default());
    }
    let path = spec.path.as_ref().map_or(Ok(""), |path| prefix(path, report));
    let mut hosts = all(spec.hosts.iter().map(|name| host(context, name, report)))?;
    hosts.sort();
    hosts.dedup();
    if let Some(none) = spec.max_requests.filter(|most| most.value == 0) {
        return report.fail(Code::InvalidValue, none.span, "`maxRequestsInProgress` cannot be 0", "write 1 or more");
    }
    Ok((Mount { path: path?.into(), hosts }, spec.max_requests.map(|most| most.value)))
}

fn prefix<'t>(written: &'t Text, report: &mut Report) -> Checked<&'t str> {
    let path = written.strip_suffix('/').unwrap_or(written);
    let is_plain = |segment: &str| {
        !matches!(segment, "" | "." | "..") && segment.chars().all(|c| c.is_ascii_alphanumeric() || "-._~".contains(c))
    };
    if path.is_empty() || path.strip_prefix('/').is_some_and(|rest| rest.split('/').all(is_plain)) {
        return Ok(path);
    }
    let help = "write whole segments of letters, digits and `-._~`, such as `/api/v1`";
    report.fail(Code::BadPath, written.span, format!("an adapter cannot be served under `{written}`"), help)
}

fn host(context: &Context<'_>, written: &Text, report: &mut Report) -> Checked<String> {
    let value = binds::setting(context, written, report)?;
    if written.contains("{{") && (value.is_none() || context.options.purpose != Purpose::Run) {
        return Ok(written.to_string());
    }
    let name = value.unwrap_or_default().trim_end_matches('.').to_ascii_lowercase();
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if name.strip_prefix("*.").unwrap_or(&name).split('.').all(is_label) {
        return Ok(name);
    }
    let help = "write a name with no scheme or port, such as `api.harbour.test` or `*.harbour.test`";
    report.fail(Code::InvalidValue, written.span, format!("`{written}` gives no host name"), help)
}
