//! `callers`: those who are known by a token or key of their own, with no identity provider.

use std::collections::{HashMap, HashSet};

use naftiko_spec::{Code, Text, model};
use serde_json::{Map, Value};

use super::guard::usable_secret;
use crate::context::Context;
use crate::report::{Checked, Report, all};
use crate::{AcceptedKey, NamedCaller, Purpose};

pub fn named_keys(
    context: &Context<'_>,
    callers: &[model::NamedCaller],
    report: &mut Report,
) -> Checked<Vec<AcceptedKey>> {
    let (mut seen, mut owners) = (HashSet::new(), HashMap::new());
    let mut keys = all(callers.iter().map(|spec| {
        let (caller, name) = (caller(spec, report), &spec.name);
        if !seen.insert(&**name) {
            return report.fail(Code::BadGuard, name.span, format!("two callers are named `{name}`"), "rename one");
        }
        let Some(written) = spec.token.as_ref().xor(spec.value.as_ref()) else {
            let message = format!("the caller `{name}` needs one `token`, so the adapter stays closed");
            return report.fail(Code::BadGuard, spec.span, message, "write `token: \"{{env.NAME}}\"`");
        };
        let secret = usable_secret(context, written, "token", report)?;
        // Unless the file is to be run, every value is the mask.
        let token = if context.options.purpose == Purpose::Run { secret.value.reveal() } else { &**written };
        if let Some(other) = owners.insert(token.to_owned(), name) {
            let message = format!("`{other}` and `{name}` have the same token, so they cannot be told apart");
            return report.fail(Code::BadGuard, written.span, message, "give each caller a token of its own");
        }
        Ok(AcceptedKey { secret: secret.keep(report), caller: Some(caller?) })
    }))?;
    // Files that share a port may list the same callers in any order.
    keys.sort_by_cached_key(|key| key.caller.as_ref().map(|caller| caller.name.clone()));
    Ok(keys)
}

fn caller(spec: &model::NamedCaller, report: &mut Report) -> Checked<NamedCaller> {
    let name = plain_text(&spec.name, "a caller's name", report)?;
    let mut scopes = scopes(&spec.scopes, report)?;
    scopes.sort();
    let mut claims = Map::from_iter([("sub".to_owned(), Value::from(name.as_str()))]);
    claims.extend((!scopes.is_empty()).then(|| ("scope".to_owned(), scopes.join(" ").into())));
    for (claim, value) in &spec.claims.0 {
        let key = match &**claim {
            "sub" => "name",
            "scope" | "scp" => "scopes",
            _ => {
                value
                    .text()
                    .filter(|text| !text.is_empty())
                    .map(|it| plain_text(&it, "a claim", report))
                    .transpose()?;
                claims.insert(claim.to_string(), value.to_json());
                continue;
            }
        };
        let message = format!("the claim `{claim}` comes from the caller's `{key}`");
        return report.fail(Code::BadGuard, claim.span, message, format!("remove it, and set `{key}`"));
    }
    Ok(NamedCaller { name, claims })
}

pub fn scopes(written: &[Text], report: &mut Report) -> Checked<Vec<String>> {
    all(written.iter().map(|scope| {
        if scope.contains(char::is_whitespace) {
            let help = "write each scope as an item of its own, as in `[read, write]`";
            return report.fail(Code::BadGuard, scope.span, format!("the scope `{scope}` has a space"), help);
        }
        plain_text(scope, "a scope", report)
    }))
}

/// These are compared as they stand, and shown in logs, so no bind can be in them.
pub fn plain_text(text: &Text, noun: &str, report: &mut Report) -> Checked<String> {
    let why = match &**text {
        text if text.trim().is_empty() => "be empty",
        text if text.contains("{{") => "be a template",
        text if text.contains(char::is_control) => "hold a line break or another control character",
        text => return Ok(text.to_owned()),
    };
    report.fail(Code::BadGuard, text.span, format!("{noun} cannot {why}"), "write it out as plain text")
}
