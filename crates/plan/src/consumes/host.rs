//! Where an upstream is.

use std::rc::Rc;
use std::sync::Arc;

use naftiko_spec::model::{self, AuthKind, UpstreamKind};
use naftiko_spec::{Code, Text};
use naftiko_template::MASK;
use url::Url;

use crate::compiler::{Checked, Compiler, sound};
use crate::locations::is_loopback;
use crate::{Credential, Placement, Purpose, Throttle, UNKNOWN_BASE_URI, Upstream, UpstreamFacts};

#[derive(Default)]
pub struct Host {
    pub upstream: Arc<Upstream>,
    /// What follows the origin in `baseUri`. It may hold placeholders.
    pub base_path: Text,
}

/// A path this long that comes from a variable is taken for a credential, as in a webhook's URL.
const SECRET_PATH_LENGTH: usize = 24;

impl Compiler<'_> {
    pub fn host(&mut self, spec: &model::Upstream) -> Checked<Rc<Host>> {
        self.once(
            |compiler| &mut compiler.hosts,
            (spec.span, spec.namespace.value.clone()),
            |compiler| compiler.compile_host(spec),
        )
    }

    fn compile_host(&mut self, spec: &model::Upstream) -> Checked<Host> {
        let is_sdk = spec.kind == Some(UpstreamKind::Sdk);
        let mut written = spec.base_uri.clone().unwrap_or_else(|| Text::new("", spec.span));
        let mut moved = self.capability.moved_base_uris.iter().any(|(span, _)| *span == written.span);
        let (first_variable, first_diagnostic) = (self.variables.len(), self.out.0.len());
        let mut credential = spec.authentication.as_ref().map_or(Ok(None), |auth| self.credential(auth));
        sound(spec.fault)?;
        let resolves =
            matches!(credential, Ok(Some(_))) && self.variables.iter().skip(first_variable).all(|it| it.is_set);
        let declared = Url::parse(&written).ok();
        let facts = UpstreamFacts {
            is_sdk,
            host: declared.as_ref().and_then(Url::host_str),
            moved,
            credential_resolves: resolves,
        };
        let mut stands_in = false;
        let stand_in = (self.options.stand_in)(&facts);
        if let Some(stand_in) = &stand_in {
            (written.value, moved) = (stand_in.base_uri.as_str().into(), true);
            if let Some((name, key)) = &stand_in.credential {
                let mut about_credential = self.out.0.split_off(first_diagnostic);
                about_credential.retain(|found| !matches!(found.code, Code::MissingSecret | Code::Fenced));
                self.out.0.append(&mut about_credential);
                self.variables.truncate(first_variable);
                let value = self.keep_secret(key.reveal().to_owned());
                (credential, stands_in) =
                    (Ok(Some(Credential::Key { name: name.clone(), placement: Placement::Header, value })), true);
            }
        }
        let base =
            if is_sdk && stand_in.is_none() { Ok((None, String::new())) } else { self.base_uri(spec, &written, moved) };
        let tunnel = self.check_tunnel(spec);
        let ((url, base_path), credential, ()) = (base?, credential?, tunnel?);
        if let Some(url) = url.as_ref().filter(|_| stand_in.is_none()) {
            self.check_host(url, written.span)?;
        }
        let unknown = if is_sdk { "" } else { UNKNOWN_BASE_URI };
        let upstream = Upstream {
            namespace: spec.namespace.value.clone(),
            file: self.about.file.clone(),
            origin: url.map_or_else(|| unknown.to_owned(), |url| url.origin().ascii_serialization())
                + if is_sdk { &base_path } else { "" },
            credential,
            stands_in,
            throttle: Throttle { rate: spec.rate_limit, max_concurrency: spec.max_concurrency.filter(|cap| *cap > 0) },
            allowed_hosts: self.options.fence.hosts.clone(),
            ..Upstream::default()
        };
        upstream.variables.add(&self.variables.split_off(first_variable));
        Ok(Host { upstream: Arc::new(upstream), base_path: Text::new(&base_path, written.span) })
    }

    fn check_tunnel(&mut self, spec: &model::Upstream) -> Checked<()> {
        let Some(tunnel) = &spec.tunnel else { return Ok(()) };
        if tunnel.text_at("fallback").as_deref() == Some("direct") {
            self.warn(
                Code::NoEffect,
                tunnel.span,
                "Ziti tunnels are not supported, so `baseUri` is called directly",
                "remove `tunnel`",
            );
            return Ok(());
        }
        self.fail(
            Code::Unsupported,
            tunnel.span,
            "Ziti tunnels are not supported",
            "run a Ziti tunneller beside the server, and remove `tunnel`",
        )
    }

    /// The origin, where it is known, and what follows it.
    fn base_uri(&mut self, spec: &model::Upstream, written: &Text, moved: bool) -> Checked<(Option<Url>, String)> {
        let text = written.trim();
        let authority = text.find("://").map_or(0, |at| at + 3);
        let (head, tail) = text.split_at(
            text.get(authority..).and_then(|rest| rest.find(['/', '?'])).map_or(text.len(), |at| authority + at),
        );
        let tail = tail.trim_end_matches('/');
        let unknown = (None, tail.to_owned());
        if text.is_empty() {
            return self.needs_base_uri(spec, written, "is empty").map(|()| unknown);
        }
        let Some(origin) = self.setting(&Text::new(head, written.span))? else { return Ok(unknown) };
        if origin.contains(['{', '<']) {
            return self.needs_base_uri(spec, written, "has a placeholder in its host").map(|()| unknown);
        }
        let Some(url) =
            Url::parse(&origin).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
        else {
            let message = format!("the `baseUri` `{text}` is not an HTTP or HTTPS URL");
            return self.fail(
                Code::BadBaseUri,
                written.span,
                message,
                "write one such as `https://api.shipping.test/v2`",
            );
        };
        if !url.username().is_empty() || url.password().is_some() {
            return self.fail(
                Code::BadBaseUri,
                written.span,
                "the `baseUri` holds a user name",
                "use `authentication` with `type: basic`",
            );
        }
        let host = url.host_str().unwrap_or("");
        let has_credential = spec.authentication.as_ref().is_some_and(|auth| auth.kind != Some(AuthKind::None));
        let mut own_ports =
            self.capability.document.all_adapters().filter_map(|adapter| adapter.port).map(|port| port.value);
        if !moved
            && is_loopback(host)
            && own_ports
                .any(|port| Some(port) == url.port_or_known_default() && !self.options.moved_ports.contains(&port))
        {
            return self.needs_base_uri(spec, written, "is a port on which this file itself listens").map(|()| unknown);
        }
        // Examples use the reserved names on purpose, so those matter only once a credential would be sent.
        let is_example = has_credential && self.options.purpose == Purpose::Run && is_reserved_for_examples(host);
        if !moved && (is_example || is_made_of_placeholder_words(host)) {
            return self.needs_base_uri(spec, written, &format!("names the stand-in host `{host}`")).map(|()| unknown);
        }
        if has_credential && url.scheme() == "http" && !is_loopback(host) {
            self.warn(
                Code::PlainHttp,
                written.span,
                format!("the credential travels to `{host}` unencrypted"),
                "use `https://`",
            );
        }
        let mut own_path = url.path().trim_end_matches('/').to_owned();
        if own_path.len() >= SECRET_PATH_LENGTH && self.keep_secret(own_path.clone()).reveal() == MASK {
            own_path = format!("/{MASK}");
        }
        let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
        Ok((Some(url), own_path + tail + &query))
    }

    fn needs_base_uri(&mut self, spec: &model::Upstream, written: &Text, problem: &str) -> Checked<()> {
        let help = format!(
            "give the real one with `--base-uri URL`, or `--base-uri '{}=URL'` for this upstream alone",
            spec.namespace
        );
        let code = self.out.report(Code::NeedsBaseUri, written.span, format!("the `baseUri` {problem}"), help);
        if self.options.purpose == Purpose::Run { Err(code) } else { Ok(()) }
    }
}

fn is_reserved_for_examples(host: &str) -> bool {
    let mut labels = host.rsplit('.');
    matches!((labels.next(), labels.next()), (Some("example"), _) | (Some("com" | "org" | "net"), Some("example")))
}

/// Such as `your-subdomain.vendor.com` or `org-account.vendor.com`.
fn is_made_of_placeholder_words(host: &str) -> bool {
    const WORDS: [&str; 14] = [
        "org",
        "organization",
        "account",
        "subdomain",
        "domain",
        "company",
        "tenant",
        "instance",
        "host",
        "hostname",
        "server",
        "name",
        "site",
        "workspace",
    ];
    host.contains('.')
        && host.split('.').any(|label| match label.strip_prefix("your") {
            Some(rest) => rest.starts_with(['-', '_']) || WORDS.contains(&rest),
            None => label.contains('-') && label.split('-').all(|word| WORDS.contains(&word)),
        })
}
