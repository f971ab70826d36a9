//! `baseUri`: the origin that no argument can change, and what follows it.

use naftiko_spec::model::{self, AuthKind};
use naftiko_spec::{Code, Text};
use naftiko_template::{MASK, Secret};
use url::Url;

use crate::binds::{self, NamedSecret};
use crate::context::Context;
use crate::report::{Checked, Report};
use crate::{PathPart, Purpose, SecretName, is_loopback};

/// What follows the origin. A variable that holds the origin may hold a path and a query too.
#[derive(Default)]
pub struct BasePath {
    pub bound_path: Option<PathPart>,
    pub bound_query: Option<SecretName>,
    /// What the file itself writes after that. It may hold placeholders.
    pub written: Text,
    /// Both paths together, to tell whether an operation's path repeats them.
    pub whole: String,
    /// The slash is in none of the above. A base has no use for it, but an `endpoint` does.
    pub ends_in_slash: bool,
}

/// From this length on, a bound path is masked in errors too. A shorter one, such as `/wiki`, would garble them.
const MASKED_PATH_LENGTH: usize = 24;

/// The URL is there if the origin is known. `moved` says that the operator gave it, and not the file.
pub fn read(
    context: &Context<'_>,
    spec: &model::Upstream,
    written: &Text,
    moved: bool,
    report: &mut Report,
) -> Checked<(Option<Url>, BasePath)> {
    let text = written.trim();
    let authority = text.find("://").map_or(0, |at| at + 3);
    let end = text.get(authority..).and_then(|rest| rest.find(['/', '?'])).map_or(text.len(), |at| authority + at);
    let (head, tail) = text.split_at(end);
    let (ends_in_slash, tail) = (tail.ends_with('/'), Text::new(tail.trim_end_matches('/'), written.span));
    let mut base = BasePath { whole: tail.to_string(), written: tail, ends_in_slash, ..BasePath::default() };
    let unusable = |problem: &str, base: BasePath, report: &mut Report| {
        warn_needs_base_uri(spec, written, problem, report);
        if context.options.purpose == Purpose::Run { Err(Code::NeedsBaseUri) } else { Ok((None, base)) }
    };
    if text.is_empty() {
        return unusable("is empty", base, report);
    }
    let Some(origin) = binds::named_setting(context, &Text::new(head, written.span), report)? else {
        return Ok((None, base));
    };
    if origin.value.reveal().contains(['{', '<']) {
        return unusable("has a placeholder in its host", base, report);
    }
    let url = parse(origin.value.reveal(), key(spec), written, report)?;
    base.ends_in_slash |= base.whole.is_empty() && url.path().ends_with('/');
    let host = url.host_str().unwrap_or("");
    let has_credential = spec.authentication.as_ref().is_some_and(|auth| auth.kind != Some(AuthKind::None));
    if !moved {
        if is_loopback(host) && is_own_port(context, &url) {
            return unusable("is a port on which this file itself listens", base, report);
        }
        // Examples use the reserved names on purpose, so those matter only once a credential would be sent.
        let is_example = has_credential && context.options.purpose == Purpose::Run && is_reserved_for_examples(host);
        if is_example || has_label(host, tells_the_reader_to_fill_it) {
            return unusable(&format!("names the stand-in host `{host}`"), base, report);
        }
        if has_label(host, reads_like_a_placeholder) {
            warn_needs_base_uri(spec, written, &format!("names `{host}`, which may be a stand-in host"), report);
        }
    }
    if has_credential && url.scheme() == "http" && !is_loopback(host) {
        let message = format!("the credential travels to `{host}` unencrypted");
        report.warn(Code::PlainHttp, written.span, message, "use `https://`");
    }
    add_bound_parts(context, &url, &origin.name, &mut base, report);
    Ok((Some(url), base))
}

fn key(spec: &model::Upstream) -> &'static str {
    if spec.endpoint.is_some() { "endpoint" } else { "baseUri" }
}

