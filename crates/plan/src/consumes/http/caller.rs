//! The headers that tell an upstream who calls: the caller's own, and those that claims fill.

use http::HeaderName;
use naftiko_spec::model::{self, AuthKind, Forward, IdentityHeader, IfMissing};
use naftiko_spec::{Code, Text};

use crate::link::Declared;
use crate::report::{Checked, Report, all, fail_if_broken};
use crate::{Claim, Expr, Field, ForwardHeader, HttpTemplate, Signature};

/// `headers` are those that the file sets.
pub fn forward_headers(declared: Declared<'_>, headers: &[Field], report: &mut Report) -> Checked<Vec<ForwardHeader>> {
    let rules = declared.upstream.forward_headers.iter().chain(&declared.operation.forward_headers);
    all(rules.map(|model::ForwardHeader(rule)| {
        fail_if_broken(rule.fault)?;
        let sent = rule.sent_as.as_ref().unwrap_or(&rule.name);
        let (from, to) = (report.header_name(&rule.name)?, report.header_name(sent)?);
        if headers.iter().any(|field| field.name.eq_ignore_ascii_case(sent) && field.value.reads_a_claim()) {
            let message = format!("a claim fills `{sent}`, and with this any caller could replace it");
            return report.fail(Code::InvalidValue, sent.span, message, "remove it from `forwardHeaders`");
        }
        let prefix = rule.prefix.clone().unwrap_or_default();
        if prefix.contains(char::is_control) || prefix.contains("{{") {
            let help = "write plain text on one line, such as `prefix: \"Bearer \"`";
            return report.fail(Code::InvalidValue, prefix.span, "`prefix` cannot start a header's value", help);
        }
        Ok(ForwardHeader { from, to, prefix: prefix.value, is_optional: rule.if_missing == Some(IfMissing::Omit) })
    }))
}

/// Adds a `forward`'s `identityHeaders` to its request. No header of those names comes from anywhere else.
pub fn add_identity_headers(
    spec: &Forward,
    template: &mut HttpTemplate,
    signature: &mut Signature,
    report: &mut Report,
) -> Checked<()> {
    let added = spec.identity_headers.0.iter().map(|(written, IdentityHeader(rule))| {
        fail_if_broken(rule.fault)?;
        let name = identity_header_name(written, report)?;
        template.headers.retain(|field| !field.name.eq_ignore_ascii_case(written));
        template.forward_headers.retain(|header| header.to != name);
        template.trusted_headers.iter_mut().for_each(|trusted| trusted.retain(|other| *other != name));
        let claim = Claim { name: rule.claim.value.clone(), is_optional: rule.if_missing == Some(IfMissing::Omit) };
        signature.claims.push(claim.clone());
        let (name, label) = (written.value.clone(), written.value.clone());
        template.headers.push(Field { name, label, value: Expr::Claim(claim), ..Field::default() });
        Ok(())
    });
    all(added).map(drop)
}

/// Those headers set access rules and copy other objects, and our key would sign whatever a caller put there.
pub fn refuse_signed_headers(spec: &Forward, upstream: &model::Upstream, report: &mut Report) -> Checked<()> {
    let is_signed = upstream.authentication.as_ref().is_some_and(|auth| auth.kind == Some(AuthKind::AwsSigV4));
    match spec.trusted_headers.iter().find(|name| is_signed && name.to_ascii_lowercase().starts_with("x-amz-")) {
        Some(name) => {
            let message = format!("a `forward` that is signed cannot trust `{name}`");
            report.fail(
                Code::InvalidValue,
                name.span,
                message,
                "fix it in the upstream's `headers`, or declare an operation",
            )
        }
        None => Ok(()),
    }
}

fn identity_header_name(written: &Text, report: &mut Report) -> Checked<HeaderName> {
    let name = report.header_name(written)?;
    if matches!(name.as_str(), "authorization" | "cookie" | "host" | "content-length" | "transfer-encoding") {
        let message = format!("`{written}` has a meaning of its own, and cannot carry a claim");
        return report.fail(Code::InvalidValue, written.span, message, "use a name such as `X-User`");
    }
    Ok(name)
}
