//! Values that must not be shown.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use secrecy::{ExposeSecret, SecretString};

use crate::Escape;

pub const MASK: &str = "***";

#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    pub fn new(value: impl Into<String>) -> Self {
        Secret(value.into().into())
    }

    pub fn reveal(&self) -> &str {
        self.0.expose_secret()
    }
}

/// Not in constant time: for comparing settings, never a caller's credential.
impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.reveal() == other.reveal()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // A tag keyed for this process tells secrets apart and says nothing of them.
        static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        write!(f, "{MASK}{:016x}", KEY.hash_one(self.reveal()))
    }
}

/// Masks secrets in text that came from elsewhere, in the spellings in which upstreams echo them.
#[derive(Clone, Debug, Default)]
pub struct Redactor(Vec<Secret>);

impl Redactor {
    pub fn add(&mut self, secret: &Secret) {
        let plain = secret.reveal();
        // Masking a value as short as a port number would garble messages and hide nothing.
        if plain.len() < 4 || self.0.contains(secret) {
            return;
        }
        let json = Escape::JsonString.apply(plain);
        let spellings = [
            plain.to_owned(),
            json.replace('/', "\\/"),
            json,
            Escape::Form.apply(plain),
            Escape::PathSegment.apply(plain),
            Escape::Xml.apply(plain),
            utf8_percent_encode(plain, NON_ALPHANUMERIC).to_string(),
            BASE64_STANDARD_NO_PAD.encode(plain),
        ];
        for spelling in spellings.map(Secret::new) {
            if !self.0.contains(&spelling) {
                // Longest first, so that a secret inside another does not leave the rest showing.
                let at = self.0.partition_point(|known| known.reveal().len() >= spelling.reveal().len());
                self.0.insert(at, spelling);
            }
        }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        self.0.iter().map(Secret::reveal).fold(Cow::Borrowed(text), |text, secret| {
            if text.contains(secret) { Cow::Owned(text.replace(secret, MASK)) } else { text }
        })
    }
}
