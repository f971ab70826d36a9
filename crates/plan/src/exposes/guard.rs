//! What an adapter demands of its callers. Anything unclear keeps the adapter closed.

use naftiko_spec::model::{AuthKind, Authentication};
use naftiko_spec::{Code, Text};

use super::callers::named_keys;
use crate::binds::NamedSecret;
use crate::context::Context;
use crate::report::{Checked, Report, fail_if_broken};
use crate::{AcceptedKey, Guard, OAuthGuard, Placement, SecretName, TokenValidation, binds};

pub fn guard(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Option<Guard>> {
    fail_if_broken(auth.fault)?;
    Ok(Some(match auth.kind.ok_or(Code::BadGuard)? {
        AuthKind::None => return Ok(None),
        AuthKind::Bearer => {
            Guard::Bearer(keys(context, auth, auth.token.as_ref().or(auth.value.as_ref()), "token", report)?)
        }
        AuthKind::ApiKey => {
            let placement = auth.placement.unwrap_or(Placement::Header);
            if !matches!(placement, Placement::Header | Placement::Query) {
                let message = "callers can send a key only in a header or the query";
                return report.fail(Code::BadGuard, auth.span, message, "set `placement: header`");
            }
            let name = field(auth, auth.key.as_ref(), "key", report);
            let keys = keys(context, auth, auth.value.as_ref(), "value", report);
            let name = binds::key_name(context, name?, placement == Placement::Header, report)?;
            Guard::ApiKey { name, placement, keys: keys? }
        }
        AuthKind::Basic => {
            let username = field(auth, auth.username.as_ref(), "username", report);
            let username = username.and_then(|name| binds::credential_text(context, name, report));
            let password = secret(context, auth, auth.password.as_ref(), "password", report)?;
            Guard::Basic { username: username?.keep(report), password }
        }
        AuthKind::Digest => {
            let message = "digest authentication of callers is not supported";
            return report.fail(Code::Unsupported, auth.span, message, "use `basic` or `bearer` behind TLS");
        }
        AuthKind::AwsSigV4 => {
            let message = "`awsSigV4` signs our own requests, and cannot check a caller's";
            return report.fail(Code::BadGuard, auth.span, message, "use `bearer`, `apikey` or `oauth2` on an adapter");
        }
        AuthKind::OAuth2 => oauth(context, auth, report)?,
    }))
}

/// The one key that all callers share, or else each caller's own.
fn keys(
    context: &Context<'_>,
    auth: &Authentication,
    shared: Option<&Text>,
    key: &str,
    report: &mut Report,
) -> Checked<Vec<AcceptedKey>> {
    match (shared, auth.callers.is_empty()) {
        (_, true) => Ok(vec![AcceptedKey { secret: secret(context, auth, shared, key, report)?, caller: None }]),
        (None, false) => named_keys(context, &auth.callers, report),
        (Some(shared), false) => {
            let message = format!("`authentication` has both `{key}` and `callers`");
            report.fail(Code::BadGuard, shared.span, message, format!("give that `{key}` to a caller with a name"))
        }
    }
}

fn oauth(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Guard> {
    let issuer = field(auth, auth.authorization_server.as_ref(), "authorizationServerUri", report);
    let issuer = issuer.and_then(|uri| binds::url_setting(context, uri, report));
    let resource = field(auth, auth.resource.as_ref(), "resource", report)?;
    let resource = binds::setting(context, resource, report)?.unwrap_or_default();
    let audience = auth.audience.as_ref().map_or(Ok(None), |audience| binds::setting(context, audience, report))?;
    let client = match &auth.client_id {
        Some(id) => Some((
            binds::credential_text(context, id, report)?.keep(report),
            secret(context, auth, auth.client_secret.as_ref(), "clientSecret", report)?,
        )),
        None => None,
    };
    let settings = OAuthGuard {
        issuer: issuer?,
        audience: audience.filter(|audience| !audience.is_empty()).unwrap_or_else(|| resource.clone()),
        resource,
        scopes: auth.scopes.iter().map(Text::to_string).collect(),
        validation: auth.token_validation.unwrap_or(TokenValidation::Jwks),
        token_endpoint: auth.token_endpoint.as_ref().or(auth.token_url.as_ref()).map(Text::to_string),
    };
    Ok(Guard::OAuth { settings: Box::new(settings), client })
}

fn field<'t>(auth: &Authentication, text: Option<&'t Text>, key: &str, report: &mut Report) -> Checked<&'t Text> {
    let message = || format!("`authentication` has no `{key}`, so the adapter stays closed");
    text.filter(|text| !text.trim().is_empty())
        .map_or_else(|| report.fail(Code::BadGuard, auth.span, message(), format!("set `{key}`")), Ok)
}

fn secret(
    context: &Context<'_>,
    auth: &Authentication,
    text: Option<&Text>,
    key: &str,
    report: &mut Report,
) -> Checked<SecretName> {
    let text = field(auth, text, key, report)?;
    Ok(usable_secret(context, text, key, report)?.keep(report))
}

pub fn usable_secret(context: &Context<'_>, text: &Text, key: &str, report: &mut Report) -> Checked<NamedSecret> {
    let secret = binds::secret_text(context, text, report)?;
    // Half a template, or one that renders to nothing, would make a password that anyone can guess.
    if secret.value.reveal().trim().is_empty() || (!text.contains("{{") && text.starts_with('{') && text.ends_with('}'))
    {
        return report.fail(
            Code::BadGuard,
            text.span,
            format!("`{key}` resolves to no secret"),
            "write `\"{{env.NAME}}\"`",
        );
    }
    Ok(secret)
}
