//! The issuer's signing keys, and the signatures made with them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation};
use serde_json::Value;
use tokio::sync::Mutex;

use super::Refusal;
use super::issuer::Issuer;

const FRESH_FOR: Duration = Duration::from_secs(5 * 60);
/// How long old keys serve while the issuer is away.
const USABLE_FOR: Duration = Duration::from_secs(60 * 60);
/// Callers choose key ids, so they must not be able to set our pace.
const PAUSE_BETWEEN_FETCHES: Duration = Duration::from_secs(2);

struct KeySet {
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

impl KeySet {
    /// Keys that we cannot use are passed over, so that one of a new kind does not lock everybody out.
    fn read(set: &Value) -> Self {
        let listed = set["keys"].as_array().into_iter().flatten();
        let keys = listed
            .filter_map(|key| serde_json::from_value::<Jwk>(key.clone()).ok())
            .filter(|key| key.common.public_key_use.as_ref().is_none_or(|purpose| *purpose == PublicKeyUse::Signature))
            .filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)))
            .collect();
        Self { keys, fetched: Instant::now() }
    }

    fn candidates(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let named = self.keys.iter().filter(|(id, _)| header.kid.is_none() || *id == header.kid);
        named.map(|(_, key)| key).filter(|key| key.family() == header.alg.family())
    }
}

#[derive(Default)]
pub struct Keys {
    current: ArcSwapOption<KeySet>,
    /// When the last fetch ended. Held during a fetch, so that there is one at a time.
    last_fetch: Mutex<Option<Instant>>,
}

impl Keys {
    /// The claims of a token that the issuer signed. Whether they admit the caller is not judged here.
    pub async fn verify(&self, token: &str, issuer: &Issuer) -> Result<Value, Refusal> {
        // A shared-secret algorithm would let the public key serve as the secret.
        let header = jsonwebtoken::decode_header(token)
            .ok()
            .filter(|header| header.alg.family() != AlgorithmFamily::Hmac)
            .ok_or(Refusal::Invalid("The token is not a JWT signed with an RSA, EC or Ed25519 key"))?;
        let mut signature_only = Validation::new(header.alg);
        signature_only.required_spec_claims.clear();
        signature_only.validate_exp = false;
        signature_only.validate_aud = false;
        let keys = self.keys_for(&header, issuer).await?;
        let verified = keys.candidates(&header).find_map(|key| jsonwebtoken::decode(token, key, &signature_only).ok());
        verified.map(|token| token.claims).ok_or(Refusal::Invalid("The token is not signed by the issuer"))
    }

    async fn keys_for(&self, header: &Header, issuer: &Issuer) -> Result<Arc<KeySet>, Refusal> {
        let usable = || self.current.load_full().filter(|keys| keys.fetched.elapsed() < USABLE_FOR);
        let mut last_fetch = match usable().filter(|keys| keys.candidates(header).next().is_some()) {
            Some(keys) if keys.fetched.elapsed() < FRESH_FOR => return Ok(keys),
            // One caller renews old keys, and the others do not wait for that.
            Some(keys) => match self.last_fetch.try_lock() {
                Ok(turn) => turn,
                Err(_) => return Ok(keys),
            },
            None => self.last_fetch.lock().await,
        };
        if last_fetch.is_none_or(|ended| ended.elapsed() >= PAUSE_BETWEEN_FETCHES) {
            // Set before as well, in case the caller hangs up meanwhile.
            *last_fetch = Some(Instant::now());
            if let Ok(set) = issuer.key_set().await {
                self.current.store(Some(Arc::new(KeySet::read(&set))));
            }
            *last_fetch = Some(Instant::now());
        }
        usable().ok_or(Refusal::IssuerUnavailable)
    }
}
