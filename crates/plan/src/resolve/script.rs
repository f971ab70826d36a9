//! Script steps: their files, and the names that make their `context`.

use std::sync::Arc;

use naftiko_spec::{Code, Text, model};

use super::with::{self, Needs};
use super::{Callables, Scope};
use crate::context::Context;
use crate::report::{Checked, Report, all};
use crate::{Expr, Language, Script, Scripting, exposes, locations};

type Files = Vec<(Arc<str>, Arc<str>)>;

pub fn script(
    scope: &mut Scope<'_>,
    spec: &model::Step,
    callables: Callables<'_>,
    report: &mut Report,
) -> Checked<Script> {
    let (settings, rules) = callables.scripting;
    let files = read_files(scope.context, spec, rules, report);
    let own = with::arguments(scope, &spec.with, &Needs::default(), report)?.keys;
    for ((key, _), (_, value)) in spec.with.0.iter().zip(&own) {
        if !scope.mark_shown(value) {
            let message = format!("`{key}` holds a bind, and a script's `context` never does");
            return report.fail(
                Code::ExposedSecret,
                key.span,
                message,
                "give the script a constant or a caller's input",
            );
        }
    }
    let mut names: Vec<(Arc<str>, Expr)> = Vec::new();
    for (name, value) in scope.steps.iter().chain(&own) {
        names.retain(|(hidden, _)| hidden != name);
        names.push((name.clone(), value.clone()));
    }
    let context = Expr::Names(names);
    let (language, files) = files?;
    Ok(Script { language, files, inherited: Expr::Absent, context, settings })
}

fn read_files(
    context: &Context<'_>,
    spec: &model::Step,
    rules: &Scripting,
    report: &mut Report,
) -> Checked<(Language, Files)> {
    let default_location = exposes::scripting_block(context.document).and_then(|block| block.default_location.as_ref());
    let location = spec.location.as_ref().or(default_location);
    let language = spec.language.or(rules.default_language).or(spec.source.as_ref().map(|_| Language::JavaScript));
    match (&spec.file, &spec.source) {
        (None, None) => {
            let help = "add `file:`, or `source:` with the script itself";
            return report.fail(Code::MissingKey, spec.span, "a step needs `file`", help);
        }
        (Some(_), Some(source)) => {
            let message = "only one of `file` and `source` can be given";
            return report.fail(Code::InvalidValue, source.span, message, "keep one of them");
        }
        _ => {}
    }
    let files: Vec<&Text> = spec.dependencies.iter().chain(&spec.file).collect();
    let Some(language) = language.filter(|_| location.is_some() || files.is_empty()) else {
        let help = "give both here, or `defaultLanguage` and `defaultLocation` under the control adapter's `management.scripting`";
        return report.fail(Code::ScriptDefaults, spec.span, "a script step needs `language` and `location`", help);
    };
    if language == Language::Groovy {
        let help = "rewrite it in JavaScript or Python";
        return report.fail(Code::Unsupported, spec.span, "Groovy scripts are not supported", help);
    }
    if !rules.allowed_languages.is_empty() && !rules.allowed_languages.contains(&language) {
        let message = format!("{} scripts are not allowed", language.name());
        return report.fail(Code::InvalidValue, spec.span, message, "add it to `allowedLanguages`");
    }
    let checked = |name: &Text, text: Arc<str>, report: &mut Report| {
        if language == Language::JavaScript
            && let Err(cause) = (context.options.check_javascript)(name, &text)
        {
            let message = format!("`{name}` does not parse: {cause}");
            return report.fail(Code::BadScript, name.span, message, "mend the script");
        }
        Ok((name.value.clone(), text))
    };
    let mut read = Vec::new();
    if let Some(location) = location.filter(|_| !files.is_empty()) {
        let folder = locations::locate(context, location, report)?;
        for file in files {
            let text = locations::read_inside(context, &folder, file, report);
            read.push(text.and_then(|text| checked(file, text.into(), report)));
        }
    }
    read.extend(spec.source.iter().map(|text| checked(&Text::new("source", text.span), text.value.clone(), report)));
    Ok((language, all(read)?))
}
