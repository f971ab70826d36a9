//! An MCP adapter's `trust`.

use ipnet::IpNet;
use naftiko_spec::model::{self, Adapter, AuthKind, Transport, TrustMode};
use naftiko_spec::{Code, Text};

use crate::Trust;
use crate::report::{Checked, Report, all, fail_if_broken};

pub fn trust(adapter: &Adapter, has_port: bool, report: &mut Report) -> Checked<Option<Trust>> {
    let Some(spec) = &adapter.trust else { return Ok(None) };
    fail_if_broken(spec.fault)?;
    if adapter.transport == Some(Transport::Stdio) {
        report.warn(Code::NoEffect, spec.span, "`trust` does nothing on stdio", "remove it");
    }
    if !has_port {
        return Ok(None);
    }
    let has_tokens = adapter.authentication.as_ref().is_some_and(|it| it.kind == Some(AuthKind::OAuth2));
    match spec.mode {
        Some(TrustMode::Forwarded) => forwarded(spec, report).map(Some),
        // Whoever lists networks counts on other peers being kept out.
        _ if spec.header.is_some() || !spec.networks.is_empty() => {
            let message = "`agentIdentityHeader` and `trustedNetworks` hold only with `mode: forwarded`";
            report.fail(Code::BadGuard, spec.span, message, "set that mode, or remove them")
        }
        Some(TrustMode::Verify) if has_tokens => Ok(Some(Trust::Verified)),
        Some(TrustMode::Verify) => {
            let message = "`mode: verify` has no token to read, so the adapter stays closed";
            report.fail(Code::BadGuard, spec.span, message, "give the adapter `authentication` of `type: oauth2`")
        }
        Some(TrustMode::None) | None => Ok(None),
    }
}

fn forwarded(spec: &model::Trust, report: &mut Report) -> Checked<Trust> {
    let Some(header) = spec.header.as_ref().filter(|_| !spec.networks.is_empty()) else {
        let message = "`mode: forwarded` needs `agentIdentityHeader` and `trustedNetworks`";
        return report.fail(Code::BadGuard, spec.span, message, "name the gateway's header and its networks");
    };
    let name = report.header_name(header)?;
    if ["authorization", "proxy-authorization", "cookie"].contains(&name.as_str()) {
        let message = format!("`{header}` holds a credential, and an agent's name goes into the log");
        return report.fail(Code::BadGuard, header.span, message, "name a header such as `X-Agent-Id`");
    }
    let mut networks = all(spec.networks.iter().map(|written| network(written, report)))?;
    networks.sort();
    Ok(Trust::Forwarded { header: name, networks })
}

fn network(written: &Text, report: &mut Report) -> Checked<IpNet> {
    let help = "write an address and the length of its prefix, such as `10.20.0.0/16`, or `10.20.0.7/32` for one";
    let parsed = written.trim().parse::<IpNet>();
    parsed.or_else(|_| report.fail(Code::BadGuard, written.span, format!("`{written}` is not a network"), help))
}
