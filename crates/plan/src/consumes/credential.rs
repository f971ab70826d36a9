//! The credential that an upstream is sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use naftiko_spec::model::{AuthKind, Authentication};
use naftiko_spec::{Code, Span, Text};
use naftiko_template::{MASK, Secret};

use crate::binds::{self, NamedSecret};
use crate::context::Context;
use crate::report::{Checked, Report, fail_if_broken};
use crate::{AwsKey, Credential, Placement, SecretName};

pub fn credential(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Option<Credential>> {
    fail_if_broken(auth.fault)?;
    if !auth.callers.is_empty() {
        let message = "`callers` are an adapter's, and an upstream is sent one credential";
        return report.fail(Code::InvalidValue, auth.span, message, "move them to an entry of `exposes`");
    }
    match auth.kind {
        None | Some(AuthKind::None) => return Ok(None),
        Some(AuthKind::Bearer) => bearer(context, auth, report),
        Some(AuthKind::ApiKey) => api_key(context, auth, report),
        Some(AuthKind::Basic | AuthKind::Digest) => user_and_password(context, auth, report),
        Some(AuthKind::OAuth2) => super::oauth::client(context, auth, report),
        Some(AuthKind::AwsSigV4) => aws_key(context, auth, report),
    }
    .map(Some)
}

fn bearer(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Credential> {
    if auth.placement.is_some_and(|placement| placement != Placement::Header) {
        let message = "`placement` does nothing here: a bearer token goes in the `Authorization` header";
        report.warn(Code::NoEffect, auth.span, message, "use `type: apikey` to send it elsewhere");
    }
    let token = secret(context, auth, auth.token.as_ref().or(auth.value.as_ref()), "token", report)?;
    header("Authorization", with_scheme("Bearer", &token), auth.span, report)
}

fn api_key(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Credential> {
    let placement = auth.placement.unwrap_or(Placement::Header);
    let name = field(auth, auth.key.as_ref(), "key", report);
    let value = secret(context, auth, auth.value.as_ref(), "value", report);
    let (name, value) = (binds::key_name(context, name?, placement == Placement::Header, report)?, value?);
    match placement {
        Placement::Header => header(&name, value, auth.span, report),
        _ => Ok(Credential::Key { name, placement, value: value.keep(report) }),
    }
}

fn user_and_password(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Credential> {
    let username = field(auth, auth.username.as_ref(), "username", report);
    let username = username.and_then(|name| binds::credential_text(context, name, report));
    // APIs that take their key as the user name take no password, or a filler such as `x`.
    let password = match auth.password.clone().unwrap_or_default() {
        filler if filler.eq_ignore_ascii_case("x") => binds::credential_text(context, &filler, report),
        password => binds::secret_text(context, &password, report),
    };
    let (username, password) = (username?, password?);
    // There the name is the secret, even if its bind says `secret: false`.
    if ["", "x", "X"].contains(&password.value.reveal()) && auth.username.as_ref().is_some_and(|it| it.contains("{{")) {
        report.masked.push(username.value.clone());
    }
    if auth.kind == Some(AuthKind::Digest) {
        return Ok(Credential::Digest { username: username.keep(report), password: password.keep(report) });
    }
    let encoded = BASE64_STANDARD.encode(format!("{}:{}", username.value.reveal(), password.value.reveal()));
    let name = SecretName::derived("base64", &[&username.name, &password.name], "");
    let pair = NamedSecret::hide(context, name, &encoded, report);
    header("Authorization", with_scheme("Basic", &pair), auth.span, report)
}

fn aws_key(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Credential> {
    let id = field(auth, auth.access_key_id.as_ref(), "accessKeyId", report);
    let id = id.and_then(|id| binds::credential_text(context, id, report));
    let key = secret(context, auth, auth.secret_access_key.as_ref(), "secretAccessKey", report);
    let session_token = auth.session_token.as_ref().map(|token| binds::secret_text(context, token, report)).transpose();
    let region = field(auth, auth.region.as_ref(), "region", report).and_then(|it| scope_word(context, it, report));
    let service = auth.service.as_ref().map_or(Ok("s3".to_owned()), |service| scope_word(context, service, report));
    let key = AwsKey {
        id: id?.keep(report),
        secret: key?.keep(report),
        session_token: session_token?.map(|token| token.keep(report)),
        region: region?,
        service: service?,
        unsigned_payload: auth.unsigned_payload == Some(true),
    };
    if key.unsigned_payload && !key.is_s3() && key.service != MASK {
        let message = format!("only S3 takes `unsignedPayload`, and this signs for `{}`", key.service);
        return report.fail(Code::InvalidValue, auth.span, message, "remove it");
    }
    Ok(Credential::AwsSigV4(Box::new(key)))
}

/// A region or a service. It stands between slashes in the signature.
fn scope_word(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<String> {
    let Some(word) = binds::setting(context, text, report)? else { return Ok(MASK.to_owned()) };
    if word.is_empty() || !word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        let help = "write it as AWS does, such as `eu-west-1` or `execute-api`";
        return report.fail(Code::InvalidValue, text.span, format!("`{text}` names no region or service"), help);
    }
    Ok(word)
}

pub(super) fn field<'t>(
    auth: &Authentication,
    text: Option<&'t Text>,
    key: &str,
    report: &mut Report,
) -> Checked<&'t Text> {
    report.required(text, key, &format!("`type: {}`", auth.kind.map_or("", AuthKind::name)), auth.span)
}

pub(super) fn secret(
    context: &Context<'_>,
    auth: &Authentication,
    text: Option<&Text>,
    key: &str,
    report: &mut Report,
) -> Checked<NamedSecret> {
    let text = field(auth, text.filter(|text| !text.is_empty()), key, report)?;
    binds::secret_text(context, text, report)
}

fn with_scheme(scheme: &str, secret: &NamedSecret) -> NamedSecret {
    let value = Secret::new(format!("{scheme} {}", secret.value.reveal()));
    NamedSecret { name: SecretName::derived(scheme, &[&secret.name], ""), value }
}

fn header(name: &str, secret: NamedSecret, span: Span, report: &mut Report) -> Checked<Credential> {
    if secret.value.reveal().contains(char::is_control) {
        let message = "the credential holds a line break or another control character";
        return report.fail(Code::InvalidValue, span, message, "set it again, as one line");
    }
    Ok(Credential::Key { name: name.to_owned(), placement: Placement::Header, value: secret.keep(report) })
}
