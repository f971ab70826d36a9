//! Unguessable ids and tokens.

use subtle::ConstantTimeEq;

use crate::Error;

/// `BYTES` random bytes, in lower-case hex.
pub fn random<const BYTES: usize>() -> Result<String, Error> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(Error::jail)?;
    Ok(hex::encode(bytes))
}

pub fn matches(given: Option<&str>, expected: &str) -> bool {
    given.is_some_and(|given| given.as_bytes().ct_eq(expected.as_bytes()).into())
}
