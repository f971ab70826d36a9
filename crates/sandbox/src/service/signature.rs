//! Signed file URLs, which carry no header: the signature both names the sandbox and grants one read or write.

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use axum::{
    extract::{Query, Request},
    http::{Method, StatusCode},
};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{fleet::Fleet, sandbox::Sandbox};
use crate::{reply::Refusal, token};

#[derive(Deserialize)]
pub struct SignedUrl {
    signature: String,
    signature_expiration: Option<i64>,
    #[serde(default)]
    path: String,
    #[serde(default)]
    username: String,
}

impl SignedUrl {
    pub fn of(request: &Request) -> Option<Self> {
        (request.uri().path() == "/files").then(|| Query::try_from_uri(request.uri()).ok())?.map(|Query(url)| url)
    }

    pub fn sandbox(&self, method: &Method, fleet: &Fleet) -> Result<Arc<Sandbox>, Refusal> {
        let operation = if method == Method::POST { "write" } else { "read" };
        let signed = |sandbox: &Arc<Sandbox>| token::matches(Some(&self.signature), &self.sign(operation, sandbox));
        let refuse = |message| Refusal::new(StatusCode::UNAUTHORIZED, message);
        let sandbox = fleet.all().into_iter().find(signed).ok_or_else(|| refuse("invalid signature"))?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        if self.signature_expiration.is_some_and(|expiry| i128::from(expiry) < i128::from(now)) {
            return Err(refuse("signature is already expired"));
        }
        Ok(sandbox)
    }

    fn sign(&self, operation: &str, sandbox: &Sandbox) -> String {
        let expiry = self.signature_expiration.map(|expiry| format!(":{expiry}")).unwrap_or_default();
        let text = format!("{}:{operation}:{}:{}{expiry}", self.path, self.username, sandbox.identity.access_token);
        format!("v1_{}", BASE64_STANDARD_NO_PAD.encode(Sha256::digest(text)))
    }
}
