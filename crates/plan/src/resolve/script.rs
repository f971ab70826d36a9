//! Script steps: their files, and the names that make their `context`.

use std::sync::Arc;

use naftiko_spec::{Code, model};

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
    let steps = scope.steps.iter().filter(|(step, _)| own.iter().all(|(key, _)| key != step));
    let context = Expr::Names(steps.chain(&own).cloned().collect());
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
    let Some((language, location)) =
        spec.language.or(rules.default_language).zip(spec.location.as_ref().or(default_location))
    else {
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
    let folder = locations::locate(context, location, report)?;
    let files = all(spec.dependencies.iter().chain([&spec.file]).map(|file| {
        let text = locations::read_inside(context, &folder, file, report)?;
        if language == Language::JavaScript
            && let Err(cause) = (context.options.check_javascript)(file, &text)
        {
            return report.fail(
                Code::BadScript,
                file.span,
                format!("`{file}` does not parse: {cause}"),
                "mend the script",
            );
        }
        Ok((file.value.clone(), text.into()))
    }))?;
    Ok((language, files))
}
