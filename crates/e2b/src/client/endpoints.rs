//! Where the control plane and the sandboxes are, and the connections to them.

use std::sync::Mutex;

use http::{Method, Version, header::USER_AGENT};
use naftiko_engine::Network;
use reqwest::RequestBuilder;
use url::Url;

use super::learned::Learned;
use crate::Error;

const DEFAULT_DOMAIN: &str = "e2b.app";
/// These route all sandboxes through one host, which saves a TLS handshake for each.
const SHARED_HOST_DOMAINS: [&str; 3] = [DEFAULT_DOMAIN, "e2b.dev", "e2b.pro"];

pub struct Endpoints {
    api: String,
    domain: String,
    sandboxes: Option<String>,
    network: Network,
    pub(super) learned: Mutex<Learned>,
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
        Ok(Self { domain, sandboxes: url("E2B_SANDBOX_URL")?, ..Self::at(&api) })
    }

    /// Reaches them with the operator's own certificates.
    pub fn through(self, network: Network) -> Self {
        Self { network, ..self }
    }

    /// One service that is both the control plane and the proxy.
    pub fn at(url: &str) -> Self {
        Self {
            api: url.into(),
            domain: DEFAULT_DOMAIN.into(),
            sandboxes: Some(url.into()),
            network: Network::default(),
            learned: Mutex::default(),
        }
    }

    /// The control plane's base URL, with no slash at its end.
    pub fn api(&self) -> &str {
        &self.api
    }

    /// Whether this is E2B's own cloud, whose templates are known.
    pub fn is_cloud(&self) -> bool {
        self.api.strip_prefix("https://api.").is_some_and(|domain| SHARED_HOST_DOMAINS.contains(&domain))
    }

    /// Where a browser finds a port, since it cannot send the routing headers.
    pub(super) fn browser_url(&self, id: &str, port: u16, own_domain: Option<&str>) -> String {
        let domain = self.domain(own_domain);
        format!("{}://{port}-{id}.{domain}", if is_on_this_machine(domain) { "http" } else { "https" })
    }

    fn domain<'a>(&'a self, own_domain: Option<&'a str>) -> &'a str {
        own_domain.filter(|name| is_domain(name)).unwrap_or(&self.domain)
    }

    pub(super) fn sandbox(&self, id: &str, port: u16, own_domain: Option<&str>) -> String {
        let domain = self.domain(own_domain);
        match &self.sandboxes {
            Some(url) => url.clone(),
            None if SHARED_HOST_DOMAINS.contains(&domain) => format!("https://sandbox.{domain}"),
            None => self.browser_url(id, port, own_domain),
        }
    }

    pub(super) async fn request(&self, method: Method, url: &str) -> Result<RequestBuilder, Error> {
        let url =
            Url::parse(url).map_err(|error| Error::Broken(format!("the sandbox has no usable address: {error}")))?;
        let client = self.network.client_for(&url).await;
        let client = client.map_err(|cause| Error::Host(format!("cannot set up HTTP: {cause}")))?;
        // Closing the connection is what interrupts a run, and HTTP/2 would keep it open.
        let request = client.request(method, url).version(Version::HTTP_11);
        Ok(request.header(USER_AGENT, concat!("naftiko-rs/", env!("CARGO_PKG_VERSION"))))
    }
}

/// The local service gives its sandboxes such a domain.
pub(super) fn is_on_this_machine(domain: &str) -> bool {
    domain.split(':').next().is_some_and(|host| host.ends_with(".localhost"))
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
        assert!(with(&[("E2B_API_URL", "localhost:3000")]).err().unwrap().contains("E2B_API_URL"));
    }
}
