//! Script steps: the names in scope go in as `context`, and `result` comes out.

mod javascript;
mod policy;
mod printed;
mod python;

use std::time::Instant;

use http::StatusCode;
use naftiko_plan::{Language, Script, Scripting};
use serde_json::Value;

pub use javascript::check as check_javascript;
pub use policy::{Policy, Statistics};
pub use python::{PythonEnding, PythonJob, PythonRunner};

use self::printed::Printed;
use crate::{CallError, Detail, Subscribers};

const MAX_RESULT_BYTES: usize = 32 << 20;

/// Why a script gave no result.
enum Failure {
    /// The script's own `throw` or `raise`.
    Raised(String),
    /// The runtime raised the error, a limit was passed, or `result` cannot be used.
    Bug(String),
    OutOfTime,
    /// The fault is ours or the machine's.
    CannotRun(String),
}

/// `context` is JSON. The result is none if the script set no `result`. Dropping the future stops the script.
pub(crate) async fn run(
    script: &Script,
    context: String,
    policy: &Policy,
    python: Option<&dyn PythonRunner>,
    subscribers: &Subscribers,
) -> Result<Option<Value>, CallError> {
    let settings = policy.settings();
    check_allowed(script.language, &settings)?;
    let started = Instant::now();
    let printed = subscribers.want_details().then(Printed::default);
    let result = match (script.language, python) {
        (Language::JavaScript, _) => javascript::run(script, context, &settings, printed.clone()).await,
        (Language::Python, Some(runner)) => {
            python::run(runner, script, context, settings.timeout, printed.as_ref()).await
        }
        (Language::Python, None) => Err(Failure::CannotRun(
            "Python steps need the local jail, which this build lacks: use Linux, or JavaScript".to_owned(),
        )),
        (Language::Groovy, _) => Err(Failure::CannotRun("Groovy is not supported: use JavaScript".to_owned())),
    };
    policy.record(started.elapsed(), result.is_err());
    if let Some(text) = printed.map(|printed| printed.take()).filter(|text| !text.is_empty()) {
        subscribers.detail(Detail::Printed(&text));
    }

    let name = script.files.last().map_or("", |(name, _)| name);
    result.map_err(|failure| match failure {
        // The official engine counts these as the caller's fault, since a script often checks arguments.
        Failure::Raised(cause) => CallError::bad_arguments(format!("the script `{name}` failed: {cause}")),
        Failure::Bug(cause) => CallError::internal(format!("the script `{name}` has a bug: {cause}")),
        Failure::OutOfTime => CallError::timed_out(format!(
            "the script `{name}` ran past its {} ms: raise `scripting.timeout` if it needs longer",
            settings.timeout.as_millis()
        )),
        Failure::CannotRun(cause) => CallError::internal(format!("the script `{name}` could not run: {cause}")),
    })
}

fn check_allowed(language: Language, settings: &Scripting) -> Result<(), CallError> {
    let message = if !settings.enabled {
        "script steps are turned off: set `scripting.enabled` to turn them on".to_owned()
    } else if !settings.allowed_languages.is_empty() && !settings.allowed_languages.contains(&language) {
        format!("{} is not among `scripting.allowedLanguages`", language.name())
    } else {
        return Ok(());
    };
    Err(CallError::refused(StatusCode::INTERNAL_SERVER_ERROR, message))
}

fn result_too_large() -> Failure {
    Failure::Bug(format!("`result` is larger than {} MiB", MAX_RESULT_BYTES >> 20))
}

fn unreadable_result(error: serde_json::Error) -> Failure {
    Failure::Bug(format!("`result` is not JSON: {error}"))
}
