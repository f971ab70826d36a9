//! The server card of an MCP adapter. One that registries would refuse is not served.

use naftiko_spec::model::{self, Adapter, Transport};
use naftiko_spec::{Code, Text};
use serde_json::{Value, json};
use url::Url;

use super::apps::{list, members, object, text};
use crate::Card;
use crate::context::Context;
use crate::report::{Checked, Report, all, non_empty_text};

const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json";

pub fn card(
    context: &Context<'_>,
    spec: &model::Card,
    adapter: &Adapter,
    namespace: &str,
    report: &mut Report,
) -> Checked<Card> {
    if adapter.transport == Some(Transport::Stdio) {
        return report.fail(Code::InvalidValue, spec.span, "a `card` is served only over HTTP", "remove it");
    }
    let info = context.document.info.clone().unwrap_or_default();
    let published = info.publisher.as_ref().map(|it| Text::new(&format!("{it}/{namespace}"), it.span));
    let (name, version) = (spec.name.as_ref().or(published.as_ref()), spec.version.as_ref().or(info.version.as_ref()));
    let title = spec.title.as_ref().or(info.label.as_ref());
    let description = spec.description.as_ref().or(adapter.description.as_ref());
    let (website, repository) =
        (spec.website.as_ref().or(info.website.as_ref()), spec.repository.as_ref().or(info.repository.as_ref()));
    let (short, url) = ("1 to 100 characters", "an HTTP URL");
    let rules: [Rule<'_>; 7] = [
        ("name", name, is_name, "`publisher/name`, such as `test.harbour/berths`", Some("info.publisher")),
        ("version", version, is_version, "one version, such as `1.2.0`", Some("info.version")),
        ("description", description, is_short, short, Some("description")),
        ("title", title, is_short, short, None),
        ("url", spec.url.as_ref(), is_url, url, None),
        ("websiteUrl", website, is_url, url, None),
        ("repositoryUrl", repository, is_url, url, None),
    ];
    all(rules.map(|(key, value, fits, form, source)| match (value, source) {
        (Some(value), _) if !fits(value.trim()) => report.fail(
            Code::InvalidValue,
            value.span,
            format!("a card's `{key}` must be {form}"),
            format!("set `card.{key}` so"),
        ),
        (None, Some(source)) => report.fail(
            Code::MissingKey,
            spec.span,
            format!("a card needs `{key}`"),
            format!("set `card.{key}` or `{source}`"),
        ),
        _ => Ok(()),
    }))?;
    let is_guarded = spec.authenticated == Some(true);
    if is_guarded && adapter.authentication.is_none() {
        report.warn(Code::NoEffect, spec.span, "`authenticated` does nothing without `authentication`", "add that");
    }
    let icons = spec.icons.as_ref().unwrap_or(&info.icons).iter().map(|icon| {
        let (kind, theme) = (text(icon.mime_type.as_ref()), text(icon.theme.as_ref()));
        object([("src", text(Some(&icon.src))), ("mimeType", kind), ("sizes", list(&icon.sizes)), ("theme", theme)])
    });
    let icons: Vec<Value> = icons.collect();
    let document = members([
        ("$schema", Some(SCHEMA.into())),
        ("name", text(name)),
        ("version", text(version)),
        ("title", text(title)),
        ("description", text(description)),
        ("websiteUrl", text(website)),
        ("repository", repository.map(|url| json!({"url": url.trim(), "source": forge(url)}))),
        ("icons", (!icons.is_empty()).then(|| icons.into())),
    ]);
    Ok(Card { document, url: non_empty_text(&spec.url), is_guarded })
}

/// A key, its value, its test, that test in words, and where a value that is needed comes from by default.
type Rule<'r> = (&'r str, Option<&'r Text>, fn(&str) -> bool, &'r str, Option<&'r str>);

fn is_name(name: &str) -> bool {
    let made_of = |part: &str, extra: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
    };
    name.len() <= 200
        && name.split_once('/').is_some_and(|(publisher, own)| made_of(publisher, ".-") && made_of(own, "._-"))
}

fn is_version(version: &str) -> bool {
    is_short(version)
        && !version.contains(['^', '~', '<', '>', '=', '|', '*', ' '])
        && version.split('.').all(|part| !part.eq_ignore_ascii_case("x"))
}

fn is_short(text: &str) -> bool {
    (1..=100).contains(&text.chars().count())
}

fn is_url(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

/// `github` for `https://www.github.com/…`, and the whole host for a service that is not so well known.
fn forge(repository: &str) -> String {
    let url = Url::parse(repository).ok();
    match url.as_ref().and_then(Url::host_str).unwrap_or_default().trim_start_matches("www.") {
        host @ ("github.com" | "gitlab.com" | "bitbucket.org") => host.split('.').take(1).collect(),
        host => host.to_owned(),
    }
}
