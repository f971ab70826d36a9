//! What a caller must have in order to use something, and whether it has that.

use std::fmt;

use naftiko_template::{as_text, look_up};
use serde_json::{Map, Value};

type Claims = Map<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Authorization {
    /// All are needed.
    pub scopes: Vec<String>,
    /// Each claim, with the values that it may have.
    pub claims: Vec<(String, Vec<String>)>,
}

impl Authorization {
    pub fn is_met_by(&self, claims: &Claims) -> bool {
        self.missing_scopes(claims).next().is_none() && self.unmet_claim(claims).is_none()
    }

    pub fn missing_scopes(&self, claims: &Claims) -> impl Iterator<Item = &str> {
        self.scopes.iter().map(String::as_str).filter(|scope| !holds_scope(claims, scope))
    }

    /// The name of the first claim that is absent, or has no accepted value.
    pub fn unmet_claim(&self, claims: &Claims) -> Option<&str> {
        let is_met = |name: &str, accepted: &[String]| {
            let values = match look_up(claims, name) {
                Some(Value::Array(all)) => all.as_slice(),
                one => one.map_or(&[][..], std::slice::from_ref),
            };
            let mut plain = values.iter().filter(|it| it.is_string() || it.is_number() || it.is_boolean()).map(as_text);
            plain.any(|value| accepted.iter().any(|it| *it == value))
        };
        self.claims.iter().find(|(name, accepted)| !is_met(name, accepted)).map(|(name, _)| name.as_str())
    }

    /// Whether everyone who meets this rule meets `other` too.
    pub(crate) fn implies(&self, other: &Authorization) -> bool {
        let narrows = |(name, accepted): &(String, Vec<String>)| {
            self.claims.iter().any(|(own, values)| own == name && values.iter().all(|it| accepted.contains(it)))
        };
        other.scopes.iter().all(|scope| self.scopes.contains(scope)) && other.claims.iter().all(narrows)
    }
}

impl fmt::Display for Authorization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scopes = self.scopes.iter().map(|scope| format!("scope {scope}"));
        let claims = self.claims.iter().map(|(name, accepted)| format!("{name} {}", accepted.join(" or ")));
        f.write_str(&scopes.chain(claims).collect::<Vec<_>>().join(", "))
    }
}

pub fn holds_scope(claims: &Claims, scope: &str) -> bool {
    let holds = |granted: &Value, scope: &str| match granted {
        Value::Array(all) => all.iter().any(|it| it == scope),
        text => text.as_str().is_some_and(|text| text.split_whitespace().any(|it| it == scope)),
    };
    if let Some(granted) = claims.get("scope") {
        return holds(granted, scope);
    }
    // Okta has a list in `scp`. Entra ID has text, in which `api://app/read` is just `read`.
    let Some(granted) = claims.get("scp") else { return false };
    let short = scope.split_once("://").and_then(|(_, rest)| rest.rsplit_once('/')).filter(|_| granted.is_string());
    holds(granted, scope) || short.is_some_and(|(_, short)| holds(granted, short))
}
