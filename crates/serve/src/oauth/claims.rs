//! Whether the claims of a genuine token admit its bearer.

use naftiko_plan::TokenValidation;
use serde_json::Value;

use super::{Refusal, ResourceServer};

/// An issuer whose clock runs ahead makes tokens that seem to start in the future.
const CLOCK_LEEWAY_SECONDS: f64 = 60.0;

impl ResourceServer {
    pub(super) fn check_claims(&self, claims: &Value) -> Result<(), Refusal> {
        let now = jsonwebtoken::get_current_timestamp() as f64;
        // An issuer that has just called a token active need not repeat its own name or the token's end.
        let introspected = self.settings.validation == TokenValidation::Introspection;
        let vouched_for = |name| introspected && claims.get(name).is_none();
        let demand = |holds: bool, otherwise| if holds { Ok(()) } else { Err(Refusal::Invalid(otherwise)) };
        let ours = claims["iss"].as_str().is_some_and(|name| self.issuer.is_named(name));
        demand(ours || vouched_for("iss"), "The token is from another issuer")?;
        demand(claims["exp"].is_number() || vouched_for("exp"), "The token has no expiry")?;
        demand(claims["exp"].as_f64().is_none_or(|end| now < end), "The token has expired")?;
        let started = claims
            .get("nbf")
            .is_none_or(|start| start.as_f64().is_some_and(|start| start <= now + CLOCK_LEEWAY_SECONDS));
        demand(started, "The token is not valid yet")?;
        let audience = match &claims["aud"] {
            Value::Array(all) => all.as_slice(),
            one => std::slice::from_ref(one),
        };
        let wanted = self.settings.audience.trim_end_matches('/');
        let for_us = audience.iter().filter_map(Value::as_str).any(|name| name.trim_end_matches('/') == wanted);
        demand(for_us, "The token is for another audience")?;
        demand(claims.get("cnf").is_none(), "The token is bound to a key, and only bearer tokens are accepted")?;
        demand(!is_id_token(claims), "The token is an ID token. Send the access token")
    }
}

/// An ID token tells a client who signed in. Where the client's id is our audience, it passes every other check.
fn is_id_token(claims: &Value) -> bool {
    let has = |names: &[&str]| names.iter().any(|name| claims.get(name).is_some());
    // Cognito and Keycloak say so outright.
    let says_so = claims["token_use"] == "id" || claims["typ"] == "ID";
    // Some issuers copy what a sign-in leaves into their access tokens too.
    let grants_access = has(&["scope", "scp", "client_id"]) || claims["typ"] == "Bearer";
    says_so || has(&["at_hash", "c_hash"]) || (has(&["nonce", "auth_time"]) && !grants_access)
}
