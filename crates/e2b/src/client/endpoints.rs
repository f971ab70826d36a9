//! Where the control plane and the sandboxes are, and the connections to them.

use std::{sync::OnceLock, time::Duration};

use url::{Host, Url};

use crate::Error;

const DEFAULT_DOMAIN: &str = "e2b.app";
/// These route all sandboxes through one host, which saves a TLS handshake for each.
const SHARED_HOST_DOMAINS: [&str; 3] = [DEFAULT_DOMAIN, "e2b.dev", "e2b.pro"];

#[derive(Debug)]
pub struct Endpoints {
    api: String,
    domain: String,
    sandboxes: Option<String>,
    /// Made on first use, since loading the root certificates slows the start.
    http: OnceLock<Result<reqwest::Client, String>>,
}

impl Endpoints {
    /// Reads `E2B_DOMAIN`, `E2B_API_URL` and `E2B_SANDBOX_URL` as E2B's SDKs do.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let domain = variable("E2B_DOMAIN").map_or_else(|| DEFAULT_DOMAIN.into(), |name| name.trim().to_owned());
        if !is_domain(&domain) {
            return Err(format!("E2B_DOMAIN is `{domain}`. Give a bare domain, such as {DEFAULT_DOMAIN}"));
        }
        let url = |name| variable(name).map(|text| base_url(name, &text)).transpose();
        let api = url("E2B_API_URL")?.unwrap_or_else(|| format!("https://api.{domain}"));
        Ok(Self { api, domain, sandboxes: url("E2B_SANDBOX_URL")?, http: OnceLock::new() })
    }

    /// One service that is both the control plane and the proxy.
    pub fn at(url: &str) -> Self {
        Self { api: url.into(), domain: DEFAULT_DOMAIN.into(), sandboxes: Some(url.into()), http: OnceLock::new() }
    }

    /// The control plane's base URL, with no slash at its end.
    pub fn api(&self) -> &str {
        &self.api
    }

    pub(super) fn sandbox(&self, id: &str, port: u16, own_domain: Option<&str>) -> String {
        let domain = own_domain.filter(|name| is_domain(name)).unwrap_or(&self.domain);
        match &self.sandboxes {
            Some(url) => url.clone(),
            None if SHARED_HOST_DOMAINS.contains(&domain) => format!("https://sandbox.{domain}"),
            None => format!("https://{port}-{id}.{domain}"),
        }
    }

    pub(super) fn http(&self) -> Result<&reqwest::Client, Error> {
        let client = self.http.get_or_init(|| self.connect().map_err(|error| error.to_string()));
        client.as_ref().map_err(|cause| Error::Host(format!("cannot set up HTTP: {cause}")))
    }

    fn connect(&self) -> reqwest::Result<reqwest::Client> {
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("naftiko-rs/", env!("CARGO_PKG_VERSION")))
            // Closing the connection is what interrupts a run, and HTTP/2 would keep it open.
            .http1_only()
            // A redirect would carry the key to another origin.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10));
        if is_loopback(&self.api) {
            builder = builder.no_proxy();
        }
        if self.api.starts_with("http:") && self.sandboxes.as_ref().is_some_and(|url| url.starts_with("http:")) {
            builder = builder.tls_certs_only([]);
        }
        builder.build()
    }
}

fn is_domain(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:".contains(&byte))
}

fn base_url(variable: &str, text: &str) -> Result<String, String> {
    let usable = |url: &Url| matches!(url.scheme(), "http" | "https") && url.query().is_none();
    match Url::parse(text.trim()).ok().filter(usable) {
        Some(url) => Ok(url.as_str().trim_end_matches('/').to_owned()),
        None => Err(format!("{variable} is not a base URL. Give one such as http://127.0.0.1:3000")),
    }
}

fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(pairs: &[(&str, &str)]) -> Result<Endpoints, String> {
        Endpoints::from_variables(|name| pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned()))
    }

    #[test]
    fn hosts_follow_the_sdks_rules() {
        let cloud = with(&[]).unwrap();
        assert_eq!(cloud.api(), "https://api.e2b.app");
        assert_eq!(cloud.sandbox("a1", 49999, None), "https://sandbox.e2b.app");
        assert_eq!(cloud.sandbox("a1", 49999, Some("eu.test")), "https://49999-a1.eu.test");
        assert_eq!(cloud.sandbox("a1", 49999, Some("x.test/path")), "https://sandbox.e2b.app");
        let own = with(&[("E2B_DOMAIN", "own.test"), ("E2B_SANDBOX_URL", "http://proxy.test:81/")]).unwrap();
        assert_eq!(own.api(), "https://api.own.test");
        assert_eq!(own.sandbox("a1", 49983, Some("eu.test")), "http://proxy.test:81");
        assert!(with(&[("E2B_API_URL", "localhost:3000")]).unwrap_err().contains("E2B_API_URL"));
    }
}
