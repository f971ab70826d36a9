//! Binds: which names in a template are bound, and to what.

mod settings;
mod value;

use std::sync::Arc;

use naftiko_spec::model::Bind;
use naftiko_spec::{Code, Span, Text, closest, suggest};
pub use settings::*;
pub use value::{BindFile, NamedSecret, secret};

use crate::context::Context;
use crate::report::{Checked, Report};

/// Where a bound value is kept.
pub struct BindKey<'a> {
    key: Arc<str>,
    /// None for the environment.
    location: Option<&'a Text>,
    is_secret: bool,
}

impl BindKey<'_> {
    pub fn environment(name: &str) -> Self {
        BindKey { key: name.into(), location: None, is_secret: true }
    }
}

pub fn looks_like_a_variable(name: &str) -> bool {
    name.len() > 1
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn entry<'a>(bind: &'a Bind, name: &str) -> Option<BindKey<'a>> {
    let (_, key) = bind.keys.0.iter().find(|(declared, _)| **declared == *name)?;
    Some(BindKey { key: key.value.clone(), location: bind.location.as_ref(), is_secret: bind.secret != Some(false) })
}

fn bound_names<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    context.document.all_binds().flat_map(|bind| &bind.keys.0).map(|(name, _)| &**name)
}

fn likely_slip<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    closest(name, known).filter(|meant| strsim::osa_distance(meant, name) <= 2)
}

/// None if `name` is no bind, and so may be a caller's input. Later binds win.
pub fn find<'a>(context: &Context<'a>, name: &str, span: Span, report: &mut Report) -> Checked<Option<BindKey<'a>>> {
    context.record(|symbols| symbols.bind(name, span));
    let binds = context.document.all_binds();
    let Some((namespace, key)) = name.split_once('.') else {
        return Ok(binds.filter_map(|bind| entry(bind, name)).last());
    };
    let named: Vec<&Bind> = binds.filter(|bind| bind.namespace.as_deref() == Some(namespace)).collect();
    if let Some(bound) = named.iter().rev().find_map(|bind| entry(bind, key)) {
        return Ok(Some(bound));
    }
    if let Some(code) = context.failed_import(namespace).or(named.iter().find_map(|bind| bind.fault)) {
        return Err(code);
    }
    let declared = named.iter().flat_map(|bind| &bind.keys.0).map(|(name, _)| &**name);
    if namespace == "env" {
        // Published files read variables that they never declare, so only a likely slip is reported.
        if let Some(meant) = likely_slip(key, declared) {
            let message = format!("no bind declares `{key}`, so it is read from the environment");
            report.warn(Code::UndeclaredVariable, span, message, format!("did you mean `{meant}`?"));
        }
        return Ok(Some(BindKey::environment(key)));
    }
    if named.is_empty() {
        return Ok(None);
    }
    report.fail(Code::UnknownBind, span, format!("the bind `{namespace}` has no key `{key}`"), suggest(key, declared))
}

/// For a name that nothing declares: one that is written like a variable is read from the environment.
pub fn undeclared<'a>(
    context: &Context<'a>,
    name: &str,
    span: Span,
    report: &mut Report,
) -> Checked<Option<BindKey<'a>>> {
    if !looks_like_a_variable(name) {
        return Ok(None);
    }
    if let Some(meant) = likely_slip(name, bound_names(context)) {
        let help = format!("did you mean `{meant}`?");
        return report.fail(Code::UnknownBind, span, format!("no bind declares `{name}`"), help);
    }
    let message = format!("no bind declares `{name}`, so it is read from the environment");
    report.warn(Code::UndeclaredVariable, span, message, format!("add `{name}: {name}` to the `keys` of a bind"));
    Ok(Some(BindKey::environment(name)))
}

/// For places where a caller's input has no business.
fn demand<'a>(context: &Context<'a>, name: &str, span: Span, report: &mut Report) -> Checked<BindKey<'a>> {
    if let Some(bound) = find(context, name, span, report)? {
        return Ok(bound);
    }
    if let Some(bound) = undeclared(context, name, span, report)? {
        return Ok(bound);
    }
    let key = name.rsplit('.').next().unwrap_or(name);
    let message = format!("`{name}` is not a bind, and only binds can be used here");
    let help = match name.starts_with("auth.claims") {
        true => "send the claim in `headers` or a parameter".to_owned(),
        false => suggest(key, bound_names(context)),
    };
    report.fail(Code::UnknownBind, span, message, help)
}

/// `env.TOKEN` as a value in `with` is plain text, although `tools.x` needs no braces there.
pub fn warn_if_bare(context: &Context<'_>, text: &Text, report: &mut Report) {
    let Some((namespace, key)) = text.split_once('.') else { return };
    let mut named = context.document.all_binds().filter(|bind| bind.namespace.as_deref() == Some(namespace));
    if named.any(|bind| entry(bind, key).is_some()) {
        let message = format!("`{text}` is sent as it stands, and not as the bind's value");
        report.warn(Code::ForeignTemplate, text.span, message, format!("write `\"{{{{{text}}}}}\"`"));
    }
}
