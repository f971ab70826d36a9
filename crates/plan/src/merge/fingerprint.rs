//! Tells whether an operation still does what it did when a call to it began.

use naftiko_template::{MASK, Secret};
use sha2::{Digest, Sha256};

use super::identity::identity;
use crate::{Catalogue, Operation, Secrets};

impl Catalogue {
    /// It is the same in every process that loads the file. Prose and the values of secrets have no part in it.
    pub fn fingerprint(&self, operation: &Operation) -> String {
        // Without values, every secret is written as the mask, with a tag that differs from process to process.
        let text =
            identity(operation, &self.tables, &Secrets::default()).replace(&format!("{:?}", Secret::new(MASK)), "");
        Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
    }
}
