//! Values that must not be shown.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use secrecy::{ExposeSecret, SecretString};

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
