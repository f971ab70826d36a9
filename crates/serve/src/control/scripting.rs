//! `/scripting`: reads and changes the settings of script steps while we run.

use std::time::Duration;

use axum::body::Body;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use naftiko_engine::script::Policy;
use naftiko_plan::{Control, Language, Scripting};
use serde_json::{Map, Value, json};

use super::refusal;
use crate::body;
use crate::lifecycle::Runner;
use crate::problem::Problem;

pub(super) fn router(control: &Control, runner: &Runner) -> Router {
    let Some(declared) = control.scripting else { return Router::new() };
    let (policy, limits) = (runner.engine.script_policy(declared), runner.lifecycle.settings.limits.clone());
    let (shown, changed) = (policy.clone(), policy.clone());
    let put = async move |sent: Body| {
        let text = body::json_text(body::read(sent, &limits).await?, &limits)?;
        Ok::<_, Problem>(match change(&changed, &text) {
            Ok(()) => Json(describe(&changed)).into_response(),
            Err(message) => refusal(StatusCode::BAD_REQUEST, &message),
        })
    };
    Router::new().route("/scripting", get(async move || Json(describe(&shown))).put(put))
}

fn describe(policy: &Policy) -> Value {
    let (settings, counts) = (policy.settings(), policy.statistics());
    let mut stats = json!({
        "totalExecutions": counts.executions,
        "totalErrors": counts.errors,
        "averageDurationMs": counts.total_duration.as_secs_f64() * 1000.0 / counts.executions.max(1) as f64,
    });
    if let Some(last) = counts.last_execution {
        stats["lastExecutionAt"] = humantime::format_rfc3339_millis(last).to_string().into();
    }
    json!({
        "enabled": settings.enabled,
        "defaultLocation": settings.default_location.as_deref(),
        "defaultLanguage": settings.default_language.map(Language::name),
        "timeout": settings.timeout.as_millis(),
        "statementLimit": settings.statement_limit,
        "allowedLanguages": settings.allowed_languages.iter().map(|language| language.name()).collect::<Value>(),
        "stats": stats,
    })
}

/// All of the changes take effect, or none.
fn change(policy: &Policy, text: &[u8]) -> Result<(), String> {
    let mut changes: Map<String, Value> = serde_json::from_slice(text)
        .map_err(|error| format!("send a JSON object such as {{\"enabled\": false}}: {error}"))?;
    // A client may send back all that it read.
    let current = describe(policy);
    changes.retain(|name, value| name != "stats" && current.get(name) != Some(value));
    let mut result = Ok(());
    policy.update(|settings| {
        let mut next = settings.clone();
        result = changes.iter().try_for_each(|(name, value)| set(&mut next, name, value)).map(|()| *settings = next);
    });
    result
}

fn set(settings: &mut Scripting, name: &str, value: &Value) -> Result<(), String> {
    let expected = |what| format!("`{name}` must be {what}, not {value}");
    let count = || {
        let count = value.as_u64().and_then(|count| u32::try_from(count).ok()).filter(|count| *count > 0);
        count.ok_or_else(|| expected("a whole number from 1 to 4294967295"))
    };
    match name {
        "enabled" => settings.enabled = value.as_bool().ok_or_else(|| expected("true or false"))?,
        "timeout" => settings.timeout = Duration::from_millis(count()?.into()),
        "statementLimit" => settings.statement_limit = if value.is_null() { None } else { Some(count()?) },
        "allowedLanguages" => {
            let known = [Language::JavaScript, Language::Python, Language::Groovy];
            let read = |word: &Value| known.into_iter().find(|language| word == language.name());
            let languages = value.as_array().and_then(|words| words.iter().map(read).collect());
            settings.allowed_languages = languages.ok_or_else(|| expected("a list of `javascript` and `python`"))?;
        }
        "defaultLocation" | "defaultLanguage" => {
            return Err(format!("scripts are read when their file is: change `{name}` there, and reload"));
        }
        _ => return Err(format!("`{name}` is not `enabled`, `timeout`, `statementLimit` or `allowedLanguages`")),
    }
    Ok(())
}
