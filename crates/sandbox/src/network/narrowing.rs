//! E2B's network rules for one sandbox, which can only take away from the operator's list. No I/O.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{address::unwrapped, target::normalize};

/// As on E2B, an entry of `allow_out` wins over one of `deny_out`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Narrowing {
    allow_out: Vec<String>,
    deny_out: Vec<String>,
}

/// E2B's SDKs write this for "all traffic", so it covers IPv6 too.
const EVERYTHING: &str = "0.0.0.0/0";

impl Narrowing {
    /// Reads the `network` of a create request, or the body of an update.
    pub fn parse(network: Map<String, Value>, allow_internet_access: Option<bool>) -> Result<Self, String> {
        let mut narrowing = Self::default();
        let mut is_closed = allow_internet_access == Some(false);
        for (key, value) in network.into_iter().filter(|(_, value)| !is_empty(value)) {
            let list = || serde_json::from_value(value.clone()).map_err(|_| format!("`{key}` must be a list of texts"));
            match key.as_str() {
                "allowOut" => narrowing.allow_out = list()?,
                "denyOut" => narrowing.deny_out = list()?,
                "allow_internet_access" => is_closed |= value == false,
                // A sandbox's ports always need a secret: a token, or the one in its preview address.
                "allowPublicTraffic" => {}
                _ => {
                    return Err(format!(
                        "the local sandbox cannot keep the network rule `{key}`. Leave it out, or use E2B"
                    ));
                }
            }
        }
        if let Some(entry) = narrowing.deny_out.iter().find(|entry| range(entry).is_none()) {
            return Err(format!("`denyOut` takes addresses and CIDR ranges, not `{entry}`"));
        }
        let is_name = |entry: &str| normalize(entry.strip_prefix("*.").unwrap_or(entry)).is_some() || entry == "*";
        if let Some(entry) = narrowing.allow_out.iter().find(|entry| range(entry).is_none() && !is_name(entry)) {
            return Err(format!(
                "`allowOut` takes addresses, CIDR ranges and names such as *.example.com, not `{entry}`"
            ));
        }
        // With nothing denied, a list of what is allowed would otherwise mean nothing.
        if is_closed || (narrowing.deny_out.is_empty() && !narrowing.allow_out.is_empty()) {
            narrowing.deny_out = vec![EVERYTHING.into()];
        }
        Ok(narrowing)
    }

    pub fn is_closed(&self) -> bool {
        self.denies_everything() && self.allow_out.is_empty()
    }

    /// Whether any address of `host` could be let through. If none could, its name must not even be looked up.
    pub fn could_admit(&self, host: &str) -> bool {
        !self.denies_everything() || self.allows_name(host) || self.allow_out.iter().any(|entry| range(entry).is_some())
    }

    pub fn admits(&self, host: &str, address: IpAddr) -> bool {
        let holds =
            |entry: &String| entry == EVERYTHING || range(entry).is_some_and(|it| it.contains(&unwrapped(address)));
        self.allows_name(host) || self.allow_out.iter().any(holds) || !self.deny_out.iter().any(holds)
    }

    fn denies_everything(&self) -> bool {
        self.deny_out.iter().any(|entry| entry == EVERYTHING)
    }

    fn allows_name(&self, host: &str) -> bool {
        self.allow_out.iter().any(|entry| match entry.strip_prefix('*') {
            Some(suffix) => host.ends_with(&suffix.to_ascii_lowercase()),
            None => normalize(entry).is_some_and(|name| name == host),
        })
    }
}

fn range(entry: &str) -> Option<IpNet> {
    entry.parse().ok().or_else(|| Some(entry.parse::<IpAddr>().ok()?.into()))
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(Map::is_empty) || value == ""
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(network: Value, internet: Option<bool>) -> Result<Narrowing, String> {
        Narrowing::parse(serde_json::from_value(network).unwrap(), internet)
    }

    #[test]
    fn what_is_allowed_wins_over_what_is_denied() {
        let rules = json!({"allowOut": ["*.Example.com", "8.8.8.8"], "denyOut": ["8.0.0.0/8", "93.184.216.34"]});
        let rules = parse(rules, Some(true)).unwrap();
        let admits = |host, address: &str| rules.admits(host, address.parse().unwrap());
        assert!(admits("a.example.com", "93.184.216.34") && admits("dns.test", "8.8.8.8") && admits("x", "1.1.1.1"));
        assert!(!admits("notexample.com", "93.184.216.34") && !admits("x", "::ffff:8.8.4.4"));
    }

    #[test]
    fn a_closed_sandbox_looks_no_name_up() {
        let closed = parse(json!({}), Some(false)).unwrap();
        assert!(closed.is_closed() && !closed.could_admit("example.com"));
        assert!(!closed.admits("example.com", "2606:4700::1".parse().unwrap()));
        let listed = parse(json!({"allowOut": ["example.com"]}), None).unwrap();
        assert!(listed.could_admit("example.com") && !listed.could_admit("example.org"));
    }

    #[test]
    fn a_rule_that_cannot_be_kept_is_refused() {
        for (network, cause) in [
            (json!({"rules": {"a.test": []}}), "`rules`"),
            (json!({"egressProxy": {"address": "a:1"}}), "`egressProxy`"),
            (json!({"denyOut": ["example.com"]}), "not `example.com`"),
            (json!({"allowOut": ["https://example.com"]}), "not `https://example.com`"),
            (json!({"allowOut": "example.com"}), "a list"),
        ] {
            assert!(parse(network, None).unwrap_err().contains(cause), "{cause}");
        }
        assert!(parse(json!({"rules": {}, "maskRequestHost": null, "allowPublicTraffic": false}), None).is_ok());
    }
}
