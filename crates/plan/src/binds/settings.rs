//! Templates that are filled once, at load, from binds alone: credentials, addresses and the like.

use naftiko_spec::{Code, Span, Text};
use naftiko_template::{Escape, Resolved, Secret, Template};
use serde_json::Map;

use super::{BindKey, NamedSecret, demand, secret, value};
use crate::context::Context;
use crate::report::{Checked, Report};
use crate::{SecretName, UNKNOWN_BASE_URI, locations};

/// A field of a credential that is no secret if the file spells it out, such as a user's name.
pub fn credential_text(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<NamedSecret> {
    fill(context, text, report, |bound, report| secret(context, bound, text.span, report))
}

/// A field of a credential that should never be written into a file.
pub fn secret_text(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<NamedSecret> {
    let filled = credential_text(context, text, report)?;
    if text.is_empty() || text.contains("{{") {
        return Ok(filled);
    }
    warn_written_secret(text.span, true, report);
    Ok(NamedSecret::hide(context, filled.name, filled.value.reveal(), report))
}

pub fn warn_written_secret(span: Span, is_masked: bool, report: &mut Report) {
    let message = match is_masked {
        true => "a secret is written into the file",
        false => "a secret may be written into the file, and dry runs, recordings and errors will show it",
    };
    let help = "write `{{env.NAME}}` here, and give the value in the environment or with `--env-file`";
    report.warn(Code::WrittenSecret, span, message, help);
}

/// A setting that may name binds, but is no secret. None if one of them has no value for this purpose.
pub fn setting(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<Option<String>> {
    Ok(named_setting(context, text, report)?.map(|filled| filled.value.reveal().to_owned()))
}

/// As [`setting`], with a name for any part of it that turns out to be a secret.
pub fn named_setting(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<Option<NamedSecret>> {
    let mut is_complete = true;
    let filled = fill(context, text, report, |bound, report| {
        let (name, value) = value::read(context, bound, text.span, report)?;
        is_complete &= value.is_some();
        Ok(NamedSecret { name, value: Secret::new(value.unwrap_or_default()) })
    })?;
    Ok(is_complete.then_some(filled))
}

/// A URL that we will call.
pub fn url_setting(context: &Context<'_>, text: &Text, report: &mut Report) -> Checked<String> {
    let Some(written) = setting(context, text, report)? else { return Ok(UNKNOWN_BASE_URI.to_owned()) };
    match url::Url::parse(&written) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            locations::check_host(context, &url, text.span, report).map(|()| written)
        }
        _ => {
            let message = format!("`{text}` is not an HTTP or HTTPS URL");
            report.fail(Code::InvalidValue, text.span, message, "start it with `https://`")
        }
    }
}

/// The name of the header, query parameter or cookie that carries an API key.
pub fn key_name(context: &Context<'_>, written: &Text, in_header: bool, report: &mut Report) -> Checked<String> {
    let name = setting(context, written, report)?.unwrap_or_else(|| "unknown".to_owned());
    if in_header {
        report.header_name(&Text::new(&name, written.span))?;
    }
    Ok(name)
}

/// The `NAME` of a `${NAME}`, which other tools expand and we do not.
pub fn foreign_variable(text: &str) -> Option<&str> {
    let (name, _) = text.split_once("${")?.1.split_once('}')?;
    name.starts_with(|c: char| c.is_alphabetic()).then_some(name)
}

fn fill(
    context: &Context<'_>,
    text: &Text,
    report: &mut Report,
    mut value_of: impl FnMut(&BindKey<'_>, &mut Report) -> Checked<NamedSecret>,
) -> Checked<NamedSecret> {
    if let Some(name) = foreign_variable(text) {
        let help = format!("write `{{{{env.{}}}}}`", name.trim_start_matches("env."));
        return report.fail(Code::BadTemplate, text.span, format!("`${{{name}}}` is not Naftiko syntax"), help);
    }
    let template = report.parsed(Template::parse(text), Code::BadTemplate, text.span)?;
    let (mut values, mut names, mut result) = (Map::new(), Vec::new(), Ok(()));
    // Numbers stand in for the names, so that `{{KEY}}` and `{{env.KEY}}` make the same secret.
    let template: Template = template.resolve(&mut |mention| {
        let number = names.len().to_string();
        match demand(context, mention.name, text.span, report).and_then(|bound| value_of(&bound, report)) {
            Ok(found) => {
                values.insert(number.clone(), found.value.reveal().into());
                names.push(found.name);
            }
            Err(code) => result = result.and(Err(code)),
        }
        Resolved::Unhideable(number.into())
    });
    result?;
    let name = match (template.sole_variable(), names.as_slice()) {
        (Some(_), [only]) => only.clone(),
        _ => SecretName::derived("text", &names.iter().collect::<Vec<_>>(), &format!("{template:?}")),
    };
    match template.render(&values, Escape::None) {
        Ok(text) => Ok(NamedSecret { name, value: Secret::new(text) }),
        // The filter's own message could quote the value.
        Err(_) => {
            let message = "a filter fails on the bind's value";
            report.fail(Code::BadTemplate, text.span, message, "use a filter that takes text")
        }
    }
}
