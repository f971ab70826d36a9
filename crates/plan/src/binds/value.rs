//! Reads a bind's value, from the environment or from its file.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use naftiko_spec::{Code, Span, Text, env_file, yaml};
use naftiko_template::{MASK, Secret, as_text};

use super::BindKey;
use crate::context::Context;
use crate::report::{Checked, Report};
use crate::{Purpose, SecretName, Variable, locations};

#[derive(Default)]
pub struct BindFile {
    path: String,
    values: HashMap<String, String>,
}

/// A secret while the compiler still works on it, as when it puts `Bearer` before a token.
pub struct NamedSecret {
    pub name: SecretName,
    pub value: Secret,
}

impl NamedSecret {
    /// Has the value masked in errors. Unless the catalogue is to be run, the mask takes its place everywhere.
    pub fn hide(context: &Context<'_>, name: SecretName, value: &str, report: &mut Report) -> NamedSecret {
        report.masked.push(Secret::new(value));
        NamedSecret::unmasked(context, name, value)
    }

    fn unmasked(context: &Context<'_>, name: SecretName, value: &str) -> NamedSecret {
        NamedSecret { name, value: Secret::new(if context.options.purpose == Purpose::Run { value } else { MASK }) }
    }

    /// Keeps the value for run time, and gives the name by which the catalogue refers to it.
    pub fn keep(self, report: &mut Report) -> SecretName {
        report.secrets.push((self.name.clone(), self.value));
        self.name
    }
}

pub fn secret(context: &Context<'_>, bound: &BindKey<'_>, span: Span, report: &mut Report) -> Checked<NamedSecret> {
    Ok(match read(context, bound, span, report)? {
        (name, Some(value)) if bound.is_secret => NamedSecret::hide(context, name, &value, report),
        (name, Some(value)) => NamedSecret::unmasked(context, name, &value),
        (name, None) => NamedSecret { name, value: Secret::new(MASK) },
    })
}

/// The value is there if it is set, and this purpose reads values at all.
pub(super) fn read(
    context: &Context<'_>,
    bound: &BindKey<'_>,
    span: Span,
    report: &mut Report,
) -> Checked<(SecretName, Option<String>)> {
    let (key, options) = (&*bound.key, context.options);
    if bound.location.is_none() && options.fence.variables.as_ref().is_some_and(|allowed| !allowed.is_match(key)) {
        let help = format!("if the file may read it, add `--allow-env {key}`");
        return report.fail(Code::Fenced, span, format!("the variable {key} is not allowed"), help);
    }
    let reads_values = options.purpose != Purpose::Validate;
    let (name, value) = match bound.location {
        None => (SecretName::new(&format!("${key}"), ""), reads_values.then(|| (options.environment)(key)).flatten()),
        Some(location) => {
            let file = if reads_values { file_at(context, location, report)? } else { Rc::default() };
            (SecretName::new(&format!("{location}#{key}"), &file.path), file.values.get(key).cloned())
        }
    };
    // Secret stores and `echo` leave a line break at the end.
    let value = value.map(|value| value.trim_end_matches(['\r', '\n']).to_owned()).filter(|it| !it.trim().is_empty());
    let file = bound.location.map(|location| location.value.clone());
    report.variables.push((name.clone(), Variable { name: bound.key.clone(), file, is_set: value.is_some() }));
    if value.is_some() || options.purpose != Purpose::Run {
        return Ok((name, value));
    }
    let (message, help) = match bound.location {
        None => (format!("{key} is not set"), format!("export {key}, or put it in a file for `--env-file`")),
        Some(location) => (format!("{location} has no value for `{key}`"), "add it to that file".to_owned()),
    };
    report.fail(Code::MissingSecret, span, message, help)
}

fn file_at(context: &Context<'_>, location: &Text, report: &mut Report) -> Checked<Rc<BindFile>> {
    let once = context.bind_files.get(&location.span).ok_or(Code::UnknownBind)?;
    once.get_or_init(|| report.defer(|report| read_file(context, location, report).map(Rc::new))).get(report)
}

fn read_file(context: &Context<'_>, location: &Text, report: &mut Report) -> Checked<BindFile> {
    let path = locations::locate(context, location, report)?;
    let mut file = BindFile { path: path.display().to_string(), values: HashMap::new() };
    if context.options.purpose != Purpose::Run && context.options.files.real_path(&path).is_none() {
        return Ok(file);
    }
    let text = locations::read_text(context, &path, location.span, report)?;
    let as_mapping = || {
        let tree = yaml::to_json(&text).ok()?;
        Some(tree.as_object()?.iter().map(|(key, value)| (key.clone(), as_text(value).into_owned())).collect())
    };
    // `A=b: c` is both a variable and a mapping, so there the file's name decides.
    file.values = match env_file::parse(&text) {
        Ok(pairs) if is_named_env(&path) => pairs.into_iter().collect(),
        Ok(pairs) => as_mapping().unwrap_or_else(|| pairs.into_iter().collect()),
        // The YAML parser's own message could quote a secret.
        Err((line, cause)) => as_mapping().ok_or(()).or_else(|()| {
            let (message, help) = match is_named_env(&path) {
                true => (format!("line {line} of {location}: {cause}"), "write one `NAME=value` on each line"),
                false => (format!("{location} is not a YAML or JSON mapping"), "write one `key: value` on each line"),
            };
            report.fail(Code::YamlSyntax, location.span, message, help)
        })?,
    };
    Ok(file)
}

/// Such as `.env`, `keys.env` and `.env.local`.
fn is_named_env(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().split('.').skip(1).any(|part| part == "env"))
}
