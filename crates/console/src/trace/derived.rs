//! Finds the secrets that a file makes from others. `{{KEY | upper}}` is as secret as `KEY`, and no redactor knows it.

use std::borrow::Cow;

use naftiko_engine::{Frame, Invocation};
use naftiko_plan::{Body, Callee, Expr, InputId, PathPart, Secrets};
use naftiko_template::{Escape, Redactor, Secret};
use serde_json::Value;

/// Evaluates each part of the request that holds a secret a second time, with masks for secrets, and hides what differs.
pub(super) fn hide(redactor: &mut Redactor, Invocation { callee, arguments, call, .. }: &Invocation<'_>) {
    let inputs = (0..callee.signature.parameters.len()).map(|at| arguments.input(InputId(at)).map(Cow::Borrowed));
    let masks = Secrets::default();
    let without_secrets = Frame::new(inputs.collect(), &masks).of_call(call);
    for value in values_of(callee).into_iter().filter(|value| value.holds_secret()) {
        if let Ok(Some(real)) = arguments.evaluate(value) {
            hide_differences(redactor, &real, &without_secrets.evaluate(value).ok().flatten().unwrap_or_default());
        }
    }
    let Some(http) = callee.request.over_http() else { return };
    let body = if let Body::Text { template, escape, .. } = &http.body { Some((template, *escape)) } else { None };
    for (template, escape) in http.written_query.iter().map(|query| (query, Escape::Form)).chain(body) {
        if let [Ok(real), Ok(masked)] = [arguments, &without_secrets].map(|frame| frame.render(template, escape)) {
            hide_differences(redactor, &real.into(), &masked.into());
        }
    }
}

pub(super) fn hide_differences(redactor: &mut Redactor, real: &Value, masked: &Value) {
    match real {
        Value::Object(members) => members.iter().for_each(|(key, it)| hide_differences(redactor, it, &masked[key])),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, it)| hide_differences(redactor, it, &masked[at]))
        }
        Value::String(text) if masked.as_str() != Some(&*redactor.mask(text)) => redactor.add(&Secret::new(text)),
        _ => {}
    }
}

fn values_of(callee: &Callee) -> Vec<&Expr> {
    let named = callee.request.as_named().into_iter().flat_map(|named| &named.arguments);
    let mut values: Vec<&Expr> = named.map(|(_, value)| value).collect();
    let Some(http) = callee.request.over_http() else { return values };
    let path = http.path.iter().filter_map(|part| if let PathPart::Value(field) = part { Some(field) } else { None });
    values.extend(path.chain(&http.query).chain(&http.headers).chain(&http.cookies).map(|field| &field.value));
    match &http.body {
        Body::None | Body::Text { .. } => {}
        Body::Whole { value, .. } | Body::Tree { value, .. } => values.push(value),
        Body::Fields { fields, .. } => values.extend(fields.iter().map(|field| &field.value)),
        Body::Parts(parts) => values.extend(parts.iter().map(|part| &part.value)),
    }
    values
}
