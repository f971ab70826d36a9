//! The operator's list: `--sandbox-allow`. No I/O.

use std::{fmt, num::NonZero, str::FromStr};

use globset::{Glob, GlobMatcher};

use super::{
    Scope,
    target::{HOST_NAME, Target, literal_address, names_loopback, normalize},
};

/// One `HOST[:PORT]`. Without a port it allows them all.
#[derive(Debug, Clone)]
pub struct AllowRule {
    host: String,
    glob: Option<GlobMatcher>,
    port: Option<u16>,
}

impl FromStr for AllowRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains('/') {
            return Err("give a host with no scheme, path or prefix length, such as pypi.org or 10.0.0.5:8080".into());
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, _)) if host.contains(':') && !host.starts_with('[') => {
                return Err("put an IPv6 address in brackets, as in [fd00::5]:8080".into());
            }
            Some((host, port)) if !port.ends_with(']') => {
                let port = port.parse::<NonZero<u16>>().map_err(|_| "give a port from 1 to 65535, or none for all")?;
                (host, Some(port.get()))
            }
            _ => (text, None),
        };
        if host.contains(['*', '?', '{']) {
            let host = host.to_ascii_lowercase();
            let glob = Glob::new(&host).map_err(|error| error.kind().to_string())?.compile_matcher();
            return Ok(Self { host, glob: Some(glob), port });
        }
        let host = normalize(host).ok_or("give one host, such as pypi.org or '*.github.com', and repeat the flag")?;
        if names_loopback(&host) || (host == HOST_NAME && port.is_none()) {
            let port = port.map_or("PORT".into(), |port| port.to_string());
            return Err(format!("code reaches this machine only as {HOST_NAME}:{port}, so allow exactly that"));
        }
        Ok(Self { host, glob: None, port })
    }
}

impl fmt::Display for AllowRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl AllowRule {
    /// Whether the rule names `target`. That alone does not allow it: see [`AllowRule::reaches`].
    pub(crate) fn names(&self, target: &Target) -> bool {
        let has_host = match &self.glob {
            Some(glob) => target.host != HOST_NAME && glob.is_match(&target.host),
            None => self.host == target.host,
        };
        has_host && self.port.is_none_or(|port| port == target.port)
    }

    /// Whether a host that it names may turn out to have an address of this scope. Whoever runs a name's DNS chooses
    /// its address, so the less the operator spelt out, the less it reaches.
    pub(crate) fn reaches(&self, scope: Scope) -> bool {
        match scope {
            Scope::Public => true,
            Scope::Private => self.glob.is_none(),
            Scope::LinkLocal => literal_address(&self.host).is_some(),
            Scope::Loopback => self.host == HOST_NAME,
        }
    }

    /// The one name and port that it allows, if that is all it does.
    pub(crate) fn single_target(&self) -> Option<Target> {
        let is_name = self.glob.is_none() && literal_address(&self.host).is_none();
        Some(Target { host: self.host.clone(), port: self.port.filter(|_| is_name)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(rule: &str, host: &str, port: u16, address: &str) -> bool {
        let rule: AllowRule = rule.parse().unwrap();
        rule.names(&Target::new(host, port).unwrap()) && rule.reaches(Scope::of(address.parse().unwrap(), &[]))
    }

    #[test]
    fn a_glob_reaches_only_public_addresses() {
        for rule in ["*", "*.example.com", "*:443", "{a,b}.EXAMPLE.com"] {
            assert!(allows(rule, "A.Example.com.", 443, "93.184.216.34"), "{rule}");
            for address in ["10.0.0.1", "169.254.169.254", "127.0.0.1", "fd00::1", "::ffff:192.168.0.1"] {
                assert!(!allows(rule, "a.example.com", 443, address), "{rule} {address}");
            }
        }
        assert!(!allows("10.*", "10.0.0.1", 80, "10.0.0.1"));
        assert!(!allows("*", HOST_NAME, 80, "127.0.0.1"));
        assert!(!allows("*.example.com", "example.com", 443, "93.184.216.34"));
        assert!(!allows("*.example.com", "a.example.com.evil.test", 443, "93.184.216.34"));
        assert!(!allows("*:443", "example.com", 22, "93.184.216.34"));
    }

    #[test]
    fn a_name_reaches_private_addresses_and_only_an_address_reaches_link_local_ones() {
        assert!(allows("mirror.corp", "mirror.corp", 8080, "10.0.0.1"));
        assert!(!allows("mirror.corp", "mirror.corp", 80, "169.254.169.254"));
        assert!(!allows("mirror.corp", "mirror.corp", 80, "127.0.0.1"));
        assert!(allows("169.254.7.7:80", "0xa9.0xfe.7.7", 80, "169.254.7.7"));
        assert!(allows("[fd00::5]", "[FD00:0::5]", 80, "fd00::5"));
        assert!(allows("host.sandbox.internal:81", HOST_NAME, 81, "127.0.0.1"));
        assert!(!allows("host.sandbox.internal:81", HOST_NAME, 82, "127.0.0.1"));
    }

    #[test]
    fn a_rule_that_could_never_hold_names_the_cure() {
        for (rule, cure) in [
            ("localhost:3000", "host.sandbox.internal:3000"),
            ("2130706433", "host.sandbox.internal:PORT"),
            ("[::1]:5", "host.sandbox.internal:5"),
            ("host.sandbox.internal", "host.sandbox.internal:PORT"),
            ("https://pypi.org", "no scheme"),
            ("pypi.org,github.com", "repeat the flag"),
            ("", "give one host"),
            ("pypi.org:0", "from 1 to 65535"),
            ("fd00::5", "brackets"),
        ] {
            let error = rule.parse::<AllowRule>().unwrap_err();
            assert!(error.contains(cure), "{rule}: {error}");
        }
    }
}
