//! The values of secrets, which are kept apart from the catalogue that names them.

use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use naftiko_template::{MASK, Redactor, Secret};
use sha2::{Digest, Sha256};

/// Equal names have equal values, in whichever file they stand.
#[derive(Clone, PartialEq, Eq)]
pub struct SecretName {
    /// Such as `$API_KEY`.
    shown: Arc<str>,
    /// Of where the value comes from. It tells apart what reads alike, such as two files named `keys.env`.
    digest: u128,
}

impl SecretName {
    pub(crate) fn new(shown: &str, origin: &str) -> SecretName {
        let hash = Sha256::new().chain_update(shown).chain_update([0]).chain_update(origin).finalize();
        SecretName {
            shown: shown.into(),
            digest: hash.iter().take(16).fold(0, |all, byte| all << 8 | u128::from(*byte)),
        }
    }

    /// The name of a value that `recipe`, such as `bearer`, makes from these.
    pub(crate) fn derived(recipe: &str, from: &[&SecretName], origin: &str) -> SecretName {
        let shown: Vec<&str> = from.iter().map(|name| &*name.shown).collect();
        let digests: Vec<u128> = from.iter().map(|name| name.digest).collect();
        SecretName::new(&format!("{recipe}({})", shown.join(", ")), &format!("{digests:?} {origin}"))
    }
}

impl Hash for SecretName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.digest as u64);
    }
}

impl fmt::Debug for SecretName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

/// Unless the catalogue was compiled to be run, every value is a mask.
#[derive(Default)]
pub struct Secrets {
    values: HashMap<SecretName, Secret>,
    redactor: Redactor,
}

impl Secrets {
    pub fn get(&self, name: &SecretName) -> &Secret {
        static UNKNOWN: LazyLock<Secret> = LazyLock::new(|| Secret::new(MASK));
        self.values.get(name).unwrap_or(&UNKNOWN)
    }

    /// Masks every secret that was read, in text that came from elsewhere.
    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    pub(crate) fn add(&mut self, values: Vec<(SecretName, Secret)>, masked: &[Secret]) {
        self.values.extend(values);
        masked.iter().for_each(|secret| self.redactor.add(secret));
    }
}
