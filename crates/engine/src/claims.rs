//! A caller's claims as values of a request, and the check that a caller brings what an operation needs.

use std::sync::Arc;

use http::StatusCode;
use naftiko_plan::{CallerNeeds, Claim};
use naftiko_template::{Secret, as_text, look_up};
use serde_json::{Map, Value};

use crate::{Call, CallError, Caller, Entrance};

const PUNCTUATION: &str = "._~:@/+=|-";
const MAX_LENGTH: usize = 256;

impl Caller {
    /// A caller that `call` or a test case describes, and no guard has seen. None if nothing is known of it.
    pub fn described(claims: Map<String, Value>, token: Option<Secret>) -> Option<Arc<Caller>> {
        (!claims.is_empty() || token.is_some()).then(|| Arc::new(Caller { token, ..Caller::with_claims(claims) }))
    }

    pub fn with_claims(claims: Map<String, Value>) -> Caller {
        let name = claims.get("sub").or(claims.get("client_id")).map(as_text).unwrap_or_default().into_owned();
        Caller { name, claims, ..Caller::default() }
    }
}

impl Call {
    /// The caller's own OAuth token.
    pub fn token(&self) -> Result<&Secret, CallError> {
        self.caller.as_ref().and_then(|caller| caller.token.as_ref()).ok_or_else(|| {
            let cure = match self.entrance {
                Entrance::Command => "give it with `--header 'Authorization: Bearer …'`",
                Entrance::Console => "give it in the form, as the header `Authorization`",
                _ => "call again, through an adapter whose `authentication` is `oauth2`",
            };
            refuse(format!("this call exchanges its caller's OAuth token, and has none; {cure}"))
        })
    }
}

/// These messages name a claim or a header, and never hold its value.
fn refuse(message: String) -> CallError {
    CallError::refused(StatusCode::FORBIDDEN, message.clone()).because(message)
}

pub(crate) fn check_needs(needs: &CallerNeeds, call: &Call) -> Result<(), CallError> {
    let cure = |flag: &str| match call.entrance {
        Entrance::Command => format!("; give it with `{flag}`"),
        Entrance::Console => "; give it in the form".to_owned(),
        Entrance::Test => "; give it under `caller` in the case".to_owned(),
        _ => String::new(),
    };
    for claim in &needs.claims {
        value(claim, call.caller.as_deref()).map_err(|cause| refuse(cause + &cure("--claim")))?;
    }
    if let Some(name) = needs.headers.iter().find(|name| call.headers.get(*name).is_none_or(|it| it.is_empty())) {
        return Err(refuse(format!("this call needs the header `{name}`, to pass on upstream{}", cure("--header"))));
    }
    if needs.token { call.token().map(drop) } else { Ok(()) }
}

/// A list is joined with commas. People can often edit their own claims, and a template may put one in an upstream's
/// filter or query language, which no escaping of ours knows. So only plain text is taken.
pub(crate) fn value(claim: &Claim, caller: Option<&Caller>) -> Result<Option<Value>, String> {
    let Claim { name, is_optional } = claim;
    let found = caller.and_then(|caller| look_up(&caller.claims, name));
    match found.filter(|value| !value.is_null() && *value != "" && value.as_array().is_none_or(|it| !it.is_empty())) {
        Some(Value::Array(items)) if items.iter().all(is_plain) => {
            Ok(Some(items.iter().map(as_text).collect::<Vec<_>>().join(",").into()))
        }
        Some(value) if is_plain(value) => Ok(Some(value.clone())),
        Some(_) => Err(format!(
            "the caller's claim `{name}` cannot be sent: it must be up to {MAX_LENGTH} of the characters A-Z, a-z, 0-9 \
             and `{PUNCTUATION}`, or a list of such"
        )),
        None if *is_optional => Ok(None),
        None if caller.is_some() => Err(format!("this call needs the claim `{name}`, which its caller does not have")),
        None => Err(format!("this call needs the claim `{name}`, and no guard has said who calls")),
    }
}

fn is_plain(value: &Value) -> bool {
    let text = as_text(value);
    (1..=MAX_LENGTH).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || PUNCTUATION.contains(c))
}