fn parse(origin: &str, key: &str, written: &Text, report: &mut Report) -> Checked<Url> {
    let Some(url) = Url::parse(origin).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
    else {
        let message = format!("the `{key}` `{}` is not an HTTP or HTTPS URL", written.trim());
        return report.fail(
            Code::BadBaseUri,
            written.span,
            message,
            "write one such as `https://api.shipping.test/v2`",
        );
    };
    if !url.username().is_empty() || url.password().is_some() {
        let help = "use `authentication` with `type: basic`";
        return report.fail(Code::BadBaseUri, written.span, format!("the `{key}` holds a user name"), help);
    }
    Ok(url)
}

/// These come from a variable, and in a webhook's URL they are the credential.
fn add_bound_parts(context: &Context<'_>, url: &Url, origin: &SecretName, base: &mut BasePath, report: &mut Report) {
    let path = url.path().trim_end_matches('/');
    base.whole.insert_str(0, path);
    let is_public = |segment: &str| {
        matches!(segment, "api" | "rest")
            || segment.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.')
    };
    if path.split('/').all(|segment| segment.len() <= 4 && is_public(segment)) {
        base.bound_path = (!path.is_empty()).then(|| PathPart::Literal(path.into()));
    } else {
        report.masked.extend((path.len() >= MASKED_PATH_LENGTH).then(|| Secret::new(path)));
        let value =
            Secret::new(if context.options.purpose == Purpose::Run { path.to_owned() } else { format!("/{MASK}") });
        let name = SecretName::derived("path", &[origin], "");
        base.bound_path = Some(PathPart::Bound(NamedSecret { name, value }.keep(report)));
    }
    if let Some(query) = url.query().filter(|query| !query.is_empty()) {
        report.masked.extend(url.query_pairs().map(|(_, value)| Secret::new(value)));
        let name = SecretName::derived("query", &[origin], "");
        base.bound_query = Some(NamedSecret::hide(context, name, query, report).keep(report));
    }
}

fn warn_needs_base_uri(spec: &model::Upstream, written: &Text, problem: &str, report: &mut Report) {
    let namespace = &spec.namespace;
    let help =
        format!("give the real one with `--base-uri URL`, or `--base-uri '{namespace}=URL'` for this upstream alone");
    report.warn(Code::NeedsBaseUri, written.span, format!("the `{}` {problem}", key(spec)), help);
}

fn is_own_port(context: &Context<'_>, url: &Url) -> bool {
    let mut own_ports = context.document.all_adapters().filter_map(|adapter| adapter.port).map(|port| port.value);
    own_ports.any(|port| Some(port) == url.port_or_known_default() && !context.options.moved_ports.contains(&port))
}

fn is_reserved_for_examples(host: &str) -> bool {
    let mut labels = host.rsplit('.');
    matches!((labels.next(), labels.next()), (Some("example"), _) | (Some("com" | "org" | "net"), Some("example")))
}

const PLACEHOLDER_WORDS: [&str; 14] = [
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

fn has_label(host: &str, test: fn(&str) -> bool) -> bool {
    host.contains('.') && host.split('.').any(test)
}

/// Such as `your-subdomain`, which anybody could register, and then be sent the credential.
fn tells_the_reader_to_fill_it(label: &str) -> bool {
    let last_word = label.strip_prefix("your").and_then(|rest| rest.rsplit(['-', '_']).next());
    last_word.is_some_and(|word| PLACEHOLDER_WORDS.contains(&word))
}

/// Such as `org-account` or `your-shop`. Real hosts have such names too, so this is cause for a warning only.
fn reads_like_a_placeholder(label: &str) -> bool {
    label.starts_with("your-")
        || label.starts_with("your_")
        || (label.contains('-') && label.split('-').all(|word| PLACEHOLDER_WORDS.contains(&word)))
}
