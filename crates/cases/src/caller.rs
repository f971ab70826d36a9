//! Who makes a case's call.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderValue};
use naftiko_engine::{Arguments, Call, Caller, Entrance};
use naftiko_plan::Operation;
use naftiko_template::{MASK, Secret, as_text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CaseCaller {
    #[serde(skip_serializing_if = "Arguments::is_empty")]
    claims: Arguments,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, Value>,
}

impl CaseCaller {
    /// Any header may be a key, so only its name is kept.
    pub fn of(call: &Call) -> Self {
        CaseCaller {
            claims: call.caller.as_ref().map(|caller| caller.claims.clone()).unwrap_or_default(),
            headers: call.headers.keys().map(|name| (name.to_string(), MASK.into())).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.claims.is_empty() && self.headers.is_empty()
    }

    pub fn header_map(&self) -> Result<HeaderMap, String> {
        let header = |(name, value): (&String, &Value)| {
            let parsed = name.parse::<http::HeaderName>().ok().zip(as_text(value).parse::<HeaderValue>().ok());
            parsed.ok_or_else(|| format!("the caller's `{name}` cannot be a header"))
        };
        self.headers.iter().map(header).collect()
    }

    /// A case needs no secret, so a mask stands for each key that the operation demands.
    pub fn call(&self, operation: &Operation) -> Call {
        let mut headers = self.header_map().unwrap_or_default();
        for name in &operation.caller_needs.headers {
            headers.entry(name).or_insert(HeaderValue::from_static(MASK));
        }
        let caller = Caller::described(self.claims.clone(), operation.caller_needs.token.then(|| Secret::new(MASK)));
        Call::new(Entrance::Test, headers, caller)
    }
}
