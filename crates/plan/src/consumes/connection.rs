//! `clientCertificate` and `http2`.

use naftiko_spec::model::{self, ClientCertificate};
use naftiko_spec::{Code, Span, Text};
use naftiko_template::Secret;

use crate::binds::{self, NamedSecret};
use crate::context::Context;
use crate::report::{Checked, Report, fail_if_broken};
use crate::{Connection, Purpose, SecretName, locations};

pub fn connection(context: &Context<'_>, spec: &model::Upstream, report: &mut Report) -> Checked<Connection> {
    let Some(written) = &spec.client_certificate else {
        return Ok(Connection { certificate: None, http2: spec.http2 });
    };
    if spec.base_uri.as_ref().is_some_and(|uri| uri.starts_with("http://")) {
        let message = "`clientCertificate` does nothing over plain HTTP";
        report.warn(Code::NoEffect, written.span, message, "use `https://`");
    }
    Ok(Connection { certificate: Some(certificate(context, written, report)?), http2: spec.http2 })
}

fn certificate(context: &Context<'_>, spec: &ClientCertificate, report: &mut Report) -> Checked<SecretName> {
    fail_if_broken(spec.fault)?;
    let chain = pem(context, "certificate", (&spec.certificate, &spec.certificate_file), report);
    let key = pem(context, "key", (&spec.key, &spec.key_file), report);
    let (Some(chain), key) = (chain?, key?) else {
        let help = "add `certificateFile` and `keyFile`";
        return report.fail(Code::MissingKey, spec.span, "`clientCertificate` names no certificate", help);
    };
    let parts: Vec<&NamedSecret> = [&chain].into_iter().chain(&key).collect();
    let both = parts.iter().map(|part| part.value.reveal()).collect::<Vec<_>>().join("\n");
    if context.options.purpose == Purpose::Run {
        check(&both, spec.span, report)?;
    }
    let name = SecretName::derived("certificate", &parts.iter().map(|part| &part.name).collect::<Vec<_>>(), "");
    Ok(NamedSecret { name, value: Secret::new(both) }.keep(report))
}

/// The PEM text of `key` or of `keyFile`. A file is read only if the catalogue is to be run.
fn pem(
    context: &Context<'_>,
    key: &str,
    written: (&Option<Text>, &Option<Text>),
    report: &mut Report,
) -> Checked<Option<NamedSecret>> {
    match written {
        (None, None) => Ok(None),
        (Some(text), None) if key == "key" => binds::secret_text(context, text, report).map(Some),
        (Some(text), None) => binds::credential_text(context, text, report).map(Some),
        (None, Some(file)) => {
            let location = Text::new(&binds::setting(context, file, report)?.unwrap_or_default(), file.span);
            let (origin, text) = match context.options.purpose {
                Purpose::Run => {
                    let path = locations::locate(context, &location, report)?;
                    (path.display().to_string(), locations::read_text(context, &path, file.span, report)?)
                }
                _ => (format!("{} {location}", context.about.file), String::new()),
            };
            Ok(Some(NamedSecret { name: SecretName::new(file, &origin), value: Secret::new(text) }))
        }
        (Some(text), Some(_)) => {
            let message = format!("only one of `{key}` and `{key}File` can be given");
            report.fail(Code::InvalidValue, text.span, message, "keep one of them")
        }
    }
}

/// Finds the usual mistakes at the start. TLS reads the rest at the first call.
fn check(pem: &str, span: Span, report: &mut Report) -> Checked<()> {
    let has = |label: &str| pem.lines().any(|line| line.starts_with("-----BEGIN ") && line.trim_end().ends_with(label));
    let (message, help) = if pem.contains(r"-----\n") {
        (
            r"has `\n` in place of line breaks",
            "keep the real line breaks, or name files with `certificateFile` and `keyFile`",
        )
    } else if !has("BEGIN CERTIFICATE-----") {
        ("has no PEM certificate", "convert a .p12 or .pfx file with `openssl pkcs12 -nodes`, and keep its line breaks")
    } else if has("ENCRYPTED PRIVATE KEY-----") || pem.contains("Proc-Type: 4,ENCRYPTED") {
        ("has a key with a passphrase", "write one without it: `openssl pkey -in KEY -out NEW`")
    } else if !has("PRIVATE KEY-----") {
        ("has no PEM private key", "name it with `keyFile`")
    } else {
        return Ok(());
    };
    report.fail(Code::InvalidValue, span, format!("`clientCertificate` {message}"), help)
}
